//! Preprocessing, from oblivious transfer alone.
//!
//! The check on triples shows Δ to a cheater who makes it fail, and with Δ the messages of all
//! earlier triples give away their factors. So keys are fresh for each factory, and no secret meets
//! them until the last triple has passed.

mod authenticate;
mod buckets;
mod conversion;
mod edabits;
mod leaky;
mod links;
mod products;
mod vole;

use std::sync::Arc;

pub(crate) use authenticate::{Announcements, Part};
pub use conversion::Cost;
use links::Link;
pub(crate) use links::Request;
use tss_core::{Channel, Digest, Error, Progress, Result, Transcript, rand_core::Rng as _};

use crate::{
    Bits, Buffer, Engine, Numbers, Triples,
    circuit::{Circuit, Run},
    modular,
};

/// The most lanes in one conversion, which then takes about 150 MB for each peer.
pub const MAX_LANES: usize = 1 << 15;

/// One party's side of a set-up, while it is being stocked. After any error it refuses all work.
///
/// All parties must make the same calls in the same order.
pub struct Factory {
    engine: Arc<Engine>,
    channel: Channel,
    steps: u64,
    /// By peer.
    links: Vec<Link>,
    /// The last batch of triples, of which those in `unused` are left.
    stock: Triples,
    unused: std::ops::Range<usize>,
    /// Kept from batch to batch, since fresh memory costs as much as filling it.
    scratch: leaky::Scratch,
    made: usize,
    expected: usize,
}

impl Factory {
    /// Agrees on fresh keys among all parties of `channel`, of whom there must be two or more.
    pub async fn new(channel: &Channel) -> Result<Self> {
        if channel.peers().is_empty() {
            return Err(Error::misuse("a computation takes two parties or more"));
        }
        let (engine, links) = links::connect(&channel.child("links", 0)).await?;
        let mut factory = Self {
            engine: Arc::new(engine),
            channel: channel.clone(),
            steps: 0,
            stock: Triples::zeroed(0, links.len()),
            unused: 0..0,
            scratch: leaky::Scratch::new(0, links.len()),
            links,
            made: 0,
            expected: 0,
        };
        if factory.parties() > 2 {
            factory.check_keys().await?;
        }
        Ok(factory)
    }

    /// How many take part.
    pub fn parties(&self) -> usize {
        self.links.len() + 1
    }

    /// Says that so many more triples will be taken; see [`Cost`]. Large batches are cheaper, and
    /// progress is reported against this.
    pub fn expect(&mut self, triples: usize) {
        self.expected = self.expected.max(self.made - self.unused.len()) + triples;
    }

    /// For work on what this factory made. It takes no input yet, and **open nothing that must stay
    /// secret should the factory fail**.
    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// A channel for the next step.
    pub fn next_channel(&mut self, label: &'static str) -> Channel {
        self.steps += 1;
        self.channel.child(label, self.steps)
    }

    /// Ends the preprocessing, and erases all that it did not hand out.
    pub fn finish(self) -> Result<Arc<Engine>> {
        self.engine.admit(&self.channel)?;
        self.engine.seal();
        Ok(self.engine)
    }

    /// Uniform bits, in so many `wires` of so many `lanes`.
    pub async fn random_bits(&mut self, wires: usize, lanes: usize) -> Result<Vec<Bits>> {
        let mut bits = Bits::zeroed(wires * lanes, self.links.len());
        self.draw(&mut bits.shares);
        self.authenticate(&mut bits, wires * lanes).await?;
        Ok(Vec::from_fn(wires, |wire| bits.slice(wire * lanes..(wire + 1) * lanes)))
    }

    /// Uniform numbers mod q.
    pub async fn random_numbers(&mut self, lanes: usize) -> Result<Numbers> {
        self.numbers_with_shares(&modular::random(lanes, &mut self.channel.rng())).await
    }

    /// Triples for so many `ands` of so many `lanes`.
    pub async fn triples(&mut self, ands: usize, lanes: usize) -> Result<Vec<Triples>> {
        let mut all = Vec::with_capacity(ands);
        for and in 0..ands {
            let mut triples = self.take(lanes, (ands - and) * lanes).await?;
            self.channel.fault_point("triples", &mut triples);
            all.push(triples);
        }
        Ok(all)
    }

