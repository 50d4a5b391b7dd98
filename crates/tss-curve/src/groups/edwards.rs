//! Ed25519, ristretto255 and Ed448.

use std::sync::LazyLock;

use curve25519_dalek::{
    EdwardsPoint, RistrettoPoint, Scalar, edwards::CompressedEdwardsY, scalar::clamp_integer,
    traits::VartimeMultiscalarMul,
};
use ed448_goldilocks as goldilocks;
use group::{Curve as _, Group, GroupEncoding};
use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier};
use sha2::{Digest, Sha512};
use shake::{ExtendableOutput, Shake256};
use zeroize::Zeroizing;

use super::{Curve, Encoding, ed448_subgroup, ed25519_subgroup, windows};
use crate::{DecodeError, Secret, reduce_little_endian};

/// The prime-order subgroup of edwards25519 (RFC 8032).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ed25519;

/// ristretto255 (RFC 9496).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ristretto255;

/// The prime-order subgroup of edwards448 (RFC 8032).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ed448;

impl Ed25519 {
    /// The scalar of an RFC 8032 private key (section 5.1.5), for [`split`](crate::split).
    pub fn secret(private_key: &[u8; 32]) -> Secret<Self> {
        let hash = Zeroizing::new(<[u8; 64]>::from(Sha512::digest(private_key)));
        let low = hash.first_chunk().expect("half of the hash");
        Secret::new(Scalar::from_bytes_mod_order(clamp_integer(*low)))
    }
}

impl Ed448 {
    /// The scalar of an RFC 8032 private key (section 5.2.5), for [`split`](crate::split).
    pub fn secret(private_key: &[u8; 57]) -> Secret<Self> {
        let mut hash = Zeroizing::new([0; 56]);
        Shake256::digest_xof(private_key, hash.as_mut());
        hash[0] &= 0xfc;
        hash[55] |= 0x80;
        Secret::new(reduce_little_endian::<Self>(hash.as_ref()))
    }
}

/// What the two groups of curve25519-dalek have in common.
macro_rules! dalek_arithmetic {
    ($point:ty) => {
        type Scalar = Scalar;
        type Point = $point;

        const IS_BIG_ENDIAN: bool = false;

        fn mul_base(scalar: &Scalar) -> $point {
            <$point>::mul_base(scalar)
        }

        fn vartime_sum(terms: &[($point, Scalar)]) -> $point {
            let (points, scalars) = (terms.iter().map(|t| t.0), terms.iter().map(|t| t.1));
            <$point>::vartime_multiscalar_mul(scalars, points)
        }

        fn vartime_mul_base_add(a: &Scalar, b: &Scalar, point: &$point) -> $point {
            <$point>::vartime_double_scalar_mul_basepoint(b, point, a)
        }
    };
}

impl Curve for Ed25519 {
    dalek_arithmetic!(EdwardsPoint);

    const NAME: &'static str = "Ed25519";

    fn algorithm() -> Option<AlgorithmIdentifierRef<'static>> {
        let oid = const { ObjectIdentifier::new_unwrap("1.3.101.112") };
        Some(AlgorithmIdentifierRef { oid, parameters: None })
    }

    fn expand_seed(seed: &[u8]) -> Option<Secret<Self>> {
        seed.try_into().ok().map(Self::secret)
    }

    fn encode(points: &[EdwardsPoint]) -> Vec<[u8; 32]> {
        EdwardsPoint::compress_batch_alloc(points).iter().map(|point| point.0).collect()
    }

    fn decode(bytes: &[u8; 32]) -> Result<EdwardsPoint, DecodeError> {
        let point = not_identity(CompressedEdwardsY(*bytes).decompress_rfc8032())?;
        ed25519_subgroup::contains(bytes).then_some(point).ok_or(DecodeError::NotInSubgroup)
    }
}

impl Curve for Ristretto255 {
    dalek_arithmetic!(RistrettoPoint);

    const NAME: &'static str = "ristretto255";

    fn algorithm() -> Option<AlgorithmIdentifierRef<'static>> {
        None
    }

    fn encode(points: &[RistrettoPoint]) -> Vec<[u8; 32]> {
        points.iter().map(GroupEncoding::to_bytes).collect()
    }

    fn decode(bytes: &[u8; 32]) -> Result<RistrettoPoint, DecodeError> {
        not_identity(RistrettoPoint::from_bytes(bytes).into())
    }
}

impl Curve for Ed448 {
    type Scalar = goldilocks::EdwardsScalar;
    type Point = goldilocks::EdwardsPoint;

    const NAME: &'static str = "Ed448";
    const IS_BIG_ENDIAN: bool = false;

    fn algorithm() -> Option<AlgorithmIdentifierRef<'static>> {
        let oid = const { ObjectIdentifier::new_unwrap("1.3.101.113") };
        Some(AlgorithmIdentifierRef { oid, parameters: None })
    }

    fn expand_seed(seed: &[u8]) -> Option<Secret<Self>> {
        seed.try_into().ok().map(Self::secret)
    }

    fn mul_base(scalar: &Self::Scalar) -> Self::Point {
        static TABLE: LazyLock<windows::BaseTable<goldilocks::EdwardsPoint>> =
            LazyLock::new(|| windows::BaseTable::new(group::Group::generator()));
        TABLE.mul::<Self>(scalar)
    }

    fn vartime_sum(terms: &[(Self::Point, Self::Scalar)]) -> Self::Point {
        windows::vartime_sum::<Self>(terms)
    }

    fn encode(points: &[Self::Point]) -> Vec<Encoding<Self>> {
        let mut affine = vec![goldilocks::AffinePoint::default(); points.len()];
        Self::Point::batch_normalize(points, &mut affine);
        affine.iter().map(GroupEncoding::to_bytes).collect()
    }

    fn decode(bytes: &Encoding<Self>) -> Result<Self::Point, DecodeError> {
        let affine = goldilocks::CompressedEdwardsY(bytes.0).decompress_unchecked().into_option();
        // The crate ignores spare bits, and reduces y.
        let canonical = affine.filter(|point| point.to_bytes() == *bytes);
        let on_curve = canonical.filter(|point| point.is_on_curve().into());
        let point = not_identity(on_curve.map(|point| point.to_edwards()))?;
        ed448_subgroup::contains(bytes).then_some(point).ok_or(DecodeError::NotInSubgroup)
    }
}

fn not_identity<G: Group>(point: Option<G>) -> Result<G, DecodeError> {
    let point = point.ok_or(DecodeError::NotAPoint)?;
    if point.is_identity().into() { Err(DecodeError::Identity) } else { Ok(point) }
}
