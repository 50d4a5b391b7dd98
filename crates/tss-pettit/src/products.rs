//! Steps 4 to 6: opening μ and λ, with their check.
//!
//! Each party also shows α_i·R and α_i·P + β_i·G. Those must lie on polynomials of degree t, which the honest
//! parties fix, and whose constants must be μ·G and λ·G. On failure each proves its products. The paper
//! checks sliding windows, and tries all subsets.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tss_core::{ByParty, Parties, PartyId, Rng, Transcript, codec::List};
use tss_curve::{Element, Field, Polynomial, Proof, PublicScalar, Secret, Share, lagrange};
use tss_ecdsa::{EcdsaCurve, MAX_PRESIGNATURES};

use crate::{
    board::{Board, Stop},
    presign::{Commitments, Kind},
    vrss::{Points, weight},
};

/// For each presignature, μ_i and λ_i, and the two points.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Openings<C: EcdsaCurve> {
    scalars: List<PublicScalar<C>, { 2 * MAX_PRESIGNATURES }>,
    points: Points,
}

/// Those two scalars, each with its point.
type Opened<C> = Vec<(<C as tss_curve::Curve>::Point, <C as tss_curve::Curve>::Scalar)>;

pub(crate) struct Factors<'a, C: EcdsaCurve> {
    pub(crate) share: &'a Share<C>,
    /// For each presignature, this party's share of each [`Kind`].
    pub(crate) secrets: &'a [[Secret<C>; 5]],
    pub(crate) nonces: &'a [Element<C>],
    pub(crate) commitments: &'a Commitments<C>,
}

/// μ and λ of each presignature.
pub(crate) async fn open<C: EcdsaCurve>(
    board: &mut Board<C>,
    factors: &Factors<'_, C>,
) -> Result<Vec<[C::Scalar; 2]>, Stop> {
    let (count, key, me) =
        (factors.nonces.len(), factors.share.package().key().point(), board.channel().me());
    // A table pays for itself from about ten products on.
    let table = (count > 10).then(|| C::multiplier(key));
    let times_key =
        |alpha: C::Scalar| table.as_ref().map_or_else(|| key * alpha, |table| table(&alpha));
    let mut mine: Opened<C> = (factors.secrets.par_iter().zip(factors.nonces).with_min_len(4))
        .flat_map_iter(|([k, alpha, beta, mu_mask, lambda_mask], nonce)| {
            let (alpha, a) = (*alpha.expose(), factors.share.secret().expose());
            let lambda = alpha * a + beta.expose() + lambda_mask.expose();
            [
                (nonce.point() * alpha, alpha * k.expose() + mu_mask.expose()),
                (times_key(alpha) + beta.public(), lambda),
            ]
        })
        .collect();
    board.channel().fault_point("products", &mut mine);
    let points = Points::new::<C>(&Vec::from_iter(mine.iter().map(|(point, _)| *point)));
    let heard = board
        .say(&Openings::<C> {
            scalars: mine.iter().map(|(_, scalar)| PublicScalar(*scalar)).collect(),
            points,
        })
        .await?;
    let mut opened: ByParty<Opened<C>> = board.keep(heard, |_, Openings { scalars, points }| {
        let points = points.read::<C>(2 * count).filter(|_| scalars.len() == 2 * count)?;
        Some(points.into_iter().zip(scalars.iter().map(|scalar| scalar.0)).collect())
    })?;

    let rng = &mut board.channel().rng();
    loop {
        opened.retain(|&id, _| board.active.contains(id));
        let check = Check::<C>::new(&opened, &board.active, board.threshold, rng);
        if check.holds(0..2 * count, rng) {
            return Ok((0..count)
                .map(|index| [check.value(2 * index), check.value(2 * index + 1)])
                .collect());
        }
        let failed = (0..count)
            .find(|index| board.is_robust() && !check.holds(2 * index..2 * index + 2, rng));
        let (index, before) = (failed.ok_or(Stop::Again)?, board.active.len());

        let transcript =
            |id: PartyId| Transcript::new("products").field("place", &(board.view, id));
        let (transcripts, [_, alpha, ..]): (ByParty<_>, _) =
            (board.active.iter().map(|id| (id, transcript(id))).collect(), &factors.secrets[index]);
        let proof = factors
            .statement(index, me, &opened[&me])
            .map(|(public, also)| Proof::new(transcripts[&me].clone(), alpha, &public, &also, rng));
        let heard = board.say(&proof).await?;
        board.keep(heard, |id, proof| {
            let (proof, (public, also)) = proof.zip(factors.statement(index, id, &opened[&id]))?;
            proof.verify(transcripts[&id].clone(), &public, &also).then_some(())
        })?;
        // Right products pass the check, so somebody has gone.
        if board.active.len() == before {
            return Err(board.failure().into());
        }
    }
}

