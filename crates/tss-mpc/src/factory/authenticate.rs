//! Every party gets tags on its own shares from every peer.
//!
//! An owner sends each verifier corrections, and answers one challenge for all of them: the hash of all
//! its corrections. The answer is a linear hash of its shares, which it broadcasts, so it has the same
//! shares towards everyone.

use std::{mem, ops::Range};

use serde::{Deserialize, Serialize};
use tss_core::{
    Broadcast, Bytes, Channel, Digest, Error, MAX_PARTIES, PartyId, Result, Rng, Seed, Transcript,
    codec::List,
};
use tss_ot::{Check, Corrections, Refusal, Unproved};

use super::{
    Factory,
    links::{Link, blame},
};
use crate::{Bits, Mac};

/// One part of a batch, from its owner to one verifier.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    corrections: Corrections,
    /// The hash of the linear hashes of the tags.
    tags: Digest,
}

/// For each part: the hash of its corrections for each verifier, and the linear hash of its shares.
pub(crate) type Announcements = List<(List<Digest, MAX_PARTIES>, Bytes), { Bits::MAX_PARTS }>;

/// A challenge, and an owner's linear hashes under it: that of its shares, and a digest of its tags'.
pub(super) struct Answer<'a> {
    pub(super) challenge: Digest,
    pub(super) shares: &'a [u8],
    pub(super) tags: Digest,
}

/// Shares that await their MACs.
pub(super) trait Batch: Send {
    /// The lanes in one part.
    const PART: usize;

    /// All wait unread for the announcement, so together they stay below 32 MiB.
    const MAX_PARTS: usize;

    type Unproved;

    fn extend(
        &self,
        place: (&Channel, &Link),
        transcript: &Transcript,
        lanes: Range<usize>,
        rng: &mut Rng,
    ) -> (Corrections, Self::Unproved);

    /// Takes the tags, and returns what an [`Answer`] says of the shares and of the tags.
    fn prove(
        &mut self,
        place: (usize, Range<usize>),
        unproved: Self::Unproved,
        challenge: &Digest,
    ) -> (Bytes, Digest);

    /// Takes the keys.
    fn verify(
        &mut self,
        link: &Link,
        transcript: &Transcript,
        place: (usize, Range<usize>),
        corrections: &Corrections,
        answer: Answer<'_>,
    ) -> Result<(), Refusal>;
}

