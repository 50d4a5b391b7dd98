//! DKLs23.

use std::assert_matches;

use tss_core::{
    Committee, Effect, Error, MemoryStore, Parties, Party, Session, SessionId, StateMachine, Step,
    scheme::Handover, seeded_rng,
};
use tss_curve::{Element, NistP384, NistP521, Secret, bip32::Lineage, split};
use tss_dkls::{Dkls23, dkls23::*};
use tss_ecdsa::{Hashed, Signed};
use tss_ot::Reply;
use tss_sim::{Cluster, Conditions, Job, Network, Packet};

use crate::{C, error_of, id, message, run, start};

fn signers(count: usize) -> Vec<Signer<C>> {
    let (committee, rng) =
        (Committee::new(count, Parties::first(count).unwrap()).unwrap(), &mut seeded_rng(1));
    let shares =
        split(&Secret::random(rng), Some(Lineage::master([1; 32])), &committee, rng).unwrap();
    shares.into_values().map(Signer::new).collect()
}

fn restarted(signers: &[Signer<C>]) -> Vec<Signer<C>> {
    signers.iter().map(|signer| Signer::new(signer.share().clone())).collect()
}

fn sign(signers: &[Signer<C>], name: &str) -> Vec<Party<Signed<C>>> {
    start(name, signers.len(), |i, session| {
        signers[i].sign(session, &Parties::first(signers.len())?, &message())
    })
}

fn double(point: &mut Element<C>) {
    *point = Element::new(point.point() + point.point()).unwrap();
}

#[test]
fn signing_takes_three_trips_and_two_more_after_a_restart() {
    let mut signers = signers(2);
    let cost = |signers: &[Signer<C>], name| {
        let outcome = Network::new().run(sign(signers, name));
        let cost = (outcome.report.rounds, outcome.report.total().bytes <= 110_000);
        outcome.outputs().map(|_| cost).unwrap()
    };
    assert_eq!([cost(&signers, "first"), cost(&signers, "second")], [(5, false), (3, true)]);
    signers[1] = Signer::new(signers[1].share().clone());
    assert_eq!([cost(&signers, "restarted").0, cost(&signers, "again").0], [6, 3]);
}

#[test]
fn the_counts_of_ots_meet_asharov_s_bound() {
    let least = |bits: f64| {
        let bound = |xi: f64| {
            bits + 560.0 + 2.0 * 81f64.log2() + 160.0 * (std::f64::consts::E * xi / 80.0).log2()
        };
        (100..).find(|&xi| xi as f64 >= bound(xi as f64)).unwrap()
    };
    assert_eq!([ot_count::<NistP384>(), ot_count::<NistP521>()], [least(384.0), least(521.0)]);
}

#[test]
fn each_cheat_in_the_ots_retires_the_peer_until_a_refresh() {
    type Cheat = fn(&mut Party<Signed<C>>);
    const PRODUCT: &str = "its multiplication is inconsistent";
    let cheats: [(Cheat, &str); 9] = [
        (
            |p| p.cheat("trees", |reply: &mut Reply| reply.trees.0[31].tag_sum.0[0] ^= 1),
            "its tree of seeds is inconsistent",
        ),
        (
            |p| p.cheat("round 1", |round: &mut Round1| round.extension.0.bits[0] ^= 1),
            "its extension of the OTs is inconsistent",
        ),
        (
            |p| p.cheat("round 2", |round: &mut Round2<C>| round.product.masked[49_151] ^= 1),
            PRODUCT,
        ),
        (
            |p| {
                p.cheat("round 2", |round: &mut Round2<C>| {
                    round.product.combined.0 += round.adjustment.0
                })
            },
            PRODUCT,
        ),
        (|p| p.cheat("round 2", |round: &mut Round2<C>| round.product.check.0[0] ^= 1), PRODUCT),
        (|p| p.cheat("round 2", |round: &mut Round2<C>| round.product.nonce.0[0] ^= 1), PRODUCT),
        (|p| p.cheat("round 2", |round: &mut Round2<C>| double(&mut round.outputs[0])), PRODUCT),
        (|p| p.cheat("round 2", |round: &mut Round2<C>| double(&mut round.outputs[1])), PRODUCT),
        (|p| p.cheat("round 2", |round: &mut Round2<C>| double(&mut round.inputs[1])), PRODUCT),
    ];
    for (cheat, reason) in cheats {
        let (signers, network) = (signers(2), &mut Network::new());
        let (mut parties, mut in_flight) = (sign(&signers, "cheat"), sign(&signers, "in flight"));
        assert_matches!(in_flight[0].poll(), Ok(Step::Persist(_)));
        in_flight[0].persisted();
        cheat(&mut parties[1]);
        cheat(&mut in_flight[1]);
        assert_eq!(error_of(0, network, parties), Some(Error::fault(id(1), reason)));

        assert_eq!(error_of(0, network, in_flight), Some(Error::Retired), "{reason}");
        assert_eq!(
            error_of(0, network, sign(&restarted(&signers), "restarted")),
            Some(Error::Retired)
        );
        assert_eq!(
            error_of(0, &mut Network::new(), sign(&signers, "another store")),
            Some(Error::Retired)
        );
        let reloaded = restarted(&signers);
        let refresh = start("refresh", 2, |i, session| reloaded[i].refresh(session));
        assert_eq!(error_of(0, network, refresh), Some(Error::Retired));
        let refreshed =
            network.run(start("revive", 2, |i, session| signers[i].refresh(session.reviving())));
        let refreshed = Vec::from_iter(refreshed.outputs().unwrap().into_values());
        let session = Session::new(SessionId::named("old"), &mut seeded_rng(1));
        assert_matches!(
            signers[0].connect(session, &Parties::first(2).unwrap()),
            Err(Error::Misuse(_))
        );
        assert_eq!(error_of(0, network, sign(&refreshed, "revived")), None);
    }
}

