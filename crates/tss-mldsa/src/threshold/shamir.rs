//! Shamir sharing of vectors over R_q, coefficient by coefficient.

use rayon::prelude::*;
use tss_core::{ByParty, Committee, Parties, PartyId, Seed, rand_core::CryptoRng};

use crate::ring::{Poly, Scalar, Vector};

/// Lagrange interpolation through distinct points.
#[derive(Debug)]
pub struct Interpolation {
    points: Vec<Scalar>,
    /// For each point, the inverse of the product of its distances to the others.
    scales: Vec<Scalar>,
}

impl Interpolation {
    /// Through the points at which `parties` hold shares.
    pub fn among(parties: &Parties) -> Self {
        Self::through(parties.iter().map(Scalar::from).collect())
    }

    fn through(points: Vec<Scalar>) -> Self {
        let distances = |x: Scalar| points.iter().filter(move |&&y| y != x).map(move |&y| x - y);
        let scales = points.iter().map(|&x| distances(x).product::<Scalar>().invert()).collect();
        Self { points, scales }
    }

    /// The weight of each point in the value at `x`. At zero these are the λ_i.
    pub fn weights(&self, x: Scalar) -> Vec<Scalar> {
        let mut weights = self.scales.clone();
        let (mut before, mut after) = (Scalar::ONE, Scalar::ONE);
        for (index, mirror) in (0..weights.len()).zip((0..weights.len()).rev()) {
            weights[index] = weights[index] * before;
            weights[mirror] = weights[mirror] * after;
            before = before * (x - self.points[index]);
            after = after * (x - self.points[mirror]);
        }
        weights
    }

    /// The value at `x`, given one value for each point.
    pub fn value_at(&self, x: Scalar, values: &[&[Poly]]) -> Vector {
        assert_eq!(values.len(), self.points.len(), "one value for each point");
        Vector::combine(values[0].len(), self.weights(x).into_iter().zip(values.iter().copied()))
    }
}

/// The one polynomial of the lowest degree with a given secret and given shares.
pub(super) struct Polynomial<'a> {
    interpolation: Interpolation,
    values: Vec<&'a [Poly]>,
}

impl<'a> Polynomial<'a> {
    pub(super) fn new(
        secret: Option<&'a [Poly]>,
        shares: impl IntoIterator<Item = (&'a PartyId, &'a Vector)>,
    ) -> Self {
        let shares = shares.into_iter().map(|(&id, share)| (id.into(), &**share));
        let (points, values) = secret.map(|s| (Scalar::ZERO, s)).into_iter().chain(shares).unzip();
        Self { interpolation: Interpolation::through(points), values }
    }

    pub(super) fn share_of(&self, id: PartyId) -> Vector {
        self.interpolation.value_at(id.into(), &self.values)
    }
}

/// Shares `secret` by a uniform polynomial of degree T − 1.
pub fn deal(
    secret: &[Poly],
    committee: &Committee,
    rng: &mut (impl CryptoRng + ?Sized),
) -> ByParty<Vector> {
    // Any T − 1 shares are uniform, and with the secret they determine the rest.
    let (free, rest) = committee.holders().as_slice().split_at(committee.threshold() - 1);
    let uniform = |&id| (id, Vector::uniform(&Seed::random(rng), secret.len()));
    let mut shares: ByParty<_> = free.iter().map(uniform).collect();
    let polynomial = Polynomial::new(Some(secret), &shares);
    let rest: Vec<_> = rest.par_iter().map(|&id| (id, polynomial.share_of(id))).collect();
    shares.extend(rest);
    shares
}

/// λ_i·`share`, for the holder `id` among `parties`.
pub(super) fn additive(parties: &Parties, id: PartyId, share: &[Poly]) -> Vector {
    let position = parties.position(id).expect("it is one of the parties");
    let lambda = Interpolation::among(parties).weights(Scalar::ZERO)[position];
    Vector::combine(share.len(), [(lambda, share)])
}

/// The secret behind a threshold or more of shares.
pub fn reconstruct(shares: &ByParty<Vector>) -> Vector {
    let Polynomial { interpolation, values } = Polynomial::new(None, shares);
    interpolation.value_at(Scalar::ZERO, &values)
}

/// Whether `shares`, and `secret` at zero if it is given, lie on one polynomial of degree below
/// `threshold`.
pub fn is_consistent(secret: Option<&[Poly]>, shares: &ByParty<Vector>, threshold: usize) -> bool {
    let defining = threshold - usize::from(secret.is_some());
    let polynomial = Polynomial::new(secret, shares.iter().take(defining));
    let rest: Vec<_> = shares.iter().skip(defining).collect();
    rest.into_par_iter().all(|(&id, share)| polynomial.share_of(id).equals(share).into())
}
