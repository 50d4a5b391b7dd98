//! A valid signature with the input laid over its end, where the hints are.
#![no_main]

use std::sync::LazyLock;

use tss::mldsa::{Level, Mu, Signature, SigningKey};

const MU: Mu = Mu([0; 64]);

static SIGNED: LazyLock<[(SigningKey, Signature); 3]> = LazyLock::new(|| {
    Level::ALL.map(|level| {
        let key = SigningKey::from_seed(level, &[1; 32].into());
        (key.clone(), key.sign_mu_with(&MU, &[0; 32].into()))
    })
});

libfuzzer_sys::fuzz_target!(|changes: &[u8]| {
    for (key, valid) in &*SIGNED {
        let mut bytes = valid.as_bytes().to_vec();
        bytes.iter_mut().rev().zip(changes).for_each(|(byte, change)| *byte ^= change);
        let signature = Signature::from_bytes(&bytes).unwrap();
        assert_eq!(key.verifying_key().verify_mu(&MU, &signature).is_ok(), signature == *valid);
    }
});
