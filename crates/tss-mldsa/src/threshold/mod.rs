//! Shares of an ML-DSA key, and the signers' side of the protocols that the profiles share.
//!
//! Only s1 is shared. The whole of t = A·s1 + s2 is public, so w − c·s2 = A·z − c·t needs no s2.
//! Shares and pads are kept in the NTT domain, where a signer's response is one product and one sum.

mod dealing;
mod epoch;
mod holders;
pub mod identity;
pub mod kem;
mod linear_check;
mod masks;
mod nonce_dkg;
mod package;
mod pads;
#[doc(hidden)]
pub mod parsers;
mod refresh;
pub mod shamir;
mod share;
mod transfer;

pub use dealing::{Dealings, Evaluation, Evaluations};
pub use epoch::switch_epoch;
pub use holders::{Holders, MAX_HOLDERS};
pub use linear_check::LinearCheck;
pub use masks::{MaskSeeds, SeedHashes};
pub use nonce_dkg::{NonceDkg, NonceShares};
pub use package::{Package, Sharing};
pub use pads::{Pads, SpentPads};
pub use refresh::{Renewal, refresh};
pub use share::{Share, ShareSecret, reshare, split};
pub use transfer::{Testimony, Transfer};

pub use crate::fips::attempt::{Attempt, Challenge, W1};
