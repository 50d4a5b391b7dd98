//! The leaky AND of Katz, Ranellucci, Rosulek and Wang, for any number of parties (Yang, Wang, Zhang).
//!
//! Φ_i(x) is party i's share of x·ΣΔ. From random x, y and r, the parties get shares S_i of
//! (xy ⊕ r)·ΣΔ, whose low bits open d = xy ⊕ r. The triples that pass are right, but a cheater learns
//! x in t of them with a chance of 2^-t.

use std::mem;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use tss_core::{Broadcast, Bytes, Channel, Digest, Error, PartyId, Result, Transcript};

use super::Factory;
use crate::{
    Bits, Buffer, Engine, Lane, Mac, Opening, TweakableHash,
    engine::{read_words, unpack_bits},
    field::Evaluation,
};

/// The triples that are hashed at a time: whole batches of AES, in the first cache.
const TILE: usize = 240;

/// The triples in one message.
const PART: usize = 128 * TILE;

/// The memory of one batch.
pub(super) struct Scratch {
    /// x, y and r of each triple in turn.
    pub(super) bits: Bits,
    /// Its S_i.
    sums: Buffer<u128>,
}

impl Scratch {
    pub(super) fn new(triples: usize, peers: usize) -> Self {
        Self { bits: Bits::zeroed(3 * triples, peers), sums: Buffer::zeroed(triples) }
    }
}

impl Factory {
    /// Fills the scratch. Returns each triple's d, and a coin that was tossed after the check.
    pub(super) async fn make_leaky(
        &mut self,
        channel: &Channel,
        count: usize,
    ) -> Result<(Vec<u8>, Digest)> {
        let mut scratch = mem::replace(&mut self.scratch, Scratch::new(0, 0));
        if scratch.sums.len() < count {
            drop(scratch);
            scratch = Scratch::new(count, self.links.len());
        }
        self.draw(&mut scratch.bits.shares[..3 * count]);
        self.authenticate(&mut scratch.bits, 3 * count).await?;
        let (bits, sums) = (&scratch.bits, &mut scratch.sums[..count]);
        self.exchange_tables(channel, bits, sums).await?;

        let mut words = Opening::pack(&Buffer::from_fn(count, |index| sums[index] as u8 & 1));
        channel.fault_point("products", &mut words);
        let said = Bytes::from(bytemuck::cast_slice(&words));
        let (mut heard, coin) = channel.child("products", 0).commit_and_toss(said).await?;
        heard.remove(&channel.me());
        for (id, theirs) in heard {
            let theirs = read_words(&theirs, words.len()).ok_or(Error::malformed(id))?;
            words.iter_mut().zip(theirs).for_each(|(sum, theirs)| *sum ^= theirs);
        }
        let corrections = unpack_bits(&words, count);

        // The S_i ⊕ d·Δ_i must sum to zero.
        let (mut evaluation, delta) =
            (Evaluation::at(&Transcript::new("triples").field("coin", &coin)), self.engine.delta());
        for (sums, corrections) in sums.chunks_mut(4 * TILE).zip(corrections.chunks(4 * TILE)) {
            sums.iter_mut().zip(corrections).for_each(|(sum, &d)| *sum ^= delta.times(d));
            evaluation.extend(sums);
        }
        let said = evaluation.finish() ^ self.share_of_zero(channel);
        let (heard, coin) = channel.child("check", 0).commit_and_toss(said).await?;
        let sum = heard.values().fold(0, |sum, term| sum ^ term);
        self.engine.require(sum == 0, "a triple is wrong")?;
        self.scratch = scratch;
        Ok((corrections, coin))
    }

