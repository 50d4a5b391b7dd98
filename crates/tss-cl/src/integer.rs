//! Integers as secrets, as bytes, and as a curve's scalars.

use std::{fmt, ops::Deref};

use tss_classgroup::{Integer, rug::integer::Order, wipe};
use tss_core::{Bytes, rand_core::CryptoRng};
use tss_curve::{Curve, Field, Secret, reduce_little_endian};

/// An integer that is wiped when dropped, and prints as redacted.
#[derive(Clone)]
pub struct SecretInteger(Integer);

impl SecretInteger {
    /// Uniform below 2^`bits`.
    pub fn random(bits: u32, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        let mut bytes = Bytes::zeroed(bits.div_ceil(8) as usize);
        rng.fill_bytes(&mut bytes);
        Self(Integer::from_digits(&bytes, Order::Lsf).keep_bits(bits))
    }

    /// Within 2⁻¹²⁸ of uniform below `modulus`.
    pub fn below(modulus: &Integer, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self(Integer::from(&*Self::random(modulus.significant_bits() + 128, rng) % modulus))
    }
}

impl From<Integer> for SecretInteger {
    fn from(integer: Integer) -> Self {
        Self(integer)
    }
}

impl Deref for SecretInteger {
    type Target = Integer;

    fn deref(&self) -> &Integer {
        &self.0
    }
}

impl Drop for SecretInteger {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

impl fmt::Debug for SecretInteger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretInteger(redacted)")
    }
}

/// The order of the curve's group, to serve as q.
pub fn curve_order<C: Curve>() -> Integer {
    Integer::from(&*from_scalar(&Secret::<C>::new(-C::Scalar::ONE)) + 1)
}

/// The scalar as an integer below the curve's order.
pub fn from_scalar<C: Curve>(scalar: &Secret<C>) -> SecretInteger {
    let order = if C::IS_BIG_ENDIAN { Order::Msf } else { Order::Lsf };
    Integer::from_digits(&scalar.to_bytes(), order).into()
}

/// The integer modulo the curve's order.
pub fn to_scalar<C: Curve>(integer: &Integer) -> Secret<C> {
    let magnitude = reduce_little_endian::<C>(&encode(integer, integer.significant_bits()));
    Secret::new(if integer.is_negative() { -magnitude } else { magnitude })
}

/// Little-endian, in the bytes that `bits` bits take.
///
/// # Panics
/// If it does not fit.
pub fn encode(integer: &Integer, bits: u32) -> Bytes {
    let mut bytes = Bytes::zeroed(bits.div_ceil(8) as usize);
    integer.write_digits(&mut bytes, Order::Lsf);
    bytes
}

/// Reads what [`encode`] wrote for the same `bits`.
pub fn decode(bytes: &[u8], bits: u32) -> Option<Integer> {
    let fits = bytes.len() == bits.div_ceil(8) as usize;
    fits.then(|| Integer::from_digits(bytes, Order::Lsf)).filter(|n| n.significant_bits() <= bits)
}
