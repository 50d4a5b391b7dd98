//! Ciphertexts, and adding them.

use tss_classgroup::Form;
use tss_core::Result;

use crate::Parameters;

/// (h^r, f^m·pk^r), for the plaintext m. Both halves are squares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ciphertext {
    pub(crate) c1: Form,
    pub(crate) c2: Form,
}

impl Ciphertext {
    /// Reads what [`Ciphertext::to_bytes`] wrote, with every check.
    pub fn from_bytes(parameters: &Parameters, bytes: &[u8]) -> Result<Self> {
        let size = parameters.generator().group().encoded_size();
        let (c1, c2) = bytes.split_at(size.min(bytes.len()));
        Ok(Self { c1: parameters.decode_c1(c1)?, c2: parameters.decode_c2(c2)? })
    }

    /// Both halves, compressed.
    pub fn to_bytes(&self) -> Vec<u8> {
        [self.c1.to_bytes(), self.c2.to_bytes()].concat()
    }

    /// The two halves. The first does not depend on the plaintext.
    pub fn into_halves(self) -> (Form, Form) {
        (self.c1, self.c2)
    }

    /// Encrypts the sum of the plaintexts. Anyone who has both terms can tell that it is their sum,
    /// until you [re-randomise](crate::PublicKey::rerandomize) it.
    ///
    /// # Panics
    /// If they have different parameters.
    #[must_use]
    pub fn add(&self, other: &Self) -> Self {
        Self { c1: &self.c1 * &other.c1, c2: &self.c2 * &other.c2 }
    }
}
