//! The signature and its encoding (algorithms 20, 21, 26 and 27).

use std::fmt;

use tss_core::{Error, Result};

use crate::{
    Level,
    level::packed_len,
    ring::{Poly, Vector, pack, rounding::Hints},
};

/// An ML-DSA signature of any level, as FIPS 204 encodes it.
#[derive(Clone, PartialEq, Eq)]
pub struct Signature {
    level: Level,
    bytes: Vec<u8>,
}

pub(crate) struct Parts<'a> {
    pub(crate) c_tilde: &'a [u8],
    pub(crate) z: Vector,
    pub(crate) hints: Vec<&'a [u8]>,
}

impl Signature {
    /// Tells the level from the length. Verification checks the rest.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let len = bytes.len();
        let level = Level::with_len(len, Level::signature_len)
            .ok_or_else(|| Error::invalid(format!("no ML-DSA signature has {len} bytes")))?;
        Ok(Self { level, bytes: bytes.to_vec() })
    }

    /// The parameter set.
    pub fn level(&self) -> Level {
        self.level
    }

    /// The encoded signature.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// sigEncode, unless there are too many hints.
    pub(crate) fn encode(level: Level, c_tilde: &[u8], z: &[Poly], hints: &Hints) -> Option<Self> {
        let mut bytes = c_tilde.to_vec();
        bytes.resize(level.signature_len(), 0);
        let (z_bytes, rest) = bytes[c_tilde.len()..].split_at_mut(z_len(level));
        pack::pack_signed(z, level.gamma1(), level.z_bits(), z_bytes);

        let (positions, ends) = rest.split_at_mut(level.omega());
        let mut used = 0;
        for (hints, end) in hints.iter().zip(ends) {
            positions.get_mut(used..used + hints.len())?.copy_from_slice(hints);
            used += hints.len();
            *end = used as u8;
        }
        Some(Self { level, bytes })
    }

    /// sigDecode, which admits one encoding for each hint.
    pub(crate) fn decode(&self) -> Option<Parts<'_>> {
        let level = self.level;
        let (c_tilde, rest) = self.bytes.split_at(level.c_tilde_len());
        let (z_bytes, rest) = rest.split_at(z_len(level));

        let (positions, ends) = rest.split_at(level.omega());
        let (mut hints, mut used) = (Vec::with_capacity(ends.len()), 0);
        for end in ends.iter().map(|&end| usize::from(end)) {
            hints.push(positions.get(used..end).filter(|run| run.is_sorted_by(|a, b| a < b))?);
            used = end;
        }
        if positions[used..].iter().any(|&unused| unused != 0) {
            return None;
        }
        Some(Parts {
            c_tilde,
            z: pack::unpack_signed(z_bytes, level.gamma1(), level.z_bits()),
            hints,
        })
    }
}

fn z_len(level: Level) -> usize {
    level.l() * packed_len(level.z_bits())
}

impl signature::SignatureEncoding for Signature {
    type Repr = Vec<u8>;
}

impl TryFrom<&[u8]> for Signature {
    type Error = signature::Error;

    fn try_from(bytes: &[u8]) -> Result<Self, Self::Error> {
        Self::from_bytes(bytes).map_err(signature::Error::from_source)
    }
}

impl From<Signature> for Vec<u8> {
    fn from(signature: Signature) -> Self {
        signature.bytes
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signature({}, {:02x?}…)", self.level, &self.bytes[..8])
    }
}
