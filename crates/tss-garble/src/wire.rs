//! What a wire carries in each lane, and a walk through a circuit with it.

use std::ops::BitXorAssign;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use tss_mpc::{
    Buffer,
    circuit::{Circuit, Run},
};

pub(crate) type Labels = Buffer<u128>;

/// A label and a masked value in each lane. A walk that needs only one leaves the other empty.
#[derive(Clone)]
pub(crate) struct Wire {
    pub(crate) labels: Labels,
    pub(crate) masked: Vec<u8>,
}

impl Wire {
    pub(crate) fn of_labels(labels: Labels) -> Self {
        Self { labels, masked: Vec::new() }
    }

    pub(crate) fn of_masked(masked: Vec<u8>) -> Self {
        Self { labels: Buffer::zeroed(0), masked }
    }

    /// That of either constant, whose mask is its value.
    pub(crate) fn constant_like(&self) -> Self {
        Self { labels: Buffer::zeroed(self.labels.len()), masked: vec![0; self.masked.len()] }
    }
}

impl BitXorAssign<&Wire> for Wire {
    fn bitxor_assign(&mut self, other: &Self) {
        let labels = bytemuck::cast_slice_mut(&mut self.labels);
        dispatch!(Level::new(), _ => for (sums, terms) in [(labels, bytemuck::cast_slice(&other.labels)), (&mut self.masked[..], &other.masked[..])] {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum ^= term);
        });
    }
}

/// Calls `and` with the number, the data and the inputs of each AND, a layer at a time across threads.
/// Returns the outputs, and what else `and` made.
pub(crate) fn walk<W, T: Send, U: Send>(
    circuit: &Circuit,
    (inputs, constant): (Vec<W>, impl Fn(bool) -> W),
    data: Vec<T>,
    and: impl Fn(usize, T, [&W; 2]) -> (W, U) + Sync,
) -> (Vec<W>, Vec<U>)
where
    W: Clone + Send + Sync + for<'a> BitXorAssign<&'a W>,
{
    let (mut run, mut data, mut made) =
        (Run::new(circuit, inputs, constant), data.into_iter().enumerate(), Vec::new());
    while let Some(pairs) = run.factors() {
        let gates = Vec::from_iter(pairs.into_iter().zip(&mut data)).into_par_iter();
        let (products, more): (Vec<_>, Vec<_>) =
            gates.map(|(pair, (number, data))| and(number, data, pair)).unzip();
        run.advance(products);
        made.extend(more);
    }
    (run.finish(), made)
}
