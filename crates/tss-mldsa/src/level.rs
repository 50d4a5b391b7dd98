//! The three parameter sets (FIPS 204, table 1).

use std::fmt;

use serde::{Deserialize, Serialize};
use tss_core::{Error, Result};

use crate::ring::{N, Q};

/// A parameter set of ML-DSA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Level {
    /// ML-DSA-44, NIST category 2.
    MlDsa44,
    /// ML-DSA-65, NIST category 3.
    MlDsa65,
    /// ML-DSA-87, NIST category 5.
    MlDsa87,
}

/// The bits that Power2Round drops from t.
pub(crate) const D: usize = 13;

/// The bits that remain in t1.
pub(crate) const T1_BITS: usize = 23 - D;

impl Level {
    /// All three.
    pub const ALL: [Self; 3] = [Self::MlDsa44, Self::MlDsa65, Self::MlDsa87];

    const fn pick<T: Copy>(self, values: [T; 3]) -> T {
        values[self as usize]
    }

    /// The rows of A.
    pub const fn k(self) -> usize {
        self.pick([4, 6, 8])
    }

    /// The columns of A.
    pub const fn l(self) -> usize {
        self.pick([4, 5, 7])
    }

    /// The bound on the secret's coefficients.
    pub const fn eta(self) -> i32 {
        self.pick([2, 4, 2])
    }

    /// The non-zero coefficients of a challenge.
    pub const fn tau(self) -> usize {
        self.pick([39, 49, 60])
    }

    /// τ·η, the bound on a challenge times the secret.
    pub const fn beta(self) -> i32 {
        self.tau() as i32 * self.eta()
    }

    /// The range of the nonce's coefficients.
    pub const fn gamma1(self) -> i32 {
        1 << (self.z_bits() - 1)
    }

    /// The range of low-order rounding.
    pub const fn gamma2(self) -> i32 {
        (Q - 1) / self.pick([88, 32, 32])
    }

    /// The most ones in a hint.
    pub const fn omega(self) -> usize {
        self.pick([80, 55, 75])
    }

    /// The attempts after which a threshold signer gives up. Honest rejections last 105, 128 and 93
    /// attempts with probability 2^-40; sixteen more allow for failed hints.
    pub const fn max_attempts(self) -> usize {
        self.pick([105, 128, 93]) + 16
    }

    /// The attempts that so many signatures take on average, rounded up.
    pub const fn attempts_for(self, signatures: usize) -> usize {
        signatures.saturating_mul(self.attempts_per_hundred()).div_ceil(100)
    }

    /// The signatures that so many attempts give on average, rounded down.
    pub const fn signatures_from(self, attempts: usize) -> usize {
        attempts.saturating_mul(100) / self.attempts_per_hundred()
    }

    const fn attempts_per_hundred(self) -> usize {
        self.pick([425, 510, 385])
    }

    /// The bytes of an encoded public key.
    pub const fn public_key_len(self) -> usize {
        32 + self.k() * packed_len(T1_BITS)
    }

    /// The bytes of an expanded private key.
    pub const fn private_key_len(self) -> usize {
        128 + (self.k() + self.l()) * packed_len(self.eta_bits()) + self.k() * packed_len(D)
    }

    /// The bytes of a signature.
    pub const fn signature_len(self) -> usize {
        self.c_tilde_len() + self.l() * packed_len(self.z_bits()) + self.omega() + self.k()
    }

    /// The bytes of an encoded w1.
    pub const fn w1_len(self) -> usize {
        self.k() * packed_len(self.w1_bits())
    }

    pub(crate) const fn c_tilde_len(self) -> usize {
        self.pick([32, 48, 64])
    }

    pub(crate) const fn eta_bits(self) -> usize {
        self.pick([3, 4, 3])
    }

    /// The bits of a coefficient of the nonce, and of z.
    pub const fn z_bits(self) -> usize {
        self.pick([18, 20, 20])
    }

    /// The bits of a coefficient of w1.
    pub const fn w1_bits(self) -> usize {
        self.pick([6, 4, 4])
    }

    /// Refuses a key of the level `found`, unless that is this one.
    pub fn require(self, found: Self) -> Result<()> {
        let wrong = || Error::invalid(format!("this is an {found} key, not {self}"));
        (found == self).ok_or_else(wrong)
    }

    /// The level at which `len_of` gives `len`.
    pub(crate) fn with_len(len: usize, len_of: fn(Self) -> usize) -> Option<Self> {
        Self::ALL.into_iter().find(|&level| len_of(level) == len)
    }
}

/// The bytes of one polynomial with `bits` to a coefficient.
pub(crate) const fn packed_len(bits: usize) -> usize {
    N * bits / 8
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.pick(["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"]))
    }
}
