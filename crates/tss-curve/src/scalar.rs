//! Scalars: secret ones, public ones, and those made from uniform bytes.

use std::{cell::LazyCell, fmt};

use group::ff::{Field, PrimeField};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use subtle::ConstantTimeEq;
use tss_core::{Bytes, Transcript, rand_core::CryptoRng};
use zeroize::{Zeroize, Zeroizing};

use crate::{Curve, DecodeError, element::to_array};

/// A scalar that may be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicScalar<C: Curve>(pub C::Scalar);

impl<C: Curve> PublicScalar<C> {
    /// The size of an encoding.
    pub fn size() -> usize {
        <C::Scalar as PrimeField>::Repr::default().as_ref().len()
    }

    /// RFC 9591's `DeserializeScalar`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let scalar = C::Scalar::from_repr(to_array(bytes)?).into_option();
        // Ed448's crate ignores the last byte.
        let canonical = scalar.filter(|scalar| scalar.to_repr().as_ref().ct_eq(bytes).into());
        canonical.map(Self).ok_or(DecodeError::ScalarRange)
    }

    /// RFC 9591's `SerializeScalar`.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_repr().as_ref().to_vec()
    }
}

/// A scalar that is wiped when dropped, and prints as redacted. It is boxed, so that moving it
/// leaves no copy behind.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Secret<C: Curve>(Box<PublicScalar<C>>);

impl<C: Curve> Secret<C> {
    /// Takes charge of `scalar`.
    pub fn new(scalar: C::Scalar) -> Self {
        Self(Box::new(PublicScalar(scalar)))
    }

    /// A uniform scalar.
    pub fn random(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::new(uniform::<C>(|bytes| rng.fill_bytes(bytes)))
    }

    /// Reads the curve's standard encoding.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        PublicScalar::from_bytes(bytes).map(Box::new).map(Self)
    }

    /// The curve's standard encoding.
    pub fn to_bytes(&self) -> Bytes {
        self.0.to_bytes().into()
    }

    /// The secret scalar.
    pub fn expose(&self) -> &C::Scalar {
        &self.0.0
    }

    /// The scalar times the generator.
    pub fn public(&self) -> C::Point {
        C::mul_base(self.expose())
    }
}

impl<C: Curve> Drop for Secret<C> {
    fn drop(&mut self) {
        self.0.0.zeroize();
    }
}

impl<C: Curve> fmt::Debug for Secret<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(redacted)")
    }
}

impl<C: Curve> Serialize for PublicScalar<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.to_repr().as_ref())
    }
}

impl<'de, C: Curve> Deserialize<'de> for PublicScalar<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(Deserialize::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// The transcript's hash as a uniform scalar.
pub fn hash_to_scalar<C: Curve>(transcript: Transcript) -> C::Scalar {
    uniform::<C>(|bytes| transcript.fill(bytes))
}

/// 128 spare bits make the bias of the reduction negligible.
fn uniform<C: Curve>(fill: impl FnOnce(&mut [u8])) -> C::Scalar {
    let mut bytes = Bytes::zeroed(PublicScalar::<C>::size() + 16);
    fill(&mut bytes);
    reduce_little_endian::<C>(&bytes)
}

/// An integer of any length, modulo the group's order.
pub fn reduce_big_endian<C: Curve>(bytes: &[u8]) -> C::Scalar {
    reduce_little_endian::<C>(&Zeroizing::new(Vec::from_iter(bytes.iter().rev().copied())))
}

/// An integer of any length, modulo the group's order.
pub fn reduce_little_endian<C: Curve>(bytes: &[u8]) -> C::Scalar {
    // A limb of this size, and the radix, are below the order.
    let limb = const { C::Scalar::CAPACITY as usize / 8 };
    let below_order = |bytes: &[u8]| {
        let mut repr = <C::Scalar as PrimeField>::Repr::default();
        repr.as_mut()[..bytes.len()].copy_from_slice(bytes);
        if C::IS_BIG_ENDIAN {
            repr.as_mut().reverse();
        }
        C::Scalar::from_repr(repr).expect("a limb is below the order")
    };
    let radix = LazyCell::new(|| {
        let mut radix = <C::Scalar as PrimeField>::Repr::default();
        radix.as_mut()[limb] = 1;
        below_order(radix.as_ref())
    });
    let limbs = bytes.chunks(limb).rev().map(below_order);
    limbs.reduce(|high, low| high * *radix + low).unwrap_or(C::Scalar::ZERO)
}

pub(crate) fn to_little_endian<C: Curve>(scalar: &C::Scalar) -> Bytes {
    let mut bytes = Bytes::from(scalar.to_repr().as_ref());
    if C::IS_BIG_ENDIAN {
        bytes.reverse();
    }
    bytes
}
