//! Numbers mod q, always in [0, q). Nothing here branches on them.

use fearless_simd::{Level, dispatch};
use tss_core::{Bytes, Rng, rand_core::Rng as _};

use crate::Buffer;

/// The modulus q, which is 2^23 − 2^13 + 1.
pub const MODULUS: u32 = (1 << BITS) - (1 << LOW_BITS) + 1;

/// The bits of a number.
pub const BITS: usize = 23;

/// The zeros at the low end of q − 1. All its other bits are ones.
pub(crate) const LOW_BITS: usize = 13;

#[inline(always)]
pub(crate) fn add(a: u32, b: u32) -> u32 {
    lift((a + b) as i32 - MODULUS as i32)
}

#[inline(always)]
pub(crate) fn subtract(a: u32, b: u32) -> u32 {
    lift(a as i32 - b as i32)
}

/// For anything of a size below 2^31 − 2^22.
#[inline(always)]
pub(crate) fn reduce(a: i32) -> u32 {
    lift(a - ((a + (1 << (BITS - 1))) >> BITS) * MODULUS as i32)
}

/// a·b + c. The compiler multiplies in place of dividing by a constant.
#[inline(always)]
pub(crate) fn multiply_add(a: u32, b: u32, c: u32) -> u32 {
    ((u64::from(a) * u64::from(b) + u64::from(c)) % u64::from(MODULUS)) as u32
}

/// Σ a·b, for at most 2^18 terms.
pub(crate) fn inner_product(a: &[u32], b: &[u32]) -> u32 {
    let sum: u64 = dispatch!(Level::new(), _ => {
        a.iter().zip(b).fold(0, |sum: u64, (&a, &b)| sum.wrapping_add(u64::from(a) * u64::from(b)))
    });
    (sum % u64::from(MODULUS)) as u32
}

#[inline(always)]
fn lift(a: i32) -> u32 {
    (a + (a >> 31 & MODULUS as i32)) as u32
}

/// Three bytes for each.
pub(crate) fn pack(numbers: &[u32]) -> Bytes {
    let mut bytes = Bytes::zeroed(3 * numbers.len());
    for (bytes, number) in bytes.as_chunks_mut::<3>().0.iter_mut().zip(numbers) {
        bytes.copy_from_slice(&number.to_le_bytes()[..3]);
    }
    bytes
}

/// The numbers, if there are `len` and all are below q.
pub(crate) fn unpack(bytes: &[u8], len: usize) -> Option<Vec<u32>> {
    let triples = (bytes.len() == 3 * len).then_some(bytes.as_chunks().0)?;
    let numbers = Vec::from_iter(triples.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])));
    (numbers.iter().fold(0, |largest, &number| number.max(largest)) < MODULUS).then_some(numbers)
}

/// `len` exactly uniform numbers, by rejection.
pub(crate) fn random(len: usize, rng: &mut Rng) -> Buffer<u32> {
    Buffer::from_fn(len, |_| {
        let mut draws = std::iter::repeat_with(|| rng.next_u32() >> (32 - BITS));
        draws.find(|&draw| draw < MODULUS).expect("there is no end")
    })
}
