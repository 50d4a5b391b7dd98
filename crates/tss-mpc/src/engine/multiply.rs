//! Beaver's multiplication.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use tss_core::{Channel, Result};

use super::{Engine, Opening};
use crate::{Bits, Lane, shares::on_planes};

/// Random a and b, and their product, in each lane. Multiplying uses them up:
///
/// ```compile_fail
/// fn copy(triples: &tss_mpc::Triples) -> tss_mpc::Triples { triples.clone() }
/// ```
#[derive(Debug)]
pub struct Triples {
    pub(crate) a: Bits,
    pub(crate) b: Bits,
    pub(crate) product: Bits,
}

impl Triples {
    /// a, b and a·b.
    pub fn parts_mut(&mut self) -> [&mut Bits; 3] {
        [&mut self.a, &mut self.b, &mut self.product]
    }

    pub(crate) fn zeroed(lanes: usize, peers: usize) -> Self {
        let [a, b, product] = [(); 3].map(|()| Bits::zeroed(lanes, peers));
        Self { a, b, product }
    }

    pub(crate) fn slice(&self, lanes: Range<usize>) -> Self {
        let [a, b, product] =
            [&self.a, &self.b, &self.product].map(|bits| bits.slice(lanes.clone()));
        Self { a, b, product }
    }

    pub(crate) fn copy_from(&mut self, first: usize, stock: &Self, lanes: Range<usize>) {
        for (to, from) in self.parts_mut().into_iter().zip([&stock.a, &stock.b, &stock.product]) {
            on_planes!(to, from => to[first..][..lanes.len()].copy_from_slice(&from[lanes.clone()]));
        }
    }
}

impl Engine {
    /// The product of each pair, in one round.
    ///
    /// # Panics
    /// Unless there are triples for each pair, with as many lanes.
    pub async fn multiply(
        &self,
        channel: &Channel,
        pairs: &[[&Bits; 2]],
        triples: Vec<Triples>,
    ) -> Result<Vec<Bits>> {
        let mask = |([x, y], Triples { a, b, .. }): (&[&Bits; 2], &Triples)| {
            [(x, a), (y, b)].map(|(value, mask)| Opening::of_sum([value, mask]))
        };
        let masked = pairs.par_iter().zip_eq(&triples).flat_map_iter(mask).collect();
        let opened = self.open(channel, "masked factors", masked).await?;
        let finish = |(Triples { a, b, product }, opened): (Triples, &[Vec<u8>])| {
            self.unmask(product, [&a, &b], [&opened[0], &opened[1]])
        };
        Ok(triples.into_par_iter().zip(opened.par_chunks(2)).map(finish).collect())
    }

    /// Adds (a ⊕ d)·(b ⊕ e) ⊕ a·b to `sum`, for public d and e. That is linear.
    pub fn unmask(&self, mut sum: Bits, [a, b]: [&Bits; 2], public: [&[u8]; 2]) -> Bits {
        assert_eq!(
            [a.lanes(), b.lanes(), public[0].len(), public[1].len()],
            [sum.lanes(); 4],
            "the lanes differ"
        );
        dispatch!(Level::new(), _ => {
            beaver(&mut sum.shares, [&a.shares, &b.shares], u8::from(self.position == 0), public);
            for (peer, sum) in sum.macs.iter_mut().enumerate() {
                beaver(sum, [&a.macs[peer], &b.macs[peer]], self.one(peer), public);
            }
        });
        sum
    }
}

/// x·y = a·b ⊕ d·(b ⊕ e) ⊕ e·a, where d = x ⊕ a and e = y ⊕ b.
#[inline(always)]
fn beaver<T: Lane>(product: &mut [T], [a, b]: [&[T]; 2], one: T, [d, e]: [&[u8]; 2]) {
    for ((product, (&a, &b)), (&d, &e)) in
        product.iter_mut().zip(a.iter().zip(b)).zip(d.iter().zip(e))
    {
        *product = *product ^ (b ^ one.times(e)).times(d) ^ a.times(e);
    }
}
