//! What a sound document must say.

use std::{
    assert_matches,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use ciborium::Value;
use tss_core::{Digest, Error, attestation::Policy};
use tss_nitro::{NitroPolicy, Pcrs};

use crate::mock::{BINDING, Enclave, assert_refused, image, now};

fn verdict(enclave: &Enclave, images: Vec<Pcrs>) -> Result<(), String> {
    enclave.policy(images).verify(&BINDING, &enclave.evidence(&BINDING))
}

#[test]
fn a_policy_must_name_code() {
    let pcr = [1; 48];
    for (images, why) in [
        (vec![], "at least one"),
        (vec![Pcrs::new()], "PCR0 or PCR8"),
        (vec![image(), [(1, pcr), (2, pcr)].into()], "PCR0 or PCR8"),
        (vec![[(0, pcr), (32, pcr)].into()], "above 31"),
        (vec![[(0, [0; 48])].into()], "all zeros"),
        (vec![[(0, pcr), (8, [0; 48])].into()], "all zeros"),
    ] {
        let result = NitroPolicy::new(images);
        assert_matches!(&result, Err(Error::Misuse(text)) if text.contains(why));
    }
    for index in [0, 8] {
        assert_eq!(verdict(&Enclave::new(), vec![[(index, image()[&index])].into()]), Ok(()));
    }
}

#[test]
fn each_named_pcr_must_be_there_and_match() {
    let enclave = Enclave::new();
    for index in image().into_keys() {
        let (mut other, mut without) = (enclave.clone(), enclave.clone());
        other.pcrs.get_mut(&index).unwrap()[47] ^= 1;
        without.pcrs.remove(&index);
        assert_refused(other.verdict(), "accepted image");
        assert_refused(without.verdict(), if index == 0 { "no PCR0" } else { "accepted image" });
    }
}

#[test]
fn any_one_image_passes_but_no_mixture() {
    let changed = |index| image().into_iter().chain([(index, [0xee; 48])]).collect();
    assert_eq!(verdict(&Enclave::new(), vec![changed(0), image(), changed(1)]), Ok(()));
    assert_refused(verdict(&Enclave::new(), vec![changed(0), changed(1)]), "accepted image");
}

#[test]
fn a_debug_enclave_is_refused_even_if_the_named_pcrs_match() {
    let mut enclave = Enclave::new();
    enclave.pcrs.extend([0, 1, 2].map(|index| (index, [0; 48])));
    assert_refused(enclave.verdict(), "debug mode");
    assert_refused(verdict(&enclave, vec![[(8, image()[&8])].into()]), "debug mode");
}

#[test]
fn the_timestamp_must_be_within_five_minutes() {
    let mut enclave = Enclave::new();
    let (limit, over) = (Duration::from_secs(300), Duration::from_millis(300_001));
    for (within, beyond) in [(now() - limit, now() - over), (now() + limit, now() + over)] {
        enclave.time = within;
        assert_eq!(enclave.verdict(), Ok(()));
        enclave.time = beyond;
        assert_refused(enclave.verdict(), "five minutes");
    }
    assert_refused(enclave.verdict_with("timestamp", Some(u64::MAX.into())), "five minutes");
}

#[test]
fn the_clock_is_the_systems_unless_it_is_set() {
    let mut enclave = Enclave::new();
    enclave.time = SystemTime::now();
    let policy = NitroPolicy::new(vec![image()]).unwrap().with_root(&enclave.chain[0]);
    assert_eq!(policy.verify(&BINDING, &enclave.evidence(&BINDING)), Ok(()));
    let policy = policy.with_time(UNIX_EPOCH - Duration::from_secs(1));
    assert_refused(policy.verify(&BINDING, &enclave.evidence(&BINDING)), "before 1970");
}

#[test]
fn the_document_must_be_for_this_handshake() {
    let enclave = Enclave::new();
    let replayed = enclave.document(enclave.fields(&Digest([8; 32])));
    assert_refused(enclave.verdict_on(replayed), "another handshake");
    for value in [None, Some(Value::Null), Some(Value::Bytes(vec![])), Some(BINDING.0[1..].into())]
    {
        assert_refused(enclave.verdict_with("nonce", value.clone()), "another handshake");
        assert_refused(enclave.verdict_with("user_data", value), "another purpose");
    }
}
