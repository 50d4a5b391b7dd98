//! The choice of instruction set, and arithmetic mod q on vectors of any width.
//!
//! Each kernel is written once against [`fearless_simd`], which compiles it for AVX-512, AVX2, SSE,
//! NEON and plain integers. All of it is free of branches and divisions.

use std::{iter::StepBy, ops::Range};

use fearless_simd::{Level, prelude::*};

use crate::ring::{N, Q};

/// Runs `$body` with `$simd` bound to the best instruction set that this processor has.
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
}
pub(crate) use with_simd;

#[cfg(test)]
thread_local!(pub(crate) static FORCED: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) });

#[inline]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = FORCED.get() {
        return level;
    }
    Level::new()
}

/// The instruction set that ML-DSA runs on here: `AVX-512`, `AVX2`, `NEON` or `portable`.
pub fn instruction_set() -> &'static str {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "AVX2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "NEON",
        _ => "portable",
    }
}

/// The coefficients in one vector.
#[inline(always)]
pub(crate) fn width<S: Simd>(_: S) -> usize {
    S::i32s::LEN
}

/// Where each vector of a polynomial starts.
#[inline(always)]
pub(crate) fn offsets<S: Simd>(simd: S) -> StepBy<Range<usize>> {
    (0..N).step_by(width(simd))
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: i32) -> S::i32s {
    S::i32s::splat(simd, value)
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[i32], at: usize) -> S::i32s {
    S::i32s::from_slice(simd, &values[at..at + width(simd)])
}

#[inline(always)]
pub(crate) fn store<S: Simd, V: SimdBase<S, Element = i32>>(
    vector: V,
    values: &mut [i32],
    at: usize,
) {
    vector.store_slice(&mut values[at..at + V::LEN]);
}

/// From (−q, q) to [0, q).
#[inline(always)]
pub(crate) fn lift<S: Simd>(_: S, a: S::i32s) -> S::i32s {
    a + ((a >> 31) & Q)
}

/// From anything below 2^31 − 2^22 to [0, q).
#[inline(always)]
pub(crate) fn reduce<S: Simd>(simd: S, a: S::i32s) -> S::i32s {
    lift(simd, a - ((a + (1 << 22)) >> 23) * Q)
}

/// From [0, q) to [−(q − 1)/2, (q − 1)/2].
#[inline(always)]
pub(crate) fn centre<S: Simd>(simd: S, a: S::i32s) -> S::i32s {
    a - (((splat(simd, Q / 2) - a) >> 31) & Q)
}

/// a·b mod q, in (−q/2, 3q/2), for any `a`. `b` is centred, and `ratio` is ⌊b·2^32/q⌋ within one.
#[inline(always)]
pub(crate) fn multiply<S: Simd>(simd: S, a: S::i32s, b: S::i32s, ratio: S::i32s) -> S::i32s {
    a * b - multiply_high(simd, a, ratio) * Q
}

/// The `ratio` that [`multiply`] needs, for a centred `b`.
#[inline(always)]
pub(crate) fn ratio<S: Simd>(simd: S, b: S::i32s) -> S::i32s {
    // 2^32/q as the nearest integer and a signed 32-bit fraction.
    const WHOLE: i128 = ((1 << 32) + Q as i128 / 2) / Q as i128;
    const FRACTION: i128 = (1 << 64) / Q as i128 - (WHOLE << 32);
    b * WHOLE as i32 + multiply_high(simd, b, splat(simd, FRACTION as i32))
}

/// ⌊a·b/2^32⌋. On x86 the portable form needs twice the shuffles.
#[inline(always)]
pub(crate) fn multiply_high<S: Simd>(simd: S, a: S::i32s, b: S::i32s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    match simd.level() {
        Level::Avx2(avx2) => {
            return S::i32s::from_slice(simd, &x86::high_256(avx2, a.as_slice(), b.as_slice()));
        }
        Level::Avx512(avx512) => {
            return S::i32s::from_slice(simd, &x86::high_512(avx512, a.as_slice(), b.as_slice()));
        }
        _ => {}
    }
    S::i32s::from_fn(simd, |i| ((i64::from(a[i]) * i64::from(b[i])) >> 32) as i32)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::{i32x8, i32x16, kernel, prelude::*};

    /// Copies each odd lane over the even lane below it.
    const ODD_LANES: i32 = 0b11_11_01_01;

    kernel!(
        #[inline(always)]
        pub(super) fn high_256(simd: Avx2, a: &[i32], b: &[i32]) -> [i32; 8] {
            let (a, b) = (i32x8::from_slice(simd, a).into(), i32x8::from_slice(simd, b).into());
            let down = |x| _mm256_shuffle_epi32::<ODD_LANES>(x);
            let (even, odd) = (_mm256_mul_epi32(a, b), _mm256_mul_epi32(down(a), down(b)));
            i32x8::simd_from(simd, _mm256_blend_epi32::<0b1010_1010>(down(even), odd)).into()
        }
    );

    kernel!(
        #[inline(always)]
        pub(super) fn high_512(simd: Avx512, a: &[i32], b: &[i32]) -> [i32; 16] {
            let (a, b) = (i32x16::from_slice(simd, a).into(), i32x16::from_slice(simd, b).into());
            let down = |x| _mm512_shuffle_epi32::<ODD_LANES>(x);
            let (even, odd) = (_mm512_mul_epi32(a, b), _mm512_mul_epi32(down(a), down(b)));
            i32x16::simd_from(simd, _mm512_mask_blend_epi32(0xAAAA, down(even), odd)).into()
        }
    );
}
