//! Ring elements from seeds (FIPS 204, algorithms 29 to 34).
//!
//! Rejection sampling shows in its timing which candidates it dropped, which says nothing about
//! those that it kept.

use fearless_simd::prelude::*;
use shake::{ExtendableOutput, Shake128, Shake256, Update, XofReader};
use tss_core::Bytes;
use zeroize::Zeroizing;

use super::{
    Matrix, N, Poly, Q, Vector,
    pack::{self, Fields},
};
use crate::{
    Level,
    keccak::{self, Job, SHAKE128_RATE, SHAKE256_RATE},
    level::packed_len,
    simd::{splat, store, width, with_simd},
};

/// ExpandA. The job `beside` shares the SIMD lanes.
pub(crate) fn expand_a(level: Level, rho: &[u8; 32], beside: Option<Job<'_>>) -> Matrix {
    expand_a_from(level, rho, beside, 5 * SHAKE128_RATE)
}

/// Hashes `len` bytes for each entry ahead, and more for an entry that runs short.
pub(crate) fn expand_a_from(
    level: Level,
    rho: &[u8; 32],
    beside: Option<Job<'_>>,
    len: usize,
) -> Matrix {
    let (rows, columns) = (level.k(), level.l());
    let seeds: Vec<[u8; 34]> = (0..rows * columns)
        .map(|entry| with_suffix(rho, [(entry % columns) as u8, (entry / columns) as u8]))
        .collect();
    let mut streams = vec![0; seeds.len() * len];
    let jobs = seeds.iter().zip(streams.chunks_exact_mut(len));
    let jobs = jobs.map(|(seed, stream)| Job::shake128(seed, stream));
    keccak::run(beside.into_iter().chain(jobs));

    let mut entries = Vector::zero(seeds.len());
    for ((Poly(entry), seed), stream) in entries.iter_mut().zip(&seeds).zip(streams.chunks(len)) {
        let mut filled = keep_below_q(stream, entry).0;
        if filled < N {
            let mut reader = Shake128::default().chain(seed).finalize_xof();
            reader.read(&mut vec![0; len]);
            while filled < N {
                filled += keep_below_q(&reader.read_boxed(SHAKE128_RATE), &mut entry[filled..]).0;
            }
        }
    }
    Matrix { entries, columns }
}

/// The loop of RejNTTPoly, until `output` is full or `bytes` run out. Returns how many coefficients
/// it wrote and how many bytes it read.
pub(super) fn keep_below_q(bytes: &[u8], output: &mut [i32]) -> (usize, usize) {
    const MASK: i32 = (1 << 23) - 1;

    let candidates = bytes.as_chunks::<3>().0;
    let (mut filled, mut read) = (0, 0);
    with_simd!(simd => {
        let (fields, width) = (Fields::new(simd, 24), width(simd));
        while filled + width <= output.len() && read + width <= candidates.len() {
            let values = fields.read(simd, bytes, read) & MASK;
            let kept = values.simd_lt(splat(simd, Q));
            // Only one candidate in a thousand is dropped.
            if kept.all_true() {
                store(values, output, filled);
                filled += width;
            } else {
                store(values.compress(kept), output, filled);
                filled += kept.to_bitmask().count_ones() as usize;
            }
            read += width;
        }
    });
    while filled < output.len() && read < candidates.len() {
        let [low, middle, high] = candidates[read];
        let value = i32::from_le_bytes([low, middle, high, 0]) & MASK;
        if value < Q {
            output[filled] = value;
            filled += 1;
        }
        read += 1;
    }
    (filled, 3 * read)
}

/// ExpandS: s1 and s2.
pub(crate) fn expand_s(level: Level, seed: &[u8; 64]) -> (Vector, Vector) {
    let mut s = Vector::zero(level.l() + level.k());
    let mut block = Zeroizing::new([0; SHAKE256_RATE]);
    for (index, Poly(poly)) in s.iter_mut().enumerate() {
        let mut reader = Shake256::default().chain(seed).chain([index as u8, 0]).finalize_xof();
        let mut filled = 0;
        while filled < N {
            reader.read(&mut *block);
            for half_byte in block.iter().flat_map(|byte| [byte & 15, byte >> 4]).map(i32::from) {
                // CoeffFromHalfByte gives η less this. 13/64 is near enough to 1/5.
                let (value, kept) = match level.eta() {
                    2 => (half_byte - 5 * ((half_byte * 13) >> 6), half_byte < 15),
                    _ => (half_byte, half_byte < 9),
                };
                if let Some(coefficient) = poly.get_mut(filled) {
                    *coefficient = value;
                    filled += usize::from(kept);
                }
            }
        }
    }
    let s = pack::subtract_from(level.eta(), s);
    (s[..level.l()].into(), s[level.l()..].into())
}

/// ExpandMask, once for each seed ρ″ and counter κ.
pub(crate) fn expand_masks(level: Level, seeds: &[(&[u8; 64], u16)]) -> Vec<Vector> {
    let len = packed_len(level.z_bits());
    let mut inputs = Zeroizing::new(Vec::<[u8; 66]>::with_capacity(seeds.len() * level.l()));
    for &(seed, kappa) in seeds {
        let counters = (0..level.l() as u16).map(|r| kappa.wrapping_add(r).to_le_bytes());
        inputs.extend(counters.map(|counter| with_suffix(seed, counter)));
    }
    let mut streams = Bytes::zeroed(inputs.len() * len);
    keccak::run(inputs.iter().zip(streams.chunks_mut(len)).map(|(i, out)| Job::shake256(i, out)));
    let unpack = |stream| pack::unpack_signed(stream, level.gamma1(), level.z_bits());
    streams.chunks(level.l() * len).map(unpack).collect()
}

/// SampleInBall.
pub(crate) fn sample_in_ball_vartime(level: Level, c_tilde: &[u8]) -> Vector {
    let mut reader = Shake256::default().chain(c_tilde).finalize_xof();
    let blocks = std::iter::repeat_with(|| {
        let mut block = [0; SHAKE256_RATE];
        reader.read(&mut block);
        block
    });
    let mut bytes = blocks.flatten();
    let mut next = || bytes.next().expect("the stream has no end");
    let mut signs = u64::from_le_bytes(std::array::from_fn(|_| next()));
    let mut challenge = Vector::zero(1);
    let Poly(c) = &mut challenge[0];
    let mut i = N - level.tau();
    while i < N {
        let j = usize::from(next());
        if j <= i {
            c[i] = c[j];
            c[j] = if signs & 1 == 0 { 1 } else { Q - 1 };
            (signs, i) = (signs >> 1, i + 1);
        }
    }
    challenge
}

fn with_suffix<const LEN: usize>(seed: &[u8], suffix: [u8; 2]) -> [u8; LEN] {
    let mut bytes = [0; LEN];
    bytes[..LEN - 2].copy_from_slice(seed);
    bytes[LEN - 2..].copy_from_slice(&suffix);
    bytes
}
