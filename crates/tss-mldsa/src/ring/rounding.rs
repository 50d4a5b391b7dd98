//! High and low bits, and hints (FIPS 204, algorithms 35 to 40).

use fearless_simd::prelude::*;

use super::{N, Poly, Q, Vector};
use crate::{
    level::D,
    simd::{lift, load, offsets, splat, store, with_simd},
};

/// Power2Round: t as (t1, t0), with t = t1·2^d + t0.
pub(crate) fn power2round(t: &[Poly]) -> (Vector, Vector) {
    let (mut t1, mut t0) = (Vector::from(t), Vector::zero(t.len()));
    with_simd!(simd => for (Poly(t1), Poly(t0)) in t1.iter_mut().zip(&mut *t0) {
        for at in offsets(simd) {
            let t = load(simd, t1, at);
            let high = (t + ((1 << (D - 1)) - 1)) >> D as u32;
            store(high, t1, at);
            store(lift(simd, t - (high << D as u32)), t0, at);
        }
    });
    (t1, t0)
}

/// Decompose: r as (r1, r0), with r = r1·2γ2 + r0 mod q.
pub(crate) fn decompose(mut r: Vector, gamma2: i32) -> (Vector, Vector) {
    /// 2γ2 is a multiple of 2^9, and what is left of the quotient fits a 32-bit product.
    const SHIFTS: (u32, u32) = (9, 25);

    let reciprocal = (1u32 << SHIFTS.1).div_ceil((2 * gamma2 as u32) >> SHIFTS.0) as i32;
    let steps = (Q - 1) / (2 * gamma2);
    let mut r1 = Vector::zero(r.len());
    with_simd!(simd => for (Poly(r1), Poly(r0)) in r1.iter_mut().zip(&mut *r) {
        for at in offsets(simd) {
            let r = load(simd, r0, at);
            let high = (((r + (gamma2 - 1)) >> SHIFTS.0) * reciprocal) >> SHIFTS.1;
            // The top step wraps round to zero, where r0 = r − q.
            let high = high & high.simd_ne(splat(simd, steps)).to_vector();
            store(high, r1, at);
            store(lift(simd, r - high * (2 * gamma2)), r0, at);
        }
    });
    (r1, r)
}

/// For each polynomial, the positions at which its hint is one, in ascending order.
pub(crate) type Hints = Vec<Vec<u8>>;

/// MakeHint, given the high bits of the two values that it compares.
pub(crate) fn make_hints_vartime(high: &[Poly], shifted_high: &[Poly]) -> Hints {
    let differences = |(a, b): (&Poly, &Poly)| {
        (0..N).filter(|&index| a.0[index] != b.0[index]).map(|index| index as u8).collect()
    };
    high.iter().zip(shifted_high).map(differences).collect()
}

/// UseHint.
pub(crate) fn use_hints_vartime(r: Vector, hints: &[&[u8]], gamma2: i32) -> Vector {
    let steps = (Q - 1) / (2 * gamma2);
    let (mut r1, r0) = decompose(r, gamma2);
    for ((Poly(r1), Poly(r0)), hints) in r1.iter_mut().zip(&*r0).zip(hints) {
        for index in hints.iter().map(|&index| usize::from(index)) {
            let step = if (1..=gamma2).contains(&r0[index]) { 1 } else { -1 };
            r1[index] = (r1[index] + step).rem_euclid(steps);
        }
    }
    r1
}
