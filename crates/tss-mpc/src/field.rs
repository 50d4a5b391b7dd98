//! GF(2^128), in POLYVAL's representation (RFC 8452). A product is its `dot`.

use polyval::{Polyval, hazmat::FieldElement, universal_hash::UniversalHash};
use tss_core::Transcript;

use crate::Buffer;

/// The neutral element of `dot`: x^128.
const ONE: u128 = 0xc2 << 120 | 1;

/// The element that stands for x. Its first 128 powers are a basis.
const X: u128 = ONE << 1 ^ ONE;

/// The element whose `dot` with any other is the plain product with `bits`.
pub(crate) fn from_polynomial(bits: u128) -> u128 {
    // x^256, which is x^128 doubled 128 times.
    const SQUARE: u128 = 0x1e56_3df9_2ea7_081b_4563_df92_ea70_81b5;
    multiply(bits, SQUARE)
}

pub(crate) fn multiply(a: u128, b: u128) -> u128 {
    let mut product = [a];
    multiply_each(&mut product, &[b]);
    product[0]
}

/// Multiplies each of `products` by its factor.
pub(crate) fn multiply_each(products: &mut [u128], factors: &[u128]) {
    assert_eq!(products.len(), factors.len(), "the lengths differ");
    #[cfg(target_arch = "x86_64")]
    if std::is_x86_feature_detected!("pclmulqdq") {
        // SAFETY: the function needs only the instruction that was just detected.
        #[allow(unsafe_code)]
        return unsafe { x86::multiply_each(products, factors) };
    }
    for (product, &factor) in products.iter_mut().zip(factors) {
        *product = multiply_portably(*product, factor);
    }
}

fn multiply_portably(a: u128, b: u128) -> u128 {
    (FieldElement::from(a) * FieldElement::from(b)).into()
}

/// Σ weight·term.
pub(crate) fn inner_product(weights: &[u128], term: impl FnMut(usize) -> u128) -> u128 {
    let mut terms = Buffer::from_fn(weights.len(), term);
    multiply_each(&mut terms, weights);
    terms.iter().fold(0, |sum, term| sum ^ term)
}

/// x^0, x^1 and so on.
pub(crate) fn powers(count: usize) -> Vec<u128> {
    std::iter::successors(Some(ONE), |&power| Some(multiply(power, X))).take(count).collect()
}

/// The polynomial with these coefficients and no constant, at a random point. Polynomials that were
/// fixed before the point differ there, but for a chance of their length in 2^128.
pub(crate) struct Evaluation(Polyval);

impl Evaluation {
    pub(crate) fn at(point: &Transcript) -> Self {
        let mut key = [0; 16];
        point.clone().fill(&mut key);
        Self(Polyval::new(&key.into()))
    }

    pub(crate) fn extend(&mut self, coefficients: &[u128]) {
        self.0.update_padded(bytemuck::cast_slice(coefficients));
    }

    pub(crate) fn finish(self) -> u128 {
        u128::from_le_bytes(self.0.finalize().into())
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    #[target_feature(enable = "pclmulqdq")]
    pub(super) fn multiply_each(products: &mut [u128], factors: &[u128]) {
        let (modulus, xor) = (cast(super::ONE), |a, b| _mm_xor_si128(a, b));
        for (product, &factor) in products.iter_mut().zip(factors) {
            let (a, b) = (cast(*product), cast(factor));
            let middle =
                xor(_mm_clmulepi64_si128::<0x01>(a, b), _mm_clmulepi64_si128::<0x10>(a, b));
            // Montgomery's reduction drops the low word twice.
            let shift =
                |x| xor(_mm_shuffle_epi32::<0x4e>(x), _mm_clmulepi64_si128::<0x10>(x, modulus));
            let low = shift(xor(shift(_mm_clmulepi64_si128::<0x00>(a, b)), middle));
            *product = cast(xor(low, _mm_clmulepi64_si128::<0x11>(a, b)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_polyval_s_and_x_generates_the_field() {
        let (mut a, mut b) = (0x0123_4567_89ab_cdef_u128 << 61 | 5, u128::MAX);
        for _ in 0..1000 {
            assert_eq!((multiply(a, b), multiply(a, ONE)), (multiply_portably(a, b), a));
            (a, b) = (multiply(a, b), a.rotate_left(7) ^ b);
        }
        // Every smaller field lies in that of 2^64 elements.
        assert_ne!((0..64).fold(X, |x, _| multiply(x, x)), X);
    }
}
