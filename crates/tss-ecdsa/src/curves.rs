//! The five curves, each with its usual hash.

use ecdsa::{
    Signature,
    elliptic_curve::{FieldBytes, ops::Reduce},
};
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use tss_curve::{
    Curve, NistP224, NistP256, NistP384, NistP521, PrimeField, Secp256k1, reduce_little_endian,
};

/// A curve on which ECDSA is defined.
pub trait EcdsaCurve: Curve + ecdsa::EcdsaCurve {
    /// Its usual hash.
    type Hash: Digest + Send + 'static;

    /// The dotted OID of ECDSA with that hash (RFC 5758).
    const SIGNATURE_OID: &'static str;

    /// Its place among the five, for [`scheme_name!`](crate::scheme_name).
    const INDEX: usize;

    /// How many uniform bytes make a scalar that is within 2⁻¹²⁷ of uniform.
    const UNIFORM_BYTES: usize = (Self::Scalar::NUM_BITS as usize + 128).div_ceil(8);

    /// The scalar for [`UNIFORM_BYTES`](EcdsaCurve::UNIFORM_BYTES) bytes.
    fn from_uniform(bytes: &[u8]) -> Self::Scalar {
        reduce_little_endian::<Self>(bytes)
    }

    /// The signature in DER.
    fn to_der(signature: &Signature<Self>) -> Vec<u8>;

    /// Reads strict DER.
    fn from_der(der: &[u8]) -> Option<Signature<Self>>;
}

macro_rules! curves {
    ($($index:literal, $curve:ty, $hash:ty, $oid:literal $(, uniform from $bytes:literal)?;)*) => {$(
        impl EcdsaCurve for $curve {
            type Hash = $hash;

            const SIGNATURE_OID: &'static str = $oid;
            const INDEX: usize = $index;

            $(
                const UNIFORM_BYTES: usize = $bytes;

                #[inline]
                fn from_uniform(bytes: &[u8]) -> Self::Scalar {
                    Reduce::<FieldBytes<Self>>::reduce(&bytes.try_into().expect("the length is right"))
                }
            )?

            fn to_der(signature: &Signature<Self>) -> Vec<u8> {
                signature.to_der().as_bytes().to_vec()
            }

            fn from_der(der: &[u8]) -> Option<Signature<Self>> {
                Signature::from_der(der).ok()
            }
        }
    )*};
}

// Two orders are so near a power of two that they need no spare bytes.
curves! {
    0, Secp256k1, Sha256, "1.2.840.10045.4.3.2", uniform from 32;
    1, NistP224, Sha224, "1.2.840.10045.4.3.1";
    2, NistP256, Sha256, "1.2.840.10045.4.3.2";
    3, NistP384, Sha384, "1.2.840.10045.4.3.3", uniform from 48;
    4, NistP521, Sha512, "1.2.840.10045.4.3.4";
}

/// The name of a scheme on a curve, such as `dkls23-p256`.
#[macro_export]
macro_rules! scheme_name {
    ($family:literal, $curve:ty) => {
        [
            concat!($family, "-secp256k1"),
            concat!($family, "-p224"),
            concat!($family, "-p256"),
            concat!($family, "-p384"),
            concat!($family, "-p521"),
        ][<$curve as $crate::EcdsaCurve>::INDEX]
    };
}
