//! What is signed: a message that we hashed, or a digest that the caller gave.

use std::{marker::PhantomData, ops::Deref};

use sha2::Digest;
use tss_core::{
    Error, Result, Session,
    scheme::{Message, MessageHasher},
};
use tss_curve::{PublicScalar, reduce_big_endian};

use crate::EcdsaCurve;

/// A digest. Nothing shows that it is the hash of anything, so no presignature signs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prehash<C: EcdsaCurve>(Vec<u8>, PhantomData<C>);

/// The hash of a message. It can be made only from the message, and serves as a [`Prehash`] too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hashed<C: EcdsaCurve>(Prehash<C>);

impl<C: EcdsaCurve> Prehash<C> {
    /// Takes a digest of 28 to 64 bytes.
    pub fn new(digest: &[u8]) -> Result<Self> {
        if !(28..=64).contains(&digest.len()) {
            let found = digest.len();
            return Err(Error::misuse(format!(
                "a digest has 28 to 64 bytes, and this has {found}"
            )));
        }
        Ok(Self(digest.to_vec(), PhantomData))
    }

    /// FIPS 186-5's integer e. No digest is longer than P-521's order, the one that ends mid-byte.
    pub fn scalar(&self) -> C::Scalar {
        reduce_big_endian::<C>(&self.0[..self.0.len().min(PublicScalar::<C>::size())])
    }

    /// Makes it a term of `session`.
    pub fn bind(&self, session: Session) -> Session {
        session.bind("message", &self.0)
    }
}

impl<C: EcdsaCurve> Hashed<C> {
    /// Hashes `message` with the curve's usual hash.
    pub fn new(message: &[u8]) -> Self {
        Self::finish(C::Hash::new_with_prefix(message)).expect("SHA-2 has 28 to 64 bytes")
    }

    /// Ends a hash of the whole message: one that read it in pieces, or another such as Keccak-256.
    pub fn finish(hasher: impl Digest) -> Result<Self> {
        Prehash::new(&hasher.finalize()).map(Self)
    }

    /// What [`PublicKey::hasher`](tss_core::scheme::PublicKey::hasher) made.
    pub fn of(message: &Message) -> Result<&Self> {
        let foreign = || Error::misuse("the message was not read by this key's hasher");
        message.downcast().ok_or_else(foreign)
    }
}

impl<C: EcdsaCurve> Deref for Hashed<C> {
    type Target = Prehash<C>;

    fn deref(&self) -> &Prehash<C> {
        &self.0
    }
}

impl<C: EcdsaCurve> AsRef<[u8]> for Prehash<C> {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl<C: EcdsaCurve> AsRef<[u8]> for Hashed<C> {
    fn as_ref(&self) -> &[u8] {
        self.0.as_ref()
    }
}

pub(crate) struct Hasher<C: EcdsaCurve>(pub(crate) C::Hash);

impl<C: EcdsaCurve> MessageHasher for Hasher<C> {
    fn update(&mut self, piece: &[u8]) -> Result<()> {
        self.0.update(piece);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Message {
        Message::new(Hashed::<C>::finish(self.0).expect("SHA-2 has 28 to 64 bytes"))
    }
}
