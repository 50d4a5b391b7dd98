//! FROST's messages, commitment lists, signatures and key files. The first byte picks the suite.
#![no_main]

use tss::frost::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let suites = [
        parsers::<Ed25519>,
        parsers::<Ed448>,
        parsers::<Ristretto255>,
        parsers::<P256>,
        parsers::<Secp256k1>,
        parsers::<Taproot>,
    ];
    let Some((&suite, bytes)) = bytes.split_first() else { return };
    suites[usize::from(suite) % suites.len()]().iter().for_each(|parse| parse(bytes));
});
