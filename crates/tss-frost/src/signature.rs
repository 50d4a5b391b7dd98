//! Ordinary Schnorr signatures and their keys.

use tss_core::{Error, Result};
use tss_curve::{Curve, DecodeError, Element, PublicScalar};

use crate::{Suite, serde_as_bytes, suite::Scalar};

const EVEN: u8 = 2;

/// The public key of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VerifyingKey<S: Suite>(pub(crate) Element<S::Curve>);

/// R and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature<S: Suite> {
    pub(crate) commitment: Element<S::Curve>,
    pub(crate) response: PublicScalar<S::Curve>,
}

impl<S: Suite> VerifyingKey<S> {
    /// Reads the raw key, which for taproot is x alone.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        read_point::<S>(bytes).map(Self)
    }

    /// Reads the contents of a key file: the raw key, or where there is one, SPKI as DER or PEM.
    pub fn from_file_contents(file: &[u8]) -> Result<Self> {
        if !S::IS_X_ONLY {
            return Element::from_file_contents(file).map(Self);
        }
        Self::from_bytes(file)
            .map_err(|error| Error::invalid(format!("not an x-only key: {error}")))
    }

    /// The raw key.
    pub fn as_bytes(&self) -> &[u8] {
        point_bytes::<S>(&self.0)
    }

    /// The key as SPKI in PEM, where a standard defines that.
    pub fn to_pem(&self) -> Option<String> {
        self.0.to_pem().filter(|_| !S::IS_X_ONLY)
    }

    /// The key as a point.
    pub fn element(&self) -> &Element<S::Curve> {
        &self.0
    }

    /// Requires z·G = R + c·PK. Both points have prime order, so no cofactor can matter.
    pub fn verify(&self, message: &[u8], signature: &Signature<S>) -> Result<()> {
        let is_valid = self.accepts(&self.challenge(&signature.commitment, message), signature);
        is_valid.ok_or_else(|| Error::invalid("the signature is not valid"))
    }

    /// RFC 9591, section 4.6.
    pub(crate) fn challenge(&self, commitment: &Element<S::Curve>, message: &[u8]) -> Scalar<S> {
        S::challenge(point_bytes::<S>(commitment), self.as_bytes(), message)
    }

    pub(crate) fn accepts(&self, challenge: &Scalar<S>, signature: &Signature<S>) -> bool {
        S::Curve::vartime_mul_base_add(&signature.response.0, &-*challenge, &self.0.point())
            == signature.commitment.point()
    }
}

impl<S: Suite> Signature<S> {
    /// Reads the encoding of RFC 9591, or for taproot that of BIP-340.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::check_length(bytes, point_size::<S>() + PublicScalar::<S::Curve>::size())?;
        let (commitment, response) = bytes.split_at(point_size::<S>());
        Ok(Self {
            commitment: read_point::<S>(commitment)?,
            response: PublicScalar::from_bytes(response)?,
        })
    }

    /// What [`Signature::from_bytes`] reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        [point_bytes::<S>(&self.commitment), &self.response.to_bytes()].concat()
    }
}

serde_as_bytes!(Signature);

impl<S: Suite> signature::Verifier<Signature<S>> for VerifyingKey<S> {
    fn verify(&self, message: &[u8], signature: &Signature<S>) -> signature::Result<()> {
        self.verify(message, signature).map_err(|_| signature::Error::new())
    }
}

impl<S: Suite> signature::SignatureEncoding for Signature<S> {
    type Repr = Vec<u8>;
}

impl<S: Suite> TryFrom<&[u8]> for Signature<S> {
    type Error = DecodeError;

    fn try_from(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::from_bytes(bytes)
    }
}

impl<S: Suite> From<Signature<S>> for Vec<u8> {
    fn from(signature: Signature<S>) -> Self {
        signature.to_bytes()
    }
}

/// Whether the suite must use the negation of this point, whose y is odd.
pub(crate) fn needs_negation<S: Suite>(point: &Element<S::Curve>) -> bool {
    S::IS_X_ONLY && point.as_bytes()[0] != EVEN
}

fn point_size<S: Suite>() -> usize {
    Element::<S::Curve>::size() - usize::from(S::IS_X_ONLY)
}

fn point_bytes<S: Suite>(point: &Element<S::Curve>) -> &[u8] {
    &point.as_bytes()[usize::from(S::IS_X_ONLY)..]
}

fn read_point<S: Suite>(bytes: &[u8]) -> Result<Element<S::Curve>, DecodeError> {
    DecodeError::check_length(bytes, point_size::<S>())?;
    let sign: &[u8] = if S::IS_X_ONLY { &[EVEN] } else { &[] };
    Element::from_bytes(&[sign, bytes].concat())
}
