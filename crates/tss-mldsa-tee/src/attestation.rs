//! Evidence that is only a signature by the coordinator's identity.

use tss_core::{
    Bytes, Digest, Identity, PublicIdentity, Result, Rng, Transcript,
    attestation::{Attester, Policy},
};
use tss_mldsa::threshold::identity;

/// Trusts whoever holds one identity, which attests by signing.
///
/// It shows who the coordinator is, **not** that it runs in an enclave. That is for whoever installed
/// the identity there to ensure.
#[derive(Clone, Debug)]
pub struct PinnedKey(pub PublicIdentity);

impl Policy for PinnedKey {
    fn verify(&self, binding: &Digest, evidence: &[u8]) -> Result<(), String> {
        let signed = identity::verify(&self.0, &statement(binding), evidence);
        signed.ok_or_else(|| "its evidence is not signed by the pinned key".into())
    }
}

/// The other side of [`PinnedKey`].
#[derive(Clone, Debug)]
pub struct OwnKey(pub Identity);

impl Attester for OwnKey {
    fn attest(&self, binding: &Digest, rng: &mut Rng) -> Result<Bytes> {
        Ok(identity::sign(&self.0, &statement(binding), rng))
    }
}

fn statement(binding: &Digest) -> Digest {
    Transcript::new("pinned-key evidence").field("binding", binding).digest()
}
