//! Splitting a key that exists, and replacing the pinned identity by other evidence.

use std::{assert_matches, sync::Arc};

use tss_core::{
    Committee, Digest, Error, Identity, Parties, Result, Roster, Seed,
    attestation::Attestation,
    scheme::{Scheme, Split},
    seeded_rng,
};
use tss_mldsa::{
    Level, SigningKey,
    pkcs8::EncodePrivateKey,
    threshold::{Share, identity},
};
use tss_mldsa_tee::{MlDsaTee, OwnKey, PinnedKey, Policy};
use tss_sim::Cluster;

const SCHEME: &MlDsaTee = &MlDsaTee(Level::MlDsa44);

fn committee() -> Committee {
    Committee::new(2, Parties::first(3).unwrap()).unwrap()
}

fn cluster() -> Cluster<'static> {
    Cluster::new(SCHEME, committee().holders(), 1).unwrap()
}

/// Splits `file` under a roster that names no coordinator.
fn split(file: &[u8]) -> Result<Split> {
    let roster = cluster().seat(committee().holders().as_slice()[0]).roster;
    let roster = Roster { identities: roster.identities.clone(), ..Roster::default() };
    SCHEME.split(file, &roster, &committee(), &mut seeded_rng(2))
}

fn assert_signs(cluster: &mut Cluster<'_>) {
    let message = cluster.public_key().message(b"", b"text").unwrap();
    let signature = cluster.sign(&Parties::numbered([1, 3]).unwrap(), &message).unwrap();
    assert!(cluster.public_key().verify(&message, &signature));
}

#[test]
fn split_shares_load_and_sign_under_the_old_public_key() {
    let key = SigningKey::random(Level::MlDsa44, &mut seeded_rng(3));
    let Split { public_key, shares } = split(key.to_pkcs8_der().unwrap().as_bytes()).unwrap();
    assert_eq!(public_key, key.verifying_key().as_bytes());
    assert_eq!(shares.len(), 3);

    let stored =
        shares.iter().map(|(&id, bytes)| (id, Share::from_bytes(bytes).unwrap().to_stored()));
    let mut cluster = cluster().restarted(&stored.collect()).unwrap();
    assert_eq!(cluster.public_key().to_bytes(), public_key);
    assert_signs(&mut cluster);
}

#[test]
fn split_refuses_another_level_and_what_is_no_private_key() {
    let key = SigningKey::random(Level::MlDsa65, &mut seeded_rng(3));
    let error = split(key.to_pkcs8_der().unwrap().as_bytes()).unwrap_err();
    assert_eq!(error, Error::invalid("this is an ML-DSA-65 key, not ML-DSA-44"));
    assert_matches!(split(key.verifying_key().as_bytes()), Err(Error::Invalid(_)));
}

#[test]
fn an_attestation_replaces_both_sides_of_the_pinned_identity() {
    struct Nobody;
    impl Policy for Nobody {
        fn verify(&self, _: &Digest, _: &[u8]) -> Result<(), String> {
            Err("nobody is".into())
        }
    }
    // The roster does not list this identity, so neither of its sides would pass with a default one.
    let outsider = Identity(Seed::random(&mut seeded_rng(4)));
    let policy = Arc::new(PinnedKey(identity::public(&outsider)));
    let attestation = Attestation { attester: Arc::new(OwnKey(outsider)), policy };

    let scheme = SCHEME.attested(attestation.clone()).unwrap();
    assert_eq!(scheme.name(), SCHEME.name());
    assert!(SCHEME.trusts_helper() && scheme.trusts_helper());
    assert!(SCHEME.caveat().is_some() && scheme.caveat().is_none());
    assert_signs(&mut Cluster::generate(&*scheme, &committee(), 1).unwrap());

    let scheme = scheme.attested(Attestation { policy: Arc::new(Nobody), ..attestation }).unwrap();
    let error = Cluster::generate(&*scheme, &committee(), 1).err();
    assert_matches!(error, Some(Error::Untrusted { reason, .. }) if reason == "nobody is");
}

#[test]
fn an_unattested_coordinator_must_be_asked_for() {
    let cluster = Cluster::generate(SCHEME, &committee(), 1).unwrap();
    let (id, share) = cluster.stored().pop_first().unwrap();
    let mut seat = cluster.seat(id);
    Arc::make_mut(&mut seat.roster).trusts_unattested = Roster::default().trusts_unattested;
    let error = SCHEME.load(&seat, &share.bytes).err();
    assert_matches!(error, Some(Error::Misuse(why)) if why.contains("Scheme::attested"));
}
