//! The PIN, and its retry counter.

use core::ops::RangeInclusive;

use subtle::ConstantTimeEq;

use crate::{
    Coprocessor, Status,
    hash::{Digest, sha256},
};

/// How many wrong PINs in a row block a card for good.
pub const PIN_TRIES: u8 = 5;
/// How many bytes a PIN may have.
pub const PIN_LENGTHS: RangeInclusive<usize> = 4..=64;

pub(crate) struct Pin {
    /// A hash, so that the comparison does not depend on the PIN's length.
    digest: Digest,
    tries_left: u8,
}

impl Pin {
    pub(crate) fn new(chip: &dyn Coprocessor, pin: &[u8]) -> Result<Self, Status> {
        Status::WRONG_LENGTH.unless(PIN_LENGTHS.contains(&pin.len()))?;
        Ok(Self { digest: sha256(chip, [pin]), tries_left: PIN_TRIES })
    }

    pub(crate) fn verify(&mut self, chip: &dyn Coprocessor, guess: &[u8]) -> Result<(), Status> {
        // The try is paid for first, so that cutting the power at a wrong guess saves nothing.
        self.tries_left = self.tries_left.checked_sub(1).ok_or(Status::PIN_BLOCKED)?;
        zeroize::optimization_barrier(&self.tries_left);
        let is_right = sha256(chip, [guess]).ct_eq(&*self.digest).into();
        Status::wrong_pin(self.tries_left).unless(is_right)?;
        self.tries_left = PIN_TRIES;
        Ok(())
    }
}
