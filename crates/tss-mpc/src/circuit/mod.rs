//! Boolean circuits, each written once as a function of [`Gates`].
//!
//! Such a function runs in the [`Clear`] as it stands. [`Circuit::new`] records it, and sorts its
//! gates into layers for shared or garbled bits. A wire always carries many lanes, and each gate
//! does the same in all of them. Numbers are lists of wires, the low bit first.

mod arithmetic;
mod netlist;
mod run;

pub use arithmetic::{
    add, all, constant, is_less, multiply_polynomials, subtract, subtract_lazily,
};
pub use netlist::{Circuit, Recorder, Wire};
pub use run::Run;

/// What a circuit is made of. Only AND costs anything.
pub trait Gates {
    /// One wire.
    type Bit: Copy;

    /// A public bit.
    fn constant(&mut self, bit: bool) -> Self::Bit;

    /// a ⊕ b.
    fn xor(&mut self, a: Self::Bit, b: Self::Bit) -> Self::Bit;

    /// a·b.
    fn and(&mut self, a: Self::Bit, b: Self::Bit) -> Self::Bit;

    /// a ⊕ 1.
    fn not(&mut self, a: Self::Bit) -> Self::Bit {
        let one = self.constant(true);
        self.xor(a, one)
    }
}

/// Plain bits, in 64 lanes.
#[derive(Clone, Copy, Debug)]
pub struct Clear;

impl Clear {
    /// The low `bits` of up to 64 numbers, as wires.
    pub fn wires(numbers: &[u32], bits: usize) -> Vec<u64> {
        let wire = |bit| numbers.iter().rfold(0, |lanes, n| lanes << 1 | u64::from(n >> bit & 1));
        (0..bits).map(wire).collect()
    }

    /// The number in each lane of up to 32 wires.
    pub fn numbers(wires: &[u64]) -> [u32; 64] {
        std::array::from_fn(|lane| {
            wires.iter().rfold(0, |n, wire| n << 1 | (wire >> lane & 1) as u32)
        })
    }
}

impl Gates for Clear {
    type Bit = u64;

    fn constant(&mut self, bit: bool) -> u64 {
        u64::from(bit).wrapping_neg()
    }

    fn xor(&mut self, a: u64, b: u64) -> u64 {
        a ^ b
    }

    fn and(&mut self, a: u64, b: u64) -> u64 {
        a & b
    }
}
