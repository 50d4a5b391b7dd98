//! The enclave is trusted, but its host is not, and signers check what they can.

use std::{assert_matches, sync::Arc};

use tss_core::{
    Bytes, Digest, Effect, Identity, MAX_PARTIES, Seat, Store,
    codec::{self, List},
    scheme::{Key, Scheme},
};
use tss_mldsa::threshold::Package;

use super::*;
use crate::{keygen::Parcel, relay::Statements, sign::Request};

/// Signers 1 to 3 of `cluster` sign with `coordinator` in place of their own.
fn sign_with(cluster: &mut Cluster<'_>, coordinator: &dyn Key) -> Run {
    let (job, mut rng) = (sign(cluster, ids([1, 2, 3])), seeded_rng(1));
    let Job::Sign(signers, message) = &job else { unreachable!() };
    let mut session = || Session::new(SessionId::named("s"), &mut rng);
    let mut parties: Vec<_> =
        signers.iter().map(|id| cluster.party(id, session(), &job).unwrap()).collect();
    parties.push(coordinator.sign(session(), signers, message).unwrap().map(Output::Signature));
    let mut packets = Vec::new();
    let results =
        cluster.network().run_under(Conditions::new().record(&mut packets), parties).results;
    Run { results, packets }
}

#[test]
fn signers_release_nothing_to_a_coordinator_that_fails_their_policy() {
    let mut cluster = prepared();
    let seat = Seat { identity: Identity([9; 32].into()), ..cluster.seat(id(6)) };
    let impostor = MlDsaTee(LEVEL).load(&seat, &cluster.key(id(1)).unwrap().package()).unwrap();
    let run = sign_with(&mut cluster, &*impostor);
    for signer in 1..=3 {
        let expected = "party 6 is not trusted: its evidence is not signed by the pinned key";
        assert_eq!(run.error(signer).to_string(), expected);
        assert_eq!(run.sent(signer), ["challenge", "abort"]);
    }
}

#[test]
fn old_evidence_is_refused() {
    let stale: Cheat =
        |p| p.cheat("challenges", |all: &mut List<Digest, MAX_PARTIES>| all.0[0].0[0] ^= 1);
    let run = Run::new(&mut cluster(), &prepare(), &[(6, stale)]);
    assert_eq!(run.error(1).to_string(), "party 6 is not trusted: its evidence is not fresh");
    assert_eq!(run.sent(1), ["challenge", "abort"]);
}

#[test]
fn a_forged_t0_is_a_mismatch_before_anything_is_computed() {
    let mut cluster = prepared();
    let package = Package::from_bytes(&cluster.key(id(1)).unwrap().package()).unwrap();
    let mut encoded = codec::encode(&package);
    // The level, ρ and the length of t come first.
    encoded[1 + 32 + 2] ^= 1;
    let forged: Package = codec::decode(&encoded).unwrap();
    assert_eq!(forged.verifying_key(), package.verifying_key());

    let coordinator = MlDsaTee(LEVEL).load(&cluster.seat(id(6)), &forged.to_bytes()).unwrap();
    let run = sign_with(&mut cluster, &*coordinator);
    assert_eq!(*run.error(1), Error::Mismatch { peer: id(6), term: "package" });
    assert_eq!(*run.error(6), Error::Mismatch { peer: id(1), term: "package" });
    assert_eq!(run.sent(1), ["abort"]);
}

#[test]
fn a_pad_never_serves_two_challenges() {
    let mut cluster = prepared();
    let job = sign(&cluster, ids([1, 2, 3]));
    cluster.run(&job).unwrap();
    // The enclave moves on by itself; one that goes back, or past the end, is refused.
    let requests: [Cheat; 3] = [
        |p| p.cheat("request", |request: &mut Request| request.first_pad = 0),
        |p| p.cheat("request", |request: &mut Request| request.first_pad = 27),
        |p| p.cheat("request", |request: &mut Request| request.first_pad = u32::MAX),
    ];
    for request in requests {
        let run = Run::new(&mut cluster, &job, &[(6, request)]);
        run.assert_named(1, ids([6]), "a pad that is spent or does not exist");
        assert_eq!(run.sent(1), ["abort"]);
    }
}

