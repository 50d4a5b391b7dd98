//! The message representative μ, which is all that signing and verifying see of a message.

use std::io;

use pkcs8::{ObjectIdentifier, der::Encode};
use shake::{ExtendableOutput, Shake256, Update};
use tss_core::{Error, Result};

use crate::VerifyingKey;

/// μ: the hash of a public key, a context string and a message. It may be computed anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mu(pub [u8; 64]);

impl Mu {
    /// The length of `context`, which must fit a byte.
    pub fn context_len(context: &[u8]) -> Result<u8> {
        let len = context.len();
        len.try_into()
            .map_err(|_| Error::misuse(format!("the context has {len} bytes; ML-DSA allows 255")))
    }
}

/// Computes μ from a message of any size, in pieces or through [`io::copy`].
#[derive(Clone, Debug)]
pub struct MuHasher(Shake256);

impl MuHasher {
    /// Takes the next piece of the message.
    pub fn update(&mut self, piece: &[u8]) {
        self.0.update(piece);
    }

    /// Ends the message.
    pub fn finish(self) -> Mu {
        let mut mu = Mu([0; 64]);
        self.0.finalize_xof_into(&mut mu.0);
        mu
    }

    fn finish_with(self, piece: &[u8]) -> Mu {
        Self(self.0.chain(piece)).finish()
    }
}

impl io::Write for MuHasher {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.update(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl VerifyingKey {
    /// μ for `message` under `context`, which has at most 255 bytes and is usually empty.
    pub fn mu(&self, context: &[u8], message: &[u8]) -> Result<Mu> {
        Ok(self.mu_hasher(context)?.finish_with(message))
    }

    /// As [`mu`](Self::mu), for a message that comes in pieces.
    pub fn mu_hasher(&self, context: &[u8]) -> Result<MuHasher> {
        self.start(0, context)
    }

    /// μ for HashML-DSA (algorithm 4), given the message's `digest` and the OID of its hash.
    /// These signatures differ from ordinary ones, and few verifiers take them.
    pub fn mu_prehashed(
        &self,
        context: &[u8],
        hash: ObjectIdentifier,
        digest: &[u8],
    ) -> Result<Mu> {
        let mut hasher = self.start(1, context)?;
        hasher.update(&hash.to_der().map_err(|error| Error::misuse(error.to_string()))?);
        Ok(hasher.finish_with(digest))
    }

    /// μ for the internal interface, whose `formatted` message M′ already holds its context.
    pub fn mu_internal(&self, formatted: &[u8]) -> Mu {
        MuHasher(Shake256::default().chain(self.tr())).finish_with(formatted)
    }

    fn start(&self, domain: u8, context: &[u8]) -> Result<MuHasher> {
        let len = Mu::context_len(context)?;
        Ok(MuHasher(Shake256::default().chain(self.tr()).chain([domain, len]).chain(context)))
    }
}
