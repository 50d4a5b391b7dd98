//! QuickSilver: an owner proves that a·b = c for many of its authenticated bits, in two elements.
//!
//! The verifier's K_a·K_b ⊕ K_c·Δ is the owner's M_a·M_b ⊕ (a·M_b ⊕ b·M_a ⊕ M_c)·Δ, plus Δ² if the claim
//! is false. Both sides run the same code: the verifier has keys for tags, and no bits.

use std::ops::BitXor;

use tss_core::Transcript;

use crate::{
    Bits, Buffer, Lane, Mac,
    field::{self, Evaluation},
};

/// One side's view of one authenticated bit.
#[derive(Clone, Copy)]
pub(super) struct Term<const OWNER: bool> {
    row: u128,
    bit: u8,
}

impl<const OWNER: bool> Term<OWNER> {
    pub(super) const ZERO: Self = Self { row: 0, bit: 0 };

    /// By the low bit of `public`.
    #[inline(always)]
    pub(super) fn times(self, public: u32) -> Self {
        let factor = public as u8 & 1;
        Self { row: self.row.times(factor), bit: self.bit & factor }
    }
}

impl<const OWNER: bool> BitXor for Term<OWNER> {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        Self { row: self.row ^ other.row, bit: self.bit ^ other.bit }
    }
}

/// The private bits of one owner, as it or one verifier has them.
#[derive(Clone, Copy)]
pub(super) struct Side<'a, const OWNER: bool> {
    shares: &'a [u8],
    macs: &'a [Mac],
    delta: u128,
}

impl<'a> Side<'a, true> {
    pub(super) fn owner(bits: &'a Bits, verifier: usize) -> Self {
        Self { shares: &bits.shares, macs: &bits.macs[verifier], delta: 0 }
    }
}

impl<'a> Side<'a, false> {
    pub(super) fn verifier(bits: &'a Bits, owner: usize, delta: u128) -> Self {
        Self { shares: &[], macs: &bits.macs[owner], delta }
    }
}

impl<const OWNER: bool> Side<'_, OWNER> {
    pub(super) fn one(&self) -> Term<OWNER> {
        Term { row: self.delta, bit: OWNER.into() }
    }

    #[inline(always)]
    pub(super) fn terms<const N: usize>(&self, first: usize) -> [Term<OWNER>; N] {
        let macs = &self.macs[first..][..N];
        std::array::from_fn(|index| match OWNER {
            true => Term { row: macs[index].tag(), bit: self.shares[first + index] },
            false => Term { row: macs[index].key(), bit: 0 },
        })
    }
}

/// Claims that have not been combined yet.
pub(super) struct Products {
    left: Buffer<u128>,
    right: Buffer<u128>,
    linear: Buffer<u128>,
    len: usize,
}

impl Products {
    pub(super) fn new(capacity: usize) -> Self {
        let [left, right, linear] = [(); 3].map(|()| Buffer::zeroed(capacity));
        Self { left, right, linear, len: 0 }
    }

    #[inline(always)]
    pub(super) fn claim<const OWNER: bool>(
        &mut self,
        a: Term<OWNER>,
        b: Term<OWNER>,
        c: Term<OWNER>,
    ) {
        let cross = if OWNER { b.row.times(a.bit) ^ a.row.times(b.bit) } else { 0 };
        (self.left[self.len], self.right[self.len], self.linear[self.len]) =
            (a.row, b.row, cross ^ c.row);
        self.len += 1;
    }

    /// The coefficients of 1 and of Δ in a random combination of the claims, which it then forgets.
    pub(super) fn combine(&mut self, coin: &Transcript) -> [u128; 2] {
        let len = std::mem::take(&mut self.len);
        field::multiply_each(&mut self.left[..len], &self.right[..len]);
        [&self.left, &self.linear].map(|terms| {
            let mut evaluation = Evaluation::at(coin);
            evaluation.extend(&terms[..len]);
            evaluation.finish()
        })
    }
}
