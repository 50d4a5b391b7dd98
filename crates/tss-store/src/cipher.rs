//! XChaCha20-Poly1305 with random nonces, so that a restored store repeats none.

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use serde::Serialize;
use tss_core::{Bytes, Seed, codec, rand_core::Rng, system_rng};

const NONCE_LEN: usize = 24;

/// The nonce, the ciphertext and the tag. It opens only in the same `place`.
pub(crate) fn seal(key: &Seed, place: &impl Serialize, plaintext: &[u8]) -> Vec<u8> {
    let mut nonce = [0; NONCE_LEN];
    system_rng().fill_bytes(&mut nonce);
    let payload = Payload { msg: plaintext, aad: &codec::encode(place) };
    let sealed = XChaCha20Poly1305::new(key.expose().into()).encrypt(&nonce.into(), payload);
    [&nonce[..], &sealed.expect("it is below the cipher's limit")].concat()
}

pub(crate) fn open(key: &Seed, place: &impl Serialize, sealed: &[u8]) -> Option<Bytes> {
    let (nonce, msg) = sealed.split_first_chunk::<NONCE_LEN>()?;
    let payload = Payload { msg, aad: &codec::encode(place) };
    let opened = XChaCha20Poly1305::new(key.expose().into()).decrypt(nonce.into(), payload);
    opened.ok().map(Bytes::from)
}