type Statement<C> = (Element<C>, Vec<(Element<C>, Element<C>)>);

impl<C: EcdsaCurve> Factors<'_, C> {
    /// α_i·G; and the bases that α_i must take to what `id` opened of presignature `index`.
    fn statement(&self, index: usize, id: PartyId, opened: &Opened<C>) -> Option<Statement<C>> {
        let (of, package) = (|kind| self.commitments.share(index, kind, id), self.share.package());
        let ([(alpha_r, mu), (alpha_p, lambda)], beta) =
            ([opened[2 * index], opened[2 * index + 1]], of(Kind::Beta));
        let points = Element::batch(&[
            of(Kind::Alpha),
            of(Kind::K),
            C::mul_base(&mu) - of(Kind::MuMask),
            package.verifying_share(id)?,
            C::mul_base(&lambda) - of(Kind::LambdaMask) - beta,
            self.nonces[index].point(),
            alpha_r,
            package.key().point(),
            alpha_p - beta,
        ])?;
        Some((points[0], points[1..].chunks(2).map(|pair| (pair[0], pair[1])).collect()))
    }
}

/// Step 5 among the parties who are in.
struct Check<'a, C: EcdsaCurve> {
    opened: &'a ByParty<Opened<C>>,
    lagrange: Vec<C::Scalar>,
    /// Those times a secret polynomial that is one at zero. They still give the constant of any polynomial of
    /// degree t, and give noise for any other.
    probes: Vec<C::Scalar>,
}

impl<'a, C: EcdsaCurve> Check<'a, C> {
    fn new(
        opened: &'a ByParty<Opened<C>>,
        parties: &Parties,
        threshold: usize,
        rng: &mut Rng,
    ) -> Self {
        let lagrange = Vec::from_iter(parties.iter().map(|id| lagrange::<C>(id, parties, None)));
        let probe = Polynomial::<C>::random(
            Secret::new(C::Scalar::ONE),
            parties.len() + 1 - threshold,
            rng,
        );
        let probes = parties
            .iter()
            .zip(&lagrange)
            .map(|(id, weight)| *weight * probe.evaluate(id).expose())
            .collect();
        Self { opened, lagrange, probes }
    }

    fn value(&self, place: usize) -> C::Scalar {
        self.opened
            .values()
            .zip(&self.lagrange)
            .map(|(opened, weight)| opened[place].1 * weight)
            .sum()
    }

    fn holds(&self, places: std::ops::Range<usize>, rng: &mut Rng) -> bool {
        let weights = Vec::from_iter(places.map(|place| (place, weight::<C>(rng))));
        let terms = |opened: &Opened<C>, factor: C::Scalar| {
            Vec::from_iter(
                weights.iter().map(|&(place, weight)| (opened[place].0, weight * factor)),
            )
        };
        let parties = self.opened.values().zip(&self.probes);
        // In a batch, short weights first make one point of each party's many.
        let terms = match weights.len() {
            ..=4 => Vec::from_iter(parties.flat_map(|(opened, &probe)| terms(opened, probe))),
            _ => parties
                .map(|(opened, &probe)| {
                    (C::vartime_multiscalar(&terms(opened, C::Scalar::ONE)), probe)
                })
                .collect(),
        };
        C::vartime_multiscalar(&terms)
            == C::mul_base(&weights.iter().map(|&(place, weight)| weight * self.value(place)).sum())
    }
}
