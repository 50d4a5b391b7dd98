//! Opening shared values. Nothing here returns a value whose tags have not verified.
//!
//! Each party's share shows. Among three or more, open only what holds a fresh random term from
//! every party: a mask, or the output of an AND.

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tss_core::{Bytes, Channel, Digest, Error, PartyId, Result};
use zeroize::Zeroizing;

use super::{Engine, GROUP, Opening, unpack_bits};
use crate::{
    Bits, Buffer, Numbers, field, modular,
    shares::{Element, KEYS},
};

/// The one kind of message in an opening.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Opened {
    pub(crate) shares: Bytes,
    /// The hash of the sender's own tags. The hash that a verifier expects never leaves it: a cheater
    /// would send it back.
    pub(crate) tags: Digest,
}

impl Engine {
    /// The value, 0 or 1, in each lane of each of `wires`.
    pub async fn open_bits(
        &self,
        channel: &Channel,
        label: &str,
        wires: &[Bits],
    ) -> Result<Vec<Vec<u8>>> {
        self.open(channel, label, wires.iter().map(Opening::of).collect()).await
    }

    /// The number in each lane of up to 32 `wires`, the low bit first.
    pub async fn open_binary(
        &self,
        channel: &Channel,
        label: &str,
        wires: &[Bits],
    ) -> Result<Vec<u32>> {
        let bits = self.open_bits(channel, label, wires).await?;
        let number =
            |lane: usize| bits.iter().rfold(0, |high, bit| high << 1 | u32::from(bit[lane]));
        Ok((0..wires[0].lanes()).map(number).collect())
    }

    /// As [`Engine::open_bits`], for bits that are ready to be opened.
    pub async fn open(
        &self,
        channel: &Channel,
        label: &str,
        wires: Vec<Opening>,
    ) -> Result<Vec<Vec<u8>>> {
        let mut words = Vec::from_iter(wires.iter().flat_map(|wire| &wire.words).copied());
        let tags = |peer| Self::folded_tags(&wires, peer);
        let heard = self.exchange(channel, label, bytemuck::cast_slice(&words), tags).await?;
        for ((peer, id), Opened { shares, tags }) in self.each_peer().zip(heard) {
            let theirs = read_words(&shares, words.len()).ok_or(Error::malformed(id))?;
            self.verify(channel, (label, id), &tags, &self.expected_tags(&wires, peer, &theirs))?;
            words.iter_mut().zip(theirs).for_each(|(sum, theirs)| *sum ^= theirs);
        }
        let mut rest = &words[..];
        let unpack = |wire: &Opening| {
            let words = rest.split_off(..wire.lanes.div_ceil(GROUP)).expect("all were counted");
            unpack_bits(words, wire.lanes)
        };
        Ok(wires.iter().map(unpack).collect())
    }

    /// The value in each lane.
    pub async fn open_numbers(
        &self,
        channel: &Channel,
        label: &str,
        numbers: &Numbers,
    ) -> Result<Vec<u32>> {
        let mut sums = numbers.shares().to_vec();
        for shares in self.open_shares(channel, label, numbers).await? {
            sums.iter_mut().zip(shares).for_each(|(sum, share)| *sum = modular::add(*sum, share));
        }
        Ok(sums)
    }

    /// Each peer's share in each lane.
    pub(crate) async fn open_shares(
        &self,
        channel: &Channel,
        label: &str,
        numbers: &Numbers,
    ) -> Result<Vec<Vec<u32>>> {
        let lanes = numbers.lanes();
        let tags = |peer| {
            let mut all = Buffer::<u32>::zeroed(KEYS * lanes);
            all.chunks_mut(lanes.max(1))
                .zip(numbers.macs(peer).0)
                .for_each(|(to, tags)| to.copy_from_slice(tags));
            all
        };
        let heard = self.exchange(channel, label, &modular::pack(numbers.shares()), tags).await?;
        let verify = |((peer, id), Opened { shares, tags })| {
            let shares = modular::unpack(&shares, lanes).ok_or(Error::malformed(id))?;
            let mut expected = Buffer::<u32>::zeroed(KEYS * lanes);
            let keys = numbers.macs(peer).1.iter().zip(&*self.alphas);
            for (expected, (keys, &alpha)) in expected.chunks_mut(lanes.max(1)).zip(keys) {
                for ((tag, &key), &share) in expected.iter_mut().zip(&**keys).zip(&shares) {
                    *tag = modular::multiply_add(alpha, share, key);
                }
            }
            self.verify(channel, (label, id), &tags, &expected).map(|()| shares)
        };
        self.each_peer().zip(heard).map(verify).collect()
    }

