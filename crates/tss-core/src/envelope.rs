//! The header of every message.

use crate::{Digest, PartyId};

/// The largest message, header included, that a party sends or accepts: 32 MiB.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

/// A message as it crosses the network. Drivers need not look inside; tests and tools may.
///
/// The header catches messages that honest parties or networks sent astray. It authenticates
/// nothing: who sent a message is known from the link alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Envelope<'a> {
    /// The hash of the session's id and terms.
    pub terms: Digest,
    /// The sender, which must be the one that the link reports.
    pub from: PartyId,
    /// The recipient.
    pub to: PartyId,
    /// A few bytes of each term's hash, to tell which one differs. At most 255 bytes.
    pub hints: &'a [u8],
    /// The channel and the label, such as `sign/attempts.0/response`. At most 255 bytes.
    pub route: &'a str,
    /// The encoded message.
    pub payload: &'a [u8],
}

impl<'a> Envelope<'a> {
    /// The first byte of every message.
    pub const VERSION: u8 = 1;

    /// The route of the notice that a party sends when it gives up.
    pub const ABORT: &'static str = "abort";

    /// Parses a message of this release's version.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let rest = bytes.strip_prefix(&[Self::VERSION])?;
        let (terms, rest) = rest.split_first_chunk()?;
        let (from, rest) = split_id(rest)?;
        let (to, rest) = split_id(rest)?;
        let (hints, rest) = split_short(rest)?;
        let (route, payload) = split_short(rest)?;
        let route = str::from_utf8(route).ok()?;
        Some(Self { terms: Digest(*terms), from, to, hints, route, payload })
    }

    /// The bytes that [`Envelope::parse`] reads.
    ///
    /// # Panics
    /// If the hints or the route are longer than 255 bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let short = |field: &[u8]| [u8::try_from(field.len()).expect("at most 255 bytes")];
        let route = self.route.as_bytes();
        let fields: [&[u8]; 9] = [
            &[Self::VERSION],
            &self.terms.0,
            &self.from.get().to_le_bytes(),
            &self.to.get().to_le_bytes(),
            &short(self.hints),
            self.hints,
            &short(route),
            route,
            self.payload,
        ];
        fields.concat()
    }
}

fn split_id(bytes: &[u8]) -> Option<(PartyId, &[u8])> {
    let (id, rest) = bytes.split_first_chunk()?;
    Some((PartyId::new(u16::from_le_bytes(*id).into()).ok()?, rest))
}

fn split_short(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (&len, rest) = bytes.split_first()?;
    rest.split_at_checked(len.into())
}
