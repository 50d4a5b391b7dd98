//! Turning 128 columns of bits into rows, by Eklundh's butterflies on eight words at a time.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use zeroize::Zeroize;

use crate::columns::{COLUMNS, Columns, grain};

const LANES: usize = 8;
const TILE_ROWS: usize = 64 * LANES;

/// Bit i of row j is bit j of column i.
pub(crate) fn transpose<T: Send>(
    columns: &Columns,
    rows: &mut [T],
    put: impl Fn(&mut T, u128) + Sync,
) {
    const ROWS_PER_TASK: usize = 16 * TILE_ROWS;
    let count = rows.len();
    let tasks = rows.par_chunks_mut(ROWS_PER_TASK).enumerate();
    tasks.with_min_len(grain(columns.height, count)).for_each(|(task, rows)| {
        let mut words = [[0; LANES]; COLUMNS];
        dispatch!(Level::new(), _ => for (index, rows) in rows.chunks_mut(TILE_ROWS).enumerate() {
            tile(columns, (task * ROWS_PER_TASK + index * TILE_ROWS) / 8, &mut words, rows, &put);
        });
        words.zeroize();
    });
}

#[inline(always)]
fn tile<T>(
    columns: &Columns,
    start: usize,
    words: &mut [[u64; LANES]; COLUMNS],
    rows: &mut [T],
    put: impl Fn(&mut T, u128),
) {
    for (lanes, column) in words.iter_mut().zip(columns.bytes.chunks_exact(columns.height)) {
        let rest = column[start..].as_chunks().0;
        match rest.first_chunk() {
            Some(whole) => *lanes = whole.map(u64::from_le_bytes),
            None => lanes
                .iter_mut()
                .zip(rest)
                .for_each(|(lane, &bytes)| *lane = u64::from_le_bytes(bytes)),
        }
    }
    butterfly::<32>(words);
    butterfly::<16>(words);
    butterfly::<8>(words);
    butterfly::<4>(words);
    butterfly::<2>(words);
    butterfly::<1>(words);
    for (lane, rows) in (0..LANES).zip(rows.chunks_mut(64)) {
        for (bit, row) in (0..64).zip(rows) {
            put(row, u128::from(words[bit][lane]) | u128::from(words[bit + 64][lane]) << 64);
        }
    }
}

/// Exchanges the two off-diagonal quarters of every square of side 2·`SIDE`.
#[inline(always)]
fn butterfly<const SIDE: usize>(words: &mut [[u64; LANES]; COLUMNS]) {
    let low_bits = u64::MAX / ((1 << SIDE) + 1);
    for square in words.chunks_exact_mut(2 * SIDE) {
        let (upper, lower) = square.split_at_mut(SIDE);
        for (x, y) in upper.as_flattened_mut().iter_mut().zip(lower.as_flattened_mut()) {
            let difference = (*x >> SIDE ^ *y) & low_bits;
            (*x, *y) = (*x ^ difference << SIDE, *y ^ difference);
        }
    }
}
