//! The five curves, each with its usual hash.

use ecdsa::Signature;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use tss_curve::{Curve, NistP224, NistP256, NistP384, NistP521, Secp256k1};

/// A curve on which ECDSA is defined.
pub trait EcdsaCurve: Curve + ecdsa::EcdsaCurve {
    /// Its usual hash.
    type Hash: Digest + Send + 'static;

    /// The signature in DER.
    fn to_der(signature: &Signature<Self>) -> Vec<u8>;

    /// Reads strict DER.
    fn from_der(der: &[u8]) -> Option<Signature<Self>>;
}

macro_rules! curves {
    ($($curve:ty: $hash:ty),*) => {$(
        impl EcdsaCurve for $curve {
            type Hash = $hash;

            fn to_der(signature: &Signature<Self>) -> Vec<u8> {
                signature.to_der().as_bytes().to_vec()
            }

            fn from_der(der: &[u8]) -> Option<Signature<Self>> {
                Signature::from_der(der).ok()
            }
        }
    )*};
}

curves!(Secp256k1: Sha256, NistP224: Sha224, NistP256: Sha256, NistP384: Sha384, NistP521: Sha512);