    /// Each party sends each peer U = H(key) ⊕ H(key ⊕ Δ) ⊕ Φ(y), for its key on that peer's x.
    async fn exchange_tables(
        &self,
        channel: &Channel,
        bits: &Bits,
        sums: &mut [u128],
    ) -> Result<()> {
        let seed = channel.transcript("leaky AND").field("set-up", &self.engine.id).digest();
        let maker = Maker { engine: &self.engine, me: channel.me(), seed, bits };
        let label = |part: usize| format!("tables {part}");
        let abreast = rayon::current_num_threads();
        for (first, sums) in (0..).step_by(abreast).zip(sums.chunks_mut(abreast * PART)) {
            let parts = sums.par_chunks_mut(PART).enumerate();
            let parts = Vec::from_par_iter(
                parts.map(|(part, sums)| maker.part((first + part) * PART, sums)),
            );
            for (part, tables) in (first..).zip(parts) {
                for (id, mut tables) in self.engine.peers.iter().zip(tables) {
                    channel.fault_point("tables", &mut tables);
                    channel.send(&label(part), id, &tables)?;
                }
            }
            channel.flush().await;
        }

        let shares = bits.shares.as_chunks::<3>().0;
        for (part, (sums, shares)) in sums.chunks_mut(PART).zip(shares.chunks(PART)).enumerate() {
            for (id, tables) in
                channel.receive_all::<Bytes>(&label(part), &self.engine.peers).await?
            {
                (tables.len() == 16 * sums.len()).ok_or(Error::malformed(id))?;
                for ((sum, [x, ..]), &table) in
                    sums.iter_mut().zip(shares).zip(tables.as_chunks().0)
                {
                    *sum ^= u128::from_le_bytes(table).times(*x);
                }
            }
        }
        Ok(())
    }
}

struct Maker<'a> {
    engine: &'a Engine,
    me: PartyId,
    seed: Digest,
    bits: &'a Bits,
}

impl Maker<'_> {
    /// The tables for each peer, for the triples from `first` on. Sets `sums` to S_i without x·U.
    fn part(&self, first: usize, sums: &mut [u128]) -> Vec<Bytes> {
        let mut tables = vec![Bytes::zeroed(16 * sums.len()); self.bits.macs.len()];
        let mut work = Buffer::<[u128; TILE]>::zeroed(4);
        let work = work.first_chunk_mut().expect("there are four");
        dispatch!(Level::new(), _ => for (at, sums) in (0..).step_by(TILE).zip(sums.chunks_mut(TILE)) {
            let tables = tables.iter_mut().map(|tables| &mut tables.as_chunks_mut().0[at..]);
            self.tile(first + at, sums, tables, work);
        });
        tables
    }

    #[inline(always)]
    fn tile<'t>(
        &self,
        first: usize,
        sums: &mut [u128],
        tables: impl Iterator<Item = &'t mut [[u8; 16]]>,
        work: &mut [[u128; TILE]; 4],
    ) {
        let (len, delta) = (sums.len(), self.engine.delta());
        let [phi_y, inputs, zero, one] = work.each_mut().map(|row| &mut row[..len]);
        let shares = &self.bits.shares.as_chunks::<3>().0[first..][..len];
        let macs = self.bits.macs.iter().map(|macs| &macs.as_chunks::<3>().0[first..][..len]);

        for ((phi_y, sum), &[_, y, r]) in phi_y.iter_mut().zip(&mut *sums).zip(shares) {
            (*phi_y, *sum) = (delta.times(y), delta.times(r));
        }
        for macs in macs.clone() {
            for ((phi_y, sum), [_, y, r]) in phi_y.iter_mut().zip(&mut *sums).zip(macs) {
                (*phi_y, *sum) = (*phi_y ^ y.tag() ^ y.key(), *sum ^ r.tag() ^ r.key());
            }
        }
        for ((sum, phi_y), &[x, ..]) in sums.iter_mut().zip(&*phi_y).zip(shares) {
            *sum ^= phi_y.times(x);
        }

        let hasher = TweakableHash::new(&self.seed, first as u64);
        for ((macs, tables), peer) in macs.zip(tables).zip(&self.engine.peers) {
            let mut hash = |half: fn(Mac) -> u128,
                            offset: u128,
                            pair: [PartyId; 2],
                            outputs: &mut [u128]| {
                let pair = u128::from(pair[0].get()) << 80 | u128::from(pair[1].get()) << 64;
                inputs.iter_mut().zip(macs).for_each(|(input, &[x, ..])| *input = half(x) ^ offset);
                hasher.hash(inputs, |index| pair | (first + index) as u128, outputs);
            };
            hash(Mac::key, 0, [self.me, peer], zero);
            hash(Mac::key, delta, [self.me, peer], one);
            for (((table, zero), one), phi_y) in
                tables.iter_mut().zip(&*zero).zip(&*one).zip(&*phi_y)
            {
                *table = (zero ^ one ^ phi_y).to_le_bytes();
            }
            hash(Mac::tag, 0, [peer, self.me], one);
            sums.iter_mut().zip(&*zero).zip(&*one).for_each(|((sum, key), tag)| *sum ^= key ^ tag);
        }
    }
}
