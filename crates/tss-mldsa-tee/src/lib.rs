//! Threshold ML-DSA with a coordinator in an enclave (profile P1).
//!
//! **The coordinator is trusted.** It stores no key, but it sees c·s1 while it signs, so it *could*
//! compute the key. It also deals new keys, and sees the shares in blame, refresh and reshare.
//! Signers therefore release nothing until its evidence passes their [`Policy`]. Up to T − 1 signers
//! may cheat. The enclave's host learns nothing, but if the coordinator's links end on the host, it
//! can garble a signer's message and so get that signer named: end them inside the enclave.
//!
//! Any T of up to 256 holders sign, and the result is an ordinary FIPS 204 signature.
//!
//! ```
//! use tss_core::{Committee, Parties};
//! use tss_mldsa::Level;
//! use tss_mldsa_tee::MlDsaTee;
//!
//! // Five signers and a coordinator, all in this process.
//! let committee = Committee::new(3, Parties::first(5)?)?;
//! let mut cluster = tss_sim::Cluster::generate(&MlDsaTee(Level::MlDsa65), &committee, 1)?;
//!
//! let message = cluster.public_key().message(b"", b"pay 5 coins")?;
//! let signature = cluster.sign(&Parties::numbered([1, 3, 4])?, &message)?;
//! assert!(cluster.public_key().verify(&message, &signature));
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! On separate machines, each holder makes a [`Signer`] and the coordinator an [`Enclave`]. Their
//! methods return a [`Party`](tss_core::Party) for a network to drive.

mod attestation;
mod blame;
mod handshake;
mod key;
mod keygen;
mod link;
#[doc(hidden)]
pub mod parsers;
mod pool;
mod prepare;
mod refresh;
mod relay;
mod reshare;
mod roles;
mod scheme;
mod sign;
#[cfg(test)]
mod tests;

pub use attestation::{OwnKey, PinnedKey};
pub use pool::MAX_PADS;
pub use roles::{Enclave, EnclaveKey, Signer, SignerKey};
pub use scheme::MlDsaTee;
pub use tss_core::attestation::{Attester, Policy};
