//! Certificate requests, CA certificates, subjects, and messages that may be certificates.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tss::cert::parsers::PARSERS.iter().for_each(|parse| parse(bytes));
});
