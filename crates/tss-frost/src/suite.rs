//! The five ciphersuites of RFC 9591, section 6.

use std::{fmt::Debug, num::NonZero};

use hash2curve::{ExpandMsg, ExpandMsgXmd, Expander};
use sha2::{
    Digest, Sha256, Sha512,
    digest::{Update, consts::U16},
};
use shake::{ExtendableOutput, Shake256};
use tss_core::Bytes;
use tss_curve::{Curve, reduce_big_endian, reduce_little_endian};

pub(crate) type Scalar<S> = <<S as Suite>::Curve as Curve>::Scalar;

/// A group and its hash functions.
pub trait Suite: Copy + Debug + Eq + Send + Sync + 'static {
    /// The group.
    type Curve: Curve;

    /// The scheme's name, such as `frost-ed25519`.
    const NAME: &'static str;

    /// The RFC's `contextString`.
    const CONTEXT: &'static str;

    /// Whether keys and signatures drop the sign of y, as in BIP-340.
    const IS_X_ONLY: bool = false;

    /// The dotted OID under which X.509 knows its signatures. Only RFC 8032's have one.
    const SIGNATURE_OID: Option<&'static str> = None;

    /// The hash of all `parts`, one after another.
    fn hash(parts: &[&[u8]]) -> Bytes;

    /// H1 with the label `rho`, and H3 with `nonce`.
    fn hash_to_scalar(label: &str, parts: &[&[u8]]) -> Scalar<Self> {
        let parts = [&[Self::CONTEXT.as_bytes(), label.as_bytes()], parts].concat();
        reduce_little_endian::<Self::Curve>(&Self::hash(&parts))
    }

    /// H2.
    fn challenge(commitment: &[u8], key: &[u8], message: &[u8]) -> Scalar<Self> {
        Self::hash_to_scalar("chal", &[commitment, key, message])
    }
}

/// FROST(Ed25519, SHA-512), whose signatures are RFC 8032's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ed25519;

impl Suite for Ed25519 {
    type Curve = tss_curve::Ed25519;

    const NAME: &'static str = "frost-ed25519";
    const CONTEXT: &'static str = "FROST-ED25519-SHA512-v1";
    const SIGNATURE_OID: Option<&'static str> = Some("1.3.101.112");

    fn hash(parts: &[&[u8]]) -> Bytes {
        digest::<Sha512>(parts)
    }

    fn challenge(commitment: &[u8], key: &[u8], message: &[u8]) -> Scalar<Self> {
        reduce_little_endian::<Self::Curve>(&Self::hash(&[commitment, key, message]))
    }
}

/// FROST(ristretto255, SHA-512).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ristretto255;

impl Suite for Ristretto255 {
    type Curve = tss_curve::Ristretto255;

    const NAME: &'static str = "frost-ristretto255";
    const CONTEXT: &'static str = "FROST-RISTRETTO255-SHA512-v1";

    fn hash(parts: &[&[u8]]) -> Bytes {
        digest::<Sha512>(parts)
    }
}

/// FROST(Ed448, SHAKE256), whose signatures are RFC 8032's under the empty context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ed448;

impl Suite for Ed448 {
    type Curve = tss_curve::Ed448;

    const NAME: &'static str = "frost-ed448";
    const CONTEXT: &'static str = "FROST-ED448-SHAKE256-v1";
    const SIGNATURE_OID: Option<&'static str> = Some("1.3.101.113");

    fn hash(parts: &[&[u8]]) -> Bytes {
        let mut hash = Bytes::zeroed(114);
        parts.iter().fold(Shake256::default(), Update::chain).finalize_xof_into(&mut hash);
        hash
    }

    fn challenge(commitment: &[u8], key: &[u8], message: &[u8]) -> Scalar<Self> {
        let hash = Self::hash(&[b"SigEd448\0\0", commitment, key, message]);
        reduce_little_endian::<Self::Curve>(&hash)
    }
}

/// FROST(P-256, SHA-256).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct P256;

impl Suite for P256 {
    type Curve = tss_curve::NistP256;

    const NAME: &'static str = "frost-p256";
    const CONTEXT: &'static str = "FROST-P256-SHA256-v1";

    fn hash(parts: &[&[u8]]) -> Bytes {
        digest::<Sha256>(parts)
    }

    fn hash_to_scalar(label: &str, parts: &[&[u8]]) -> Scalar<Self> {
        hash_to_field::<Self>(label, parts)
    }
}

/// FROST(secp256k1, SHA-256). For Bitcoin, see [`Taproot`](crate::Taproot).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Secp256k1;

impl Suite for Secp256k1 {
    type Curve = tss_curve::Secp256k1;

    const NAME: &'static str = "frost-secp256k1";
    const CONTEXT: &'static str = "FROST-secp256k1-SHA256-v1";

    fn hash(parts: &[&[u8]]) -> Bytes {
        digest::<Sha256>(parts)
    }

    fn hash_to_scalar(label: &str, parts: &[&[u8]]) -> Scalar<Self> {
        hash_to_field::<Self>(label, parts)
    }
}

pub(crate) fn digest<H: Digest>(parts: &[&[u8]]) -> Bytes {
    parts.iter().fold(H::new(), H::chain_update).finalize().as_slice().into()
}

/// RFC 9380's `hash_to_field`, with SHA-256 and L = 48.
pub(crate) fn hash_to_field<S: Suite>(label: &str, parts: &[&[u8]]) -> Scalar<S> {
    const L: NonZero<u16> = NonZero::new(48).unwrap();

    let (tag, mut bytes) =
        ([S::CONTEXT.as_bytes(), label.as_bytes()], Bytes::zeroed(L.get().into()));
    let expander = <ExpandMsgXmd<Sha256> as ExpandMsg<U16>>::expand_message(parts, &tag, L);
    expander.expect("the tag is valid").fill_bytes(&mut bytes).expect("there are L bytes");
    reduce_big_endian::<S::Curve>(&bytes)
}
