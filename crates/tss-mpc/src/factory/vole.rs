//! Tags mod q, by subspace VOLE with digits of four bits (after Roy, and Baum and others).
//!
//! For each digit δ of the verifier's keys, the owner has sixteen streams R_z and the verifier all but
//! R_δ. The owner sends c = a − ΣR_z, and keeps m = Σ z·R_z. The verifier gets k = Σ (z − δ)·R_z − δ·c,
//! so that m = k + δ·a. Five digits make one key.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use subtle::ConstantTimeEq;
use tss_core::{Bytes, Channel, Digest, Rng, Seed, Transcript};
use tss_ot::{Aes, AllSeeds, Block, Corrections, PuncturedSeeds, Refusal};

use super::{
    authenticate::{Answer, Batch},
    links::Link,
};
use crate::{
    Buffer, Numbers,
    modular::{self, MODULUS},
    shares::KEYS,
};

const DIGITS_IN_KEY: usize = 5;
const DIGITS: usize = KEYS * DIGITS_IN_KEY;
pub(super) const KEY_BYTES: usize = DIGITS / 2;
pub(super) const SHAPE: (usize, usize) = (8 * KEY_BYTES, DIGITS);

/// The rows of the linear hash, each hidden by a number of padding. Its challenge is a hash, which a
/// cheater can try again and again; with six, a try succeeds with less than 2^-130.
const ROWS: usize = 6;

/// Whole batches of AES, in the first cache.
const TILE: usize = 240;

const LIMB_BITS: usize = 24;

/// For the two directions of one link.
pub(super) struct Seeds {
    pub(super) own: AllSeeds,
    pub(super) theirs: PuncturedSeeds,
}

/// The keys that these digits make. Each is below q.
pub(super) fn keys(digits: &[u8]) -> [u32; KEYS] {
    std::array::from_fn(|key| {
        (0..DIGITS_IN_KEY)
            .rfold(0, |high, j| high << 4 | digit(digits, key * DIGITS_IN_KEY + j) as u32)
    })
}

fn digit(digits: &[u8], index: usize) -> i32 {
    (digits[index / 2] >> (index % 2 * 4) & 15).into()
}

impl Batch for Numbers {
    const PART: usize = 64 * TILE - ROWS;
    const MAX_PARTS: usize = 32;

    /// The padded shares, and their tags under each digit.
    type Unproved = (Buffer<u32>, Vec<Buffer<u32>>);

    fn extend(
        &self,
        (_, link): (&Channel, &Link),
        transcript: &Transcript,
        lanes: Range<usize>,
        rng: &mut Rng,
    ) -> (Corrections, Self::Unproved) {
        let (nonce, mut padded) =
            (Digest(*Seed::random(rng).expose()), modular::random(lanes.len() + ROWS, rng));
        padded[..lanes.len()].copy_from_slice(&self.shares()[lanes]);
        let (start, mut corrections) =
            (counter(transcript, &nonce), Buffer::zeroed(DIGITS * padded.len()));
        let digits = corrections.par_chunks_mut(padded.len()).zip(&link.vole.own.seeds);
        let tags = Vec::from_par_iter(digits.map(|(corrections, seeds)| {
            let tags = expand(seeds, start, 0, padded.len(), Some(corrections));
            corrections
                .iter_mut()
                .zip(&*padded)
                .for_each(|(sum, &a)| *sum = modular::subtract(a, *sum));
            tags
        }));
        (Corrections { nonce, bits: modular::pack(&corrections) }, (padded, tags))
    }

    fn prove(
        &mut self,
        (peer, lanes): (usize, Range<usize>),
        (padded, tags): Self::Unproved,
        challenge: &Digest,
    ) -> (Bytes, Digest) {
        let hash = LinearHash::new(challenge, lanes.len());
        join_digits(&tags, self.macs_mut(peer).0, lanes);
        (modular::pack(&hash.of(&padded)), digest(|digit| hash.of(&tags[digit])))
    }

    fn verify(
        &mut self,
        link: &Link,
        transcript: &Transcript,
        (peer, lanes): (usize, Range<usize>),
        corrections: &Corrections,
        answer: Answer<'_>,
    ) -> Result<(), Refusal> {
        let (PuncturedSeeds { shifted, key }, len) = (&link.vole.theirs, lanes.len() + ROWS);
        let start = counter(transcript, &corrections.nonce);
        let corrections =
            modular::unpack(&corrections.bits, DIGITS * len).ok_or(Refusal::Malformed)?;
        let shares = modular::unpack(answer.shares, ROWS).ok_or(Refusal::Malformed)?;
        let digits = corrections.par_chunks(len).zip(&shifted.seeds).enumerate();
        let keys = Vec::from_par_iter(digits.map(|(index, (corrections, seeds))| {
            let delta = digit(key, index);
            let mut keys = expand(seeds, start, delta, len, None);
            dispatch!(Level::new(), _ => for (key, &c) in keys.iter_mut().zip(corrections) {
                *key = modular::reduce(*key as i32 - delta * c as i32);
            });
            keys
        }));

        let hash = LinearHash::new(&answer.challenge, lanes.len());
        let expected = digest(|index| {
            let (delta, keys) = (digit(key, index) as u32, hash.of(&keys[index]));
            std::array::from_fn(|row| modular::multiply_add(delta, shares[row], keys[row]))
        });
        if expected.0.ct_ne(&answer.tags.0).into() {
            return Err(Refusal::Cheat);
        }
        join_digits(&keys, self.macs_mut(peer).1, lanes);
        Ok(())
    }
}

