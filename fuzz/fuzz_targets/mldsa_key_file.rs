//! Public and private key files: raw, DER and PEM.
#![no_main]

use tss::mldsa::{SigningKey, VerifyingKey};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    VerifyingKey::from_file_contents(bytes).ok();
    SigningKey::from_file_contents(bytes).ok();
    assert!(SigningKey::from_expanded(bytes).ok().is_none_or(|key| *key.to_expanded() == *bytes));
});
