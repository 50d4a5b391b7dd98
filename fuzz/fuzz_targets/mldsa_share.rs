//! Stored shares and packages.
#![no_main]

use tss::{
    PartyId, codec,
    mldsa::threshold::{Package, Share, ShareSecret},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(Share::from_bytes(bytes).ok().is_none_or(|share| *share.to_bytes() == *bytes));
    assert!(Package::from_bytes(bytes).ok().is_none_or(|package| package.to_bytes() == bytes));

    // The checksum would stop the fuzzer, so also parse what lies between it and the format's name.
    let Some(start) = bytes.iter().position(|&byte| byte == 0) else { return };
    let Some(body) = bytes.get(start + 2..bytes.len().saturating_sub(32)) else { return };
    codec::check_round_trip::<Package>(body);
    if let Ok((package, id, secret)) = codec::decode::<(Package, PartyId, ShareSecret)>(body) {
        Share::new(package, id, &secret).ok();
    }
});
