//! Castagnos and Laguillaumie's encryption in class groups, in the form whose secrecy rests on hard
//! subgroup membership. Plaintexts are integers modulo a prime q of your choice, and they add.
//!
//! ```
//! use tss_cl::{Integer, Level, Parameters, SecretKey};
//! use tss_core::system_rng;
//!
//! let q = (Integer::from(1) << 255u32) - 19;
//! let parameters = Parameters::derive(Level::Bits128, &q, b"a seed that nobody chose", |_| ())?;
//! let rng = &mut system_rng();
//! let secret = SecretKey::random(&parameters, rng);
//! let key = secret.public_key();
//!
//! let sum = key.encrypt(&20.into(), rng).add(&key.encrypt(&1.into(), rng));
//! let twice = key.scale(&sum, &2.into(), rng);
//! assert_eq!(secret.decrypt(&twice, rng)?, 42);
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! Anyone can alter a ciphertext. Never let a peer learn whether a ciphertext of its making decrypted,
//! or to what, unless it has proved that it knows the plaintext.

mod ciphertext;
mod integer;
mod level;
mod parameters;
mod proofs;
mod public_key;
mod search;
mod secret_key;
#[cfg(test)]
mod tests;

pub use ciphertext::Ciphertext;
pub use integer::{
    SecretInteger, curve_order, decode as decode_integer, encode as encode_integer, from_scalar,
    to_scalar,
};
pub use level::Level;
pub use parameters::Parameters;
pub use proofs::{KeyProof, PlaintextProof};
pub use public_key::{PublicKey, Scaler};
pub use secret_key::{Pad, SecretKey};
pub use tss_classgroup::{Form, Integer};
