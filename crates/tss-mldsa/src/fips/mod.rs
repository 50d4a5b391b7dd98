//! ML-DSA for a single signer, as FIPS 204 specifies it.

pub(crate) mod attempt;
pub(crate) mod message;
mod pkix;
pub(crate) mod signature;
pub(crate) mod signing_key;
pub(crate) mod verifying_key;