#[test]
fn a_reshare_can_leave_a_retired_peer_out_but_not_keep_it() {
    let (rng, all) = (&mut seeded_rng(1), Committee::new(2, Parties::first(3).unwrap()).unwrap());
    let shares = split::<C>(&Secret::random(rng), None, &all, rng).unwrap();
    let (signers, network) =
        (Vec::from_iter(shares.into_values().map(Signer::new)), &mut Network::new());
    let mut parties = sign(&signers[..2], "cheat");
    parties[1].cheat("round 1", |round: &mut Round1| round.extension.0.bits[0] ^= 1);
    assert_eq!(error_of(0, network, parties).unwrap().culprits(), [id(1)]);

    let (signers, from) = (restarted(&signers), Parties::numbered([1, 3]).unwrap());
    let keeping = Handover { from: from.clone(), to: all };
    let reshare = start("keep", 3, |i, session| signers[i].reshare(session, &keeping));
    assert_eq!(error_of(0, network, reshare), Some(Error::Retired));
    let leaving = Handover { to: Committee::new(2, from.clone()).unwrap(), from };
    let reshare = start("leave", 2, |i, session| signers[2 * i].reshare(session, &leaving));
    assert_eq!(error_of(0, network, reshare), None);
}

#[test]
fn the_peer_is_retired_before_it_hears_of_the_failure() {
    let (mut parties, mut log) = (sign(&signers(2), "cheat"), Vec::new());
    parties[1].cheat("round 1", |round: &mut Round1| round.extension.1.choices[0] ^= 1);
    // It checks the store, sends four messages, retires the peer, and only then sends a notice.
    let (conditions, mut network) =
        (Conditions::new().crash(id(0), 6).record(&mut log), Network::new());
    network.run_under(conditions, parties).outputs().unwrap_err();
    assert!(
        log.iter()
            .filter(|packet| packet.from == id(0))
            .all(|packet| !packet.route().ends_with("round 2") && packet.route() != "abort")
    );
    assert_eq!(error_of(0, &mut network, sign(&signers(2), "later")), Some(Error::Retired));
}

#[test]
fn no_presignature_serves_a_retired_peer() {
    let (signers, network) = (signers(2), &mut Network::new());
    let mut ready =
        run(start("presign", 2, |i, session| signers[i].presign(session, &Parties::first(2)?, 1)));
    let mut parties = sign(&restarted(&signers), "cheat");
    parties[1].cheat("round 1", |round: &mut Round1| round.extension.0.bits[0] ^= 1);
    network.run(parties).outputs().unwrap_err();
    assert_eq!(ready[0].remove(0).respond(&message(), network.store(id(0))), Err(Error::Retired));
}

