//! What authenticates one shared bit towards one peer.

use std::ops::BitXor;

use bytemuck::{Pod, Zeroable, cast};

/// This party's tag on its share, and its key for the peer's share. It fills one AVX2 register.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Mac(pub(crate) [u64; 4]);

impl Mac {
    /// That of a public zero.
    pub const ZERO: Self = Self([0; 4]);

    /// From its halves.
    #[inline(always)]
    pub fn new(tag: u128, key: u128) -> Self {
        cast([tag, key])
    }

    /// The peer's key, plus the peer's Δ if this party's share is one.
    #[inline(always)]
    pub fn tag(self) -> u128 {
        cast::<_, [u128; 2]>(self)[0]
    }

    /// The peer's tag if its share is zero.
    #[inline(always)]
    pub fn key(self) -> u128 {
        cast::<_, [u128; 2]>(self)[1]
    }
}

impl BitXor for Mac {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] ^ other.0[word]))
    }
}

/// A part of a shared bit: the share, which is 0 or 1, or something that authenticates it.
pub trait Lane: Pod + BitXor<Output = Self> {
    /// This if `bit` is 1, and zero if it is 0, without a branch.
    fn times(self, bit: u8) -> Self;
}

impl Lane for u8 {
    #[inline(always)]
    fn times(self, bit: u8) -> Self {
        self & bit
    }
}

impl Lane for u128 {
    #[inline(always)]
    fn times(self, bit: u8) -> Self {
        let mask = u64::from(bit).wrapping_neg();
        self & cast::<_, u128>([mask; 2])
    }
}

impl Lane for Mac {
    #[inline(always)]
    fn times(self, bit: u8) -> Self {
        Self(self.0.map(|word| word & u64::from(bit).wrapping_neg()))
    }
}
