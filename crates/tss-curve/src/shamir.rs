//! Shamir's secret sharing, and Feldman's commitment to it.

use group::{Group, ff::Field};
use serde::{Deserialize, Serialize};
use tss_core::{
    ByParty, Error, MAX_PARTIES, Parties, PartyId, Result, codec::List, rand_core::CryptoRng,
};

use crate::{Curve, Element, Secret};

/// A secret polynomial. Its value at zero is the secret, and its value at an id that party's share.
#[derive(Clone, Debug)]
pub struct Polynomial<C: Curve>(
    /// The coefficients, from the constant term up. There are as many as the threshold.
    pub Vec<Secret<C>>,
);

impl<C: Curve> Polynomial<C> {
    /// Shares `secret` so that `threshold` parties are needed.
    pub fn random(
        secret: Secret<C>,
        threshold: usize,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Self {
        Self([secret].into_iter().chain((1..threshold).map(|_| Secret::random(rng))).collect())
    }

    /// The share of `id`.
    pub fn evaluate(&self, id: PartyId) -> Secret<C> {
        let x = C::Scalar::from(id.get().into());
        Secret::new(self.0.iter().rfold(C::Scalar::ZERO, |sum, next| sum * x + next.expose()))
    }

    /// Commits to each coefficient. None may be zero.
    pub fn commit(&self) -> Result<Feldman<C>> {
        let points: Vec<_> = self.0.iter().map(Secret::public).collect();
        Feldman::from_points(&points).ok_or(Error::invalid("a key or coefficient is zero"))
    }
}

/// Each coefficient of a [`Polynomial`] times the generator. Anyone can check a share against it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Feldman<C: Curve>(List<Element<C>, MAX_PARTIES>);

impl<C: Curve> Feldman<C> {
    /// From the constant term up.
    pub fn new(coefficients: Vec<Element<C>>) -> Self {
        Self(List(coefficients))
    }

    /// The commitment of the lowest degree that has these values.
    ///
    /// Fails if one of its coefficients is the identity.
    pub fn interpolate(values: &ByParty<Element<C>>) -> Result<Self> {
        let xs: Vec<_> = values.keys().map(|id| C::Scalar::from(id.get().into())).collect();
        // Π (X − x), from its leading coefficient down.
        let mut product = vec![C::Scalar::ONE];
        for x in &xs {
            product.push(C::Scalar::ZERO);
            for index in (1..product.len()).rev() {
                let carried = product[index - 1] * x;
                product[index] -= carried;
            }
        }
        // A Lagrange basis polynomial is that product over one of its factors, scaled.
        let mut terms = Vec::new();
        for (x, value) in xs.iter().zip(values.values()) {
            let others = xs.iter().filter(|other| *other != x);
            let scale = C::vartime_invert(&others.map(|other| *x - other).product());
            terms.push((value.point() * scale.expect("ids are distinct"), C::Scalar::ZERO));
        }
        let mut points = Vec::new();
        for coefficient in &product[..xs.len()] {
            terms.iter_mut().zip(&xs).for_each(|(term, x)| term.1 = term.1 * x + coefficient);
            points.push(C::vartime_multiscalar(&terms));
        }
        points.reverse();
        Self::from_points(&points).ok_or(Error::invalid("these shares have too low a degree"))
    }

    /// The commitment to the sum of the polynomials, unless they differ in length or something
    /// cancels.
    pub fn sum<'a>(commitments: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut commitments = commitments.into_iter();
        let mut sum: Vec<_> = commitments.next()?.points().collect();
        for commitment in commitments {
            if commitment.0.len() != sum.len() {
                return None;
            }
            sum.iter_mut().zip(commitment.points()).for_each(|(sum, point)| *sum += point);
        }
        Self::from_points(&sum)
    }

    /// From the constant term up. There are as many as the threshold.
    pub fn coefficients(&self) -> &[Element<C>] {
        &self.0
    }

    /// The share of `id` times the generator.
    pub fn evaluate(&self, id: PartyId) -> C::Point {
        evaluate(self.points(), id)
    }

    /// Whether `share` is the share of `id`.
    pub fn verify(&self, id: PartyId, share: &Secret<C>) -> bool {
        share.public() == self.evaluate(id)
    }

    pub(crate) fn from_points(points: &[C::Point]) -> Option<Self> {
        Element::batch(points).map(Self::new)
    }

    pub(crate) fn points(&self) -> impl DoubleEndedIterator<Item = C::Point> {
        self.0.iter().map(Element::point)
    }
}

/// The value at `id` of the polynomial with these `coefficients`, from the constant term up.
pub fn evaluate<G: Group>(coefficients: impl DoubleEndedIterator<Item = G>, id: PartyId) -> G {
    coefficients.rev().reduce(|sum, next| mul_by_id(sum, id) + next).unwrap_or_else(G::identity)
}

/// An id has at most 16 bits, so this is many times faster than a full multiplication.
pub fn mul_by_id<G: Group>(point: G, id: PartyId) -> G {
    (0..id.get().ilog2()).rev().fold(point, |sum, bit| match id.get() >> bit & 1 {
        0 => sum.double(),
        _ => sum.double() + point,
    })
}

/// The weight of the share of `id` when `parties` rebuild the share of `at`, or with `None` the
/// secret.
pub fn lagrange<C: Curve>(id: PartyId, parties: &Parties, at: Option<PartyId>) -> C::Scalar {
    let others = || parties.iter().filter(move |&other| other != id).map(|id| i64::from(id.get()));
    let (x, at) = (i64::from(id.get()), at.map_or(0, |at| at.get().into()));
    let numerator = product::<C>(others().map(|other| other - at));
    let denominator = product::<C>(others().map(|other| other - x));
    numerator * C::vartime_invert(&denominator).expect("ids are distinct")
}

/// Multiplies in machine words for as long as they hold the product.
fn product<C: Curve>(factors: impl Iterator<Item = i64>) -> C::Scalar {
    let (mut total, mut word, mut is_negative) = (C::Scalar::ONE, 1u64, false);
    for factor in factors {
        is_negative ^= factor < 0;
        word = word.checked_mul(factor.unsigned_abs()).unwrap_or_else(|| {
            total *= C::Scalar::from(word);
            factor.unsigned_abs()
        });
    }
    total *= C::Scalar::from(word);
    if is_negative { -total } else { total }
}
