//! Threshold ML-DSA for people who approve once (profile P3+).
//!
//! Two computation parties do the heavy work, and hold no key between signatures. Any T of up to 256
//! signers answer one small request, each in its own time. **The two together could compute the key.** One
//! of them may cheat, along with T − 1 signers. The result is an ordinary FIPS 204 signature, and the
//! shares are those of every profile.
//!
//! ```
//! use tss_core::{Committee, Parties};
//! use tss_mldsa::Level;
//! use tss_mldsa_2pc::MlDsa2pc;
//!
//! // Five signers and two computation parties, all in this process.
//! let committee = Committee::new(3, Parties::first(5)?)?;
//! let mut cluster = tss_sim::Cluster::generate(&MlDsa2pc(Level::MlDsa44), &committee, 1)?;
//!
//! // The first three answers win.
//! let message = cluster.public_key().message(b"", b"release 1.0")?;
//! let signature = cluster.sign(committee.holders(), &message)?;
//! assert!(cluster.public_key().verify(&message, &signature));
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! On separate machines, each holder makes a [`Signer`], and each computation party a [`Computer`]. A
//! signature is either one session, [`SignerKey::sign`], or three steps with plain files between them:
//!
//! | Who | Step |
//! |---|---|
//! | The computation parties | [`ComputerKey::request`] gives a [`Request`] |
//! | Each signer, offline if it likes | [`SignerKey::respond`] gives a [`Response`] |
//! | The computation parties | [`Pending::accept`] takes each, and [`ComputerKey::finish`] signs |

mod files;
mod finish;
mod keys;
mod pads;
#[doc(hidden)]
pub mod parsers;
mod pending;
mod request;
mod roles;
mod scheme;
mod search;
mod session;

pub use files::{Request, Response};
pub use finish::Outcome;
pub use pads::MAX_PADS;
pub use pending::Pending;
pub use roles::{Computer, ComputerKey, Signer, SignerKey};
pub use scheme::MlDsa2pc;
pub use session::DEFAULT_WINDOW;