    /// Evaluates `circuit` now, in one round for each layer.
    pub async fn evaluate(&mut self, circuit: &Circuit, inputs: Vec<Bits>) -> Result<Vec<Bits>> {
        let (lanes, taken) = (inputs[0].lanes(), self.made - self.unused.len());
        self.expected = self.expected.max(taken + circuit.ands() * lanes);
        let mut run = Run::new(circuit, inputs, |bit| self.engine.constant(bit, lanes));
        while let Some(pairs) = run.factors() {
            let (triples, channel) =
                (self.triples(pairs.len(), lanes).await?, self.next_channel("layer"));
            run.advance(self.engine.multiply(&channel, &pairs, triples).await?);
        }
        Ok(run.finish())
    }

    /// Triples in so many `lanes`, the first of those that are `needed`.
    async fn take(&mut self, lanes: usize, needed: usize) -> Result<Triples> {
        if lanes <= self.unused.len() {
            self.unused.start += lanes;
            return Ok(self.stock.slice(self.unused.start - lanes..self.unused.start));
        }
        let (mut triples, mut filled) = (Triples::zeroed(lanes, self.links.len()), 0);
        while filled < lanes {
            if self.unused.is_empty() {
                self.restock(needed - filled).await?;
            }
            let (first, count) = (self.unused.start, self.unused.len().min(lanes - filled));
            triples.copy_from(filled, &self.stock, first..first + count);
            (self.unused.start, filled) = (first + count, filled + count);
        }
        Ok(triples)
    }

    async fn restock(&mut self, needed: usize) -> Result<()> {
        self.expected = self.expected.max(self.made + needed);
        self.report();
        let plan = buckets::Plan::for_next_of(self.expected - self.made);
        let step = self.begin("triples")?;
        let (corrections, coin) = self.make_leaky(&step.channel, plan.leaky()).await?;
        self.combine(&step.channel, plan, &corrections, &coin).await?;
        (self.unused, self.made) = (0..plan.triples, self.made + plan.triples);
        self.report();
        step.end(())
    }

    fn report(&self) {
        let (done, expected) = (self.made.min(self.expected) as u64, self.expected as u64);
        self.channel.report(Progress { task: "making AND triples", done, expected });
    }

    async fn numbers_with_shares(&mut self, shares: &[u32]) -> Result<Numbers> {
        let mut numbers = Numbers::zeroed(shares.len(), self.links.len());
        numbers.shares_mut().copy_from_slice(shares);
        self.authenticate(&mut numbers, shares.len()).await?;
        Ok(numbers)
    }

    /// Fills `bits` with random zeros and ones.
    fn draw(&self, bits: &mut [u8]) {
        let mut words = Buffer::<u64>::zeroed(bits.len().div_ceil(64));
        self.channel.rng().fill_bytes(bytemuck::cast_slice_mut(&mut words));
        crate::engine::unpack_bits_into(&words, bits);
    }

    fn begin(&mut self, label: &'static str) -> Result<Step> {
        self.engine.admit(&self.channel)?;
        Ok(Step { channel: self.next_channel(label), unfinished: Some(self.engine.clone()) })
    }
}

/// Work with a check in it. Unless it ends well, it retires the set-up: a cheater that sees its check
/// about to fail could as well fall silent.
struct Step {
    channel: Channel,
    unfinished: Option<Arc<Engine>>,
}

impl Step {
    fn end<T>(mut self, output: T) -> Result<T> {
        self.unfinished = None;
        Ok(output)
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        self.unfinished.iter().for_each(|engine| engine.retire());
    }
}

/// A uniform order of so many items. `coin` must be tossed: 2^40 hashes can be tried.
fn shuffled(count: usize, coin: &Digest) -> Vec<u32> {
    let mut rng = Transcript::new("buckets").field("coin", coin).rng();
    let mut order = Vec::from_iter(0..count as u32);
    for last in (1..count).rev() {
        // Lemire's method, which has no bias.
        let range = last as u32 + 1;
        let scaled = std::iter::repeat_with(|| u64::from(rng.next_u32()) * u64::from(range)).find(
            |&scaled| scaled as u32 >= range || scaled as u32 >= range.wrapping_neg() % range,
        );
        order.swap(last, (scaled.expect("there is no end") >> 32) as usize);
    }
    order
}

impl std::fmt::Debug for Factory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Factory").field(&self.engine.id).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn every_order_is_as_likely() {
        let mut counts = BTreeMap::<_, u32>::new();
        for seed in 0..24_000u32 {
            let coin = Transcript::new("test").field("seed", &seed).digest();
            *counts.entry(shuffled(4, &coin)).or_default() += 1;
        }
        assert!(counts.len() == 24 && counts.values().all(|count| count.abs_diff(1000) < 130));
    }
}
