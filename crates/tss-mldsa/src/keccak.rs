//! Many independent SHAKE hashes at once, one to each 64-bit SIMD lane.
//!
//! A lane takes the next job as soon as its last one ends, so jobs may differ in rate and length.
//! A single hash, or a stream, goes to the `shake` crate instead.

use std::{
    array, mem,
    ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr},
};

use fearless_simd::prelude::*;
use zeroize::Zeroizing;

use crate::simd::with_simd;

pub(crate) const SHAKE128_RATE: usize = 168;
pub(crate) const SHAKE256_RATE: usize = 136;

const MAX_LANES: usize = 8;

/// Word `i` of lane `j`'s state is at `[i][j]`.
type States = [[u64; MAX_LANES]; 25];

/// One hash to compute.
pub(crate) struct Job<'a> {
    rate: usize,
    /// What is left to absorb; `None` once the padding is in.
    input: Option<&'a [u8]>,
    output: &'a mut [u8],
}

impl<'a> Job<'a> {
    pub(crate) fn shake128(input: &'a [u8], output: &'a mut [u8]) -> Self {
        Self { rate: SHAKE128_RATE, input: Some(input), output }
    }

    pub(crate) fn shake256(input: &'a [u8], output: &'a mut [u8]) -> Self {
        Self { rate: SHAKE256_RATE, input: Some(input), output }
    }

    #[inline(always)]
    fn absorb(&mut self, states: &mut States, lane: usize) {
        let Some(input) = self.input else { return };
        let (block, rest) = input.split_at(input.len().min(self.rate));
        let (words, tail) = block.as_chunks();
        for (word, bytes) in states.iter_mut().zip(words) {
            word[lane] ^= u64::from_le_bytes(*bytes);
        }
        self.input = (block.len() == self.rate).then_some(rest);
        if self.input.is_none() {
            states[words.len()][lane] ^=
                tail.iter().rfold(0x1F, |word, &b| word << 8 | u64::from(b));
            states[self.rate / 8 - 1][lane] ^= 1 << 63;
        }
    }

    /// Says whether the job is done.
    #[inline(always)]
    fn squeeze(&mut self, states: &States, lane: usize) -> bool {
        if self.input.is_some() {
            return false;
        }
        let len = self.output.len().min(self.rate);
        let (block, rest) = mem::take(&mut self.output).split_at_mut(len);
        let (words, tail) = block.as_chunks_mut();
        for (bytes, word) in words.iter_mut().zip(states) {
            *bytes = word[lane].to_le_bytes();
        }
        for (byte, value) in tail.iter_mut().zip(states[len / 8][lane].to_le_bytes()) {
            *byte = value;
        }
        self.output = rest;
        self.output.is_empty()
    }
}

/// Computes all the jobs. Put the longest first.
pub(crate) fn run<'a>(jobs: impl IntoIterator<Item = Job<'a>>) {
    let jobs: &mut dyn Iterator<Item = Job<'a>> = &mut jobs.into_iter().fuse();
    schedule(jobs);
}

fn schedule<'a>(jobs: &mut dyn Iterator<Item = Job<'a>>) {
    let mut states = Zeroizing::new([[0; MAX_LANES]; 25]);
    with_simd!(simd => schedule_on(simd, jobs, &mut states));
}