#[test]
fn other_cheats_and_mismatches_retire_nothing() {
    type Cheat = fn(&mut Party<Signed<C>>);
    let (signers, network, wrong) =
        (signers(3), &mut Network::new(), Error::Unattributed("the partial signatures are wrong"));
    let cheats: [(Cheat, Error); 8] = [
        (
            |p| {
                p.cheat("round 2", |it: &mut Round2<C>| {
                    it.product.masked = it.product.masked[32..].into()
                })
            },
            Error::malformed(id(2)),
        ),
        (
            |p| p.cheat("round 2", |round: &mut Round2<C>| double(&mut round.inputs[0])),
            Error::fault(id(2), "its nonce does not match its commitment"),
        ),
        (
            |p| p.cheat("round 2", |round: &mut Round2<C>| round.product.masked.fill(0xff)),
            Error::fault(id(2), "it sent a malformed message"),
        ),
        (
            |p| p.cheat("share", |x: &mut Secret<C>| *x = Secret::new(-*x.expose())),
            Error::Unattributed("the signers' shares do not add up to the key"),
        ),
        (
            |p| {
                p.cheat("round 2", |round: &mut Round2<C>| round.adjustment.0 = -round.adjustment.0)
            },
            wrong.clone(),
        ),
        (
            |p| p.cheat("partial", |it: &mut PartialSignature<C>| it.numerator = it.denominator),
            wrong.clone(),
        ),
        (
            |p| p.cheat("partial", |it: &mut PartialSignature<C>| it.denominator = it.numerator),
            wrong,
        ),
        (
            |p| p.cheat("partial", |it: &mut PartialSignature<C>| double(&mut it.nonce)),
            Error::Unattributed("the signers saw different nonces"),
        ),
    ];
    for (cheat, error) in cheats {
        let mut parties = sign(&signers, "cheat");
        cheat(&mut parties[2]);
        assert_eq!(error_of(0, network, parties), Some(error));
    }
    let all = Parties::first(3).unwrap();
    let differing =
        start("differ", 3, |i, session| signers[i].sign(session, &all, &Hashed::new(&[i as u8])));
    assert_matches!(error_of(0, network, differing), Some(Error::Mismatch { term: "message", .. }));
    assert_eq!(error_of(0, network, sign(&signers, "honest")), None);
}

#[test]
fn two_stories_among_three_give_one_signature_at_most_and_frame_nobody() {
    let all = Parties::first(3).unwrap();
    let parties = |seed| {
        let signers = signers(3);
        let (mut parties, rng) = (sign(&signers, "split"), &mut seeded_rng(seed));
        let session = Session::new(SessionId::named("split"), rng);
        parties[2] = signers[2].sign(session, &all, &message()).unwrap();
        parties
    };
    let [log, twin] = [1, 2].map(|seed| {
        let mut log = Vec::new();
        Network::new()
            .run_under(Conditions::new().record(&mut log), parties(seed))
            .outputs()
            .unwrap();
        log
    });
    for first in log.iter().filter(|packet| (packet.from, packet.to) == (id(2), id(0))) {
        let mut results =
            Network::new().run_under(Conditions::new().split(first, &twin), parties(1)).results;
        assert!(results[&id(0)].is_err(), "{}", first.route());
        results.pop_last();
        for error in results.into_values().filter_map(Result::err) {
            assert!(error.culprits().iter().all(|&culprit| culprit == id(2)), "{error}");
        }
    }
}

#[test]
fn stale_messages_under_a_reused_session_id_retire_nothing() {
    let (signers, network, mut earlier) = (signers(2), &mut Network::new(), Vec::new());
    run(start("connect", 2, |i, session| signers[i].connect(session, &Parties::first(2)?)));
    network
        .run_under(Conditions::new().record(&mut earlier), sign(&signers, "request"))
        .outputs()
        .unwrap();
    let session = Session::new(SessionId::named("request"), &mut seeded_rng(1));
    let mut again = signers[0].sign(session, &Parties::first(2).unwrap(), &message()).unwrap();
    earlier.iter().for_each(|packet| again.handle(packet.from, &packet.bytes).unwrap());
    assert_matches!(error_of(0, network, vec![again]), Some(Error::Timeout { .. }));
    assert_eq!(error_of(0, network, sign(&signers, "later")), None);
}

