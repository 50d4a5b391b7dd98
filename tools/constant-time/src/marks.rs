//! Telling valgrind what is secret: the shares, all that a party draws at random, and part of each
//! private message.

use tss::{
    Result, Rng,
    rand_core::{TryCryptoRng, TryRng},
};

const PRIVATE: [&str; 9] =
    ["dealing", "evaluation", "half", "masked", "parcel", "part", "responses", "share", "sum"];

// SAFETY: both only tell valgrind about an address range, and read nothing.
unsafe extern "C" {
    safe fn mark_secret(start: *const u8, len: usize);
    safe fn mark_public(start: *const u8, len: usize);
}

/// A generator whose output is marked.
pub struct Secrets(pub Rng);

impl TryRng for Secrets {
    type Error = !;

    fn try_next_u32(&mut self) -> Result<u32, !> {
        tss::rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, !> {
        tss::rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
        self.0.try_fill_bytes(bytes).map(|()| mark_secret(bytes.as_mut_ptr(), bytes.len()))
    }
}

impl TryCryptoRng for Secrets {}

/// A message is public, but for the end of one that ends in a secret.
pub fn receive(route: &str, payload: &[u8]) {
    publish(payload);
    if route.rsplit('/').next().is_some_and(|label| PRIVATE.contains(&label)) && payload.len() > 16
    {
        let len = if payload.len() < 1000 { 16 } else { 600 };
        // The last byte may be the length of something empty.
        mark_secret(payload[payload.len() - 1 - len..].as_ptr(), len);
    }
}

/// Each format ends in its secret, up to two bytes more, and a checksum.
pub fn hide_share(stored: &[u8]) {
    let len = if stored.starts_with(b"tss ML-DSA") { 3000 } else { 26 };
    mark_secret(stored[stored.len() - 34 - len..].as_ptr(), len);
}

pub fn publish(bytes: &[u8]) {
    mark_public(bytes.as_ptr(), bytes.len());
}
