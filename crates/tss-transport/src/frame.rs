//! The header before each message on a link.

use tss_core::{Digest, MAX_MESSAGE_BYTES, SessionId};

/// Four fields of fixed width, little-endian. The message follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The highest sequence number that the sender has received.
    pub ack: u64,
    /// Rises with each message. Zero marks a frame that only acknowledges, or shows life.
    pub sequence: u64,
    pub session: SessionId,
    pub len: u32,
}

impl Header {
    pub const LEN: usize = 52;

    pub(crate) fn ack_only(ack: u64) -> Self {
        Self { ack, sequence: 0, session: SessionId(Digest([0; 32])), len: 0 }
    }

    /// Refuses a length above the limit, so that nothing is allocated for it.
    pub fn parse(bytes: &[u8; Self::LEN]) -> Option<Self> {
        let (ack, rest) = bytes.split_first_chunk()?;
        let (sequence, rest) = rest.split_first_chunk()?;
        let (session, len) = rest.split_first_chunk()?;
        let header = Self {
            ack: u64::from_le_bytes(*ack),
            sequence: u64::from_le_bytes(*sequence),
            session: SessionId(Digest(*session)),
            len: u32::from_le_bytes(len.try_into().ok()?),
        };
        let is_valid = match header.sequence {
            0 => header == Self::ack_only(header.ack),
            _ => header.len as usize <= MAX_MESSAGE_BYTES,
        };
        is_valid.then_some(header)
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let (ack, sequence) = (self.ack.to_le_bytes(), self.sequence.to_le_bytes());
        [&ack[..], &sequence, &self.session.0.0, &self.len.to_le_bytes()].concat()
    }
}
