//! One party's global keys, and what it does with them once the preprocessing is over.
//!
//! Every opening carries the hash of its tags, and is verified on receipt. A failed check shows a
//! cheater only that its one guess at a whole key was wrong.

mod fold;
mod multiply;
mod open;

use std::{
    fmt,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

pub(crate) use fold::{GROUP, fold, unpack_bits, unpack_bits_into};
pub use fold::{Opening, bits_from_bytes, bits_to_bytes};
pub use multiply::Triples;
pub(crate) use open::{Opened, read_words};
use tss_core::{Broadcast, Bytes, Channel, Digest, Error, Parties, PartyId, Result};
use zeroize::Zeroizing;

use crate::{Bits, Buffer, Lane, Mac, Numbers, modular, shares::KEYS};

/// Opens and multiplies the values of one set-up. [`Factory::finish`](crate::Factory::finish) makes it.
///
/// Sessions may use it at once. After one failed check it refuses all of them.
pub struct Engine {
    pub(crate) id: Digest,
    pub(crate) peers: Parties,
    /// This party's place among all. The first adds the public constants to its shares.
    pub(crate) position: usize,
    delta: Zeroizing<u128>,
    alphas: Zeroizing<[u32; KEYS]>,
    multiples: fold::Multiples,
    is_retired: Mutex<bool>,
    /// Whether its factory has finished.
    is_sealed: AtomicBool,
}

impl Engine {
    /// The name of the set-up, which is the same for all its parties.
    pub fn id(&self) -> Digest {
        self.id
    }

    /// This party's secret global key for bits. Its low bit is 1 at the first party, and else 0.
    pub fn delta(&self) -> u128 {
        *self.delta
    }

    /// Whether a check has failed.
    pub fn is_retired(&self) -> bool {
        *self.standing()
    }

    /// The same public bit in so many lanes.
    pub fn constant(&self, bit: bool, lanes: usize) -> Bits {
        let mut bits = Bits::zeroed(lanes, self.peers.len());
        if bit {
            self.add_to_bits(&mut bits, &vec![1; lanes]);
        }
        bits
    }

    /// Adds a public 0 or 1 in each lane.
    pub fn add_to_bits(&self, bits: &mut Bits, public: &[u8]) {
        fn add<T: Lane>(plane: &mut [T], one: T, public: &[u8]) {
            plane.iter_mut().zip(public).for_each(|(lane, &bit)| *lane = *lane ^ one.times(bit));
        }
        assert_eq!(bits.lanes(), public.len(), "the lanes differ");
        match self.position {
            0 => add(&mut bits.shares, 1, public),
            _ => add(&mut bits.macs[0], self.one(0), public),
        }
    }

    /// Adds a public number below q in each lane.
    pub fn add_to_numbers(&self, numbers: &mut Numbers, public: &[u32]) {
        self.add_to_share(numbers, 0, public);
    }

    /// Shares the sum of the parties' secret `values`, each below q. `masks` are
    /// [`random_numbers`](crate::Factory::random_numbers) that serve nothing else.
    pub async fn input(
        &self,
        channel: &Channel,
        mut masks: Numbers,
        values: &[u32],
    ) -> Result<Numbers> {
        self.admit(channel)?;
        if !self.is_sealed.load(Ordering::SeqCst) {
            return Err(Error::misuse("a secret may enter only once the factory has finished"));
        }
        let lanes = masks.lanes();
        assert_eq!(values.len(), lanes, "the lanes differ");
        let mut masked =
            Buffer::from_fn(lanes, |i| modular::subtract(values[i], masks.shares()[i]));
        channel.fault_point("input", &mut masked);
        let heard = channel.broadcast::<Bytes>("input", &modular::pack(&masked)).await?;
        for (owner, (id, bytes)) in heard.into_iter().enumerate() {
            let masked = modular::unpack(&bytes, lanes).ok_or(Error::malformed(id))?;
            self.add_to_share(&mut masks, owner, &masked);
        }
        Ok(masks)
    }

    /// Passes if `holds`. Otherwise retires the set-up, and blames the peer if there is only one:
    /// among more, a cheater may have set two honest parties against each other.
    pub fn require(&self, holds: bool, reason: &'static str) -> Result<()> {
        // Under one lock, so that parallel sessions get one guess between them.
        let mut is_retired = self.standing();
        if *is_retired {
            return Err(RETIRED);
        }
        *is_retired = !holds;
        match self.peers.len() {
            _ if holds => Ok(()),
            1 => Err(Error::fault(self.peers.clone(), reason)),
            _ => Err(Error::Unattributed(reason)),
        }
    }

    pub(crate) fn new(id: Digest, channel: &Channel, delta: u128, alphas: [u32; KEYS]) -> Self {
        Self {
            id,
            peers: channel.peers(),
            position: channel.parties().position(channel.me()).expect("it is on its channel"),
            delta: delta.into(),
            alphas: alphas.into(),
            multiples: fold::Multiples::new(delta),
            is_retired: false.into(),
            is_sealed: false.into(),
        }
    }

    /// Fails unless the set-up is whole, and is for the parties of `channel`.
    pub(crate) fn admit(&self, channel: &Channel) -> Result<()> {
        if channel.peers() != self.peers {
            return Err(Error::misuse("this set-up is for other parties"));
        }
        if self.is_retired() { Err(RETIRED) } else { Ok(()) }
    }

    pub(crate) fn seal(&self) {
        self.is_sealed.store(true, Ordering::SeqCst);
    }

    pub(crate) fn retire(&self) {
        *self.standing() = true;
    }

    /// The peers, each with its place in a list of MACs.
    pub(crate) fn each_peer(&self) -> impl Iterator<Item = (usize, PartyId)> + Send {
        self.peers.iter().enumerate()
    }

    /// The place in a list of MACs of the party at `position`, unless that is this one.
    pub(crate) fn peer_at(&self, position: usize) -> Option<usize> {
        (position != self.position).then(|| position - usize::from(position > self.position))
    }

    /// The MAC of a public one.
    pub(crate) fn one(&self, peer: usize) -> Mac {
        if self.peer_at(0) == Some(peer) { Mac::new(0, self.delta()) } else { Mac::ZERO }
    }

    fn add_to_share(&self, numbers: &mut Numbers, owner: usize, public: &[u32]) {
        assert_eq!(numbers.lanes(), public.len(), "the lanes differ");
        let Some(peer) = self.peer_at(owner) else {
            let shares = numbers.shares_mut().iter_mut().zip(public);
            return shares.for_each(|(share, &term)| *share = modular::add(*share, term));
        };
        for (keys, &alpha) in numbers.macs_mut(peer).1.iter_mut().zip(&*self.alphas) {
            let minus_alpha = modular::subtract(0, alpha);
            let keys = keys.iter_mut().zip(public);
            keys.for_each(|(key, &term)| *key = modular::multiply_add(minus_alpha, term, *key));
        }
    }

    fn standing(&self) -> MutexGuard<'_, bool> {
        self.is_retired.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

const RETIRED: Error = Error::Unattributed("an earlier failure has retired this set-up");

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engine").field(&self.id).finish_non_exhaustive()
    }
}