#[test]
fn the_enclave_binds_each_pad_once_whoever_signs() {
    let mut cluster =
        Cluster::generate(&MlDsaTee(LEVEL), &Committee::new(2, ids([1, 2, 3, 4])).unwrap(), 1)
            .unwrap();
    cluster.run(&Job::Presign(ids([1, 2, 3, 4]), 18)).unwrap();
    let asked = Arc::new(std::sync::Mutex::new(Vec::new()));
    for seed in 0..10 {
        // The two pairs share no signer, so only the enclave can tell that a pad is spent.
        let job = sign(&cluster, if seed % 2 == 0 { ids([1, 2]) } else { ids([3, 4]) });
        let run = Run::with(&mut cluster, &job, seed, |party| {
            let asked = asked.clone();
            party.cheat("request", move |request: &mut Request| {
                asked.lock().unwrap().push(request.first_pad)
            });
        });
        assert!(run.results.values().all(Result::is_ok));
    }
    let expected = (0..).step_by(4).flat_map(|first_pad| [first_pad; 2]);
    let asked = asked.lock().unwrap();
    assert!(asked.len() >= 20 && asked.iter().copied().eq(expected.take(asked.len())), "{asked:?}");
}

#[test]
fn no_response_leaves_before_the_store_has_spent_its_pad() {
    let mut cluster = prepared();
    let job = sign(&cluster, ids([1, 2, 3]));
    let first = Run::new(&mut cluster, &job, &[]);
    // An order to attempt is its variant and then the batch.
    let pool = Digest(first.packets[0].envelope().payload[1..33].try_into().unwrap());
    let store = cluster.network().store(id(1));
    assert!(store.apply(Effect::Spend { pool, items: 0..1 }).is_err());

    // As if a copy of this signer's memory had used the rest of the batch.
    store.apply(Effect::Retire { pool }).unwrap();
    let run = Run::with(&mut cluster, &job, 2, |_| ());
    assert!(matches!(run.error(1), Error::Retired) && run.sent(1) == [tss_core::Envelope::ABORT]);
}

#[test]
fn a_malformed_commitment_gets_no_response() {
    let mut cluster = prepared();
    let job = sign(&cluster, ids([1, 2, 3]));
    let cheat: Cheat = |p| {
        p.cheat("request", |request: &mut Request| request.commitments.0[0].0 = Bytes::zeroed(9))
    };
    Run::new(&mut cluster, &job, &[(6, cheat)]).assert_named(
        1,
        ids([6]),
        "its commitment is malformed",
    );
}

#[test]
fn signers_verify_the_signature_that_they_are_given() {
    let mut cluster = prepared();
    let spoil = |mut packet: Packet| {
        if packet.to == id(1)
            && packet.route().ends_with("order")
            && packet.envelope().payload[0] == 3
        {
            *packet.bytes.iter_mut().nth_back(1000).unwrap() ^= 1;
        }
        vec![packet]
    };
    let job = sign(&cluster, ids([1, 2, 3]));
    let outcome = cluster.run_under(Conditions::new().tamper(spoil), &job).unwrap();
    assert_eq!(outcome.outputs().err(), Some(Error::fault(id(6), "its signature is not valid")));
}

#[test]
fn the_host_cannot_call_for_blame() {
    let mut cluster = prepared();
    let mut packets = Vec::new();
    let call = |packet: Packet| {
        packets.push(packet.route().to_owned());
        let forged = codec::encode(&(2u8, Bytes::zeroed(40)));
        vec![if packet.route() == "sign/turn.1/order" {
            packet.with_payload(&forged)
        } else {
            packet
        }]
    };
    let job = sign(&cluster, ids([1, 2, 3]));
    let outcome = cluster.run_under(Conditions::new().tamper(call), &job).unwrap();
    assert_eq!(outcome.outputs().err(), Some(Error::fault(id(6), "its message does not decrypt")));
    assert!(!packets.iter().any(|route| route.ends_with("opening")));
}

