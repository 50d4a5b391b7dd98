//! The set-up for one direction: base OTs, and a tree for each digit of the sender's key.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};
use subtle::Choice;
use tss_core::{Bytes, Digest, Rng, Seed, Transcript, codec::List};
use zeroize::Zeroizing;

use crate::{
    BaseOt, Block, Refusal, Tree,
    tree::{self, Leaves, MAX_DIGIT_BITS},
};

const MAX_DIGITS: usize = 256;

/// The side that has a key, between its request and the reply.
pub struct Setup<B: BaseOt> {
    transcript: Transcript,
    key: Bytes,
    digits: usize,
    state: B::State,
}

/// The answer to a request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    /// That of the base OTs.
    pub base: Bytes,
    /// One for each digit.
    pub trees: List<Tree, MAX_DIGITS>,
}

/// 2^k seeds for each digit of k bits.
pub struct AllSeeds {
    /// The hash of the base OTs' messages, which is the same for both parties.
    pub id: Digest,
    /// By digit, and then by number.
    pub seeds: Vec<Leaves>,
}

/// For each digit δ of a key, all seeds but number δ.
pub struct PuncturedSeeds {
    /// Seed number z is at z XOR δ, and the first is zero.
    pub shifted: AllSeeds,
    /// The digits one after another, from the low bit of the first byte.
    pub key: Bytes,
}

impl<B: BaseOt> Setup<B> {
    /// `key` has at most 128 bytes. The transcript must bind the session, and the parties in order.
    pub fn request(transcript: &Transcript, key: &[u8], rng: &mut Rng) -> (Self, Bytes) {
        let opposite = |bit: usize| Choice::from(!key[bit / 8] >> (bit % 8) & 1);
        let choices = Vec::from_iter((0..8 * key.len()).map(opposite));
        let (state, request) = B::request(transcript, &choices, rng);
        let transcript = transcript.clone().bulk("request", &request);
        (Self { transcript, key: key.into(), digits: 2 * key.len(), state }, request.into())
    }

    /// Cuts the key into so many `digits` of at most eight bits, in place of digits of four. An OT
    /// then costs one bit for each digit, and 2^k blocks of AES in 128 for each digit of k bits.
    pub fn with_digits(self, digits: usize) -> Self {
        Self { digits, ..self }
    }

    /// The other side's whole part, for a key of so many `digits` of four bits.
    pub fn respond(
        transcript: &Transcript,
        digits: usize,
        request: &[u8],
        rng: &mut Rng,
    ) -> Result<(AllSeeds, Reply), Refusal> {
        Self::respond_with_digits(transcript, (4 * digits, digits), request, rng)
    }

    /// The other side of [`Setup::with_digits`], for a key of so many `bits`.
    pub fn respond_with_digits(
        transcript: &Transcript,
        (bits, digits): (usize, usize),
        request: &[u8],
        rng: &mut Rng,
    ) -> Result<(AllSeeds, Reply), Refusal> {
        let fits = request.len() == bits * B::REQUEST_BYTES;
        let (secrets, base) = fits
            .then(|| B::respond(transcript, request, rng))
            .flatten()
            .ok_or(Refusal::Malformed)?;
        let id = transcript.clone().bulk("request", request).bulk("reply", &base).digest();
        let both = |(index, [zero, one]): (usize, &[Seed; 2])| {
            [key(id, index, 0, zero), key(id, index, 1, one)]
        };
        let keys = Zeroizing::new(Vec::from_iter(secrets.iter().enumerate().map(both)));
        let grow = |(digit, bits)| tree::grow(&of_tree(id, digit), &keys[bits]);
        let (seeds, trees) = cut(bits, digits).enumerate().map(grow).unzip();
        Ok((AllSeeds { id, seeds }, Reply { base: base.into(), trees: List(trees) }))
    }

    /// Checks the trees. After [`Refusal::Cheat`], never use the key again.
    pub fn finish(self, reply: &Reply) -> Result<PuncturedSeeds, Refusal> {
        let digits = cut(8 * self.key.len(), self.digits);
        let depths = reply.trees.iter().map(|tree| tree.sums.len() + 1);
        let fits = depths.eq(digits.clone().map(|bits| bits.len()));
        let secrets = fits
            .then(|| B::finish(&self.state, &reply.base))
            .flatten()
            .ok_or(Refusal::Malformed)?;
        let id = self.transcript.bulk("reply", &reply.base).digest();
        let chosen =
            |(bit, secret): (usize, _)| key(id, bit, !self.key[bit / 8] >> (bit % 8) & 1, secret);
        let keys = Zeroizing::new(Vec::from_iter(secrets.iter().enumerate().map(chosen)));

        // Every tree is checked, so that the time does not show which failed.
        let (mut seeds, mut all_hold) = (Vec::new(), true);
        for (index, (bits, tree)) in digits.zip(reply.trees.iter()).enumerate() {
            let digit =
                bits.clone().rfold(0, |high, bit| high << 1 | self.key[bit / 8] >> (bit % 8) & 1);
            let leaves = tree::puncture(&of_tree(id, index), digit, &keys[bits], tree);
            all_hold &= leaves.is_some();
            seeds.push(leaves.unwrap_or_default());
        }
        all_hold
            .then_some(PuncturedSeeds { shifted: AllSeeds { id, seeds }, key: self.key })
            .ok_or(Refusal::Cheat)
    }
}

/// The bits of each digit. Their numbers differ by one at most.
pub(crate) fn cut(bits: usize, digits: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    assert!((digits..=MAX_DIGIT_BITS * digits).contains(&bits), "a digit has one to eight bits");
    (0..digits).map(move |digit| digit * bits / digits..(digit + 1) * bits / digits)
}

fn key(id: Digest, index: usize, side: u8, secret: &Seed) -> Block {
    let mut key = Block::default();
    Transcript::new("base OT").field("secret", &(id, index as u64, side, secret)).fill(&mut key);
    key
}

fn of_tree(id: Digest, index: usize) -> Transcript {
    Transcript::new("OT tree").field("tree", &(id, index as u8))
}

impl fmt::Debug for AllSeeds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Seeds").field(&self.id).finish_non_exhaustive()
    }
}

impl fmt::Debug for PuncturedSeeds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shifted.fmt(f)
    }
}
