//! Every scheme's public and private key files and stored shares. The first byte picks the scheme.
#![no_main]

use tss::{PartyId, seeded_rng};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&scheme, file)) = bytes.split_first() else { return };
    let scheme = tss::SCHEMES[usize::from(scheme) % tss::SCHEMES.len()];
    let seat = tss_fuzz::cluster(scheme).seat(PartyId::new(1).unwrap());

    if let Ok(key) = scheme.public_key(file) {
        assert_eq!(scheme.public_key(&key.to_bytes()).unwrap().to_bytes(), key.to_bytes());
        assert!(!key.verify(&key.message(b"", b"never signed").unwrap(), file));
    }
    let committee = tss_fuzz::committee(scheme);
    if let Ok(split) = scheme.split(file, &seat.roster, &committee, &mut seeded_rng(1)) {
        let key = scheme.load(&seat, &split.shares[&seat.id]).unwrap();
        assert_eq!(key.public_key().to_bytes(), split.public_key);
    }
    // No fuzzer would find the checksum.
    scheme.load(&seat, &[file, blake3::hash(file).as_bytes()].concat()).ok();
});