#[test]
fn a_wrong_share_or_relay_from_the_coordinator_is_refused() {
    let cheats: [(Cheat, &str); 5] = [
        (|p| p.cheat("parcel", |parcel: &mut Parcel| parcel.1 = None), "wrong share or package"),
        (
            |p| {
                p.cheat("parcel", |parcel: &mut Parcel| parcel.1.as_mut().unwrap().s1_hat.0[0] ^= 1)
            },
            "wrong share or package",
        ),
        (
            |p| {
                p.cheat("parcel", |parcel: &mut Parcel| {
                    // The epoch comes just before the five commitments.
                    let mut encoded = codec::encode(&parcel.0);
                    *encoded.iter_mut().nth_back(5 * 32 + 1).unwrap() = 1;
                    parcel.0 = codec::decode(&encoded).unwrap();
                });
            },
            "wrong share or package",
        ),
        (|p| p.cheat("stored", |all: &mut Statements| all.0.truncate(5)), "did not relay"),
        (|p| p.cheat("stored", |all: &mut Statements| all.0.rotate_left(1)), "did not relay"),
    ];
    for (cheat, reason) in cheats {
        let job = Job::Keygen(Committee::new(3, ids([1, 2, 3, 4, 5])).unwrap());
        Run::new(&mut cluster(), &job, &[(6, cheat)]).assert_named(1, ids([6]), reason);
    }
}

#[test]
fn a_sealed_link_shows_the_network_no_share() {
    let mut cluster = Cluster::new(&MlDsaTee(LEVEL), &ids([1, 2, 3]), 1).unwrap();
    let keygen = Job::Keygen(Committee::new(2, ids([1, 2, 3])).unwrap());
    let run = Run::new(&mut cluster, &keygen, &[]);
    let stored = cluster.network().shares(id(1)).pop().unwrap();
    let secret = tss_mldsa::threshold::Share::from_bytes(&stored.bytes).unwrap().secret().s1_hat.0;
    let contains = |bytes: &[u8]| bytes.windows(16).any(|window| *window == secret[..16]);
    assert!(contains(&stored.bytes) && !run.packets.iter().any(|packet| contains(&packet.bytes)));
}

/// The errors of `job` when the host rewrites the payloads that it carries.
fn rewritten(
    cluster: &mut Cluster<'_>,
    job: &Job,
    mut rewrite: impl FnMut(&Packet, &mut Vec<u8>),
) -> Run {
    let tamper = |packet: Packet| {
        let mut payload = packet.envelope().payload.to_vec();
        rewrite(&packet, &mut payload);
        vec![packet.with_payload(&payload)]
    };
    Run {
        results: cluster.run_under(Conditions::new().tamper(tamper), job).unwrap().results,
        packets: vec![],
    }
}

#[test]
fn the_host_cannot_put_its_own_key_under_the_evidence() {
    let own = codec::encode(&tss_mldsa::threshold::kem::generate(&mut seeded_rng(9)).1);
    let run = rewritten(&mut cluster(), &prepare(), |packet, payload| {
        if packet.route().ends_with("offer") {
            payload[..own.len()].copy_from_slice(&own);
        }
    });
    assert_matches!(run.error(1), Error::Untrusted { .. });
}

#[test]
fn the_host_cannot_reflect_a_sealed_message() {
    let mut own = Vec::new();
    let run = rewritten(&mut cluster(), &prepare(), |packet, payload| {
        match (packet.from.get(), packet.to.get()) {
            (1, 6) if packet.route().ends_with("coin") => own.clone_from(payload),
            (6, 1) if packet.route().ends_with("coin") => payload.clone_from(&own),
            _ => {}
        }
    });
    assert_eq!(*run.error(1), Error::fault(id(6), "its message does not decrypt"));
}

#[test]
fn the_host_cannot_redirect_a_request_to_another_batch() {
    let (mut cluster, mut first) = (cluster(), None);
    cluster.run(&Job::Presign(ids([1, 2, 3, 4, 5]), 40)).unwrap();
    let job = sign(&cluster, ids([1, 2, 3]));
    let mut redirect = |packet: &Packet, order: &mut Vec<u8>| {
        if packet.route().ends_with("order") && order[0] == 1 {
            let first = first.get_or_insert_with(|| order[1..33].to_vec());
            order[1..33].copy_from_slice(first);
        }
    };
    // Nothing changes until the enclave moves on to the second batch.
    let mut runs = (0..40).map(|_| rewritten(&mut cluster, &job, &mut redirect));
    let run = runs.find(|run| run.results[&id(6)].is_err()).unwrap();
    run.assert_named(1, ids([6]), "does not decrypt");
}
