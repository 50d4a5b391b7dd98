//! BIP-32 paths and extended keys.
#![no_main]

use tss::curve::bip32::{Path, Xpub, parse_xprv};

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(text.parse::<Xpub>().ok().is_none_or(|xpub| xpub.to_string() == text.trim()));
    parse_xprv(text).ok();
    text.parse::<Path>().ok();
});
