//! A real document, which an enclave in debug mode made on 2021-03-05 at 17:01:49 UTC.

use std::{
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use tss_core::attestation::Policy;
use tss_nitro::NitroPolicy;

use crate::mock::{BINDING, assert_refused, image};

/// `tss_sim::public_vector` reads only text.
fn evidence() -> Vec<u8> {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/vectors");
    let root = std::env::var_os("TSS_VECTORS").unwrap_or(beside.into());
    let path = Path::new(&root).join("nitro/debug-enclave-attestation.cose");
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn today() -> NitroPolicy {
    NitroPolicy::new(vec![image()]).unwrap()
}

fn then() -> NitroPolicy {
    today().with_time(UNIX_EPOCH + Duration::from_secs(1_614_963_709))
}

#[test]
#[ignore = "needs the public vectors"]
fn at_its_time_only_debug_mode_stops_it() {
    // Debug mode is looked at only once the chain, the signature and the time have passed.
    let mut evidence = evidence();
    assert_refused(then().verify(&BINDING, &evidence), "debug mode");
    *evidence.last_mut().unwrap() ^= 1;
    assert_refused(then().verify(&BINDING, &evidence), "signature is wrong");
}

#[test]
#[ignore = "needs the public vectors"]
fn today_it_has_expired() {
    assert_refused(today().verify(&BINDING, &evidence()), "expired");
}

#[test]
#[ignore = "needs the public vectors"]
fn the_pinned_root_is_the_published_one() {
    let pem = tss_sim::public_vector("nitro/aws-root.pem");
    let (_, root) = x509_parser::pem::parse_x509_pem(pem.as_bytes()).unwrap();
    assert_refused(then().with_root(&root.contents).verify(&BINDING, &evidence()), "debug mode");
    assert_refused(then().with_root(b"another").verify(&BINDING, &evidence()), "trusted root");
}
