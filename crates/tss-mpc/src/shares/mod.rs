//! One party's side of shared values.
//!
//! A value is the sum of all parties' shares. For each peer, a party holds a tag on its own share and
//! a key for that peer's: tag = key + share·(the verifier's global key). Linear maps are local.

mod bits;
mod element;
mod mac;
mod numbers;

pub use bits::Bits;
pub(crate) use bits::on_planes;
pub(crate) use element::Element;
pub use mac::{Lane, Mac};
pub(crate) use numbers::KEYS;
pub use numbers::Numbers;
