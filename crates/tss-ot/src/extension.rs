//! SoftSpokenOT, and its check on columns.
//!
//! The sender's columns are W = V ⊕ Δ·β, where the receiver has V and chose β. KOS's older check on
//! rows rests on a false lemma, and is not used.

use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};
use tss_core::{Bytes, Digest, Rng, Seed, Transcript, rand_core::Rng as _};
use zeroize::Zeroizing;

use crate::{
    AllSeeds, Block, PuncturedSeeds,
    columns::{self, COLUMNS, Columns, add},
    setup::cut,
    transpose::transpose,
};

/// The most OTs in one extension, which then takes about 40 MB. For more, extend again.
pub const MAX_BATCH: usize = 1 << 20;

/// One for each OT. The receiver's is the sender's, XOR Δ if it chose 1.
pub type Rows = Zeroizing<Vec<u128>>;

/// Why a message was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It has the wrong length or a bad encoding. No secret was used.
    Malformed,
    /// A check failed, and the peer may have learnt something from that.
    Cheat,
    /// An earlier check failed.
    Retired,
}

/// The side that chooses.
#[derive(Debug)]
pub struct Receiver(AllSeeds);

/// The side that has Δ.
#[derive(Debug)]
pub struct Sender {
    seeds: PuncturedSeeds,
    /// Checks run under this lock, so that parallel sessions get one guess between them.
    is_retired: Mutex<bool>,
}

/// The receiver's first message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Corrections {
    /// Keeps the streams fresh even if a session id is used again.
    pub nonce: Digest,
    /// For each digit, the choices plus the sum of its streams.
    pub bits: Bytes,
}

/// The receiver's answer to the challenge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// The hash of its choices, which their padding hides.
    pub choices: Block,
    /// The hash of the hashes of its columns.
    pub columns: Digest,
}

/// Both in one message, where the challenge is a hash of the first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extension(pub Corrections, pub Check);

/// The receiver between its two messages.
pub struct Unproved {
    columns: Columns,
    choices: Bytes,
    count: usize,
}

/// The sender before the check. It shows no row.
pub struct Unchecked<'a> {
    sender: &'a Sender,
    columns: Columns,
    count: usize,
}

impl Receiver {
    /// # Panics
    /// Unless the seeds are for a key of 128 bits.
    pub fn new(seeds: AllSeeds) -> Self {
        let bits = seeds.seeds.iter().map(|leaves| leaves.len().ilog2() as usize);
        assert_eq!(bits.sum::<usize>(), COLUMNS, "Δ has 128 bits");
        Self(seeds)
    }

    /// Makes one OT for each bit of `choices`, the low bit of a byte first. The transcript must bind
    /// the session and the purpose.
    ///
    /// # Panics
    /// If there are more than [`MAX_BATCH`].
    pub fn choose(
        &self,
        transcript: &Transcript,
        choices: &[u8],
        rng: &mut Rng,
    ) -> (Extension, Rows) {
        let (corrections, unproved) = self.extend(transcript, choices, rng);
        let (check, rows) = unproved.prove(&corrections.challenge(transcript, &self.0));
        (Extension(corrections, check), rows)
    }

    /// The first half of [`Receiver::choose`], where the challenge is a coin that is tossed after the
    /// corrections have arrived.
    ///
    /// `rng` draws the padding that hides the choices. Two extensions may share it, so that their
    /// senders can compare [`Check::choices`], **only if they also share the challenge**.
    pub fn extend(
        &self,
        transcript: &Transcript,
        choices: &[u8],
        rng: &mut Rng,
    ) -> (Corrections, Unproved) {
        let count = 8 * choices.len();
        let height = height(count).expect("the batch is not too large");
        let (nonce, mut padded) = (Digest(*Seed::random(rng).expose()), Bytes::zeroed(height));
        let (chosen, padding) = padded.split_at_mut(choices.len());
        chosen.copy_from_slice(choices);
        rng.fill_bytes(padding);

        let (columns, mut bits) =
            Columns::expand(&self.0.seeds, counter(transcript, &nonce), height);
        bits.chunks_mut(height).for_each(|sum| add(sum, &padded, u8::MAX));
        (Corrections { nonce, bits }, Unproved { columns, choices: padded, count })
    }
}

impl Unproved {
    /// The second half of [`Receiver::choose`].
    pub fn prove(self, challenge: &Digest) -> (Check, Rows) {
        let mut rows = Rows::new(vec![0; self.count]);
        (self.prove_into(challenge, &mut rows, |place, row| *place = row), rows)
    }

    /// As [`Unproved::prove`], and has `put` write the first rows into their `places`.
    ///
    /// # Panics
    /// If there are more places than rows.
    pub fn prove_into<T: Send>(
        self,
        challenge: &Digest,
        places: &mut [T],
        put: impl Fn(&mut T, u128) + Sync,
    ) -> Check {
        assert!(places.len() <= self.count, "there are too few rows");
        transpose(&self.columns, places, put);
        let choices = columns::hash(challenge, &self.choices).to_le_bytes();
        Check { choices, columns: digest(self.columns.hashes(challenge)) }
    }
}

