//! Hashing in which no two different inputs read the same.

use std::fmt;

use rand_core::SeedableRng;
use serde::{Deserialize, Serialize};
use shake::{ExtendableOutput, Shake256, Update};

use crate::{Rng, Seed, codec};

/// A 256-bit hash.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 32]);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Digest({self:.16}…)")
    }
}

/// SHAKE256 over a domain and labelled fields, each framed by its length.
#[derive(Clone, Debug)]
#[must_use]
pub struct Transcript(Shake256);

impl Transcript {
    /// Starts a hash that serves one purpose, which `domain` names.
    pub fn new(domain: &'static str) -> Self {
        Self(Shake256::default()).bytes("tss", domain.as_bytes())
    }

    /// Adds a field in its canonical encoding.
    pub fn field<T: Serialize + ?Sized>(self, label: &'static str, value: &T) -> Self {
        self.bytes(label, &codec::encode(value))
    }

    /// Adds a field that is bytes already.
    pub fn bytes(mut self, label: &'static str, bytes: &[u8]) -> Self {
        for part in [label.as_bytes(), bytes] {
            self.0.update(&(part.len() as u64).to_le_bytes());
            self.0.update(part);
        }
        self
    }

    /// Adds a field of many kilobytes by its BLAKE3 hash, which is ten times as fast.
    pub fn bulk(self, label: &'static str, bytes: &[u8]) -> Self {
        self.bytes(label, blake3::hash(bytes).as_bytes())
    }

    /// Fills `output` with the hash.
    pub fn fill(self, output: &mut [u8]) {
        self.0.finalize_xof_into(output);
    }

    /// The hash, as a public value.
    pub fn digest(self) -> Digest {
        let mut digest = Digest([0; 32]);
        self.fill(&mut digest.0);
        digest
    }

    /// The hash, as a secret.
    pub fn seed(self) -> Seed {
        self.digest().0.into()
    }

    /// A generator seeded by the hash.
    pub fn rng(self) -> Rng {
        Rng::from_seed(*self.seed().expose())
    }
}
