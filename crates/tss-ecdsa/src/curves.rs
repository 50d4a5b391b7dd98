//! The five curves, each with its usual hash.

use ecdsa::Signature;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use tss_curve::{Curve, NistP224, NistP256, NistP384, NistP521, Secp256k1};

/// A curve on which ECDSA is defined.
pub trait EcdsaCurve: Curve + ecdsa::EcdsaCurve {
    /// Its usual hash.
    type Hash: Digest + Send + 'static;

    /// Its place among the five, for [`scheme_name!`](crate::scheme_name).
    const INDEX: usize;

    /// The signature in DER.
    fn to_der(signature: &Signature<Self>) -> Vec<u8>;

    /// Reads strict DER.
    fn from_der(der: &[u8]) -> Option<Signature<Self>>;
}

macro_rules! curves {
    ($($index:literal, $curve:ty, $hash:ty;)*) => {$(
        impl EcdsaCurve for $curve {
            type Hash = $hash;

            const INDEX: usize = $index;

            fn to_der(signature: &Signature<Self>) -> Vec<u8> {
                signature.to_der().as_bytes().to_vec()
            }

            fn from_der(der: &[u8]) -> Option<Signature<Self>> {
                Signature::from_der(der).ok()
            }
        }
    )*};
}

curves! {
    0, Secp256k1, Sha256;
    1, NistP224, Sha224;
    2, NistP256, Sha256;
    3, NistP384, Sha384;
    4, NistP521, Sha512;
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
