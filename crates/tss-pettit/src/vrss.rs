//! Verifiable random secret sharing (the paper's VRSS, after Gennaro and others) and sharing of zero (its
//! VZSS), of many polynomials at once.
//!
//! Pedersen's commitments fix every contribution, and with that the set Q of dealers. Only then do
//! Feldman's show them, so a cheater can steer the sum only by forcing a fresh run.
//! A complaint opens one parcel that its dealer signed.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tss_core::{
    ByParty, Bytes, Parties, PartyId, Rng,
    codec::{self, List},
    rand_core::Rng as _,
};
use tss_curve::{
    Element, Feldman, Field, Group, Polynomial, Secret, evaluate, pedersen::Pedersen,
    reduce_little_endian,
};
use tss_ecdsa::{EcdsaCurve, MAX_PRESIGNATURES};

use crate::{
    MAX_HOLDERS,
    board::{Board, Stop},
};

/// How many polynomials each dealer deals: random ones of degree t, and then those of zero, of degree 2t.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) randoms: usize,
    pub(crate) zeros: usize,
}

/// What one dealer of Q has dealt.
pub(crate) struct Dealt<C: EcdsaCurve> {
    /// Feldman's commitment to each polynomial.
    pub(crate) commitments: Vec<Vec<C::Point>>,
    /// Their values at this party's id.
    pub(crate) shares: Vec<Secret<C>>,
}

/// A parcel: the value of each polynomial, and then of the blinding of each random one.
pub(crate) type Shares<C> = List<Secret<C>, { 8 * MAX_PRESIGNATURES }>;

/// For each dealer in question, the key to its parcel.
pub(crate) type Complaints<C> = List<(PartyId, Secret<C>), MAX_HOLDERS>;

/// Points in their uncompressed form, which is twice as long and ten times as fast to read.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Points(pub(crate) Bytes);

impl Points {
    pub(crate) fn new<C: EcdsaCurve>(points: &[C::Point]) -> Self {
        Self(C::uncompressed_all(points).unwrap_or_default().into())
    }

    pub(crate) fn size<C: EcdsaCurve>() -> usize {
        2 * Element::<C>::size() - 1
    }

    /// The points, if there are `count`.
    pub(crate) fn read<C: EcdsaCurve>(&self, count: usize) -> Option<Vec<C::Point>> {
        (self.0.len() == count * Self::size::<C>())
            .then(|| self.0.chunks(Self::size::<C>()).map(C::from_uncompressed).collect())?
    }
}

/// 128 secret bits, which make many checks one.
pub(crate) fn weight<C: EcdsaCurve>(rng: &mut Rng) -> C::Scalar {
    let mut bytes = [0; 16];
    rng.fill_bytes(&mut bytes);
    reduce_little_endian::<C>(&bytes)
}

/// What is public about one dealer's polynomials, in one of the two phases.
struct Claims<C: EcdsaCurve> {
    commitments: Vec<Vec<C::Point>>,
    is_blinded: bool,
}

struct Sharing<C: EcdsaCurve> {
    shape: Shape,
    pedersen: Pedersen<C>,
}

/// On return, a quorum has confirmed these dealers and commitments, and that its shares fit them.
pub(crate) async fn share<C: EcdsaCurve>(
    board: &mut Board<C>,
    shape: Shape,
) -> Result<ByParty<Dealt<C>>, Stop> {
    let (sharing, threshold, channel) =
        (Sharing { shape, pedersen: Pedersen::derive() }, board.threshold, board.channel().clone());
    let ([mut hidden, mut shown], mut parcels) = sharing.deal(board);
    channel.fault_point("hidden", &mut hidden);
    channel.fault_point("parcels", &mut parcels);

    // Steps 1 to 4.
    let parcels = parcels.iter().map(|(&id, shares)| (id, codec::encode(shares))).collect();
    let heard = board.deal(&Points::new::<C>(&hidden), parcels).await?;
    let mut hidden = board.keep(heard, |_, points| sharing.read_hidden(&points, threshold))?;
    let mut shares: ByParty<_> =
        hidden.keys().filter_map(|&id| Some((id, sharing.decode(board.parcel(id))?))).collect();
    let caught = sharing.complain(board, &hidden, &shares).await?;
    board.expel(&caught)?;
    hidden.retain(|&id, _| board.active.contains(id));

    // Steps 6 and 7. Q is fixed now, so it cannot do without one who falls silent.
    channel.fault_point("shown", &mut shown);
    let heard = board.say(&Points::new::<C>(&shown)).await?;
    if hidden.keys().any(|&id| !board.active.contains(id) && !board.has_cheated(id)) {
        return Err(Stop::Again);
    }
    let mut shown = board.keep(heard, |_, points| {
        let commitments =
            points.read::<C>(shape.randoms * threshold)?.chunks(threshold).map(Vec::from).collect();
        Some(Claims { commitments, is_blinded: false })
    })?;
    let caught = sharing.complain(board, &shown, &shares).await?;
    shown.retain(|&id, _| !caught.contains(id));
    board.expel(&caught)?;

    // Step 8, for all coefficients.
    let lost = Parties::new(hidden.keys().copied().filter(|id| !shown.contains_key(id)))?;
    shown.extend(sharing.recover(board, &lost, &hidden).await?);
    board.say(&()).await?;
    let dealt = |(id, hidden): (PartyId, Claims<C>)| {
        let (mut commitments, mut shares) = (shown.remove(&id)?.commitments, shares.remove(&id)?.0);
        commitments.extend(hidden.commitments.into_iter().skip(shape.randoms));
        shares.truncate(shape.randoms + shape.zeros);
        Some((id, Dealt { commitments, shares }))
    };
    hidden.into_iter().map(dealt).collect::<Option<_>>().ok_or_else(|| board.failure().into())
}

