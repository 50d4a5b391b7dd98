//! The key that signs: the shared key, or a BIP-32 descendant of it.

use tss_core::{Result, Session};
use tss_curve::{
    Element, Field, Secp256k1,
    bip32::{Path, Xpub},
};

use crate::{EcdsaCurve, Nonce, Prehash, VerifyingKey};

/// The key whose private key is the shared one plus a public tweak.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Child<C: EcdsaCurve> {
    key: VerifyingKey<C>,
    tweak: C::Scalar,
}

impl<C: EcdsaCurve> Child<C> {
    /// The shared key itself.
    pub fn root(key: Element<C>) -> Self {
        Self { key: VerifyingKey(key), tweak: C::Scalar::ZERO }
    }

    /// Its public key.
    pub fn key(&self) -> &VerifyingKey<C> {
        &self.key
    }

    /// e + r·tweak. The shared key's signature on that is this key's signature on `digest`.
    pub fn shifted(&self, digest: &Prehash<C>, nonce: &Nonce<C>) -> C::Scalar {
        digest.scalar() + nonce.r() * self.tweak
    }

    /// Makes it a term of `session`, after the shared key.
    pub fn bind(&self, session: Session) -> Session {
        session.bind("derivation path", &self.key.0)
    }
}

impl Child<Secp256k1> {
    /// The descendant of `root` at `path`.
    pub fn derive(root: &Xpub, path: &Path) -> Result<Self> {
        root.walk(path).map(|(child, tweak)| Self { key: VerifyingKey(child.key), tweak })
    }
}
