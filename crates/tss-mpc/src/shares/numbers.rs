//! Shared numbers mod q, in lanes.

use std::{
    fmt,
    ops::{AddAssign, Range, SubAssign},
};

use fearless_simd::{Level, dispatch};
use tss_core::{Digest, Transcript, rand_core::Rng as _};

use crate::{Buffer, engine::unpack_bits, modular};

/// One key mod q could be guessed, so a verifier has this many, of 20 bits each.
pub(crate) const KEYS: usize = 4;

/// One shared number mod q in each lane. Operations on two panic if their lanes differ.
#[derive(Clone)]
pub struct Numbers {
    /// The shares; and then for each peer, the tags under each of its keys and our keys for it.
    planes: Vec<Buffer<u32>>,
}

impl Numbers {
    /// The lanes.
    pub fn lanes(&self) -> usize {
        self.shares().len()
    }

    /// This party's secret shares.
    pub fn shares(&self) -> &[u32] {
        &self.planes[0]
    }

    /// Applies a public linear map to so many `lanes`. `linear` fills its second argument from its
    /// first, with numbers below q. A map that is not linear makes the next opening fail.
    pub fn map(&self, lanes: usize, mut linear: impl FnMut(&[u32], &mut [u32])) -> Self {
        let image = |plane: &Buffer<u32>| {
            let mut image = Buffer::zeroed(lanes);
            linear(plane, &mut image);
            image
        };
        Self { planes: self.planes.iter().map(image).collect() }
    }

    /// A copy of some lanes.
    pub fn slice(&self, lanes: Range<usize>) -> Self {
        self.map(lanes.len(), |all, part| part.copy_from_slice(&all[lanes.clone()]))
    }

    /// A copy of the lanes that are listed.
    pub fn gather(&self, lanes: &[usize]) -> Self {
        self.map(lanes.len(), |all, picked| {
            picked.iter_mut().zip(lanes).for_each(|(picked, &lane)| *picked = all[lane]);
        })
    }

    /// So many sums, each of a subset of the lanes that `coin` picks. If a lane is larger in size than
    /// 2B, each sum is larger than B with a chance of a half or more.
    pub fn random_sums(&self, count: usize, coin: &Digest) -> Self {
        let mut words = vec![0; (count * self.lanes()).div_ceil(64)];
        let mut rng = Transcript::new("subsets").field("coin", coin).rng();
        rng.fill_bytes(bytemuck::cast_slice_mut(&mut words));
        let subsets =
            Vec::from_iter(unpack_bits(&words, count * self.lanes()).into_iter().map(u32::from));
        self.map(count, |lanes, sums| {
            let subsets = subsets.chunks(lanes.len().max(1));
            sums.iter_mut()
                .zip(subsets)
                .for_each(|(sum, subset)| *sum = modular::inner_product(subset, lanes));
        })
    }

    /// These lanes, and then those of `more`.
    pub fn followed_by(&self, more: &Self) -> Self {
        let mut tails = more.planes.iter();
        self.map(self.lanes() + more.lanes(), |head, joined| {
            joined[..head.len()].copy_from_slice(head);
            joined[head.len()..].copy_from_slice(tails.next().expect("the parties are the same"));
        })
    }

    pub(crate) fn zeroed(lanes: usize, peers: usize) -> Self {
        Self { planes: (0..1 + 2 * KEYS * peers).map(|_| Buffer::zeroed(lanes)).collect() }
    }

    pub(crate) fn shares_mut(&mut self) -> &mut [u32] {
        &mut self.planes[0]
    }

    /// The tags towards `peer`, and the keys for its shares.
    pub(crate) fn macs(&self, peer: usize) -> (&[Buffer<u32>], &[Buffer<u32>]) {
        self.planes[1 + 2 * KEYS * peer..][..2 * KEYS].split_at(KEYS)
    }

    pub(crate) fn macs_mut(&mut self, peer: usize) -> (&mut [Buffer<u32>], &mut [Buffer<u32>]) {
        self.planes[1 + 2 * KEYS * peer..][..2 * KEYS].split_at_mut(KEYS)
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self, operation: impl Fn(u32, u32) -> u32) {
        assert_eq!(self.lanes(), other.lanes(), "the lanes differ");
        dispatch!(Level::new(), _ => for (ours, theirs) in self.planes.iter_mut().zip(&other.planes) {
            ours.iter_mut().zip(&**theirs).for_each(|(a, &b)| *a = operation(*a, b));
        });
    }
}

impl AddAssign<&Numbers> for Numbers {
    fn add_assign(&mut self, other: &Self) {
        self.merge(other, modular::add);
    }
}

impl SubAssign<&Numbers> for Numbers {
    fn sub_assign(&mut self, other: &Self) {
        self.merge(other, modular::subtract);
    }
}

impl fmt::Debug for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Numbers({} redacted)", self.lanes())
    }
}
