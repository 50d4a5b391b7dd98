//! Random buckets of leaky triples, each of which folds into one that leaks nothing (Wang, Ranellucci,
//! Katz). With e = y ⊕ y′ opened, (x, y, z) and (x′, y′, z′) give (x ⊕ x′, y, z ⊕ z′ ⊕ e·x′).

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use tss_core::{Bytes, Channel, Digest, Error, Result};

use super::{Factory, shuffled};
use crate::{
    Buffer, Lane, Opening, Triples,
    engine::{GROUP, fold, read_words, unpack_bits},
};

/// For buckets of 3, 4, 5 and 6: the fewest with which one leaks whole with a chance below 2^-40.
const FEWEST_BUCKETS: [usize; 4] = [276_325, 3_044, 320, 84];

/// The groups of buckets that a thread takes at a time.
const TASK: usize = 32;

/// The shape of a batch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) triples: usize,
    bucket: usize,
}

impl Plan {
    /// The cheapest for the first of equal batches that make so many `triples`.
    pub(super) fn for_next_of(triples: usize) -> Self {
        let share = triples.div_ceil((triples / FEWEST_BUCKETS[0].next_multiple_of(GROUP)).max(1));
        let plan = |(bucket, fewest): (_, usize)| Self {
            triples: share.max(fewest).next_multiple_of(GROUP),
            bucket,
        };
        (3..).zip(FEWEST_BUCKETS).map(plan).min_by_key(Self::leaky).expect("there are four")
    }

    pub(super) fn leaky(&self) -> usize {
        self.triples * self.bucket
    }
}

/// What is public about 64 buckets.
#[derive(Clone, Copy)]
struct Group<'a> {
    /// The first triple of each, then the second of each, and so on.
    members: &'a [[u32; GROUP]],
    /// The e of each member but the first.
    differences: &'a [[u8; GROUP]],
    /// The sum of each bucket's d.
    corrections: &'a [u8; GROUP],
}

impl Factory {
    /// Fills the stock from the scratch.
    ///
    /// The differences are fresh masks, so they travel a round before their tags. Then one pass in
    /// random order over the MACs does all the work.
    pub(super) async fn combine(
        &mut self,
        channel: &Channel,
        plan: Plan,
        corrections: &[u8],
        coin: &Digest,
    ) -> Result<()> {
        let (order, others, groups) =
            (shuffled(plan.leaky(), coin), plan.bucket - 1, plan.triples / GROUP);
        let (members, leaky) = (order.as_chunks::<GROUP>().0, &self.scratch.bits);
        let (mut mine, mut summed) =
            (Buffer::<[u8; GROUP]>::zeroed(groups * others), vec![[0; GROUP]; groups]);
        for ((members, mine), summed) in
            members.chunks(plan.bucket).zip(mine.chunks_mut(others)).zip(&mut summed)
        {
            let y = |member: u32| leaky.shares[3 * member as usize + 1];
            for (mine, other) in mine.iter_mut().zip(&members[1..]) {
                *mine = std::array::from_fn(|lane| y(members[0][lane]) ^ y(other[lane]));
            }
            for members in members {
                summed
                    .iter_mut()
                    .zip(members)
                    .for_each(|(sum, &member)| *sum ^= corrections[member as usize]);
            }
        }

        let mut words = Opening::pack(mine.as_flattened());
        channel.fault_point("differences", &mut words);
        let said = Bytes::from(bytemuck::cast_slice(&words));
        self.engine.peers.iter().try_for_each(|id| channel.send("differences", id, &said))?;
        let heard = channel.receive_all::<Bytes>("differences", &self.engine.peers).await?;
        let read =
            |(id, bytes): (_, Bytes)| read_words(&bytes, words.len()).ok_or(Error::malformed(id));
        let claimed: Vec<_> = heard.into_iter().map(read).collect::<Result<_>>()?;
        let sums =
            (0..words.len()).map(|i| claimed.iter().fold(words[i], |sum, theirs| sum ^ theirs[i]));
        let differences = unpack_bits(&Vec::from_iter(sums), GROUP * words.len());

        let public =
            members.chunks(plan.bucket).zip(differences.as_chunks().0.chunks(others)).zip(&summed);
        let public = Vec::from_iter(public.map(|((members, differences), corrections)| Group {
            members,
            differences,
            corrections,
        }));
        if self.stock.a.lanes() < plan.triples {
            self.stock = Triples::zeroed(plan.triples, self.links.len());
        }
        let Triples { a, b, product } = &mut self.stock;
        let (outputs, one) = (
            [&mut *a.shares, &mut b.shares, &mut product.shares],
            u8::from(self.engine.position == 0),
        );
        combine_plane(&leaky.shares, &public, one, outputs, |_| ());
        let folded = Vec::from_fn(self.links.len(), |peer| {
            let outputs = [&mut *a.macs[peer], &mut b.macs[peer], &mut product.macs[peer]];
            combine_plane(&leaky.macs[peer], &public, self.engine.one(peer), outputs, |macs| {
                fold(macs.iter().copied())
            })
        });
        let opening = Opening { lanes: differences.len(), words, folded };
        self.engine.confirm(channel, "tags", &[opening], &claimed).await
    }
}

