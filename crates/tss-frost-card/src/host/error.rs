//! What can go wrong between a host and a card.

use std::io;

use crate::{MAX_PARTIES, PIN_LENGTHS, Status};

/// Why a card did not do what was asked. No other party is to blame for any of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CardError {
    /// The reader or the card is gone.
    #[error("cannot reach the card: {0}")]
    Transport(#[from] io::Error),

    /// The card answered with a failure.
    #[error("the card refused: {0}")]
    Refused(Status),

    /// The PIN is wrong. With no tries left, the card is blocked for good.
    #[error("the PIN is wrong; tries left: {tries_left}")]
    WrongPin {
        /// How many more wrong PINs block the card.
        tries_left: u8,
    },

    /// No card takes a PIN of this length, so it was not sent.
    #[error("a PIN has {} to {} bytes", PIN_LENGTHS.start(), PIN_LENGTHS.end())]
    PinLength,

    /// A PIN is never sent in the clear.
    #[error("the PIN needs a secure connection")]
    NotSecure,

    /// The card did not prove that it holds the pinned key.
    #[error("this is not the card whose key was given")]
    WrongCard,

    /// The card was reset or removed, or the line was tampered with.
    #[error("the secure channel is broken; connect again")]
    ChannelBroken,

    /// The card's answer is malformed or false.
    #[error("the card is faulty: {0}")]
    Faulty(&'static str),

    /// The card holds a share of another key.
    #[error("the card's group key is not the expected one")]
    WrongGroupKey,

    /// The share on the card is not this party's in this epoch, or the card miscomputed.
    #[error("the card's signature share is wrong: it is faulty, or has another id or epoch")]
    WrongShare,

    /// The id is too large for a card.
    #[error("a card works with ids 1 to {MAX_PARTIES}, and not with {0}")]
    IdOutOfRange(u16),

    /// The id is not one of the key's holders.
    #[error("party {0} holds no share of this key")]
    NotAHolder(u16),

    /// The message, or a command's data, is too long.
    #[error("this card takes at most {limit} bytes, and not {length}")]
    TooLong {
        /// How long it is.
        length: usize,
        /// How long it may be.
        limit: usize,
    },

    /// A card holds one pair of nonces.
    #[error("a later pledge has replaced this one on the card")]
    Superseded,
}

impl CardError {
    /// Replaces what the line may have forged.
    pub(super) fn unless_transport(self, replacement: Self) -> Self {
        if matches!(self, Self::Transport(_)) { self } else { replacement }
    }
}

impl From<Status> for CardError {
    fn from(status: Status) -> Self {
        status
            .tries_left()
            .map_or(Self::Refused(status), |tries_left| Self::WrongPin { tries_left })
    }
}

impl From<CardError> for tss_core::Error {
    fn from(error: CardError) -> Self {
        use CardError::*;
        match error {
            PinLength
            | NotSecure
            | IdOutOfRange(_)
            | NotAHolder(_)
            | TooLong { .. }
            | Superseded => Self::misuse(error.to_string()),
            _ => Self::invalid(error.to_string()),
        }
    }
}
