//! A FROST signer (RFC 9591) for smart cards, on secp256k1 and P-256.
//!
//! The card side is an [`Applet`]. It needs neither `std` nor an allocator, speaks the APDUs of
//! JCFROST, and leaves its heavy arithmetic to a [`Coprocessor`] that offers only what the Java
//! Card API does. It has run on an emulator only.
//!
//! The feature `host` adds the module `host`: a driver that makes a card one of the signers in an
//! ordinary session, and an emulated card. The feature `pcsc` adds card readers to it.
//!
//! ```
//! use tss_core::{Committee, Parties, seeded_rng};
//! use tss_curve::{Secret, split};
//! use tss_frost::{Cosigner, Secp256k1, Signer};
//! use tss_frost_card::{Curve, Features, Settings, host::*};
//!
//! let (committee, rng) = (Committee::new(2, Parties::first(3)?)?, &mut seeded_rng(1));
//! let (_, share) = split(&Secret::random(rng), None, &committee, rng)?.pop_last().unwrap();
//!
//! let chip = Software::new(Features::J3R200, seeded_rng(2));
//! let mut reader = Emulator::install(chip, Settings::new(Curve::Secp256k1), b"314159")?;
//! let card_key = CardKey::read(&mut reader)?;
//!
//! let mut connection = Connection::secure(reader, &card_key, rng)?;
//! connection.verify_pin(b"314159")?;
//! let card = Card::load(connection, &Signer::<Secp256k1>::new(share))?;
//! assert_eq!(card.id().get(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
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
