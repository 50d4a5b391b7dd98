//! The messages of the MPC engine, and of ML-DSA on it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parsers = tss::mpc::parsers::PARSERS.iter().chain(tss::mldsa_mpc::parsers::PARSERS);
    parsers.for_each(|parse| parse(bytes));
});
