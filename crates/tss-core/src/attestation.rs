//! How a trusted helper proves what it is, and how a holder judges the proof.

use std::sync::Arc;

use crate::{Bytes, Digest, Result, Rng};

/// A coordinator's source of evidence.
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

/// Both sides of one kind of evidence. A machine uses only the side of its role.
#[derive(Clone)]
pub struct Attestation {
    /// The coordinator's side.
    pub attester: Arc<dyn Attester>,
    /// The signers' side.
    pub policy: Arc<dyn Policy>,
}
