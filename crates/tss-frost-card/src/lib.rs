//! A FROST signer (RFC 9591) for smart cards, on secp256k1 and P-256.
//!
//! The card side is an [`Applet`]. It needs neither `std` nor an allocator, speaks the APDUs of
//! JCFROST, and leaves its heavy arithmetic to a [`Coprocessor`] that offers only what the Java
//! Card API does. It has run on an emulator only.
//!
//! The feature `host` adds the module `host`: a driver that makes a card one of the signers in an
//! ordinary session, and an emulated card. The feature `pcsc` adds card readers to it.
#![cfg_attr(not(feature = "host"), no_std)]

pub mod apdu;
mod applet;
mod channel;
mod coprocessor;
mod curve;
mod field;
mod group;
mod hash;
#[cfg(feature = "host")]
pub mod host;
mod key;
mod lagrange;
mod pin;
mod round;
mod session;
mod signer;
mod status;
#[cfg(test)]
mod tests;

pub use applet::{Access, Applet, Settings};
pub use coprocessor::{Coprocessor, Fault, Features};
pub use curve::{Curve, Point};
pub use key::MAX_PARTIES;
pub use lagrange::Lagrange;
pub use pin::{PIN_LENGTHS, PIN_TRIES};
pub use status::Status;
