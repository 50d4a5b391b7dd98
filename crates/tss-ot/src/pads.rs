//! Random OTs from correlated ones.

use tss_core::{Digest, Transcript, codec};

use crate::Extension;

/// A random oracle on rows. The sender's two pads are those of w and of w ⊕ Δ, and the receiver can
/// compute only the one that it chose.
#[derive(Clone, Debug)]
pub struct Pads(Digest);

impl Pads {
    /// The sender draws `nonce` afresh, so that a repeated extension gets other pads.
    pub fn new(extension: &Digest, nonce: &Digest) -> Self {
        Self(Transcript::new("OT pads").field("run", &(extension, nonce)).digest())
    }

    /// The hash of all that made these OTs.
    pub fn id(&self) -> Digest {
        self.0
    }

    /// Fills `pad`, of any length, for OT number `index`.
    pub fn fill(&self, index: usize, row: u128, pad: &mut [u8]) {
        let input = [(index as u128).to_le_bytes(), row.to_le_bytes()];
        blake3::Hasher::new_keyed(&self.0.0).update(input.as_flattened()).finalize_xof().fill(pad);
    }
}

impl Extension {
    /// Its name in the run that `transcript` binds, for [`Pads::new`].
    pub fn id(&self, transcript: &Transcript) -> Digest {
        transcript.clone().bulk("extension", &codec::encode(self)).digest()
    }
}
