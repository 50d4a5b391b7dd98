//! The number-theoretic transform (FIPS 204, algorithms 41 and 42).
//!
//! While a butterfly's two inputs are at least a vector apart, it is plain vector arithmetic. For
//! each narrower layer, neighbouring vectors are first interleaved, which brings the inputs into the
//! same lane of the two; one last interleave restores the order.

use fearless_simd::prelude::*;

use super::{N, Poly, Scalar, Vector};
use crate::simd::{load, multiply, offsets, reduce, splat, store, width, with_simd};

impl Vector {
    /// Into the NTT domain.
    #[must_use]
    pub fn ntt(mut self) -> Self {
        with_simd!(simd => for Poly(poly) in self.iter_mut() {
            forward(simd, poly);
        });
        self
    }

    /// Out of the NTT domain.
    #[must_use]
    pub fn inverse_ntt(mut self) -> Self {
        with_simd!(simd => for Poly(poly) in self.iter_mut() {
            inverse(simd, poly);
        });
        self
    }
}

/// Runs `$body` for each layer, with `$len`, the distance within its butterflies, a constant.
macro_rules! layers {
    ($len:ident in $($value:literal)* => $body:expr) => {
        $({ let $len: usize = $value; $body })*
    };
}

#[inline(always)]
fn forward<S: Simd>(simd: S, poly: &mut [i32; N]) {
    let roots = const { &Roots::table(S::i32s::LEN, false) };
    layers!(len in 128 64 32 16 8 4 2 1 => {
        for butterfly in 0..N / 2 / width(simd) {
            let (low, high) = inputs(simd, len, butterfly);
            let (mut a, mut b) = (load(simd, poly, low), load(simd, poly, high));
            if len < width(simd) {
                (a, b) = a.interleave(b);
            }
            let product = roots[len.ilog2() as usize].times(simd, butterfly, b);
            (a, b) = (a + product, a - product);
            if len == 1 {
                (a, b) = reduce(simd, a).interleave(reduce(simd, b));
            }
            store(a, poly, low);
            store(b, poly, high);
        }
    });
}

/// The sums double in each layer, and 256·q is just below 2^31.
#[inline(always)]
fn inverse<S: Simd>(simd: S, poly: &mut [i32; N]) {
    let roots = const { &Roots::table(S::i32s::LEN, true) };
    layers!(len in 1 2 4 8 16 32 64 128 => {
        for butterfly in 0..N / 2 / width(simd) {
            let (low, high) = inputs(simd, len, butterfly);
            let (mut a, mut b) = (load(simd, poly, low), load(simd, poly, high));
            if len == 1 {
                (a, b) = a.deinterleave(b);
            }
            (a, b) = (a + b, roots[len.ilog2() as usize].times(simd, butterfly, a - b));
            if len < width(simd) {
                (a, b) = a.deinterleave(b);
            }
            store(a, poly, low);
            store(b, poly, high);
        }
    });
    let (scale, ratio) = const { Scalar::new(N as i64).invert().factor() };
    for at in offsets(simd) {
        let scaled = multiply(simd, load(simd, poly, at), splat(simd, scale), splat(simd, ratio));
        store(reduce(simd, scaled), poly, at);
    }
}

/// Where the two vectors of a layer's `butterfly`-th step start.
#[inline(always)]
fn inputs<S: Simd>(simd: S, len: usize, butterfly: usize) -> (usize, usize) {
    let (distance, index) = (len.max(width(simd)), butterfly * width(simd));
    let low = index / distance * 2 * distance + index % distance;
    (low, low + distance)
}

/// One layer's roots of unity, in the order in which its lanes meet them.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Roots {
    values: [i32; N / 2],
    ratios: [i32; N / 2],
}

impl Roots {
    /// Entry `i` serves the layer whose butterflies span 2^i.
    const fn table(width: usize, inverted: bool) -> [Self; 8] {
        const ZETA: Scalar = Scalar::new(1753);

        let mut table = [Self { values: [0; N / 2], ratios: [0; N / 2] }; 8];
        let mut entry = 0;
        while entry < 8 * N / 2 {
            let (layer, index) = (entry / (N / 2), entry % (N / 2));
            let len = 1 << layer;
            // After interleaving, the lanes cycle through the blocks that the two vectors cover.
            let block = if len < width {
                index / width * (width / len) + index % (width / len)
            } else {
                index / len
            };
            let exponent = ((N / 2 / len + block) as u8).reverse_bits() as u32;
            let root = ZETA.pow(if inverted { 2 * N as u32 - exponent } else { exponent });
            (table[layer].values[index], table[layer].ratios[index]) = root.factor();
            entry += 1;
        }
        table
    }

    #[inline(always)]
    fn times<S: Simd>(&self, simd: S, butterfly: usize, a: S::i32s) -> S::i32s {
        let at = butterfly * width(simd);
        multiply(simd, a, load(simd, &self.values, at), load(simd, &self.ratios, at))
    }
}
