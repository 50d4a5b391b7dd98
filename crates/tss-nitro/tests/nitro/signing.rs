//! The enclave profile, with documents as its evidence.

use std::sync::Arc;

use tss_core::{
    Committee, Error, Parties,
    attestation::{Attestation, Attester},
    scheme::Scheme,
};
use tss_mldsa::Level;
use tss_mldsa_tee::{MlDsaTee, OwnKey};
use tss_sim::{Cluster, Job};

use crate::mock::{Enclave, image};

const PINNED: MlDsaTee = MlDsaTee(Level::MlDsa44);
const SEED: u64 = 1;

fn committee() -> Committee {
    Committee::new(2, Parties::first(3).unwrap()).unwrap()
}

/// Its signers trust the root of `enclave`, and its coordinator attests with `attester`.
fn scheme(enclave: &Enclave, attester: impl Attester + 'static) -> Box<dyn Scheme> {
    let policy = Arc::new(enclave.policy(vec![image()]));
    PINNED.attested(Attestation { attester: Arc::new(attester), policy }).unwrap()
}

/// Checks that the coordinator can neither make a key nor sign with one that exists.
fn assert_untrusted(scheme: &dyn Scheme, why: &str) {
    let shares = Cluster::generate(&PINNED, &committee(), SEED).unwrap().stored();
    let cluster = Cluster::new(scheme, committee().holders(), SEED).unwrap();
    let mut cluster = cluster.restarted(&shares).unwrap();
    let message = cluster.public_key().message(b"", b"text").unwrap();
    for job in [Job::Keygen(committee()), Job::Sign(committee().holders().clone(), message)] {
        let result = cluster.run(&job);
        let Err(Error::Untrusted { peer, reason }) = &result else { panic!("{result:?}") };
        assert!(cluster.helpers().contains(*peer) && reason.contains(why), "{result:?}");
    }
}

#[test]
fn an_attested_coordinator_makes_a_key_and_signs() {
    let enclave = Enclave::new();
    let scheme = scheme(&enclave, enclave.clone());
    let mut cluster = Cluster::generate(&*scheme, &committee(), SEED).unwrap();
    let message = cluster.public_key().message(b"", b"text").unwrap();
    let signature = cluster.sign(&Parties::numbered([1, 3]).unwrap(), &message).unwrap();
    assert!(cluster.public_key().verify(&message, &signature));
}

#[test]
fn a_coordinator_with_other_pcrs_is_untrusted() {
    let mut enclave = Enclave::new();
    enclave.pcrs.insert(0, [0xee; 48]);
    assert_untrusted(&*scheme(&enclave, enclave.clone()), "accepted image");
}

#[test]
fn a_coordinator_with_only_its_pinned_key_is_untrusted() {
    let cluster = Cluster::new(&PINNED, committee().holders(), SEED).unwrap();
    let identity = cluster.seat(cluster.helpers().as_slice()[0]).identity;
    assert_untrusted(&*scheme(&Enclave::new(), OwnKey(identity)), "not a Nitro attestation");
}

#[test]
fn outside_an_enclave_there_is_no_evidence() {
    let rng = &mut tss_core::seeded_rng(SEED);
    let error = tss_nitro::NitroAttester.attest(&tss_core::Digest([0; 32]), rng).unwrap_err();
    assert!(error.to_string().contains("not a Nitro enclave"), "{error}");
}
