//! All that comes from a NATS broker, and its URLs.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tss::nats::parsers::PARSERS.iter().for_each(|parse| parse(bytes));
});
