//! Numbers mod q, always in [0, q). Nothing here branches on them.

use fearless_simd::{Level, dispatch};
use tss_core::{Bytes, Rng, rand_core::Rng as _};
use tss_ot::{Aes, Block};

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
    let triples = (bytes.len() == 3 * len).then(|| bytes.as_chunks().0)?;
    let numbers = Vec::from_iter(triples.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])));
    (numbers.iter().fold(0, |largest, &number| number.max(largest)) < MODULUS).then_some(numbers)
}

/// `len` uniform numbers.
pub(crate) fn random(len: usize, rng: &mut Rng) -> Buffer<u32> {
    let (mut key, mut numbers) = (Buffer::zeroed(16), Buffer::zeroed(len.next_multiple_of(4)));
    rng.fill_bytes(&mut key);
    Stream::new(key.first_chunk().expect("it has 16 bytes"), 0).fill(&mut numbers);
    numbers[..len].into()
}

/// Uniform numbers, by rejection from AES in counter mode.
pub(crate) struct Stream {
    cipher: Aes,
    counter: u128,
}

impl Stream {
    const MASK: u32 = (1 << BITS) - 1;

    pub(crate) fn new(seed: &[u8; 16], counter: u128) -> Self {
        Self { cipher: Aes::new(seed), counter }
    }

    /// Their count must be a multiple of four.
    pub(crate) fn fill(&mut self, numbers: &mut [u32]) {
        self.draw(numbers);
        // Only one draw in a thousand is too large, so most groups need no closer look.
        dispatch!(Level::new(), _ => for group in numbers.chunks_mut(32) {
            group.iter_mut().for_each(|number| *number &= Self::MASK);
            if group.iter().fold(0, |largest, &number| number.max(largest)) >= MODULUS {
                group.iter_mut().for_each(|number| self.redraw(number));
            }
        });
    }

    #[inline(always)]
    fn redraw(&mut self, number: &mut u32) {
        while *number >= MODULUS {
            let mut spare = [0; 4];
            self.draw(&mut spare);
            *number = spare[0] & Self::MASK;
        }
    }

    fn draw(&mut self, words: &mut [u32]) {
        let (blocks, first): (&mut [Block], _) = (bytemuck::cast_slice_mut(words), self.counter);
        // The low word wraps alone, which vectorises. No stream is long enough to come round.
        let counter =
            |index: usize| [(first as u64).wrapping_add(index as u64), (first >> 64) as u64];
        self.counter = bytemuck::cast(counter(blocks.len()));
        dispatch!(Level::new(), _ => for (index, block) in blocks.iter_mut().enumerate() {
            *block = bytemuck::cast(counter(index));
        });
        self.cipher.encrypt(blocks);
    }
}
