//! Powers of one base, made ahead: a signed window, or Lim and Lee's comb.
//!
//! An odd exponent is a sum of ±2ⁱ, with no zero digits. A comb takes `teeth` digits at once that
//! lie `stride` apart, and has an entry for each choice of signs in which the top one is +. Each of
//! its `blocks` covers the next `teeth`·`stride` digits. A window is a comb of stride 1 and one block.

use std::{borrow::Cow, fmt};

use rayon::prelude::*;
use rug::Integer;
use subtle::{ConditionallySelectable, ConstantTimeEq};

use crate::{
    Form, Power,
    accumulator::{Accumulator, Domain},
    compose::Workspace,
};

/// A block of up to this many entries is read whole, so that no cache shows which was wanted.
const MAX_SCANNED_ENTRIES: usize = 64;

/// What makes many powers of one base fast.
pub struct Table {
    pub(crate) base: Form,
    pub(crate) shape: Shape,
    /// For each block, its packed entries.
    blocks: Vec<Vec<u64>>,
    /// The base and its square, one of which makes up for rounding the exponent to odd.
    low_powers: Vec<u64>,
    words: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) teeth: u32,
    pub(crate) stride: u32,
    pub(crate) blocks: u32,
}

impl Table {
    /// The table that serves about `uses` exponents of `bits` bits in the least time, its own
    /// making included. Longer exponents work too. It has at most 32,768 entries.
    pub fn new(base: &Form, bits: u32, uses: u32) -> Self {
        Self::build(base, Shape::best(bits.saturating_add(1), uses), true)
    }

    /// The base to `exponent`, for [`product`](crate::product). The sequence of operations is the
    /// same for all exponents, of either sign, that have at most `bits` bits.
    pub fn power<'a>(&'a self, exponent: &'a Integer, bits: u32) -> Power<'a> {
        Power { table: self, exponent, bits: bits.max(exponent.significant_bits()) }
    }

    /// The memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        size_of::<u64>() * self.blocks.iter().chain([&self.low_powers]).map(Vec::len).sum::<usize>()
    }

    pub(crate) fn build(base: &Form, shape: Shape, is_tagged: bool) -> Self {
        let domain = Domain::new(base.group(), is_tagged);
        // The base to 2^(i·stride) for each tooth i of each block, and the square of that.
        let mut power = domain.enter(base);
        let mut teeth = Vec::new();
        Workspace::with(|work| {
            for tooth in 0..shape.teeth * shape.blocks {
                (1..shape.stride).take_while(|_| tooth > 0).for_each(|_| power.square(work));
                let single = power.clone();
                power.square(work);
                teeth.push((single, power.pack()));
            }
        });
        let low_powers = [teeth[0].0.pack(), teeth[0].1.clone()].concat();
        let blocks = teeth.par_chunks(shape.teeth as usize).map(block).collect();
        Self { base: base.clone(), shape, blocks, low_powers, words: domain.packed_words() }
    }

    /// The entry in which the lower teeth whose bits are set in `signs` are +, and the others −.
    pub(crate) fn entry(&self, block: u32, signs: usize) -> Cow<'_, [u64]> {
        self.select(&self.blocks[block as usize], signs)
    }

    pub(crate) fn low_power(&self, is_square: bool) -> Cow<'_, [u64]> {
        self.select(&self.low_powers, is_square.into())
    }

    fn select<'a>(&self, entries: &'a [u64], index: usize) -> Cow<'a, [u64]> {
        if entries.len() > MAX_SCANNED_ENTRIES * self.words {
            return entries[index * self.words..][..self.words].into();
        }
        let mut selected = vec![0; self.words];
        for (i, entry) in entries.chunks_exact(self.words).enumerate() {
            let mask = u64::conditional_select(&0, &u64::MAX, i.ct_eq(&index));
            selected.iter_mut().zip(entry).for_each(|(word, new)| *word |= new & mask);
        }
        selected.into()
    }
}

/// Walks the entries in Gray's order, in which one sign changes at a time.
fn block(teeth: &[(Accumulator<'_>, Vec<u64>)]) -> Vec<u64> {
    let ((top, packed), lower) = teeth.split_last().expect("a comb has a tooth");
    let (mut entry, words) = (top.clone(), packed.len());
    let mut entries = vec![0; words << lower.len()];
    Workspace::with(|work| {
        lower.iter().for_each(|(single, _)| entry.multiply(work, &single.pack(), true));
        for step in 0..1usize << lower.len() {
            let signs = step ^ step >> 1;
            if let Some((_, square)) = lower.get(step.trailing_zeros() as usize) {
                entry.multiply(work, square, signs >> step.trailing_zeros() & 1 == 0);
            }
            entries[signs * words..][..words].copy_from_slice(&entry.pack());
        }
    });
    entries
}

impl Shape {
    pub(crate) const fn window(teeth: u32) -> Self {
        Self { teeth, stride: 1, blocks: 1 }
    }

    fn best(digits: u32, uses: u32) -> Self {
        let comb = |teeth, blocks| Self { teeth, blocks, stride: digits.div_ceil(teeth * blocks) };
        let combs = (1..=12).flat_map(|teeth| (1..=16).map(move |blocks| comb(teeth, blocks)));
        let shapes = (1..=7).map(Self::window).chain(combs);
        shapes.min_by_key(|shape| shape.cost(digits.into(), uses.into())).expect("there are shapes")
    }

    /// The squarings and compositions in all.
    fn cost(self, digits: u64, uses: u64) -> u64 {
        let [teeth, stride, blocks] = [self.teeth, self.stride, self.blocks].map(u64::from);
        let covered = teeth * stride * blocks;
        let making = covered + blocks * (teeth + (1 << (teeth - 1)));
        let squarings = digits.saturating_sub(covered) + stride;
        making + uses * (squarings + digits.div_ceil(teeth * stride) * stride)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({:?}, {} bytes)", self.shape, self.size())
    }
}
