//! BIP-340 signatures, and BIP-341's tweak.
//!
//! No standard covers FROST for taproot. This suite matches the `frost-secp256k1-tr` crate.

use sha2::Sha256;
use tss_core::{Bytes, Result};
use tss_curve::{PublicScalar, Secp256k1, reduce_big_endian};

use crate::{
    Group, Signer, Suite,
    suite::{Scalar, digest, hash_to_field},
};

/// FROST whose signatures are BIP-340's. A key with an odd y signs as its negation.
///
/// The key signs as it is. For a taproot output that commits to it, call [`Signer::output`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taproot;

impl Suite for Taproot {
    type Curve = Secp256k1;

    const NAME: &'static str = "frost-taproot";
    const CONTEXT: &'static str = "FROST-secp256k1-SHA256-TR-v1";
    const IS_X_ONLY: bool = true;

    fn hash(parts: &[&[u8]]) -> Bytes {
        digest::<Sha256>(parts)
    }

    fn hash_to_scalar(label: &str, parts: &[&[u8]]) -> Scalar<Self> {
        hash_to_field::<Self>(label, parts)
    }

    fn challenge(commitment: &[u8], key: &[u8], message: &[u8]) -> Scalar<Self> {
        let hash = Self::tagged_hash("BIP0340/challenge", &[commitment, key, message]);
        reduce_big_endian::<Secp256k1>(&hash)
    }
}

impl Taproot {
    /// BIP-340's tagged hash of all `parts`, one after another.
    pub fn tagged_hash(tag: &str, parts: &[&[u8]]) -> [u8; 32] {
        let tag = Self::hash(&[tag.as_bytes()]);
        *Self::hash(&[&[&*tag, &*tag], parts].concat()).first_chunk().expect("SHA-256")
    }
}

impl Group<Taproot> {
    /// The group of the output key whose internal key is this group's. With no `script_root`, the
    /// output has no script path, as in BIP-86.
    pub fn output(&self, script_root: Option<&[u8; 32]>) -> Result<Self> {
        Ok(Self::new(self.signing.tweaked(&self.tweak(script_root)?)?))
    }

    /// Whether the key had an odd y. For an output key, this is the control block's parity bit.
    pub fn has_odd_y(&self) -> bool {
        self.is_negated
    }

    fn tweak(&self, script_root: Option<&[u8; 32]>) -> Result<Scalar<Taproot>> {
        let (key, root) = (self.verifying_key(), script_root.map_or(&[][..], |root| root));
        let hash = Taproot::tagged_hash("TapTweak", &[key.as_bytes(), root]);
        Ok(PublicScalar::<Secp256k1>::from_bytes(&hash)?.0)
    }
}

impl Signer<Taproot> {
    /// The signer in [`Group::output`], for a key-path spend.
    pub fn output(&self, script_root: Option<&[u8; 32]>) -> Result<Self> {
        let even = if self.group().is_negated { &self.share().negated() } else { self.share() };
        Ok(Self::new(even.tweaked(&self.group().tweak(script_root)?)?))
    }
}
