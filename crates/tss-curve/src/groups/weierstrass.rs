//! secp256k1 and the NIST curves, on RustCrypto's arithmetic.

use std::sync::{Arc, LazyLock};

use elliptic_curve::{
    AffinePoint, CurveArithmetic, ProjectivePoint,
    ops::{Invert, LinearCombination},
    point::AffineCoordinates,
};
use group::{Curve as _, CurveAffine, Group, GroupEncoding};
use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier};
use subtle::ConditionallySelectable;

use super::{Curve, Encoding, Multiplier, buckets, jacobian, p224_root, windows::BaseTable};
use crate::DecodeError;

/// What differs between the short Weierstrass curves.
pub trait Weierstrass: CurveArithmetic {
    const NAME: &'static str;
    const OID: &'static ObjectIdentifier;

    fn table() -> &'static BaseTable<ProjectivePoint<Self>>;

    fn vartime_sum(terms: &[(ProjectivePoint<Self>, Self::Scalar)]) -> ProjectivePoint<Self>;

    fn decompress(bytes: &<AffinePoint<Self> as GroupEncoding>::Repr) -> Option<AffinePoint<Self>>;
}

macro_rules! weierstrass {
    ($($curve:ty, $name:literal, $oid:literal, $sum:expr, $decompress:expr;)*) => {$(
        impl Weierstrass for $curve {
            const NAME: &'static str = $name;
            const OID: &'static ObjectIdentifier = &ObjectIdentifier::new_unwrap($oid);

            fn table() -> &'static BaseTable<ProjectivePoint<Self>> {
                static TABLE: LazyLock<BaseTable<ProjectivePoint<$curve>>> =
                    LazyLock::new(|| BaseTable::new(Group::generator()));
                &TABLE
            }

            fn vartime_sum(terms: &[(ProjectivePoint<Self>, Self::Scalar)]) -> ProjectivePoint<Self> {
                $sum(terms)
            }

            fn decompress(bytes: &<AffinePoint<Self> as GroupEncoding>::Repr) -> Option<AffinePoint<Self>> {
                $decompress(bytes)
            }
        }
    )*};
}

weierstrass! {
    k256::Secp256k1, "secp256k1", "1.3.132.0.10", LinearCombination::lincomb_vartime, from_bytes;
    p224::NistP224, "P-224", "1.3.132.0.33", jacobian::vartime_sum::<Self>, p224_root::decompress;
    p256::NistP256, "P-256", "1.2.840.10045.3.1.7", jacobian::vartime_sum::<Self>, from_bytes;
    p384::NistP384, "P-384", "1.3.132.0.34", jacobian::vartime_sum::<Self>, from_bytes;
    p521::NistP521, "P-521", "1.3.132.0.35", jacobian::vartime_sum::<Self>, from_bytes;
}

fn from_bytes<P: GroupEncoding>(bytes: &P::Repr) -> Option<P> {
    P::from_bytes(bytes).into()
}

pub(crate) const EC_PUBLIC_KEY: ObjectIdentifier =
    ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const UNCOMPRESSED: u8 = 4;

impl<C: Weierstrass> Curve for C
where
    ProjectivePoint<C>: GroupEncoding<Repr = <AffinePoint<C> as GroupEncoding>::Repr>,
{
    type Scalar = <C as CurveArithmetic>::Scalar;
    type Point = ProjectivePoint<C>;

    const NAME: &'static str = <C as Weierstrass>::NAME;
    const IS_BIG_ENDIAN: bool = true;

    fn algorithm() -> Option<AlgorithmIdentifierRef<'static>> {
        Some(AlgorithmIdentifierRef { oid: EC_PUBLIC_KEY, parameters: Some(C::OID.into()) })
    }

    fn mul_base(scalar: &<C as Curve>::Scalar) -> Self::Point {
        C::table().mul::<C>(scalar)
    }

    fn multiplier(point: Self::Point) -> Multiplier<C> {
        let table = BaseTable::new(point);
        Arc::new(move |scalar| table.mul::<C>(scalar))
    }

    fn vartime_sum(terms: &[(Self::Point, <C as Curve>::Scalar)]) -> Self::Point {
        buckets::vartime_sum::<C>(terms).unwrap_or_else(|| C::vartime_sum(terms))
    }

    fn vartime_mul_base_add(
        a: &<C as Curve>::Scalar,
        b: &<C as Curve>::Scalar,
        point: &Self::Point,
    ) -> Self::Point {
        C::table().vartime_mul::<C>(a) + C::vartime_sum(&[(*point, *b)])
    }

    fn vartime_invert(scalar: &<C as Curve>::Scalar) -> Option<<C as Curve>::Scalar> {
        scalar.invert_vartime().into()
    }

    fn encode(points: &[Self::Point]) -> Vec<Encoding<C>> {
        let mut affine = vec![AffinePoint::<C>::default(); points.len()];
        Self::Point::batch_normalize(points, &mut affine);
        // The crates' own encoder branches on the sign, and a point may be a shared secret.
        let compress = |point: &AffinePoint<C>| {
            let (mut bytes, tag) = (Encoding::<C>::default(), 2 | point.y_is_odd().unwrap_u8());
            bytes.as_mut()[0] = u8::conditional_select(&tag, &0, point.is_identity());
            bytes.as_mut()[1..].copy_from_slice(&point.x());
            bytes
        };
        affine.iter().map(compress).collect()
    }

    fn decode(bytes: &Encoding<C>) -> Result<Self::Point, DecodeError> {
        match bytes.as_ref() {
            [2 | 3, ..] => {
                C::decompress(bytes).map(|point| point.to_curve()).ok_or(DecodeError::NotAPoint)
            }
            zeros if zeros.iter().all(|&byte| byte == 0) => Err(DecodeError::Identity),
            _ => Err(DecodeError::NotAPoint),
        }
    }

    fn uncompressed_all(points: &[Self::Point]) -> Option<Vec<u8>> {
        let (mut affine, mut bytes) = (vec![AffinePoint::<C>::default(); points.len()], Vec::new());
        Self::Point::batch_normalize(points, &mut affine);
        for point in affine {
            bool::from(!point.is_identity()).then_some(())?;
            bytes.extend([UNCOMPRESSED].into_iter().chain(point.x()).chain(point.y()));
        }
        Some(bytes)
    }

    fn from_uncompressed(bytes: &[u8]) -> Option<Self::Point> {
        let (x, y) = bytes.strip_prefix(&[UNCOMPRESSED])?.split_at(bytes.len() / 2);
        let affine = AffinePoint::<C>::from_coordinates(x.try_into().ok()?, y.try_into().ok()?);
        affine.into_option().map(|point| point.to_curve())
    }
}
