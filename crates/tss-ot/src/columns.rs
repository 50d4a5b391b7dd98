//! The 128 columns of an extension, and their hash.

use fearless_simd::{Level, dispatch};
use polyval::{Polyval, universal_hash::UniversalHash};
use rayon::prelude::*;
use tss_core::{Bytes, Digest};

use crate::{Aes, Block, setup::cut, tree::Leaves};

pub(crate) const COLUMNS: usize = 128;

/// The streams of this many bytes that are summed at a time stay in the first cache, and each is
/// whole batches of AES.
const TILE: usize = 1920;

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
        let counters = (0..height as u128 / 16).map(|i| start.wrapping_add(i).to_le_bytes());
        let counters = Vec::from_iter(counters);
        let (mut bytes, mut sums) =
            (Bytes::zeroed(COLUMNS * height), Bytes::zeroed(seeds.len() * height));
        let mut rest = &mut *bytes;
        let columns = cut(COLUMNS, seeds.len())
            .map(|bits| rest.split_off_mut(..bits.len() * height).expect("the digits fill Δ"));
        let digits = Vec::from_iter(columns).into_par_iter().zip(sums.par_chunks_mut(height));
        digits
            .zip(seeds)
            .with_min_len(grain(height, seeds.len()))
            .for_each(|((columns, sum), seeds)| expand_digit(seeds, &counters, columns, sum));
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

fn expand_digit(seeds: &[Block], counters: &[Block], columns: &mut [u8], sum: &mut [u8]) {
    let ciphers = Vec::from_iter(seeds.iter().map(Aes::new));
    let (height, bits) = (sum.len(), seeds.len().ilog2() as usize);
    let mut scratch = Bytes::zeroed(bits * TILE.min(height));
    for (tile, (sum, counters)) in sum.chunks_mut(TILE).zip(counters.chunks(TILE / 16)).enumerate()
    {
        add_streams(&ciphers, counters, (&mut columns[tile * TILE..], height), sum, &mut scratch);
    }
}

/// Sets `sum` to the sum of the streams, and adds each to the columns that its number names.
fn add_streams(
    ciphers: &[Aes],
    counters: &[Block],
    (columns, height): (&mut [u8], usize),
    sum: &mut [u8],
    scratch: &mut [u8],
) {
    let blocks = sum.as_chunks_mut().0;
    if let [cipher] = ciphers {
        blocks.copy_from_slice(counters);
        return cipher.encrypt(blocks);
    }
    let (odd, high) = columns.split_at_mut(height.min(columns.len()));
    if Aes::add_four(ciphers, counters, blocks, [odd, high].map(|column| column.as_chunks_mut().0))
    {
        return;
    }
    // The upper half has the top bit set.
    let (lower, upper) = ciphers.split_at(ciphers.len() / 2);
    add_streams(lower, counters, (columns, height), sum, scratch);
    let (upper_sum, scratch) = scratch.split_at_mut(sum.len());
    add_streams(upper, counters, (columns, height), upper_sum, scratch);
    let column = &mut columns[upper.len().ilog2() as usize * height..];
    dispatch!(Level::new(), _ => for ((sum, column), upper) in sum.iter_mut().zip(column).zip(upper_sum) {
        (*sum, *column) = (*sum ^ *upper, *column ^ *upper);
    });
}
