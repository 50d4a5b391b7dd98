//! The two kinds of party, and what each has of a key.

use std::{fmt, sync::Arc};

use tss_core::{Error, Identity, Parties, PartyId, PublicIdentity, Result};
use tss_mldsa::{
    VerifyingKey,
    threshold::{Holders, Package, Share, identity},
};

use crate::{
    Attester, Policy,
    pool::{EnclavePool, SignerPool},
};

/// A machine that holds shares. Clones are cheap.
#[derive(Clone)]
pub struct Signer {
    pub(crate) id: PartyId,
    pub(crate) identity: Identity,
    public: PublicIdentity,
    pub(crate) coordinator: PartyId,
    pub(crate) policy: Arc<dyn Policy>,
}

impl Signer {
    /// Party `id`, which releases nothing to `coordinator` until its evidence passes `policy`.
    pub fn new(
        id: PartyId,
        identity: Identity,
        coordinator: PartyId,
        policy: Arc<dyn Policy>,
    ) -> Self {
        Self { id, public: identity::public(&identity), identity, coordinator, policy }
    }

    /// Takes up a share that was stored, or that [`split`](tss_mldsa::threshold::split) made.
    pub fn load(&self, share: Share) -> Result<SignerKey> {
        share.check_holder(self.id, &self.public)?;
        Ok(SignerKey { signer: self.clone(), share: Arc::new(share), pool: Arc::default() })
    }

    pub(crate) fn check_member(&self, holders: &Holders) -> Result<()> {
        holders.check_member(self.id, &self.public)
    }
}

/// The coordinator. It stores nothing, and is meant to run in an enclave. Clones are cheap.
#[derive(Clone)]
pub struct Enclave {
    pub(crate) id: PartyId,
    pub(crate) attester: Arc<dyn Attester>,
}

impl Enclave {
    /// Party `id`, which proves itself with `attester`.
    pub fn new(id: PartyId, attester: Arc<dyn Attester>) -> Self {
        Self { id, attester }
    }

    /// Takes up a key. The package may come from anywhere: signers refuse any but their own.
    pub fn load(&self, package: Package) -> EnclaveKey {
        EnclaveKey { enclave: self.clone(), package, pool: Arc::default() }
    }
}

/// A signer's share of one key, and its pads. Clones share the pads, so sessions may run at once.
#[derive(Clone)]
pub struct SignerKey {
    pub(crate) signer: Signer,
    pub(crate) share: Arc<Share>,
    pub(crate) pool: Arc<SignerPool>,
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

/// The coordinator's view of one key, and its pads. Clones share the pads.
#[derive(Clone)]
pub struct EnclaveKey {
    pub(crate) enclave: Enclave,
    pub(crate) package: Package,
    pub(crate) pool: Arc<EnclavePool>,
}

impl EnclaveKey {
    /// The public data.
    pub fn package(&self) -> &Package {
        &self.package
    }

    /// The ordinary public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        self.package.verifying_key()
    }

    /// How many unspent pads `signers` can use.
    pub fn pads(&self, signers: &Parties) -> usize {
        self.pool.remaining(signers)
    }
}

/// Everyone in a session of `holders` and `coordinator`.
pub(crate) fn with_coordinator(holders: &Parties, coordinator: PartyId) -> Result<Parties> {
    if holders.contains(coordinator) {
        return Err(Error::misuse(format!("party {coordinator} cannot both hold and coordinate")));
    }
    holders.union(&coordinator.into())
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signer({})", self.id)
    }
}

impl fmt::Debug for Enclave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Enclave({})", self.id)
    }
}

impl fmt::Debug for SignerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SignerKey({}, {:?})", self.signer.id, self.package())
    }
}

impl fmt::Debug for EnclaveKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EnclaveKey({}, {:?})", self.enclave.id, self.package)
    }
}
