//! Every message of the signers' common protocols.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tss::mldsa::threshold::parsers::PARSERS.iter().for_each(|parse| parse(bytes));
});
