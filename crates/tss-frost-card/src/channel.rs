//! The secure channel, which both ends build from ECDH and SHA-256.
//!
//! The host sends an ephemeral key, and the card a nonce. Only the holder of the card's key, which
//! the host pins, can find the shared secret, and the nonce makes a recording useless. Each
//! direction has its own keys and counter, and encrypts and then authenticates with HMAC.

use crypto_bigint::U256;
use subtle::ConstantTimeEq;

use crate::{
    Coprocessor, Fault, Point, Status,
    field::{Number, to_bytes},
    group::Group,
    hash::{Digest, hmac, xor},
};

/// The length of an authentication tag.
pub(crate) const TAG: usize = 16;

pub(crate) struct KeyPair {
    pub(crate) secret: Number,
    pub(crate) public: Point,
}

impl KeyPair {
    pub(crate) fn generate(group: Group<'_>) -> Result<Self, Fault> {
        let secret = group.random_scalar(b"card channel key", &[])?;
        Ok(Self { public: group.multiply_generator(&secret)?, secret })
    }
}

/// What both ends see when a channel opens.
pub(crate) struct Handshake<'a> {
    pub(crate) card: &'a Point,
    pub(crate) host: &'a Point,
    pub(crate) nonce: &'a [u8; 32],
}

impl Handshake<'_> {
    /// The channel, for the end that knows `secret`. Its `peer` is the other end's key.
    pub(crate) fn agree(
        &self,
        group: Group<'_>,
        secret: &U256,
        peer: &Point,
    ) -> Result<Channel, Fault> {
        let Self { card, host, nonce } = self;
        let shared = Digest::new(group.chip.ecdh_x(group.curve, &to_bytes(secret), peer)?);
        let parts = [&*shared, &card.x, &card.y, &host.x, &host.y, nonce];
        let master = group.hash(b"card channel", parts.map(|part| &part[..]));
        let direction = |name: &[u8]| Direction {
            cipher_key: hmac(group.chip, &master, &[name, b" cipher"]),
            tag_key: hmac(group.chip, &master, &[name, b" tag"]),
            counter: 0,
        };
        Ok(Channel { commands: direction(b"commands"), responses: direction(b"responses") })
    }
}

pub(crate) struct Channel {
    pub(crate) commands: Direction,
    pub(crate) responses: Direction,
}

pub(crate) struct Direction {
    cipher_key: Digest,
    tag_key: Digest,
    counter: u64,
}

impl Direction {
    /// Encrypts `text` in place, and returns the tag that follows it.
    pub(crate) fn seal(&mut self, chip: &dyn Coprocessor, text: &mut [u8]) -> [u8; TAG] {
        self.apply_keystream(chip, text);
        let tag = self.tag(chip, text);
        self.counter += 1;
        tag
    }

    /// Checks the tag that ends `sealed`, and decrypts the rest in place.
    pub(crate) fn unseal<'a>(
        &mut self,
        chip: &dyn Coprocessor,
        sealed: &'a mut [u8],
    ) -> Result<&'a [u8], Status> {
        let (text, tag) = sealed.split_last_chunk_mut::<TAG>().ok_or(Status::CHANNEL_BROKEN)?;
        Status::CHANNEL_BROKEN.unless(self.tag(chip, text).ct_eq(tag).into())?;
        self.apply_keystream(chip, text);
        self.counter += 1;
        Ok(text)
    }

    fn apply_keystream(&self, chip: &dyn Coprocessor, text: &mut [u8]) {
        for (block, index) in text.chunks_mut(32).zip(0u32..) {
            let position = [&self.counter.to_be_bytes()[..], &index.to_be_bytes()];
            xor(block, &*hmac(chip, &self.cipher_key, &position));
        }
    }

    fn tag(&self, chip: &dyn Coprocessor, ciphertext: &[u8]) -> [u8; TAG] {
        let digest = hmac(chip, &self.tag_key, &[&self.counter.to_be_bytes(), ciphertext]);
        core::array::from_fn(|index| digest[index])
    }
}
