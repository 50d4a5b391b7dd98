//! The sizes that go with each level of security.

use serde::{Deserialize, Serialize};

/// The computational security, λ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    /// A discriminant of 1,348 bits.
    Bits112,
    /// A discriminant of 1,827 bits.
    Bits128,
    /// A discriminant of 3,598 bits.
    Bits192,
    /// A discriminant of 5,971 bits.
    Bits256,
}

impl Level {
    /// λ, which is also the length of a proof's challenge.
    pub fn bits(self) -> u32 {
        [112, 128, 192, 256][self as usize]
    }

    pub(crate) fn discriminant_bits(self) -> u32 {
        [1348, 1827, 3598, 5971][self as usize]
    }

    /// σ: a distribution is within 2^−σ of the ideal one.
    fn statistical_bits(self) -> u32 {
        [40, 40, 64, 64][self as usize]
    }

    /// Keys and randomness lie below S, the power of two above 2^σ·ln|Δ|·√|Δ|/π. The last three
    /// factors bound the class number with no assumption.
    pub(crate) fn exponent_bits(self) -> u32 {
        [723, 963, 1873, 3060][self as usize]
    }

    /// A proof hides its witness under a mask below B = S·2^λ·2^(σ+2).
    pub(crate) fn mask_bits(self) -> u32 {
        self.exponent_bits() + self.bits() + self.statistical_bits() + 2
    }

    /// A response is at most B + S·2^λ.
    pub(crate) fn response_bits(self) -> u32 {
        self.mask_bits() + 1
    }
}
