//! Masks that cancel in pairs, from seeds that each pair agrees on afresh by ML-KEM.
//!
//! The higher id of a pair encapsulates and broadcasts the seed's hash, and the lower checks it on
//! receipt. Once both have confirmed the transcript, neither can dispute the seed.

use tss_core::{
    Broadcast, ByParty, Digest, Error, Parties, PartyId, Result, Seed, Transcript,
    codec::{self, List},
};

use super::{MAX_HOLDERS, kem};
use crate::ring::{Term, Vector};

/// One holder's seed with each other holder in turn.
pub type MaskSeeds = List<Seed, MAX_HOLDERS>;

/// The public record of the seeds.
#[derive(Debug)]
pub struct SeedHashes {
    channel: Digest,
    holders: Parties,
    /// Each holder's hash of its seed with each lower id.
    hashes: ByParty<List<Digest, MAX_HOLDERS>>,
}

impl SeedHashes {
    /// Agrees on the seeds among `holders`. Other parties on the channel get none.
    pub(super) async fn agree(
        board: &impl Broadcast,
        holders: &Parties,
    ) -> Result<(Self, MaskSeeds)> {
        let (channel, me, mut rng) = (board.channel(), board.channel().me(), board.channel().rng());
        let mut record =
            Self { channel: channel.id(), holders: holders.clone(), hashes: ByParty::new() };
        if !holders.contains(me) {
            record.hear(board, List::default()).await?;
            return Ok((record, MaskSeeds::default()));
        }
        let (lower, higher) = (holders.filter(|id| id < me), holders.filter(|id| id > me));
        let (secret_key, public_key) = kem::generate(&mut rng);
        higher.iter().try_for_each(|to| channel.send("mask key", to, &public_key))?;

        let mut seeds = ByParty::new();
        for (peer, key) in channel.receive_all::<kem::PublicKey>("mask key", &lower).await? {
            let (ciphertext, seed) = key.encapsulate(peer, &mut rng)?;
            channel.send("mask seed", peer, &ciphertext)?;
            seeds.insert(peer, seed);
        }
        let mut hashes = seeds.iter().map(|(&peer, seed)| record.hash(peer, me, seed)).collect();
        channel.fault_point("seed hashes", &mut hashes);
        record.hear(board, hashes).await?;

        for (peer, ciphertext) in channel.receive_all("mask seed", &higher).await? {
            let seed = secret_key.decapsulate(peer, &ciphertext)?;
            if !record.matches(me, peer, &seed) {
                return Err(Error::fault(
                    peer,
                    "its mask seed does not match the hash it announced",
                ));
            }
            seeds.insert(peer, seed);
        }
        Ok((record, seeds.into_values().collect()))
    }

    /// Whether `seeds` are exactly those that `holder` agreed on.
    pub fn opens(&self, holder: PartyId, seeds: &MaskSeeds) -> bool {
        let peers = self.holders.without(holder);
        seeds.len() == peers.len()
            && peers.iter().zip(seeds.iter()).all(|(peer, seed)| self.matches(holder, peer, seed))
    }

    /// Adds the mask m_i of `holder` to `value`. The masks of all holders sum to zero.
    pub(super) fn add_mask(&self, holder: PartyId, seeds: &MaskSeeds, value: &mut Vector) {
        let term = |(peer, seed): (PartyId, &Seed)| {
            let seed = self.derive("mask").field("seed", seed).seed();
            if peer > holder { Term::PlusUniform(seed) } else { Term::MinusUniform(seed) }
        };
        let terms: Vec<_> = self.holders.without(holder).iter().zip(&**seeds).map(term).collect();
        value.add_terms(&terms).expect("a seed cannot be malformed");
    }

    /// Adds the record to `transcript`.
    pub(super) fn append_to(&self, transcript: Transcript) -> Transcript {
        transcript.bulk("seed hashes", &codec::encode(&self.hashes))
    }

    async fn hear(
        &mut self,
        board: &impl Broadcast,
        mine: List<Digest, MAX_HOLDERS>,
    ) -> Result<()> {
        let mut heard = board.broadcast("seed hashes", &mine).await?;
        heard.retain(|&id, _| self.holders.contains(id));
        let wrong = self.holders.filter(|id| Some(heard[&id].len()) != self.holders.position(id));
        Error::blame(wrong, "it did not announce one hash for each mask seed")?;
        self.hashes = heard;
        Ok(())
    }

    fn matches(&self, one: PartyId, other: PartyId, seed: &Seed) -> bool {
        let (lower, higher) = (one.min(other), one.max(other));
        let position = self.holders.position(lower).expect("it is a holder");
        self.hashes[&higher][position] == self.hash(lower, higher, seed)
    }

    fn hash(&self, lower: PartyId, higher: PartyId, seed: &Seed) -> Digest {
        self.derive("mask seed hash").field("seed", &(lower, higher, seed)).digest()
    }

    fn derive(&self, purpose: &'static str) -> Transcript {
        Transcript::new(purpose).field("sid", &self.channel)
    }
}
