//! What round one publishes.

use rayon::prelude::*;
use tss_core::{ByParty, MAX_PARTIES, Parties, PartyId};
use tss_curve::{Curve, DecodeError, Element, PublicScalar};

use crate::{Suite, serde_as_bytes};

/// Fewer entries are decoded before another thread would wake.
const PARALLEL_ENTRIES: usize = 16;

/// One signer's commitment to a pair of nonces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Commitment<S: Suite> {
    /// The hiding nonce times the generator.
    pub hiding: Element<S::Curve>,
    /// The binding nonce times the generator.
    pub binding: Element<S::Curve>,
}

impl<S: Suite> Commitment<S> {
    /// Reads the hiding commitment, and then the binding one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        DecodeError::check_length(bytes, Self::size())?;
        let (hiding, binding) = bytes.split_at(Self::size() / 2);
        Ok(Self { hiding: Element::from_bytes(hiding)?, binding: Element::from_bytes(binding)? })
    }

    /// What [`Commitment::from_bytes`] reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        [self.hiding.as_bytes(), self.binding.as_bytes()].concat()
    }

    fn size() -> usize {
        2 * Element::<S::Curve>::size()
    }
}

serde_as_bytes!(Commitment);

/// The commitments of those who make one signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitmentList<S: Suite>(pub ByParty<Commitment<S>>);

impl<S: Suite> CommitmentList<S> {
    /// Reads the encoding of RFC 9591, section 4.3. Its ids must rise, from 1 to at most 65535.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::decode(bytes, Commitment::from_bytes)
    }

    /// As [`CommitmentList::from_bytes`], for a signer, who need not check its `own` points again.
    pub fn from_bytes_with(bytes: &[u8], own: &Commitment<S>) -> Result<Self, DecodeError> {
        let known = own.to_bytes();
        Self::decode(
            bytes,
            |bytes| if bytes == known { Ok(*own) } else { Commitment::from_bytes(bytes) },
        )
    }

    /// RFC 9591's `encode_group_commitment_list`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.0.len() * Self::entry_size());
        for (&id, Commitment { hiding, binding }) in &self.0 {
            for field in [&encode_id::<S>(id), hiding.as_bytes(), binding.as_bytes()] {
                bytes.extend_from_slice(field);
            }
        }
        bytes
    }

    /// Who signs.
    pub fn signers(&self) -> tss_core::Result<Parties> {
        Parties::new(self.0.keys().copied())
    }

    fn entry_size() -> usize {
        PublicScalar::<S::Curve>::size() + Commitment::<S>::size()
    }

    fn decode(
        bytes: &[u8],
        read: impl Fn(&[u8]) -> Result<Commitment<S>, DecodeError> + Sync,
    ) -> Result<Self, DecodeError> {
        let size = Self::entry_size();
        let count = (bytes.len() / size).clamp(1, MAX_PARTIES);
        DecodeError::check_length(bytes, count * size)?;
        let entry = |entry: &[u8]| {
            let (id, commitment) = entry.split_at(PublicScalar::<S::Curve>::size());
            Ok((decode_id::<S>(id)?, read(commitment)?))
        };
        let entries: Result<Vec<_>, _> = match count {
            ..PARALLEL_ENTRIES => bytes.chunks(size).map(entry).collect(),
            _ => bytes.par_chunks(size).map(entry).collect(),
        };
        let entries = entries?;
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(DecodeError::Identifier);
        }
        Ok(entries.into_iter().collect())
    }
}

impl<S: Suite> FromIterator<(PartyId, Commitment<S>)> for CommitmentList<S> {
    fn from_iter<I: IntoIterator<Item = (PartyId, Commitment<S>)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

/// An id as a scalar.
pub(crate) fn encode_id<S: Suite>(id: PartyId) -> Vec<u8> {
    let mut bytes = vec![0; PublicScalar::<S::Curve>::size()];
    bytes[..2].copy_from_slice(&id.get().to_le_bytes());
    if S::Curve::IS_BIG_ENDIAN {
        bytes.reverse();
    }
    bytes
}

fn decode_id<S: Suite>(bytes: &[u8]) -> Result<PartyId, DecodeError> {
    let number = match bytes {
        [.., high, low] if S::Curve::IS_BIG_ENDIAN => u16::from_be_bytes([*high, *low]),
        [low, high, ..] => u16::from_le_bytes([*low, *high]),
        _ => 0,
    };
    let id = PartyId::new(number.into()).ok().filter(|&id| encode_id::<S>(id) == bytes);
    id.ok_or(DecodeError::Identifier)
}
