//! The host's side: a [`Transport`] carries APDUs, a [`Connection`] speaks to the applet, and a
//! [`Card`] is a signer.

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