#[inline(always)]
fn schedule_on<'a, S: Simd>(simd: S, jobs: &mut dyn Iterator<Item = Job<'a>>, states: &mut States) {
    let mut running: [Option<Job<'a>>; MAX_LANES] = Default::default();
    let running = &mut running[..S::u64s::LEN];
    loop {
        let (mut busy, mut last_busy) = (0, 0);
        for (lane, slot) in running.iter_mut().enumerate() {
            if slot.is_none() {
                *slot = jobs.next();
                states.iter_mut().for_each(|word| word[lane] = 0);
            }
            if let Some(job) = slot {
                job.absorb(states, lane);
                (busy, last_busy) = (busy + 1, lane);
            }
        }
        match busy {
            0 => return,
            1 => simd.vectorize(
                #[inline(always)]
                || permute_lane(states, last_busy),
            ),
            _ => simd.vectorize(
                #[inline(always)]
                || permute_lanes(simd, states),
            ),
        }
        for (lane, slot) in running.iter_mut().enumerate() {
            slot.take_if(|job| job.squeeze(states, lane));
        }
    }
}

#[inline(always)]
fn permute_lane(states: &mut States, lane: usize) {
    let mut state: [u64; 25] = array::from_fn(|i| states[i][lane]);
    permute(&mut state);
    states.iter_mut().zip(state).for_each(|(word, value)| word[lane] = value);
}

#[inline(always)]
fn permute_lanes<S: Simd>(simd: S, states: &mut States) {
    let mut state = [S::u64s::splat(simd, 0); 25];
    for (vector, word) in state.iter_mut().zip(&*states) {
        *vector = S::u64s::from_slice(simd, &word[..S::u64s::LEN]);
    }
    permute(&mut state);
    for (vector, word) in state.iter().zip(states) {
        vector.store_slice(&mut word[..S::u64s::LEN]);
    }
}

/// A `u64`, or a vector of them.
trait Word:
    Copy
    + BitXor<Output = Self>
    + BitXor<u64, Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    #[inline(always)]
    fn rotate(self, by: u32) -> Self {
        if by == 0 { self } else { (self << by) | (self >> (64 - by)) }
    }
}

impl<T> Word for T where
    T: Copy
        + BitXor<Output = T>
        + BitXor<u64, Output = T>
        + BitAnd<Output = T>
        + BitOr<Output = T>
        + Not<Output = T>
        + Shl<u32, Output = T>
        + Shr<u32, Output = T>
{
}

/// An array of `$value` for `$i` from 0 to 4, with `$i` a constant in each.
macro_rules! five {
    ($i:ident => $value:expr) => {
        five!($i => $value; 0 1 2 3 4)
    };
    ($i:ident => $value:expr; $($index:literal)*) => {
        [$({ let $i: usize = $index; $value }),*]
    };
}

/// Keccak-f\[1600\] (FIPS 202, section 3.3).
#[inline(always)]
fn permute<W: Word>(state: &mut [W; 25]) {
    let mut other = *state;
    for [first, second] in ROUND_CONSTANTS.as_chunks().0 {
        round(state, &mut other, *first);
        round(&other, state, *second);
    }
}

/// One output row at a time, so that few words are live at once.
#[inline(always)]
fn round<W: Word>(a: &[W; 25], out: &mut [W; 25], constant: u64) {
    let parity = five!(x => a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20]);
    let theta = five!(x => parity[(x + 4) % 5] ^ parity[(x + 1) % 5].rotate(1));
    five!(y => {
        let row = five!(x => {
            let column = (x + 3 * y) % 5;
            (a[column + 5 * x] ^ theta[column]).rotate(ROTATIONS[column + 5 * x])
        });
        five!(x => out[x + 5 * y] = row[x] ^ (!row[(x + 1) % 5] & row[(x + 2) % 5]))
    });
    out[0] = out[0] ^ constant;
}

/// FIPS 202, algorithm 2.
const ROTATIONS: [u32; 25] = {
    let (mut rotations, mut x, mut y, mut t) = ([0; 25], 1, 0, 0);
    while t < 24 {
        rotations[x + 5 * y] = (t + 1) * (t + 2) / 2 % 64;
        (x, y, t) = (y, (2 * x + 3 * y) % 5, t + 1);
    }
    rotations
};

/// FIPS 202, algorithms 5 and 6.
const ROUND_CONSTANTS: [u64; 24] = {
    let (mut constants, mut register, mut t) = ([0; 24], 1u8, 0);
    while t < 24 * 7 {
        constants[t / 7] |= (register as u64 & 1) << ((1 << (t % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        t += 1;
    }
    constants
};
