//! The COSE_Sign1 around a document (§3.1), in the one shape that AWS gives it.

use aws_lc_rs::signature::{ECDSA_P384_SHA384_FIXED, UnparsedPublicKey};
use ciborium::Value;

use crate::{Reason, require};

/// The longest payload, and room for what surrounds it.
const MAX_LEN: usize = 16384 + 128;
/// A document nests two deep.
const MAX_DEPTH: usize = 8;
const SIGN1_TAG: u64 = 18;
/// The header `{1: -35}`. Comparing bytes leaves no other parameter to interpret.
const ES384: &[u8] = &[0xa1, 0x01, 0x38, 0x22];

const MALFORMED: Reason = "its evidence is not a Nitro attestation document";

/// A payload, and a signature that nobody has checked yet.
pub(crate) struct Envelope {
    pub(crate) payload: Vec<u8>,
    signature: Vec<u8>,
}

impl Envelope {
    pub(crate) fn parse(evidence: &[u8]) -> Result<Self, Reason> {
        require(evidence.len() <= MAX_LEN, "its evidence is too long")?;
        let untagged = match decode(evidence).ok_or(MALFORMED)? {
            Value::Tag(SIGN1_TAG, inner) => *inner,
            value => value,
        };
        let parts = untagged.into_array().ok().and_then(|parts| <[_; 4]>::try_from(parts).ok());
        use Value::{Bytes, Map};
        let Some([Bytes(protected), Map(unprotected), Bytes(payload), Bytes(signature)]) = parts
        else {
            return Err(MALFORMED);
        };
        require(unprotected.is_empty(), MALFORMED)?;
        require(protected == ES384, "its document is not signed with ES384")?;
        Ok(Self { payload, signature })
    }

    /// Checks the signature under a P-384 point, as in RFC 9052, §4.4.
    pub(crate) fn verify(&self, key: &[u8]) -> Result<(), Reason> {
        let bytes = <Value as From<&[u8]>>::from;
        let structure = ("Signature1", bytes(ES384), bytes(b""), bytes(&self.payload));
        let mut signed = Vec::new();
        ciborium::into_writer(&structure, &mut signed).map_err(|_| MALFORMED)?;
        UnparsedPublicKey::new(&ECDSA_P384_SHA384_FIXED, key)
            .verify(&signed, &self.signature)
            .map_err(|_| "its document's signature is wrong")
    }
}

/// One CBOR value with nothing after it.
pub(crate) fn decode(mut bytes: &[u8]) -> Option<Value> {
    let value = ciborium::de::from_reader_with_recursion_limit(&mut bytes, MAX_DEPTH).ok()?;
    bytes.is_empty().then_some(value)
}