/// Returns Σ (z − δ)·R_z, and sets any `sums` to ΣR_z. Stream z is from seed number z XOR δ.
///
/// Each block of AES gives a number of 96 bits, which is within 2^-73 of uniform mod q. Rejection would
/// not do: the owner knows where each stream rejects, so the verifier's timing would show which it lacks.
/// The four limbs of a number are summed apart, and reduced at the end.
fn expand(
    seeds: &[Block],
    start: u128,
    delta: i32,
    lanes: usize,
    mut sums: Option<&mut [u32]>,
) -> Buffer<u32> {
    let ciphers = Vec::from_iter(seeds.iter().map(Aes::new));
    let (mut weighted, mut work) = (Buffer::zeroed(lanes), Buffer::<[[i32; 4]; TILE]>::zeroed(4));
    let [counters, drawn, plain, scaled] = work.first_chunk_mut().expect("there are four");
    for (first, weighted) in (0..).step_by(TILE).zip(weighted.chunks_mut(TILE)) {
        *counters =
            std::array::from_fn(|lane| bytemuck::cast(start.wrapping_add((first + lane) as u128)));
        (*plain, *scaled) = ([[0; 4]; TILE], [[0; 4]; TILE]);
        for (place, cipher) in (0..).zip(&ciphers) {
            *drawn = *counters;
            cipher.encrypt(bytemuck::cast_slice_mut(drawn));
            // The weights add up to 120 at most in size, so the sums fit.
            let (weight, limbs) = ((place ^ delta) - delta, drawn.as_flattened());
            let outputs = plain.as_flattened_mut().iter_mut().zip(scaled.as_flattened_mut());
            dispatch!(Level::new(), _ => for ((plain, scaled), limb) in outputs.zip(limbs) {
                let limb = limb & ((1 << LIMB_BITS) - 1);
                (*plain, *scaled) = (plain.wrapping_add(limb), scaled.wrapping_add(weight.wrapping_mul(limb)));
            });
        }
        weighted.iter_mut().zip(&*scaled).for_each(|(sum, limbs)| *sum = join_limbs(limbs));
        let sums = sums.as_deref_mut().map_or(&mut [][..], |sums| &mut sums[first..]);
        sums.iter_mut().zip(&*plain).for_each(|(sum, limbs)| *sum = join_limbs(limbs));
    }
    weighted
}

#[inline(always)]
fn join_limbs(limbs: &[i32; 4]) -> u32 {
    const Q: i64 = MODULUS as i64;
    let power = |limb: usize| ((1i128 << (LIMB_BITS * limb)) % Q as i128) as i64;
    let sum: i64 = limbs
        .iter()
        .zip([power(0), power(1), power(2), power(3)])
        .map(|(&limb, power)| i64::from(limb) * power)
        .sum();
    ((sum + (Q << 34)) as u64 % Q as u64) as u32
}

fn join_digits(digits: &[Buffer<u32>], planes: &mut [Buffer<u32>], lanes: Range<usize>) {
    dispatch!(Level::new(), _ => for (plane, digits) in planes.iter_mut().zip(digits.chunks(DIGITS_IN_KEY)) {
        for digit in digits.iter().rev() {
            let pairs = plane[lanes.clone()].iter_mut().zip(&**digit);
            pairs.for_each(|(high, &low)| *high = modular::reduce((*high << 4).wrapping_add(low) as i32));
        }
    });
}

fn counter(transcript: &Transcript, nonce: &Digest) -> u128 {
    let mut start = Block::default();
    transcript.clone().field("counter", nonce).fill(&mut start);
    u128::from_le_bytes(start)
}

fn digest(hashes: impl FnMut(usize) -> [u32; ROWS]) -> Digest {
    Transcript::new("VOLE")
        .bytes("hashes", bytemuck::cast_slice(&Buffer::from_fn(DIGITS, hashes)))
        .digest()
}

/// A uniform matrix.
struct LinearHash(Buffer<u32>);

impl LinearHash {
    fn new(challenge: &Digest, lanes: usize) -> Self {
        Self(modular::random(
            ROWS * lanes,
            &mut Transcript::new("VOLE matrix").field("challenge", challenge).rng(),
        ))
    }

    fn of(&self, padded: &[u32]) -> [u32; ROWS] {
        let (body, padding) = padded.split_at(padded.len() - ROWS);
        std::array::from_fn(|row| {
            modular::add(modular::inner_product(&self.0[row * body.len()..], body), padding[row])
        })
    }
}
