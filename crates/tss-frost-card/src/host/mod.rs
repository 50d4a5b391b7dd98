//! The host's side: a [`Transport`] carries APDUs, a [`Connection`] speaks to the applet, and a
//! [`Card`] is a signer.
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

mod card;
mod connection;
mod emulator;
mod error;
#[cfg(feature = "pcsc")]
mod reader;
mod software;
mod transport;

pub use card::Card;
pub use connection::{CardKey, CardSuite, Connection};
pub use emulator::Emulator;
pub use error::CardError;
#[cfg(feature = "pcsc")]
pub use reader::Reader;
pub use software::{Calls, Software};
pub use transport::Transport;
