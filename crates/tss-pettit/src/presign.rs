//! Steps 1 to 8 of the paper's TSSign, for a batch.
//!
//! A presignature takes random k, α and β, and two sharings of zero: the paper's κ for μ = α·k, and one more
//! for λ = α·a + β. Without that, the top half of λ's polynomial is bare, and one signature shows the key.
//!
//! The paper adds up the dealers' polynomials. We take several rows of a Vandermonde matrix over them, each
//! as random as that sum, so that a dealer deals one set of polynomials for several presignatures.

use std::sync::Arc;

use tss_core::{ByParty, Error, PartyId, Transcript};
use tss_curve::{Element, Field, Group, Secret, evaluate, mul_by_id};
use tss_ecdsa::{EcdsaCurve, Nonce, Ticket};

use crate::{
    Offer, Presignature, Rule, Signer,
    board::{Board, Stop, Task},
    claim::Batch,
    products::{self, Factors},
    vrss::{self, Dealt, Points, Shape},
};

/// The polynomials of one presignature. The first three are random, and the others share zero.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    K,
    Alpha,
    Beta,
    MuMask,
    LambdaMask,
}

/// Where a presignature lies among the dealers' polynomials.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// The presignatures from one set. That many dealers are honest at least.
    rows: usize,
    sets: usize,
}

impl Layout {
    pub(crate) fn new(count: usize, quorum: usize, threshold: usize) -> Self {
        let rows = quorum - (threshold - 1);
        Self { rows, sets: count.div_ceil(rows) }
    }

    /// What a dealer says at most in a robust round.
    pub(crate) fn statement_bytes<C: EcdsaCurve>(self, threshold: usize, parties: usize) -> usize {
        let (points, scalars) = ((7 * threshold).max(3 * self.rows), 8 * parties);
        self.sets * (points * Points::size::<C>() + scalars * Element::<C>::size()) + 1024
    }

    fn place(self, index: usize, kind: Kind) -> usize {
        kind as usize * self.sets + index / self.rows
    }

    fn weight<C: EcdsaCurve>(self, index: usize, dealer: PartyId) -> C::Scalar {
        C::Scalar::from(dealer.get().into()).pow_vartime([(index % self.rows) as u64])
    }
}

/// The dealers' commitments, from which follows that to any share of any presignature.
#[derive(Debug)]
pub(crate) struct Commitments<C: EcdsaCurve> {
    layout: Layout,
    by_dealer: ByParty<Vec<Vec<C::Point>>>,
}

impl<C: EcdsaCurve> Commitments<C> {
    /// The share of `holder` times G.
    pub(crate) fn share(&self, index: usize, kind: Kind, holder: PartyId) -> C::Point {
        let term = |(&dealer, all): (&PartyId, &Vec<Vec<C::Point>>)| {
            (
                evaluate(all[self.layout.place(index, kind)].iter().copied(), holder),
                self.layout.weight::<C>(index, dealer),
            )
        };
        C::vartime_sum(&Vec::from_iter(self.by_dealer.iter().map(term)))
    }

    /// Each R.
    fn nonces(&self, count: usize) -> Vec<C::Point> {
        let mut nonces = vec![C::Point::identity(); count];
        for (&dealer, all) in &self.by_dealer {
            for (nonces, commitment) in nonces.chunks_mut(self.layout.rows).zip(all) {
                let multiples = std::iter::successors(Some(commitment[0]), |&point| {
                    Some(mul_by_id(point, dealer))
                });
                nonces.iter_mut().zip(multiples).for_each(|(nonce, multiple)| *nonce += multiple);
            }
        }
        nonces
    }
}

pub(crate) struct Presign<C: EcdsaCurve> {
    pub(crate) signer: Signer<C>,
    pub(crate) rule: Rule,
    pub(crate) count: usize,
}

impl<C: EcdsaCurve> Task<C> for Presign<C> {
    type Output = Vec<Presignature<C>>;
    const ROUNDS: u64 = 4;

    async fn run(&self, board: &mut Board<C>) -> Result<Self::Output, Stop> {
        let (layout, share) =
            (Layout::new(self.count, board.quorum(), board.threshold), self.signer.share());
        let dealt =
            vrss::share(board, Shape { randoms: 3 * layout.sets, zeros: 2 * layout.sets }).await?;
        let mut secrets = Vec::from_fn(self.count, |index| {
            let weights =
                Vec::from_iter(dealt.keys().map(|&dealer| layout.weight::<C>(index, dealer)));
            [Kind::K, Kind::Alpha, Kind::Beta, Kind::MuMask, Kind::LambdaMask].map(|kind| {
                let terms = dealt.values().zip(&weights).map(|(dealt, weight)| {
                    *weight * dealt.shares[layout.place(index, kind)].expose()
                });
                Secret::new(terms.sum())
            })
        });
        board.channel().fault_point("secrets", &mut secrets);
        let by_dealer =
            dealt.into_iter().map(|(id, Dealt { commitments, .. })| (id, commitments)).collect();
        let commitments = Commitments { layout, by_dealer };
        let nonces = Element::batch(&commitments.nonces(self.count))
            .ok_or(Error::Unattributed("a nonce is zero"))?;

        let products = products::open(
            board,
            &Factors { share, secrets: &secrets, nonces: &nonces, commitments: &commitments },
        )
        .await?;
        if matches!(&self.rule, Rule::Reserved(signers) if !board.active.includes(signers)) {
            return Err(board.failure().into());
        }
        // The view covers the key, the rule, Q, all commitments and all openings, and so R, μ and λ.
        let id = Transcript::new("presignatures").field("view", &board.view).digest();
        let (package, child, rule) =
            (share.package().clone(), *self.signer.child(), self.rule.clone());
        let batch = Arc::new(Batch {
            id,
            package,
            child,
            rule,
            parties: board.channel().parties().clone(),
            holders: board.active.clone(),
            commitments,
        });

        let presignature = |(index, ticket): (usize, Ticket)| {
            let ([_, alpha, beta, ..], nonce, [mu, lambda]) =
                (&secrets[index], nonces[index], products[index]);
            let (nonce, mu_inverse) = (
                Nonce::new(nonce)?,
                C::vartime_invert(&mu).ok_or(Error::Unattributed("μ is zero"))?,
            );
            let (k_inverse, sigma) = (
                Secret::new(mu_inverse * alpha.expose()),
                Secret::new(nonce.r() * mu_inverse * (lambda - beta.expose())),
            );
            let offer =
                Offer { batch: batch.clone(), index: ticket.id().1, nonce, mu_inverse, lambda };
            Ok(Presignature { offer, ticket, signer: self.signer.shared(), k_inverse, sigma })
        };
        Ticket::issue(id).enumerate().take(self.count).map(presignature).collect()
    }
}