impl<C: EcdsaCurve> Sharing<C> {
    /// The points of each phase, and the parcels.
    fn deal(&self, board: &Board<C>) -> ([Vec<C::Point>; 2], ByParty<Shares<C>>) {
        let (Shape { randoms, zeros }, threshold, rng) =
            (self.shape, board.threshold, &mut board.channel().rng());
        let mut lengths = [threshold, 2 * threshold - 1];
        board.channel().fault_point("lengths", &mut lengths);
        let polynomials = Vec::from_iter((0..2 * randoms + zeros).map(|index| {
            match (randoms..randoms + zeros).contains(&index) {
                true => Polynomial::random(Secret::new(C::Scalar::ZERO), lengths[1], rng),
                false => Polynomial::random(Secret::random(rng), lengths[0], rng),
            }
        }));
        let coefficients = |range: std::ops::Range<usize>, skip| {
            Vec::from_iter(
                polynomials[range]
                    .iter()
                    .flat_map(|polynomial: &Polynomial<C>| &polynomial.0[skip..]),
            )
        };
        let shown = Vec::from_par_iter(
            coefficients(0..randoms, 0).into_par_iter().with_min_len(16).map(Secret::public),
        );
        let blindings = coefficients(randoms + zeros..polynomials.len(), 0)
            .into_par_iter()
            .zip(&shown)
            .with_min_len(16);
        let mut hidden = Vec::from_par_iter(
            blindings.map(|(blinding, point)| self.pedersen.blind(blinding) + point),
        );
        hidden.par_extend(
            coefficients(randoms..randoms + zeros, 1)
                .into_par_iter()
                .with_min_len(16)
                .map(Secret::public),
        );
        let parcel =
            |id| (id, polynomials.iter().map(|polynomial| polynomial.evaluate(id)).collect());
        ([hidden, shown], board.active.iter().map(parcel).collect())
    }

    fn read_hidden(&self, points: &Points, threshold: usize) -> Option<Claims<C>> {
        let (Shape { randoms, zeros }, degree) = (self.shape, 2 * threshold - 2);
        let points = points.read::<C>(randoms * threshold + zeros * degree)?;
        let (randoms, zeros) = points.split_at(randoms * threshold);
        let zeros = zeros.chunks(degree).map(|higher| [&[C::Point::identity()], higher].concat());
        Some(Claims {
            commitments: randoms.chunks(threshold).map(Vec::from).chain(zeros).collect(),
            is_blinded: true,
        })
    }

    fn decode(&self, parcel: Option<Bytes>) -> Option<Shares<C>> {
        codec::decode::<Shares<C>>(&parcel?)
            .ok()
            .filter(|shares| shares.len() == 2 * self.shape.randoms + self.shape.zeros)
    }

