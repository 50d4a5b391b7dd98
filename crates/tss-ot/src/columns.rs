//! The 128 columns of an extension, and their hash.

use aes::{
    Aes128Enc,
    cipher::{BlockCipherEncrypt, KeyInit},
};
use fearless_simd::{Level, dispatch};
use polyval::{Polyval, universal_hash::UniversalHash};
use rayon::prelude::*;
use tss_core::{Bytes, Digest};

use crate::{
    Block,
    tree::{DIGIT_BITS, LEAVES, Leaves},
};

pub(crate) const COLUMNS: usize = 128;
pub(crate) const DIGITS: usize = COLUMNS / DIGIT_BITS;

/// Sixteen streams of this many bytes stay in the first cache, and each is whole batches of AES.
const TILE: usize = 960;

/// Below this many bytes in a column, threads cost more than they save.
const PARALLEL_BYTES: usize = 1024;

/// All columns, one after another.
pub(crate) struct Columns {
    pub(crate) bytes: Bytes,
    pub(crate) height: usize,
}

impl Columns {
    /// Expands each seed from the counter `start`. Column b of a digit is the sum of the streams
    /// whose number has bit b set. Also returns, for each digit, the sum of all its streams.
    pub(crate) fn expand(seeds: &[Leaves], start: u128, height: usize) -> (Self, Bytes) {
        let counters =
            (0..height as u128 / 16).map(|i| aes::Block::from(start.wrapping_add(i).to_le_bytes()));
        let counters = Vec::from_iter(counters);
        let (mut bytes, mut sums) =
            (Bytes::zeroed(COLUMNS * height), Bytes::zeroed(DIGITS * height));
        let digits =
            bytes.par_chunks_mut(DIGIT_BITS * height).zip(sums.par_chunks_mut(height)).zip(seeds);
        digits.with_min_len(grain(height, DIGITS)).for_each(|((columns, sum), seeds)| {
            expand_digit(seeds, &counters, columns, sum);
        });
        (Self { bytes, height }, sums)
    }

    /// The hash of each column under `challenge`.
    pub(crate) fn hashes(&self, challenge: &Digest) -> Vec<u128> {
        let columns = self.bytes.par_chunks(self.height).with_min_len(grain(self.height, COLUMNS));
        columns.map(|column| hash(challenge, column)).collect()
    }
}

/// A polynomial hash of all blocks but the last, plus the last, which hides it. It is linear.
pub(crate) fn hash(challenge: &Digest, column: &[u8]) -> u128 {
    let (body, mask) = column.split_last_chunk::<16>().expect("a column has its padding");
    let key: Block = *challenge.0.first_chunk().expect("it is longer");
    let mut hasher = Polyval::new(&key.into());
    hasher.update_padded(body);
    u128::from_le_bytes(hasher.finalize().into()) ^ u128::from_le_bytes(*mask)
}

/// Adds `source`, ANDed with `mask`, to `target`.
#[inline(always)]
pub(crate) fn add(target: &mut [u8], source: &[u8], mask: u8) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target ^= source & mask);
}

/// The fewest of `count` items that a thread takes.
pub(crate) fn grain(height: usize, count: usize) -> usize {
    if height < PARALLEL_BYTES { count } else { 1 }
}

fn expand_digit(seeds: &Leaves, counters: &[aes::Block], columns: &mut [u8], sum: &mut [u8]) {
    let (ciphers, height) = (seeds.each_ref().map(|seed| Aes128Enc::new(seed.into())), sum.len());
    let mut buffer = Bytes::zeroed(LEAVES * TILE.min(height));
    for (start, counters) in (0..).step_by(TILE).zip(counters.chunks(TILE / 16)) {
        let size = 16 * counters.len();
        let streams = &mut buffer[..LEAVES * size];
        for (cipher, stream) in ciphers.iter().zip(streams.chunks_mut(size)) {
            let blocks = aes::Block::slice_as_chunks_mut(stream).0;
            cipher.encrypt_blocks_b2b(counters, blocks).expect("the lengths are equal");
        }
        // The upper half has the top bit set. Adding it to the lower leaves that bit behind.
        dispatch!(Level::new(), _ => for bit in (0..DIGIT_BITS).rev() {
            let (lower, upper) = streams[..size << (bit + 1)].split_at_mut(size << bit);
            for stream in upper.chunks(size) {
                add(&mut columns[bit * height + start..][..size], stream, u8::MAX);
            }
            add(lower, upper, u8::MAX);
        });
        sum[start..][..size].copy_from_slice(&streams[..size]);
    }
}
