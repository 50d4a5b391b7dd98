//! Half gates, across the lanes of one AND.
//!
//! For a shared bit v, the garbler has a(v) and the evaluator b(v), which sum to v·Δ for the garbler's Δ.

use fearless_simd::{Level, dispatch};
use tss_core::Digest;
use tss_mpc::{Bits, Buffer, Lane, TweakableHash};

use crate::{
    Masks,
    wire::{Labels, Wire},
};

/// The lanes under one key of the hash: whole batches of AES, in the first cache.
const TILE: usize = 240;

/// What the evaluator keeps of one AND.
pub(crate) struct Table {
    /// G_0 ⊕ b(λ_β), G_1 ⊕ b(λ_α), and b(λ_α·λ_β ⊕ λ_γ).
    rows: Buffer<[u128; 3]>,
    /// The low bit of the label for Λ_γ = 0.
    parities: Vec<u8>,
}

/// Hashes the labels of one AND.
#[derive(Clone, Copy)]
pub(crate) struct Gate<'a> {
    pub(crate) seed: &'a Digest,
    pub(crate) number: usize,
}

impl Gate<'_> {
    /// The labels for Λ_γ = 0, and G_0 and G_1.
    pub(crate) fn garble(
        self,
        delta: u128,
        masks: &Masks,
        [alpha, beta]: [&Labels; 2],
    ) -> (Labels, Buffer<[u128; 2]>) {
        let (mut labels, mut rows) = (Buffer::zeroed(alpha.len()), Buffer::zeroed(alpha.len()));
        let a =
            |bits: &Bits, lane: usize| delta.times(bits.shares()[lane]) ^ bits.macs(0)[lane].key();
        self.hash(
            [(alpha, 0, 0), (alpha, delta, 0), (beta, 0, 1), (beta, delta, 1)],
            |lane, [h0, h1, k0, k1]| {
                rows[lane] = [
                    h0 ^ h1 ^ a(&masks.inputs[1], lane),
                    k0 ^ k1 ^ alpha[lane] ^ a(&masks.inputs[0], lane),
                ];
                labels[lane] = h0 ^ k0 ^ a(&masks.output, lane);
            },
        );
        (labels, rows)
    }

    pub(crate) fn evaluate(self, table: &Table, [alpha, beta]: [&Wire; 2]) -> Wire {
        let mut gamma = alpha.constant_like();
        self.hash(
            [(&alpha.labels, 0, 0), (&beta.labels, 0, 1)],
            #[inline(always)]
            |lane, [h, k]| {
                let [g0, g1, constant] = table.rows[lane];
                let label = h
                    ^ k
                    ^ g0.times(alpha.masked[lane])
                    ^ (g1 ^ alpha.labels[lane]).times(beta.masked[lane])
                    ^ constant;
                (gamma.labels[lane], gamma.masked[lane]) =
                    (label, table.parities[lane] ^ label as u8 & 1);
            },
        );
        gamma
    }

    /// For each lane, calls `take` with the hash of each (label ⊕ offset) under the tweak of its side.
    #[inline(always)]
    fn hash<const N: usize>(
        self,
        sources: [(&Labels, u128, u128); N],
        mut take: impl FnMut(usize, [u128; N]),
    ) {
        let (lanes, mut work) = (sources[0].0.len(), Buffer::<[u128; TILE]>::zeroed(N + 1));
        let (inputs, hashes) = work.split_first_mut().expect("there is one more");
        dispatch!(Level::new(), _ => for first in (0..lanes).step_by(TILE) {
            let (len, hash) = (TILE.min(lanes - first), TweakableHash::new(self.seed, (self.number as u64) << 32 | first as u64));
            for ((labels, offset, side), hashes) in sources.into_iter().zip(&mut *hashes) {
                inputs.iter_mut().zip(&labels[first..]).for_each(|(input, label)| *input = label ^ offset);
                hash.hash(&mut inputs[..len], |lane| side << 64 | lane as u128, &mut hashes[..len]);
            }
            (0..len).for_each(|lane| take(first + lane, std::array::from_fn(|source| hashes[source][lane])));
        });
    }
}

impl Table {
    pub(crate) fn new(masks: &Masks, rows: &[[u8; 32]], parities: &[u8]) -> Self {
        let rows = Buffer::from_fn(rows.len(), |lane| {
            let ([g0, g1], b) = (bytemuck::cast::<_, [u128; 2]>(rows[lane]), |bits: &Bits| {
                bits.macs(0)[lane].tag()
            });
            [g0 ^ b(&masks.inputs[1]), g1 ^ b(&masks.inputs[0]), b(&masks.output)]
        });
        Self { rows, parities: parities.to_vec() }
    }
}