    pub(crate) async fn open_element(
        &self,
        channel: &Channel,
        label: &str,
        element: &Element,
    ) -> Result<u128> {
        let (mut sum, tag) =
            (*element.share, |peer: usize| Buffer::from(&[element.macs[peer].tag()][..]));
        let heard = self.exchange(channel, label, &sum.to_le_bytes(), tag).await?;
        for ((peer, id), Opened { shares, tags }) in self.each_peer().zip(heard) {
            let share =
                u128::from_le_bytes((*shares).try_into().map_err(|_| Error::malformed(id))?);
            let expected = element.macs[peer].key() ^ field::multiply(share, self.delta());
            self.verify(channel, (label, id), &tags, &[expected])?;
            sum ^= share;
        }
        Ok(sum)
    }

    /// Requires that each peer's shares of `wires` are the words that are `claimed` for it.
    pub(crate) async fn confirm(
        &self,
        channel: &Channel,
        label: &str,
        wires: &[Opening],
        claimed: &[Vec<u64>],
    ) -> Result<()> {
        let heard =
            self.exchange(channel, label, &[], |peer| Self::folded_tags(wires, peer)).await?;
        self.each_peer().zip(heard).try_for_each(|((peer, id), Opened { shares, tags })| {
            shares.is_empty().ok_or(Error::malformed(id))?;
            self.verify(
                channel,
                (label, id),
                &tags,
                &self.expected_tags(wires, peer, &claimed[peer]),
            )
        })
    }

    /// Shows the one peer that every bit of `wires` is zero. If one is not, the peer may learn which.
    pub fn show_zero(&self, channel: &Channel, label: &str, wires: &[Opening]) -> Result<()> {
        self.admit(channel)?;
        let peer = self.only_peer();
        channel.send(
            label,
            peer,
            &self.hash(channel, (label, channel.me(), peer), &Self::folded_tags(wires, 0)),
        )
    }

    /// The other side of [`Engine::show_zero`]. The peer's shares must equal this party's.
    pub async fn require_zero(
        &self,
        channel: &Channel,
        label: &str,
        wires: &[Opening],
    ) -> Result<()> {
        let (peer, mine) =
            (self.only_peer(), Vec::from_iter(wires.iter().flat_map(|wire| &wire.words).copied()));
        let tags = channel.receive(label, peer).await?;
        self.verify(
            channel,
            (label, peer),
            &tags,
            &self.expected_tags(wires, 0, &Zeroizing::new(mine)),
        )
    }

    fn only_peer(&self) -> PartyId {
        let &[peer] = self.peers.as_slice() else { panic!("this takes exactly two parties") };
        peer
    }

    async fn exchange<T: bytemuck::Pod>(
        &self,
        channel: &Channel,
        label: &str,
        shares: &[u8],
        tags: impl Fn(usize) -> Buffer<T>,
    ) -> Result<Vec<Opened>> {
        self.admit(channel)?;
        for (peer, id) in self.each_peer() {
            let tags = self.hash(channel, (label, channel.me(), id), &tags(peer));
            channel.send(label, id, &Opened { shares: shares.into(), tags })?;
        }
        Ok(channel.receive_all(label, &self.peers).await?.into_values().collect())
    }

    fn verify<T: bytemuck::Pod>(
        &self,
        channel: &Channel,
        (label, from): (&str, PartyId),
        tags: &Digest,
        expected: &[T],
    ) -> Result<()> {
        let expected = self.hash(channel, (label, from, channel.me()), expected);
        self.require(expected.0.ct_eq(&tags.0).into(), "a share does not match its tag")
    }

    fn hash<T: bytemuck::Pod>(
        &self,
        channel: &Channel,
        place: (&str, PartyId, PartyId),
        tags: &[T],
    ) -> Digest {
        let hash = channel.transcript("tags").field("place", &(self.id, place));
        hash.bulk("tags", bytemuck::cast_slice(tags)).digest()
    }

    fn folded_tags(wires: &[Opening], peer: usize) -> Buffer<[u128; 2]> {
        let mut folded = wires.iter().flat_map(|wire| &*wire.folded[peer]);
        let count = wires.iter().map(|wire| wire.words.len()).sum();
        Buffer::from_fn(count, |_| folded.next().expect("all were counted").map(|mac| mac.tag()))
    }

    fn expected_tags(&self, wires: &[Opening], peer: usize, words: &[u64]) -> Buffer<[u128; 2]> {
        let mut folded = wires.iter().flat_map(|wire| &*wire.folded[peer]);
        Buffer::from_fn(words.len(), |index| {
            self.multiples.expected(*folded.next().expect("all were counted"), words[index])
        })
    }
}

/// The words, if there are `count`.
pub(crate) fn read_words(bytes: &[u8], count: usize) -> Option<Vec<u64>> {
    (bytes.len() == 8 * count)
        .then(|| bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
}