    /// Whether all these shares of `id` fit. Without the weights, two dealers' errors could cancel.
    fn fit<'a>(
        &self,
        id: PartyId,
        dealings: impl IntoIterator<Item = (&'a Claims<C>, &'a Shares<C>)>,
        rng: &mut Rng,
    ) -> bool {
        let (mut value, mut blinding, mut terms) =
            (Secret::<C>::new(C::Scalar::ZERO), Secret::<C>::new(C::Scalar::ZERO), Vec::new());
        for (claims, shares) in dealings {
            let (values, blindings) = shares.split_at(self.shape.randoms + self.shape.zeros);
            for (index, (commitment, share)) in claims.commitments.iter().zip(values).enumerate() {
                let weight = weight::<C>(rng);
                value = Secret::new(weight * share.expose() + value.expose());
                if let Some(share) = blindings.get(index).filter(|_| claims.is_blinded) {
                    blinding = Secret::new(weight * share.expose() + blinding.expose());
                }
                terms.push((evaluate(commitment.iter().copied(), id), weight));
            }
        }
        self.pedersen.commit(&value, &blinding) == C::vartime_multiscalar(&terms)
    }

    /// Returns the dealers against whom a complaint holds, and expels whoever complained falsely. On a quick
    /// board there are no complaints: one who has any gives up.
    async fn complain(
        &self,
        board: &mut Board<C>,
        claims: &ByParty<Claims<C>>,
        shares: &ByParty<Shares<C>>,
    ) -> Result<Parties, Stop> {
        let (me, rng) = (board.channel().me(), &mut board.channel().rng());
        let mut fit = |dealers: &Parties| {
            let dealings: Option<Vec<_>> =
                dealers.iter().map(|id| Some((&claims[&id], shares.get(&id)?))).collect();
            dealings.is_some_and(|dealings| self.fit(me, dealings, rng))
        };
        let dealers = Parties::new(claims.keys().copied())?.without(me);
        let mut wrong =
            if fit(&dealers) { Parties::default() } else { dealers.filter(|id| !fit(&id.into())) };
        if !board.is_robust() {
            return if wrong.is_empty() { Ok(wrong) } else { Err(Stop::Again) };
        }

        board.channel().fault_point("complaints", &mut wrong);
        let heard = board.say(&evidence(board, &wrong)).await?;
        let verdicts: ByParty<_> =
            ByParty::from_iter(heard.into_iter().map(|(from, complaints)| {
                let mut holds = |(dealer, key): &(PartyId, Secret<C>)| {
                    let (claims, parcel) =
                        claims.get(dealer).zip(board.open(*dealer, from, key))?;
                    self.decode(parcel)
                        .is_none_or(|shares| !self.fit(from, [(claims, &shares)], rng))
                        .then_some(*dealer)
                };
                (from, complaints.iter().map(&mut holds).collect::<Option<Vec<_>>>())
            }));
        let caught =
            Vec::from_iter(board.keep(verdicts, |_, dealers| dealers)?.into_values().flatten());
        Ok(board.channel().parties().filter(|id| caught.contains(&id)))
    }

    /// Feldman's commitments of the `lost` dealers, each of whom has signed a cheat, from everyone's parcels.
    async fn recover(
        &self,
        board: &mut Board<C>,
        lost: &Parties,
        hidden: &ByParty<Claims<C>>,
    ) -> Result<ByParty<Claims<C>>, Stop> {
        if lost.is_empty() {
            return Ok(ByParty::new());
        }
        let (heard, rng) = (board.say(&evidence(board, lost)).await?, &mut board.channel().rng());
        let recover = |(place, dealer): (usize, PartyId)| {
            let mut open = |(&from, keys): (&PartyId, &Complaints<C>)| {
                let shares = self.decode(board.open(dealer, from, &keys.get(place)?.1)?)?;
                self.fit(from, [(&hidden[&dealer], &shares)], rng).then_some((from, shares))
            };
            let parcels = Vec::from_iter(heard.iter().filter_map(&mut open).take(board.threshold));
            let commitment = |index: usize| {
                let points = parcels
                    .iter()
                    .map(|(id, shares)| Some((*id, Element::new(shares[index].public())?)));
                let feldman = Feldman::<C>::interpolate(&points.collect::<Option<_>>()?).ok()?;
                Some(Vec::from_iter(feldman.coefficients().iter().map(Element::point)))
                    .filter(|points| points.len() == board.threshold)
            };
            Some((
                dealer,
                Claims {
                    commitments: (0..self.shape.randoms).map(commitment).collect::<Option<_>>()?,
                    is_blinded: false,
                },
            ))
        };
        // That fails only if the cheater dealt a zero. It is out, so a fresh run gets past it.
        lost.iter().enumerate().map(recover).collect::<Option<_>>().ok_or(Stop::Again)
    }
}

fn evidence<C: EcdsaCurve>(board: &Board<C>, dealers: &Parties) -> Complaints<C> {
    let key = |dealer| Some((dealer, board.evidence(dealer)?));
    let mut keys = Vec::from_iter(dealers.iter().filter_map(key));
    board.channel().fault_point("evidence", &mut keys);
    List(keys)
}
