//! Moving APDUs.

use std::io;

use tss_core::Bytes;

use super::CardError;
use crate::{Status, apdu};

/// A line to one card: a reader, NFC, or an emulator. A closure is one too.
pub trait Transport: Send {
    /// Sends a short command APDU, and returns the response with its status.
    fn transmit(&mut self, command: &[u8]) -> io::Result<Vec<u8>>;
}

impl<F: FnMut(&[u8]) -> io::Result<Vec<u8>> + Send> Transport for F {
    fn transmit(&mut self, command: &[u8]) -> io::Result<Vec<u8>> {
        self(command)
    }
}

/// The command with this instruction, P1 and P2.
pub(super) fn encode(header: [u8; 3], data: &[u8]) -> Result<Bytes, CardError> {
    let too_long = CardError::TooLong { length: data.len(), limit: apdu::MAX_DATA };
    let length = [u8::try_from(data.len()).or(Err(too_long))?];
    let length: &[u8] = if data.is_empty() { &[] } else { &length };
    Ok([&[0], &header[..], length, data].concat().into())
}

/// The data of a response that reports success.
pub(super) fn decode(response: &[u8]) -> Result<Bytes, CardError> {
    let (data, status) = response.split_last_chunk().ok_or(CardError::Faulty("no status"))?;
    let status = Status(u16::from_be_bytes(*status));
    if status == Status::OK { Ok(data.into()) } else { Err(status.into()) }
}

/// One command in the clear. Its answer is wiped, since a debug build of JCFROST echoes the share.
pub(super) fn exchange(
    transport: &mut dyn Transport,
    header: [u8; 3],
    data: &[u8],
) -> Result<Bytes, CardError> {
    decode(&Bytes::from(transport.transmit(&encode(header, data)?)?))
}

pub(super) fn select(transport: &mut dyn Transport) -> Result<(), CardError> {
    exchange(transport, [apdu::SELECT, 4, 0], apdu::AID).map(drop)
}
