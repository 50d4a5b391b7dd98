//! Every message of the enclave profile, as it is inside its seal.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tss::mldsa_tee::parsers::PARSERS.iter().for_each(|parse| parse(bytes));
});
