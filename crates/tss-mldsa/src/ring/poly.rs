//! Polynomials, vectors of them, and the linear operations.

use std::{
    fmt,
    ops::{AddAssign, Deref, DerefMut, SubAssign},
};

use fearless_simd::prelude::*;
use subtle::{Choice, ConstantTimeEq};

use super::{N, Q, Scalar};
use crate::simd::{lift, load, multiply, offsets, reduce, splat, store, with_simd};

/// An element of R_q.
#[derive(Clone)]
#[repr(align(32))]
pub struct Poly(pub(crate) [i32; N]);

impl Poly {
    pub(crate) const ZERO: Self = Self([0; N]);

    /// The coefficients, each in [0, q).
    pub fn coefficients(&self) -> &[i32; N] {
        &self.0
    }
}

/// A vector over R_q, which may be secret: it is wiped when dropped, and prints as redacted.
///
/// Operations on two vectors panic if their lengths differ.
#[derive(Clone)]
pub struct Vector(Vec<Poly>);

impl Vector {
    /// `len` zero polynomials.
    pub fn zero(len: usize) -> Self {
        Self(vec![Poly::ZERO; len])
    }

    /// From all its coefficients in turn.
    ///
    /// # Panics
    /// Unless they fill whole polynomials, and are below q.
    pub fn from_coefficients(coefficients: &[u32]) -> Self {
        let (polys, rest) = coefficients.as_chunks::<N>();
        let largest = coefficients.iter().fold(0, |largest, &c| c.max(largest));
        assert!(rest.is_empty() && largest < Q as u32, "these are no vector's coefficients");
        Self(polys.iter().map(|poly| Poly(poly.map(|c| c as i32))).collect())
    }

    /// Writes all its coefficients in turn.
    pub fn write_coefficients(&self, coefficients: &mut [u32]) {
        assert_eq!(coefficients.len(), N * self.len(), "the lengths differ");
        let outputs = coefficients.as_chunks_mut::<N>().0.iter_mut();
        outputs.zip(self.iter()).for_each(|(output, poly)| *output = poly.0.map(|c| c as u32));
    }

    /// Σ weight·term over vectors of `len` polynomials.
    pub fn combine<'a>(len: usize, terms: impl IntoIterator<Item = (Scalar, &'a [Poly])>) -> Self {
        /// Each product is below 3q/2, so this many and a reduced sum stay below 2^31 − 2^22.
        const TERMS_PER_REDUCTION: usize = 128;

        let terms: Vec<_> =
            terms.into_iter().map(|(weight, term)| (weight.factor(), term)).collect();
        assert!(terms.iter().all(|(_, term)| term.len() == len), "the lengths differ");
        let mut sum = Self::zero(len);
        with_simd!(simd => for (index, Poly(sum)) in sum.iter_mut().enumerate() {
            for terms in terms.chunks(TERMS_PER_REDUCTION) {
                for &((weight, ratio), term) in terms {
                    let (weight, ratio) = (splat(simd, weight), splat(simd, ratio));
                    let Poly(term) = &term[index];
                    for at in offsets(simd) {
                        let product = multiply(simd, load(simd, term, at), weight, ratio);
                        store(load(simd, sum, at) + product, sum, at);
                    }
                }
                for at in offsets(simd) {
                    store(reduce(simd, load(simd, sum, at)), sum, at);
                }
            }
        });
        sum
    }

    /// Whether every coefficient, centred, is smaller in size than `bound`.
    pub fn is_below(&self, bound: i32) -> Choice {
        let largest = with_simd!(simd => {
            let mut largest = splat(simd, 0);
            for Poly(poly) in self.iter() {
                for at in offsets(simd) {
                    let a = load(simd, poly, at);
                    largest = largest.max(a.min(splat(simd, Q) - a));
                }
            }
            largest.reduce_max()
        });
        Choice::from(((largest - bound) >> 31) as u8 & 1)
    }

    /// Whether the two are equal.
    pub fn equals(&self, other: &[Poly]) -> Choice {
        assert_eq!(self.len(), other.len(), "the lengths differ");
        let pairs = self.iter().zip(other).flat_map(|(a, b)| a.0.iter().zip(&b.0));
        pairs.fold(0, |difference, (a, b)| difference | (a ^ b)).ct_eq(&0)
    }

    /// Keeps the first `len` polynomials, and wipes the rest.
    pub(crate) fn truncate(&mut self, len: usize) {
        wipe(&mut self.0[len..]);
        self.0.truncate(len);
    }
}

pub(crate) fn wipe(polys: &mut [Poly]) {
    polys.iter_mut().for_each(|poly| poly.0.fill(0));
    zeroize::optimization_barrier(polys);
}

pub(super) fn add(sum: &mut [Poly], term: &[Poly]) {
    assert_eq!(sum.len(), term.len(), "the lengths differ");
    with_simd!(simd => for (Poly(a), Poly(b)) in sum.iter_mut().zip(term) {
        for at in offsets(simd) {
            store(lift(simd, load(simd, a, at) + load(simd, b, at) - Q), a, at);
        }
    });
}

pub(super) fn subtract(sum: &mut [Poly], term: &[Poly]) {
    assert_eq!(sum.len(), term.len(), "the lengths differ");
    with_simd!(simd => for (Poly(a), Poly(b)) in sum.iter_mut().zip(term) {
        for at in offsets(simd) {
            store(lift(simd, load(simd, a, at) - load(simd, b, at)), a, at);
        }
    });
}

impl AddAssign<&[Poly]> for Vector {
    fn add_assign(&mut self, term: &[Poly]) {
        add(self, term);
    }
}

impl SubAssign<&[Poly]> for Vector {
    fn sub_assign(&mut self, term: &[Poly]) {
        subtract(self, term);
    }
}

impl From<&[Poly]> for Vector {
    fn from(polys: &[Poly]) -> Self {
        Self(polys.to_vec())
    }
}

impl Deref for Vector {
    type Target = [Poly];

    fn deref(&self) -> &[Poly] {
        &self.0
    }
}

impl DerefMut for Vector {
    fn deref_mut(&mut self) -> &mut [Poly] {
        &mut self.0
    }
}

impl Drop for Vector {
    fn drop(&mut self) {
        wipe(self);
    }
}

impl fmt::Debug for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Vector({} redacted)", self.len())
    }
}
