//! Ordinary keys and signatures.

use ecdsa::{RecoveryId, Signature};
use sha2::Digest;
use tss_core::{
    Error, Result,
    scheme::{Message, MessageHasher, PublicKey},
};
use tss_curve::{Element, Field, PublicScalar, reduce_big_endian};

use crate::{EcdsaCurve, Hashed, Prehash, digest::Hasher};

/// The SEC1 tag of a point whose y is odd.
const ODD: u8 = 3;

/// An ECDSA public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VerifyingKey<C: EcdsaCurve>(pub Element<C>);

/// The point R of a signature, and r.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nonce<C: EcdsaCurve> {
    point: Element<C>,
    r: C::Scalar,
}

/// A valid signature whose s is low.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signed<C: EcdsaCurve> {
    /// r and s.
    pub signature: Signature<C>,
    /// Which key the signature recovers to.
    pub recovery_id: RecoveryId,
}

impl<C: EcdsaCurve> Nonce<C> {
    /// Fails if r is zero, which nobody can bring about.
    pub fn new(point: Element<C>) -> Result<Self> {
        let r = reduce_big_endian::<C>(&point.as_bytes()[1..]);
        if r.is_zero_vartime() {
            Err(Error::Unattributed("r is zero"))
        } else {
            Ok(Self { point, r })
        }
    }

    /// R.
    pub fn point(&self) -> &Element<C> {
        &self.point
    }

    /// R's x, modulo the order.
    pub fn r(&self) -> C::Scalar {
        self.r
    }
}

impl<C: EcdsaCurve> VerifyingKey<C> {
    /// Reads the contents of a key file: SEC1, compressed or not, or SPKI as DER or PEM.
    pub fn from_file_contents(file: &[u8]) -> Result<Self> {
        Element::from_file_contents(file).map(Self)
    }

    /// The signature, if s·R = e·G + r·Q. The time shows nothing of a wrong s, which may be a
    /// signature on a message of the cheater's choice.
    pub fn release(
        &self,
        digest: &Prehash<C>,
        nonce: &Nonce<C>,
        s: &C::Scalar,
    ) -> Option<Signed<C>> {
        let inverse = s.invert().unwrap_or(Field::ZERO);
        let point =
            C::mul_base(&(digest.scalar() * inverse)) + self.0.point() * (nonce.r * inverse);
        (point == nonce.point.point()).then(|| Signed::new(nonce, *s))?
    }

    /// As [`VerifyingKey::release`], for an s that is public even if it is wrong.
    pub fn release_vartime(
        &self,
        digest: &Prehash<C>,
        nonce: &Nonce<C>,
        s: &C::Scalar,
    ) -> Option<Signed<C>> {
        let point = self.nonce_of(digest, &nonce.r, &C::vartime_invert(s)?);
        (point == nonce.point.point()).then(|| Signed::new(nonce, *s))?
    }

    /// FIPS 186-5's verification, which takes a high s too.
    pub fn verify_prehash(&self, digest: &Prehash<C>, signature: &Signature<C>) -> Result<()> {
        let (r, s) = signature.split_bytes();
        let [r, s] = [r, s].map(|bytes| reduce_big_endian::<C>(&bytes));
        let point = C::vartime_invert(&s).and_then(|w| Element::new(self.nonce_of(digest, &r, &w)));
        let is_valid = point.is_some_and(|point| Nonce::<C>::new(point).is_ok_and(|n| n.r == r));
        is_valid.ok_or_else(|| Error::invalid("the signature is not valid"))
    }

    fn nonce_of(&self, digest: &Prehash<C>, r: &C::Scalar, s_inverse: &C::Scalar) -> C::Point {
        C::vartime_mul_base_add(&(digest.scalar() * s_inverse), &(*r * s_inverse), &self.0.point())
    }
}

impl<C: EcdsaCurve> Signed<C> {
    fn new(nonce: &Nonce<C>, s: C::Scalar) -> Option<Self> {
        let [r, s, minus_s] = [nonce.r, s, -s].map(|scalar| PublicScalar::<C>(scalar).to_bytes());
        let (tag, x) = nonce.point.as_bytes().split_first()?;
        let recovery_id = RecoveryId::new((*tag == ODD) != (s > minus_s), x != r);
        let signature = Signature::from_slice(&[r, s.min(minus_s)].concat()).ok()?;
        Some(Self { signature, recovery_id })
    }

    /// The signature in DER.
    pub fn to_der(&self) -> Vec<u8> {
        C::to_der(&self.signature)
    }
}

impl<C: EcdsaCurve> signature::Verifier<Signature<C>> for VerifyingKey<C> {
    fn verify(&self, message: &[u8], signature: &Signature<C>) -> signature::Result<()> {
        self.verify_prehash(&Hashed::new(message), signature).map_err(|_| signature::Error::new())
    }
}

impl<C: EcdsaCurve> PublicKey for VerifyingKey<C> {
    fn to_bytes(&self) -> Vec<u8> {
        self.0.as_bytes().to_vec()
    }

    fn to_pem(&self) -> Option<String> {
        self.0.to_pem()
    }

    fn signature_oid(&self) -> Option<&'static str> {
        Some(C::SIGNATURE_OID)
    }

    fn hasher(&self, context: &[u8]) -> Result<Box<dyn MessageHasher>> {
        check_context(context)?;
        Ok(Box::new(Hasher::<C>(C::Hash::new())))
    }

    fn verify(&self, message: &Message, signature: &[u8]) -> bool {
        let parsed = Hashed::<C>::of(message).ok().zip(C::from_der(signature));
        parsed.is_some_and(|(digest, signature)| self.verify_prehash(digest, &signature).is_ok())
    }
}

/// Refuses any context string but the empty one.
pub fn check_context(context: &[u8]) -> Result<()> {
    context.is_empty().ok_or(Error::misuse("ECDSA has no context string"))
}