impl Factory {
    /// Fills in the MACs for the first `lanes` shares of `batch`.
    pub(super) async fn authenticate<B: Batch>(
        &mut self,
        batch: &mut B,
        lanes: usize,
    ) -> Result<()> {
        if lanes > B::MAX_PARTS * B::PART {
            return Err(Error::misuse(format!(
                "a batch has at most {} lanes, not {lanes}",
                B::MAX_PARTS * B::PART
            )));
        }
        let step = self.begin("tags")?;
        let (channel, me) = (&step.channel, step.channel.me());
        let parts = (0..lanes).step_by(B::PART).map(|first| first..lanes.min(first + B::PART));
        let parts = Vec::from_iter(
            parts.enumerate().map(|(index, lanes)| (format!("part {index}"), lanes)),
        );
        let transcript = |label: &str, owner: PartyId, verifier: PartyId| {
            channel.transcript("extension").field("part", &(label, owner, verifier))
        };
        let challenge = |label: &str, owner: PartyId, digests: &[Digest]| {
            channel
                .transcript("challenge")
                .field("part", &(self.engine.id, label, owner, digests))
                .digest()
        };

        let mut announcements = Announcements::default();
        for (label, lanes) in &parts {
            // The padding that hides the shares is the same for all, as is the challenge.
            let padding =
                Transcript::new("padding").field("seed", &Seed::random(&mut channel.rng()));
            let extend = |(peer, id)| {
                let (transcript, mut rng) = (transcript(label, me, id), padding.clone().rng());
                let (mut corrections, unproved) = batch.extend(
                    (channel, &self.links[peer]),
                    &transcript,
                    lanes.clone(),
                    &mut rng,
                );
                channel.fault_point("corrections", &mut corrections);
                (corrections, unproved)
            };
            let mut shares = Bytes::default();
            let digests = {
                let extended = Vec::from_iter(self.engine.each_peer().map(extend));
                let digests =
                    List::from_iter(extended.iter().map(|(corrections, _)| digest(corrections)));
                let challenge = challenge(label, me, &digests);
                for ((peer, id), (corrections, unproved)) in self.engine.each_peer().zip(extended) {
                    let tags;
                    (shares, tags) = batch.prove((peer, lanes.clone()), unproved, &challenge);
                    channel.send(label, id, &Part { corrections, tags })?;
                }
                digests
            };
            announcements.0.push((digests, mem::take(&mut shares)));
            channel.flush().await;
        }

        let announced = channel.broadcast("announcement", &announcements).await?;
        for (peer, id) in self.engine.each_peer() {
            let (announced, place) = (&announced[&id], channel.parties().without(id).position(me));
            let fits = announced.len() == parts.len()
                && announced.iter().all(|(digests, _)| digests.len() == self.links.len());
            fits.ok_or(Error::malformed(id))?;
            for ((label, lanes), (digests, shares)) in parts.iter().zip(announced.iter()) {
                let Part { corrections, tags } = channel.receive(label, id).await?;
                if digests[place.expect("this is one of its peers")] != digest(&corrections) {
                    return Err(Error::fault(id, "it announced other corrections than it sent"));
                }
                let answer = Answer { challenge: challenge(label, id, digests), shares, tags };
                let (link, transcript) = (&self.links[peer], transcript(label, id, me));
                let verified =
                    batch.verify(link, &transcript, (peer, lanes.clone()), &corrections, answer);
                verified.map_err(|refusal| blame(id, refusal))?;
            }
        }
        step.end(())
    }
}

fn digest(Corrections { nonce, bits }: &Corrections) -> Digest {
    Transcript::new("corrections").field("nonce", nonce).bulk("bits", bits).digest()
}

impl Batch for Bits {
    /// With its padding, each column is then a whole number of the extension's tiles.
    const PART: usize = 6 * 1920 * 8 - 128;
    const MAX_PARTS: usize = 128;

    type Unproved = Unproved;

    fn extend(
        &self,
        (channel, link): (&Channel, &Link),
        transcript: &Transcript,
        lanes: Range<usize>,
        rng: &mut Rng,
    ) -> (Corrections, Unproved) {
        let byte = |bits: &[u8]| bits.iter().rfold(0, |byte, bit| byte << 1 | bit);
        let mut choices = Bytes::from(Vec::from_iter(self.shares[lanes].chunks(8).map(byte)));
        channel.fault_point("towards", &mut choices);
        link.receiver.extend(transcript, &choices, rng)
    }

    fn prove(
        &mut self,
        (peer, lanes): (usize, Range<usize>),
        unproved: Unproved,
        challenge: &Digest,
    ) -> (Bytes, Digest) {
        let put = |mac: &mut Mac, tag| *mac = Mac::new(tag, 0);
        let Check { choices, columns } =
            unproved.prove_into(challenge, &mut self.macs[peer][lanes], put);
        (choices[..].into(), columns)
    }

    fn verify(
        &mut self,
        link: &Link,
        transcript: &Transcript,
        (peer, lanes): (usize, Range<usize>),
        corrections: &Corrections,
        answer: Answer<'_>,
    ) -> Result<(), Refusal> {
        let choices = answer.shares.try_into().map_err(|_| Refusal::Malformed)?;
        let unchecked =
            link.sender.extend(transcript, lanes.len().next_multiple_of(8), corrections)?;
        let (check, put) = (Check { choices, columns: answer.tags }, |mac: &mut Mac, key| {
            *mac = Mac::new(mac.tag(), key)
        });
        unchecked.verify_into(&answer.challenge, &check, &mut self.macs[peer][lanes], put)
    }
}
