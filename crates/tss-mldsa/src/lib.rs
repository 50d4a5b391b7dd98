//! ML-DSA (FIPS 204) at all three levels, and what its threshold profiles have in common.
//!
//! Threshold signatures are ordinary ones, so this crate is all that a verifier needs.
//!
//! ```
//! use tss_mldsa::{Level, SigningKey, VerifyingKey};
//! # let rng = &mut tss_core::seeded_rng(1);
//!
//! let key = SigningKey::random(Level::MlDsa65, rng);
//! let signature = key.sign_mu(&key.verifying_key().mu(b"context", b"message")?, rng);
//!
//! let public = VerifyingKey::from_bytes(key.verifying_key().as_bytes())?;
//! public.verify_with_context(b"context", b"message", &signature)?;
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! To sign with a shared key, use a profile such as `tss-mldsa-tee`. The modules [`ring`] and
//! [`threshold`] hold the parts from which profiles are built, and are not safe in every combination.

mod fips;
mod keccak;
mod level;
pub mod ring;
mod scheme;
mod simd;
#[cfg(test)]
mod tests;
pub mod threshold;

pub use fips::{
    message::{Mu, MuHasher},
    signature::Signature,
    signing_key::SigningKey,
    verifying_key::VerifyingKey,
};
pub use level::Level;
pub use pkcs8;
pub use signature;
pub use simd::instruction_set;
