//! Threshold ML-DSA with no trusted party (profile P2).
//!
//! Any T of up to 256 holders sign by themselves, while up to T − 1 of them cheat. No enclave or dealer
//! takes part, in key generation either. A cheater can stop a run; among more than two it is seldom
//! named. The result is an ordinary FIPS 204 signature, and the shares are those of every profile.
//!
//! **It is costly.** For each signature, two signers each compute for two seconds and send 166 MB;
//! each of three does three times that. [`SignerKey::prepare`] does nearly all of it ahead of time.
//!
//! ```
//! use tss_core::{Committee, Parties};
//! use tss_mldsa::Level;
//! use tss_mldsa_mpc::MlDsaMpc;
//!
//! // Three holders, all in this process.
//! let committee = Committee::new(2, Parties::first(3)?)?;
//! let mut cluster = tss_sim::Cluster::generate(&MlDsaMpc(Level::MlDsa44), &committee, 1)?;
//!
//! let message = cluster.public_key().message(b"", b"pay 5 coins")?;
//! let signature = cluster.sign(&Parties::numbered([1, 3])?, &message)?;
//! assert!(cluster.public_key().verify(&message, &signature));
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! On separate machines, each holder makes a [`Signer`]. Its methods, and those of its [`SignerKey`],
//! return a [`Party`](tss_core::Party) for a network to drive. The links must be private.

pub mod computation;
mod keys;
#[doc(hidden)]
pub mod parsers;
mod scheme;
mod sign;
mod signer;

pub use computation::MAX_STOCK_BYTES;
pub use scheme::MlDsaMpc;
pub use signer::{MAX_SIGNERS, Signer, SignerKey};
