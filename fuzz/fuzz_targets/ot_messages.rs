//! The messages of oblivious transfer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tss::ot::PARSERS.iter().for_each(|parse| parse(bytes)));
