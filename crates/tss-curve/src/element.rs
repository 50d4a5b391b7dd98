//! Points as they cross a boundary.

use std::fmt;

use group::Group;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tss_core::Error;

use crate::{Curve, Encoding};

/// Why bytes are not a point, a scalar or a list of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// There are too few or too many.
    #[error("expected {expected} bytes, and found {found}")]
    Length {
        /// How many there must be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// The point is off the curve, or its encoding is not the canonical one.
    #[error("this is not the canonical encoding of a point on the curve")]
    NotAPoint,
    /// The point is the identity.
    #[error("the point is the identity")]
    Identity,
    /// The point has a small or mixed order.
    #[error("the point lies outside the prime-order subgroup")]
    NotInSubgroup,
    /// The scalar is not below the group's order.
    #[error("the scalar is not below the group's order")]
    ScalarRange,
    /// An id is zero, above 65535, repeated or out of order.
    #[error("party ids must rise, from 1 to at most 65535")]
    Identifier,
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        Self::invalid(error.to_string())
    }
}

impl DecodeError {
    /// Requires that there are `expected` bytes.
    pub fn check_length(bytes: &[u8], expected: usize) -> Result<(), Self> {
        let found = bytes.len();
        if found == expected { Ok(()) } else { Err(Self::Length { expected, found }) }
    }
}

/// Copies `bytes` into an array of the same length.
pub(crate) fn to_array<A: Default + AsMut<[u8]>>(bytes: &[u8]) -> Result<A, DecodeError> {
    let mut array = A::default();
    DecodeError::check_length(bytes, array.as_mut().len())?;
    array.as_mut().copy_from_slice(bytes);
    Ok(array)
}

/// A point of prime order, so not the identity, together with its encoding.
#[derive(Clone, Copy)]
pub struct Element<C: Curve> {
    point: C::Point,
    bytes: Encoding<C>,
}

impl<C: Curve> Element<C> {
    /// Encodes a multiple of the generator or of other elements, unless it is the identity.
    pub fn new(point: C::Point) -> Option<Self> {
        Self::batch(&[point])?.pop()
    }

    /// As [`Element::new`] for each point, and faster.
    pub fn batch(points: &[C::Point]) -> Option<Vec<Self>> {
        if points.iter().any(|point| point.is_identity().into()) {
            return None;
        }
        let encoded = points.iter().zip(C::encode(points));
        Some(encoded.map(|(&point, bytes)| Self { point, bytes }).collect())
    }

    /// The size of an encoding.
    pub fn size() -> usize {
        Encoding::<C>::default().as_ref().len()
    }

    /// RFC 9591's `DeserializeElement`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let bytes = to_array(bytes)?;
        Ok(Self { point: C::decode(&bytes)?, bytes })
    }

    /// RFC 9591's `SerializeElement`.
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The point.
    pub fn point(&self) -> C::Point {
        self.point
    }
}

impl<C: Curve> PartialEq for Element<C> {
    fn eq(&self, other: &Self) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl<C: Curve> Eq for Element<C> {}

impl<C: Curve> fmt::Debug for Element<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bytes().iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl<C: Curve> Serialize for Element<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.as_bytes())
    }
}

impl<'de, C: Curve> Deserialize<'de> for Element<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(Deserialize::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
