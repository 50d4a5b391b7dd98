//! Rosters, policies, and what nodes say to each other.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tss::node::parsers::PARSERS.iter().for_each(|parse| parse(bytes));
});