impl Sender {
    /// A fresh Δ, for [`Setup::request`](crate::Setup::request).
    pub fn random_key(rng: &mut Rng) -> Bytes {
        Seed::random(rng).expose()[..COLUMNS / 8].into()
    }

    /// # Panics
    /// Unless the key has 16 bytes.
    pub fn new(seeds: PuncturedSeeds) -> Self {
        assert_eq!(seeds.key.len(), COLUMNS / 8, "Δ has 128 bits");
        Self { seeds, is_retired: false.into() }
    }

    /// Δ, which is secret.
    pub fn delta(&self) -> u128 {
        u128::from_le_bytes(*self.seeds.key.first_chunk().expect("it has 16 bytes"))
    }

    /// The other side of [`Receiver::choose`], for `count` OTs.
    pub fn accept(
        &self,
        transcript: &Transcript,
        count: usize,
        extension: &Extension,
    ) -> Result<Rows, Refusal> {
        let Extension(corrections, check) = extension;
        let unchecked = self.extend(transcript, count, corrections)?;
        unchecked.verify(&corrections.challenge(transcript, &self.seeds.shifted), check)
    }

    /// The other side of [`Receiver::extend`].
    pub fn extend(
        &self,
        transcript: &Transcript,
        count: usize,
        corrections: &Corrections,
    ) -> Result<Unchecked<'_>, Refusal> {
        let seeds = &self.seeds.shifted.seeds;
        let height = height(count).filter(|height| corrections.bits.len() == seeds.len() * height);
        let (height, start) =
            (height.ok_or(Refusal::Malformed)?, counter(transcript, &corrections.nonce));
        // The seed that we lack is the first, and so is in no column.
        let (mut columns, _) = Columns::expand(seeds, start, height);
        for (digit, correction) in cut(COLUMNS, seeds.len()).zip(corrections.bits.chunks(height)) {
            for index in digit {
                let column = &mut columns.bytes[index * height..][..height];
                add(column, correction, u8::conditional_select(&0, &u8::MAX, self.bit(index)));
            }
        }
        Ok(Unchecked { sender: self, columns, count })
    }

    fn bit(&self, index: usize) -> Choice {
        (self.seeds.key[index / 8] >> (index % 8) & 1).into()
    }
}

impl Unchecked<'_> {
    /// The rows, if the receiver used the same choices in every column.
    pub fn verify(self, challenge: &Digest, check: &Check) -> Result<Rows, Refusal> {
        let mut rows = Rows::new(vec![0; self.count]);
        self.verify_into(challenge, check, &mut rows, |place, row| *place = row).map(|()| rows)
    }

    /// As [`Unchecked::verify`], and has `put` write the first rows into their `places`.
    ///
    /// # Panics
    /// If there are more places than rows.
    pub fn verify_into<T: Send>(
        self,
        challenge: &Digest,
        check: &Check,
        places: &mut [T],
        put: impl Fn(&mut T, u128) + Sync,
    ) -> Result<(), Refusal> {
        assert!(places.len() <= self.count, "there are too few rows");
        let (mut hashes, choices) =
            (self.columns.hashes(challenge), u128::from_le_bytes(check.choices));
        for (index, hash) in hashes.iter_mut().enumerate() {
            *hash ^= u128::conditional_select(&0, &choices, self.sender.bit(index));
        }
        let expected = digest(hashes);
        let mut is_retired = self.sender.is_retired.lock().unwrap_or_else(PoisonError::into_inner);
        if *is_retired {
            return Err(Refusal::Retired);
        }
        *is_retired = expected.0.ct_ne(&check.columns.0).into();
        if *is_retired {
            return Err(Refusal::Cheat);
        }
        drop(is_retired);
        transpose(&self.columns, places, put);
        Ok(())
    }
}

impl Corrections {
    fn challenge(&self, transcript: &Transcript, seeds: &AllSeeds) -> Digest {
        transcript
            .clone()
            .field("check", &(seeds.id, self.nonce))
            .bulk("corrections", &self.bits)
            .digest()
    }
}

/// The bytes in a column: whole blocks, and one of padding.
fn height(count: usize) -> Option<usize> {
    (count <= MAX_BATCH).then(|| 16 * (count.div_ceil(128) + 1))
}

fn counter(transcript: &Transcript, nonce: &Digest) -> u128 {
    let mut start = Block::default();
    transcript.clone().field("counter", nonce).fill(&mut start);
    u128::from_le_bytes(start)
}

fn digest(hashes: Vec<u128>) -> Digest {
    let bytes = Bytes::from(Vec::from_iter(
        Zeroizing::new(hashes).iter().flat_map(|hash| hash.to_le_bytes()),
    ));
    Transcript::new("OT columns").bulk("hashes", &bytes).digest()
}
