//! The messages of a pipe. None is authenticated: the TLS inside sees to that.

use bytes::Bytes;

/// The most data in one frame.
pub(crate) const MAX_CHUNK: usize = 32 << 10;

const VERSION: u8 = 1;

/// Asks for a pipe: a version, and the pipe's random id.
pub(crate) struct Dial(pub(crate) u128);

impl Dial {
    pub(crate) fn encode(&self) -> Bytes {
        [&[VERSION][..], &self.0.to_le_bytes()].concat().into()
    }

    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        Some(Self(u128::from_le_bytes(bytes.strip_prefix(&[VERSION])?.try_into().ok()?)))
    }
}

/// A sequence number, a kind, and any data. Each direction counts all its frames from zero.
pub(crate) enum Frame {
    /// The answer to a `Dial`.
    Accept,
    /// The next bytes. An empty chunk is the last.
    Chunk(Bytes),
    /// Room for more chunks.
    Credit,
    /// The sender has left.
    Reset,
}

impl Frame {
    pub(crate) const HEADER_LEN: usize = 9;

    pub(crate) fn encode(&self, sequence: u64) -> Bytes {
        let (kind, data): (u8, &[u8]) = match self {
            Self::Accept => (0, &[]),
            Self::Chunk(data) => (1, data),
            Self::Credit => (2, &[]),
            Self::Reset => (3, &[]),
        };
        [&sequence.to_le_bytes()[..], &[kind], data].concat().into()
    }

    pub(crate) fn parse(bytes: &Bytes) -> Option<(u64, Self)> {
        let (sequence, rest) = bytes.split_first_chunk()?;
        let frame = match rest {
            [0] => Self::Accept,
            [1, data @ ..] if data.len() <= MAX_CHUNK => Self::Chunk(bytes.slice_ref(data)),
            [2] => Self::Credit,
            [3] => Self::Reset,
            _ => return None,
        };
        Some((u64::from_le_bytes(*sequence), frame))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_has_a_largest_size() {
        let parses = |len| Frame::parse(&vec![1; 9 + len].into()).is_some();
        assert_eq!([MAX_CHUNK, MAX_CHUNK + 1].map(parses), [true, false]);
    }
}
