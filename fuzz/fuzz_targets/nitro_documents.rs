//! AWS Nitro attestation documents, layer by layer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tss::nitro::parsers::PARSERS.iter().for_each(|parse| parse(bytes));
});