/// Returns what `summarise` makes of each 64 differences.
#[inline(always)]
fn combine_plane<T: Lane + Send + Sync, U: bytemuck::Pod + Send>(
    leaky: &[T],
    groups: &[Group<'_>],
    one: T,
    outputs: [&mut [T]; 3],
    summarise: impl Fn(&[T; GROUP]) -> U + Sync,
) -> Buffer<U> {
    let (leaky, others) = (leaky.as_chunks::<3>().0, groups[0].differences.len());
    let mut summaries = Buffer::zeroed(groups.len() * others);
    let [a, b, product] =
        outputs.map(|plane| plane.as_chunks_mut::<GROUP>().0.par_chunks_mut(TASK));
    let tasks = groups.par_chunks(TASK).zip(summaries.par_chunks_mut(TASK * others));
    tasks.zip(a.zip(b).zip(product)).for_each(|((groups, summaries), ((a, b), product))| {
        let mut opened = Buffer::<[T; GROUP]>::zeroed(1);
        dispatch!(Level::new(), _ => for (index, group) in groups.iter().enumerate() {
            let (a, b, product, opened) = (&mut a[index], &mut b[index], &mut product[index], &mut opened[0]);
            for lane in 0..GROUP {
                let [x, y, r] = leaky[group.members[0][lane] as usize];
                (a[lane], b[lane], product[lane]) = (x, y, r ^ one.times(group.corrections[lane]));
            }
            for (other, (members, e)) in group.members[1..].iter().zip(group.differences).enumerate() {
                for lane in 0..GROUP {
                    let [x, y, r] = leaky[members[lane] as usize];
                    (a[lane], opened[lane]) = (a[lane] ^ x, b[lane] ^ y);
                    product[lane] = product[lane] ^ r ^ x.times(e[lane]);
                }
                summaries[index * others + other] = summarise(opened);
            }
        });
    });
    summaries
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cheater attacks t triples, survives with 2^-t, and needs a whole bucket of them.
    fn bits_of_security(buckets: usize, bucket: usize) -> f64 {
        let choose =
            |n: usize| (0..bucket).map(|i| (n - i) as f64 / (i + 1) as f64).product::<f64>();
        let chance = |t: usize| {
            0.5f64.powi(t as i32) * buckets as f64 * choose(t) / choose(buckets * bucket)
        };
        -(bucket..64).map(chance).fold(0.0, f64::max).log2()
    }

    #[test]
    fn every_batch_has_40_bits_and_a_bounded_size() {
        for (bucket, fewest) in (3..).zip(FEWEST_BUCKETS) {
            assert!(
                bits_of_security(fewest, bucket) >= 40.0
                    && bits_of_security(fewest - 1, bucket) < 40.0
            );
        }
        for needed in (0..32).flat_map(|power| [1 << power, (3 << power) / 2 + 1]) {
            let Plan { triples, bucket } = Plan::for_next_of(needed);
            assert!(bits_of_security(triples, bucket) >= 40.0 && triples < 553_000, "{needed}");
        }
    }
}
