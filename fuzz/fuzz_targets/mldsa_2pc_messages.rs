//! The messages of garbling, and the messages and files of ML-DSA on it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parsers = tss::garble::PARSERS.iter().chain(tss::mldsa_2pc::parsers::PARSERS);
    parsers.for_each(|parse| parse(bytes));
});
