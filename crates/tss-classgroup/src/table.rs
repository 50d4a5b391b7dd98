//! Powers of one base, made ahead: a signed window, or Lim and Lee's comb.
//!
//! An odd exponent is a sum of ±2ⁱ, with no zero digits. A comb takes `teeth` digits at once that
//! lie `stride` apart, and has an entry for each choice of signs in which the top one is +. Each of
//! its `blocks` covers the next `teeth`·`stride` digits. A window is a comb of stride 1 and one block.

use std::fmt;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use rug::Integer;
use subtle::{ConditionallySelectable, ConstantTimeEq};

use crate::{
    Form, Power,
    accumulator::{Accumulator, Domain},
    compose::Workspace,
};

/// Reading this many entries takes about as long as one composition.
const ENTRIES_PER_COMPOSITION: u64 = 768;

/// What makes many powers of one base fast.
pub struct Table {
    pub(crate) base: Form,
    pub(crate) shape: Shape,
    /// For each block, its packed entries.
    blocks: Vec<Vec<u64>>,
    /// The base and its square, one of which makes up for rounding the exponent to odd.
    low_powers: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) teeth: u32,
    pub(crate) stride: u32,
    pub(crate) blocks: u32,
}

impl Table {
    /// The table that serves about `uses` exponents of `bits` bits in the least time, its own
    /// making included. Longer exponents work too. It has at most 8,192 entries.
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
        let mut power = domain.enter(base);
        let mut teeth = Vec::new();
        Workspace::with(|work| {
            for tooth in 0..shape.teeth * shape.blocks {
                (1..shape.stride).take_while(|_| tooth > 0).for_each(|_| power.square(work));
                let (start, single) = (power.clone(), power.pack());
                power.square(work);
                teeth.push(Tooth { start, single, square: power.pack() });
            }
        });
        let low_powers = [&teeth[0].single[..], &teeth[0].square].concat();
        let blocks = teeth.par_chunks(shape.teeth as usize).map(block).collect();
        Self { base: base.clone(), shape, blocks, low_powers }
    }

    /// Reads the entry in which the lower teeth whose bits are set in `signs` are +, and the others −.
    pub(crate) fn entry(&self, block: u32, signs: usize, packed: &mut [u64]) {
        select(&self.blocks[block as usize], signs, packed);
    }

    pub(crate) fn low_power(&self, is_square: bool, packed: &mut [u64]) {
        select(&self.low_powers, is_square.into(), packed);
    }
}

/// Reads all entries, so that no cache shows which was wanted.
fn select(entries: &[u64], index: usize, selected: &mut [u64]) {
    let words = selected.len();
    selected.fill(0);
    dispatch!(Level::new(), _ => for (i, entry) in entries.chunks_exact(words).enumerate() {
        let mask = u64::conditional_select(&0, &u64::MAX, i.ct_eq(&index));
        selected.iter_mut().zip(entry).for_each(|(word, new)| *word |= new & mask);
    });
}

/// The base to 2^(i·stride): to compute with, packed, and squared and packed.
struct Tooth<'a> {
    start: Accumulator<'a>,
    single: Vec<u64>,
    square: Vec<u64>,
}

/// Walks the entries in Gray's order, in which one sign changes at a time.
fn block(teeth: &[Tooth<'_>]) -> Vec<u64> {
    let (top, lower) = teeth.split_last().expect("a comb has a tooth");
    let (mut entry, words) = (top.start.clone(), top.single.len());
    let mut entries = vec![0; words << lower.len()];
    Workspace::with(|work| {
        lower.iter().for_each(|tooth| entry.multiply(work, &tooth.single, true));
        for step in 0..1usize << lower.len() {
            let signs = step ^ step >> 1;
            if let Some(Tooth { square, .. }) = lower.get(step.trailing_zeros() as usize) {
                entry.multiply(work, square, signs >> step.trailing_zeros() & 1 == 0);
            }
            entry.pack_into(&mut entries[signs * words..][..words]);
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
        let combs = (1..=9).flat_map(|teeth| (1..=32).map(move |blocks| comb(teeth, blocks)));
        let shapes = (1..=7).map(Self::window).chain(combs);
        shapes.min_by_key(|shape| shape.cost(digits.into(), uses.into())).expect("there are shapes")
    }

    /// The squarings and compositions in all.
    fn cost(self, digits: u64, uses: u64) -> u64 {
        let [teeth, stride, blocks] = [self.teeth, self.stride, self.blocks].map(u64::from);
        let covered = teeth * stride * blocks;
        let making = covered + blocks * (teeth + (1 << (teeth - 1)));
        let squarings = digits.saturating_sub(covered) + stride;
        let columns = digits.div_ceil(teeth * stride) * stride;
        let reading = (columns << (teeth - 1)) / ENTRIES_PER_COMPOSITION;
        making + uses * (squarings + columns + reading)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table({:?}, {} bytes)", self.shape, self.size())
    }
}
