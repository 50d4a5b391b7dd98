//! AWS Nitro Enclaves attestation for the coordinator of tss threshold ML-DSA.
//!
//! ```
//! use std::sync::Arc;
//! use tss_core::{attestation::Attestation, scheme::Scheme};
//! use tss_mldsa::Level;
//! use tss_mldsa_tee::MlDsaTee;
//! use tss_nitro::{NitroAttester, NitroPolicy, Pcrs};
//!
//! // `nitro-cli build-enclave` prints the PCR0 of an image.
//! let image = Pcrs::from([(0, [0x5a; 48])]);
//! let policy = Arc::new(NitroPolicy::new(vec![image])?);
//! let attestation = Attestation { attester: Arc::new(NitroAttester), policy };
//!
//! // Its signers deal only with a coordinator that runs that image.
//! let scheme = MlDsaTee(Level::MlDsa65).attested(attestation);
//! assert!(scheme.is_some());
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! Signers check documents with a [`NitroPolicy`], on any system. In the enclave, [`NitroAttester`]
//! makes them and [`Vsock`] takes connections. **Those two have not run on Nitro hardware.**
//!
//! AWS signs with ECDSA on P-384, so the evidence is not post-quantum: whoever can forge that
//! signature during a session can pose as the enclave. Section numbers in this crate are those of
//! AWS's [specification].
//!
//! [specification]: https://github.com/aws/aws-nitro-enclaves-nsm-api/blob/main/docs/attestation_process.md

mod attester;
mod chain;
mod cose;
mod document;
#[doc(hidden)]
pub mod parsers;
mod policy;
mod vsock;

pub use attester::{NitroAttester, is_in_enclave};
pub use policy::{NitroPolicy, Pcrs};
pub use vsock::Vsock;

/// A document's `user_data`. It says that the `nonce` is the binding of a tss handshake, so a
/// document that the same image made for another purpose does not pass.
pub const USER_DATA: &[u8] = b"tss enclave binding, version 1";

/// Why evidence is refused. It is static, so it cannot quote the evidence.
type Reason = &'static str;

fn require(holds: bool, otherwise: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(otherwise) }
}
