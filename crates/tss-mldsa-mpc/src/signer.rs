//! A holder, and what it has of a key.

use std::{fmt, sync::Arc};

use tss_core::{Error, Identity, PartyId, PublicIdentity, Result};
use tss_mldsa::{
    VerifyingKey,
    threshold::{Holders, Package, Share, identity},
};

use crate::computation::Stock;

/// The most parties in one computation, and so the highest threshold. Each of seven needs 1.4 GB.
pub const MAX_SIGNERS: usize = 16;

/// A machine that holds shares. Clones are cheap.
#[derive(Clone)]
pub struct Signer {
    pub(crate) id: PartyId,
    pub(crate) identity: Identity,
    public: PublicIdentity,
}

impl Signer {
    /// Party `id`.
    pub fn new(id: PartyId, identity: Identity) -> Self {
        Self { id, public: identity::public(&identity), identity }
    }

    /// Takes up a share that any profile stored, or that [`split`](tss_mldsa::threshold::split) made.
    pub fn load(&self, share: Share) -> Result<SignerKey> {
        share.check_holder(self.id, &self.public)?;
        Ok(SignerKey {
            signer: self.clone(),
            share: Arc::new(share),
            stock: Arc::default(),
            abreast: 1,
        })
    }

    pub(crate) fn check_member(&self, holders: &Holders) -> Result<()> {
        holders.check_member(self.id, &self.public)
    }
}

/// A signer's share of one key, and its attempts. Clones share those, so sessions may run at once.
#[derive(Clone)]
pub struct SignerKey {
    pub(crate) signer: Signer,
    pub(crate) share: Arc<Share>,
    pub(crate) stock: Arc<Stock<Self>>,
    pub(crate) abreast: usize,
}

impl SignerKey {
    /// The share.
    pub fn share(&self) -> &Share {
        &self.share
    }

    /// The public data.
    pub fn package(&self) -> &Package {
        self.share.package()
    }

    /// The ordinary public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        self.package().verifying_key()
    }
}

pub(crate) fn check_size(signers: usize) -> Result<()> {
    let refused = || {
        Error::misuse(format!("this profile allows {MAX_SIGNERS} signers at once, not {signers}"))
    };
    (signers <= MAX_SIGNERS).ok_or_else(refused)
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signer({})", self.id)
    }
}

impl fmt::Debug for SignerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SignerKey({}, {:?})", self.signer.id, self.package())
    }
}
