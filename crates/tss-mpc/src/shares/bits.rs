//! Shared bits (TinyOT's), in lanes.

use std::{
    fmt,
    ops::{BitXorAssign, Range},
};

use super::{Element, Lane, Mac};
use crate::{Buffer, field};

/// Runs `$body` on the shares, and on the MACs for each peer, of `$output` and of each input.
macro_rules! on_planes {
    ($output:ident $(, $input:ident)* => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => {
            {
                let ($output, $($input),*) = (&mut *$output.shares, $(&*$input.shares),*);
                $body;
            }
            for _peer in 0..$output.macs.len() {
                let ($output, $($input),*) = (&mut *$output.macs[_peer], $(&*$input.macs[_peer]),*);
                $body;
            }
        })
    };
}
pub(crate) use on_planes;

/// One shared bit in each lane. Operations on two panic if their lanes differ.
#[derive(Clone)]
pub struct Bits {
    pub(crate) shares: Buffer<u8>,
    /// By peer, in the order of their ids.
    pub(crate) macs: Vec<Buffer<Mac>>,
}

impl Bits {
    /// The lanes.
    pub fn lanes(&self) -> usize {
        self.shares.len()
    }

    /// This party's secret shares, each 0 or 1.
    pub fn shares(&self) -> &[u8] {
        &self.shares
    }

    /// What authenticates them towards the `peer`-th other party.
    pub fn macs(&self, peer: usize) -> &[Mac] {
        &self.macs[peer]
    }

    /// A copy of some lanes.
    pub fn slice(&self, lanes: Range<usize>) -> Self {
        let macs = self.macs.iter().map(|macs| macs[lanes.clone()].into()).collect();
        Self { shares: self.shares[lanes].into(), macs }
    }

    /// A copy of the lanes that are listed.
    pub fn gather(&self, lanes: &[usize]) -> Self {
        let (mut picked, all) = (self.zeros(lanes.len()), self);
        on_planes!(picked, all => for (picked, &lane) in picked.iter_mut().zip(lanes) {
            *picked = all[lane];
        });
        picked
    }

    pub(crate) fn zeroed(lanes: usize, peers: usize) -> Self {
        Self { shares: Buffer::zeroed(lanes), macs: Vec::from_fn(peers, |_| Buffer::zeroed(lanes)) }
    }

    pub(crate) fn zeros(&self, lanes: usize) -> Self {
        Self::zeroed(lanes, self.macs.len())
    }

    /// Lane number `lane` of each of `wires`.
    pub(crate) fn across(wires: &[Self], lane: usize) -> Self {
        let mut bits = wires[0].zeros(wires.len());
        for (index, wire) in wires.iter().enumerate() {
            bits.shares[index] = wire.shares[lane];
            bits.macs.iter_mut().zip(&wire.macs).for_each(|(to, from)| to[index] = from[lane]);
        }
        bits
    }

    /// Σ weight·bit over the lanes from `first` on.
    pub(crate) fn combine(&self, first: usize, weights: &[u128]) -> Element {
        let shares = weights.iter().zip(&self.shares[first..]);
        let combine = |macs: &Buffer<Mac>| {
            let half = |of: fn(Mac) -> u128| field::inner_product(weights, |i| of(macs[first + i]));
            Mac::new(half(Mac::tag), half(Mac::key))
        };
        Element::new(
            shares.fold(0, |sum, (weight, &bit)| sum ^ weight.times(bit)),
            Buffer::from_fn(self.macs.len(), |peer| combine(&self.macs[peer])),
        )
    }
}

impl BitXorAssign<&Bits> for Bits {
    fn bitxor_assign(&mut self, other: &Self) {
        assert_eq!(self.lanes(), other.lanes(), "the lanes differ");
        let sum = self;
        on_planes!(sum, other => for (sum, &term) in sum.iter_mut().zip(other) {
            *sum = *sum ^ term;
        });
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bits({} redacted)", self.lanes())
    }
}
