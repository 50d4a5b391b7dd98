//! How a coordinator proves what it is, and how a signer judges the proof.

use tss_core::{Bytes, Digest, Identity, PublicIdentity, Result, Rng, Transcript};
use tss_mldsa::threshold::identity;

/// The coordinator's source of evidence.
pub trait Attester: Send + Sync {
    /// Evidence that covers `binding`: a hash of the session, the coordinator's one-time channel
    /// key, and a fresh challenge from every signer.
    fn attest(&self, binding: &Digest, rng: &mut Rng) -> Result<Bytes>;
}

/// A signer's rule for which coordinators to trust. Whoever passes it can compute the key.
pub trait Policy: Send + Sync {
    /// Accepts `evidence` that covers `binding`, or says why not. The reason is shown to users, so
    /// it must not quote the evidence.
    fn verify(&self, binding: &Digest, evidence: &[u8]) -> Result<(), String>;
}

/// Trusts whoever holds one identity, which attests by signing.
///
/// It shows who the coordinator is, **not** that it runs in an enclave. That is for whoever installed
/// the identity there to ensure.
#[derive(Clone, Debug)]
pub struct PinnedKey(pub PublicIdentity);

impl Policy for PinnedKey {
    fn verify(&self, binding: &Digest, evidence: &[u8]) -> Result<(), String> {
        let signed = identity::verify(&self.0, &statement(binding), evidence);
        signed.then_some(()).ok_or_else(|| "its evidence is not signed by the pinned key".into())
    }
}

/// The other side of [`PinnedKey`].
impl Attester for Identity {
    fn attest(&self, binding: &Digest, rng: &mut Rng) -> Result<Bytes> {
        Ok(identity::sign(self, &statement(binding), rng))
    }
}

fn statement(binding: &Digest) -> Digest {
    Transcript::new("pinned-key evidence").field("binding", binding).digest()
}
