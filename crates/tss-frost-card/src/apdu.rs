//! Short APDUs (ISO 7816-4), and the applet's instructions. The class byte is always zero.

use core::ops::Deref;

use crate::Status;

/// The applet's identifier, which is JCFROST's.
pub const AID: &[u8] = b"jcfrostapp";
/// The most data in a command, and so the longest message.
pub const MAX_DATA: usize = 255;
/// The longest command: header, Lc, data and Le.
pub const MAX_COMMAND: usize = 4 + 1 + MAX_DATA + 1;
/// The longest response: two commitments and a status, sealed, and then another status.
pub const MAX_RESPONSE: usize = 66 + 2 + crate::channel::TAG + 2;

/// Selects the applet: P1 is 4, and the data is [`AID`].
pub const SELECT: u8 = 0xA4;
/// Always fails, as in JCFROST.
pub const INITIALIZE: u8 = 0x00;
/// Stores a key: P1 is the threshold, P2 the number of parties, and the data id, share, group key.
pub const SETUP: u8 = 0x01;
/// Draws nonces, and returns their commitments. P1 is the length of the data, which is ignored.
pub const COMMIT: u8 = 0x02;
/// Lists a signer: P1 is its id, and the data its two commitments.
pub const COMMITMENT: u8 = 0x03;
/// Spends the nonces on a signature share: P1 is the length of the data, which is the message.
pub const SIGN: u8 = 0x04;
/// Forgets the nonces and the list.
pub const RESET: u8 = 0x05;
/// Returns the group key.
pub const GROUP_KEY: u8 = 0x06;
/// Returns the card's key for the secure channel.
pub const CARD_KEY: u8 = 0x10;
/// Opens the secure channel: the data is the host's ephemeral key.
pub const OPEN: u8 = 0x12;
/// Carries a piece of a sealed command. P1 is 1 if more follows, and else 0.
pub const SEALED: u8 = 0x14;
/// Presents the PIN.
pub const VERIFY_PIN: u8 = 0x20;
/// Replaces the PIN.
pub const CHANGE_PIN: u8 = 0x24;
/// Erases the key.
pub const ERASE: u8 = 0x26;

/// A parsed command.
#[derive(Clone, Copy)]
pub(crate) struct Command<'a> {
    pub(crate) instruction: u8,
    pub(crate) p1: u8,
    pub(crate) p2: u8,
    pub(crate) data: &'a [u8],
}

impl<'a> Command<'a> {
    pub(crate) fn parse(apdu: &'a [u8]) -> Result<Self, Status> {
        let (&[class, instruction, p1, p2], body) =
            apdu.split_first_chunk().ok_or(Status::WRONG_LENGTH)?;
        Status::UNKNOWN_CLASS.unless(class == 0)?;
        let data = match body {
            [] | [_] => &[],
            [length @ 1..=255, rest @ ..] => match rest.split_at_checked((*length).into()) {
                Some((data, [] | [_])) => data,
                _ => return Err(Status::WRONG_LENGTH),
            },
            _ => return Err(Status::WRONG_LENGTH),
        };
        Ok(Self { instruction, p1, p2, data })
    }

    /// P1 and the data, of a command that has no P2.
    pub(crate) fn p1_and_data(self) -> Result<(u8, &'a [u8]), Status> {
        Status::WRONG_PARAMETERS.unless(self.p2 == 0).map(|()| (self.p1, self.data))
    }

    /// The data, of a command whose P1 repeats its length.
    pub(crate) fn counted_data(self) -> Result<&'a [u8], Status> {
        let (length, data) = self.p1_and_data()?;
        Status::WRONG_LENGTH.unless(usize::from(length) == data.len()).map(|()| data)
    }

    /// The data, of a command that has neither P1 nor P2.
    pub(crate) fn only_data(self) -> Result<&'a [u8], Status> {
        let (p1, data) = self.p1_and_data()?;
        Status::WRONG_PARAMETERS.unless(p1 == 0).map(|()| data)
    }

    pub(crate) fn no_arguments(self) -> Result<(), Status> {
        Status::WRONG_LENGTH.unless(self.only_data()?.is_empty())
    }
}

/// A response: its data, and then its status.
pub struct Response {
    bytes: [u8; MAX_RESPONSE],
    length: usize,
}

impl Response {
    pub(crate) const EMPTY: Self = Self { bytes: [0; MAX_RESPONSE], length: 0 };

    /// Appends the parts. Every reply has a fixed length, which fits.
    pub(crate) fn with<'a>(mut self, parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        for part in parts {
            self.bytes[self.length..][..part.len()].copy_from_slice(part);
            self.length += part.len();
        }
        self
    }

    /// Data and a status of success, or no data and the status of failure.
    pub(crate) fn finish(outcome: Result<Self, Status>) -> Self {
        let status = outcome.as_ref().err().map_or(Status::OK, |status| *status);
        outcome.unwrap_or(Self::EMPTY).with([&status.0.to_be_bytes()[..]])
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.length]
    }
}

impl Deref for Response {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}