#[test]
fn presignatures_sign_for_their_path_in_one_round_or_with_no_session() {
    let (all, path) = (Parties::first(3).unwrap(), "m/0/7".parse().unwrap());
    let children = Vec::from_iter(signers(3).iter().map(|signer| signer.derive(&path).unwrap()));
    assert_eq!(
        children[0].key().0,
        children[0].share().package().xpub().unwrap().derive(&path).unwrap().key
    );
    let mut ready = run(start("presign", 3, |i, session| children[i].presign(session, &all, 9)));
    let mut online =
        |name| start(name, 3, |i, session| ready[i].pop().unwrap().sign(session, &message()));
    assert_matches!(online("killed")[0].poll(), Ok(Step::Persist(Effect::Spend { .. })));
    let outcome = Network::new().run(online("sign"));
    assert_eq!(outcome.report.rounds, 1);
    children[0]
        .key()
        .verify_prehash(&message(), &outcome.outputs().unwrap()[&id(0)].signature)
        .unwrap();

    let respond = |own: &mut Vec<Presignature<C>>| {
        own.remove(0).respond(&message(), &MemoryStore::default()).unwrap()
    };
    let partials = Vec::from_iter(ready.iter_mut().map(respond));
    combine(children[0].key(), &message(), &partials).unwrap();
    assert!(combine(children[0].key(), &message(), &partials[1..]).is_err());
}

#[test]
fn a_key_s_stock_survives_parallel_sessions_and_a_restart() {
    let pair = Parties::first(2).unwrap();
    let mut cluster = Cluster::generate(
        &Dkls23(tss_curve::Secp256k1),
        &Committee::new(2, pair.clone()).unwrap(),
        1,
    )
    .unwrap();
    cluster.run(&Job::Presign(pair.clone(), 5)).unwrap();
    let message = cluster.public_key().message(b"", b"a message").unwrap();
    let sign = |name, keys: [&Cluster<'_>; 2]| {
        start(name, 2, |i, session| keys[i].key(id(i)).unwrap().sign(session, &pair, &message))
    };

    // Only the first party starts this one, and so has a presignature fewer.
    assert_matches!(sign("lost", [&cluster; 2])[0].poll(), Ok(Step::Persist(_)));
    ["a", "b", "c"].into_iter().for_each(|name| drop(run(sign(name, [&cluster; 2]))));
    let restarted = cluster.restarted(&cluster.stored()).unwrap();
    run(sign("restarted", [&restarted, &cluster]));
    assert_eq!(cluster.key(id(1)).unwrap().presigned(&pair), 0);
}

#[test]
fn a_batch_must_have_its_size_and_the_same_nonces_for_all() {
    let (signers, pair) = (signers(2), Parties::first(2).unwrap());
    for (route, payload, reason) in [
        ("round 1", &[0][..], "it sent a batch of the wrong size"),
        ("presign/batch", &[0; 32], "the signers saw different nonces"),
    ] {
        let replace = |packet: Packet| {
            let is_target = packet.from == id(1) && packet.route().ends_with(route);
            vec![if is_target { packet.with_payload(payload) } else { packet }]
        };
        let parties = start(route, 2, |i, session| signers[i].presign(session, &pair, 1));
        let mut results =
            Network::new().run_under(Conditions::new().tamper(replace), parties).results;
        assert_eq!(results.remove(&id(0)).unwrap().err(), Some(Error::fault(id(1), reason)));
    }
}

#[test]
fn no_presignature_outlives_a_refresh() {
    let (signers, pair) = (signers(2), Parties::first(2).unwrap());
    let mut ready = run(start("presign", 2, |i, session| signers[i].presign(session, &pair, 1)));
    run(start("refresh", 2, |i, session| signers[i].refresh(session)));
    let response = ready[0].remove(0).respond(&message(), &MemoryStore::default());
    assert_matches!(response, Err(Error::Misuse(_)));
}

#[test]
fn no_tree_is_checked_once_another_session_has_retired_the_peer() {
    let (signers, spoil) = (signers(2), |reply: &mut Reply| reply.trees.0[31].tag_sum.0[0] ^= 1);
    let (mut waiting, mut cheating) = (sign(&signers, "waiting"), sign(&signers, "cheat"));
    cheating[1].cheat("trees", spoil);
    waiting[1].cheat("trees", move |reply: &mut Reply| {
        assert!(error_of(0, &mut Network::new(), std::mem::take(&mut cheating)).is_some());
        spoil(reply);
    });
    assert_eq!(error_of(0, &mut Network::new(), waiting), Some(Error::Retired));
}
