//! Each kind of cheating signer is named, and no honest one.

use std::assert_matches;

use tss_core::{
    ByParty, Bytes, Committee, Digest, Error, Identity, Party, Seat, Seed, Session, SessionId,
    codec::List,
    scheme::{Handover, Scheme},
    seeded_rng,
};
use tss_mldsa::{
    ring::{Packed, Vector},
    threshold::{Evaluation, MAX_HOLDERS, ShareSecret},
};
use tss_sim::{Conditions, Job, Output, Packet};

use super::*;
use crate::{blame::Opening, refresh::Audit, sign::Responses};

type Dealt = ByParty<Evaluation>;
type Hashes = List<Digest, MAX_HOLDERS>;

const BY_BLAME: &str = "does not follow from its commitments";

/// Dealer 2 sends seeds to 3 and 4, and values to 5, 1 and itself.
fn evaluation(dealt: &mut Dealt, to: u64) -> &mut Evaluation {
    dealt.get_mut(&id(to)).unwrap()
}

fn resize(packed: &mut Packed, polys: isize) {
    let mut bytes = packed.0.to_vec();
    bytes.resize(bytes.len().saturating_add_signed(polys * Packed::POLY_LEN as isize), 0);
    packed.0 = bytes.into();
}

const WRONG_DEGREE: Cheat =
    |p| p.cheat("dealing", |d: &mut Dealt| evaluation(d, 5).values.0[0] ^= 1);
const WRONG_MASKED: Cheat = |p| p.cheat("masked", |u: &mut Packed| u.0[3000] ^= 1);
const WRONG_RESPONSE: Cheat = |p| p.cheat("responses", |r: &mut Responses| r.z_hat.0[0] ^= 1);

/// The cheats that any round of dealings is open to, each with a witness and its reason.
const IN_DEALINGS: &[(Cheat, u64, &str)] = &[
    (WRONG_DEGREE, 6, BY_BLAME),
    (|p| p.cheat("dealing", |d: &mut Dealt| evaluation(d, 3).seed = [0; 32].into()), 6, BY_BLAME),
    (
        |p| p.cheat("dealing", |d: &mut Dealt| resize(&mut evaluation(d, 5).values, 1)),
        5,
        "evaluation is malformed",
    ),
    (
        |p| p.cheat("dealing", |d: &mut Dealt| resize(&mut evaluation(d, 5).values, -1)),
        5,
        "evaluation is malformed",
    ),
    (
        |p| p.cheat("dealing", |d: &mut Dealt| resize(&mut evaluation(d, 3).values, 1)),
        3,
        "evaluation is malformed",
    ),
    (
        |p| p.cheat("dealing", |d: &mut Dealt| evaluation(d, 1).values.0[2] = 0xFF),
        1,
        "evaluation is malformed",
    ),
    (
        |p| p.cheat("commitments", |c: &mut Hashes| c.0[3].0[0] ^= 1),
        4,
        "does not match its commitment",
    ),
    (
        |p| p.cheat("commitments", |c: &mut Hashes| c.0.truncate(4)),
        6,
        "one evaluation for each holder",
    ),
    (
        |p| p.cheat("commitments", |c: &mut Hashes| c.0.push(c[0])),
        6,
        "one evaluation for each holder",
    ),
    (|p| p.cheat("commitments", |s: &mut Bytes| *s = Bytes::zeroed(1 << 16)), 6, "oversized"),
    (|p| p.cheat("coin", |seed: &mut Seed| *seed = [0; 32].into()), 6, "coin does not match"),
    (|p| p.cheat("confirmation", |s: &mut Bytes| s.fill(0)), 6, "did not sign the transcript"),
    (|p| p.cheat("combinations", |c: &mut Packed| c.0[0] ^= 1), 6, BY_BLAME),
    (|p| p.cheat("combinations", |c: &mut Packed| resize(c, -1)), 6, BY_BLAME),
];

#[test]
fn a_cheater_in_the_nonce_dkg_is_named_and_leaves_no_pads() {
    let only_here: &[(Cheat, u64, &str)] = &[
        (WRONG_MASKED, 6, BY_BLAME),
        // An error in a spare alone must show too.
        (
            |p| p.cheat("masked", |u: &mut Packed| *u.0.iter_mut().nth_back(2).unwrap() ^= 1),
            6,
            BY_BLAME,
        ),
        (|p| p.cheat("masked", |u: &mut Packed| resize(u, 1)), 6, "masked share is malformed"),
        (
            |p| p.cheat("seed hashes", |h: &mut Hashes| h.0[0].0[0] ^= 1),
            1,
            "mask seed does not match",
        ),
        (
            |p| p.cheat("seed hashes", |h: &mut Hashes| h.0.clear()),
            6,
            "one hash for each mask seed",
        ),
    ];
    let mut cluster = cluster();
    for &(cheat, witness, reason) in IN_DEALINGS.iter().chain(only_here) {
        Run::new(&mut cluster, &prepare(), &[(2, cheat)]).assert_named(witness, ids([2]), reason);
        assert!(
            (1..=6).all(|party| cluster.key(id(party)).unwrap().presigned(&ids([1, 2, 3])) == 0)
        );
    }
}

#[test]
fn cheaters_are_named_together_and_to_every_signer() {
    let run = Run::new(&mut cluster(), &prepare(), &[(2, WRONG_DEGREE), (4, WRONG_MASKED)]);
    [1, 3, 5, 6].into_iter().for_each(|witness| run.assert_named(witness, ids([2, 4]), BY_BLAME));
}

#[test]
fn lying_in_blame_frames_nobody() {
    let lies: [Cheat; 6] = [
        |p| p.cheat("opening", |o: &mut Opening| o.seeds.0.push([0; 32].into())),
        |p| p.cheat("opening", |o: &mut Opening| o.evaluations.0[0].seed = [0; 32].into()),
        |p| p.cheat("opening", |o: &mut Opening| o.evaluations.0[2].values.0[0] ^= 1),
        |p| p.cheat("opening", |o: &mut Opening| o.evaluations.0.truncate(2)),
        |p| p.cheat("opening", |o: &mut Opening| o.seeds.0[1] = [0; 32].into()),
        |p| p.cheat("opening", |o: &mut Opening| o.seeds.0.clear()),
    ];
    for lie in lies {
        Run::new(&mut cluster(), &prepare(), &[(4, WRONG_MASKED), (2, lie)]).assert_named(
            6,
            ids([2, 4]),
            BY_BLAME,
        );
    }
}

#[test]
fn a_wrong_response_is_named_at_once_and_others_sign_on() {
    let cheats: [(Cheat, &str); 7] = [
        (WRONG_RESPONSE, BY_BLAME),
        (|p| p.cheat("responses", |r: &mut Responses| r.request[0] ^= 1), "do not fit the request"),
        (
            |p| {
                p.cheat("responses", |r: &mut Responses| {
                    *r.z_hat.0.iter_mut().nth_back(2).unwrap() ^= 1
                })
            },
            BY_BLAME,
        ),
        (|p| p.cheat("responses", |r: &mut Responses| r.z_hat.0.fill(0)), BY_BLAME),
        (
            |p| p.cheat("responses", |r: &mut Responses| resize(&mut r.z_hat, -1)),
            "do not fit the request",
        ),
        // It also shows the enclave no key share, or one that is not its own.
        (
            |p| {
                WRONG_RESPONSE(p);
                p.cheat("opening", |o: &mut Opening| o.share = None);
            },
            BY_BLAME,
        ),
        (
            |p| {
                WRONG_RESPONSE(p);
                p.cheat("opening", |o: &mut Opening| o.share.as_mut().unwrap().s1_hat.0[0] ^= 1);
            },
            BY_BLAME,
        ),
    ];
    for (cheat, reason) in cheats {
        let mut cluster = prepared();
        let job = sign(&cluster, ids([1, 2, 4]));
        let run = Run::new(&mut cluster, &job, &[(2, cheat)]);
        run.assert_named(6, ids([2]), reason);
        assert_eq!(
            run.packets.iter().filter(|packet| packet.route().ends_with("reply")).count(),
            3
        );
        assert!(
            reason != BY_BLAME || cluster.key(id(6)).unwrap().presigned(&ids([1, 3, 4])) == 0,
            "opened pads are dropped"
        );
        let job = sign(&cluster, ids([1, 3, 4]));
        assert!(cluster.run(&job).unwrap().is_some());
    }
}

#[test]
fn a_response_that_shifts_c_s1_by_one_is_caught() {
    // λ_3 is 1 among signers 1, 2 and 3, so v stays short and only c·t − A·v shows the error.
    let shift: Cheat = |party| {
        party.cheat("responses", |responses: &mut Responses| {
            let mut one = Packed::new(&Vector::zero(4 * LEVEL.l()));
            one.0[0] = 1;
            let mut z_hat = one.unpack(4 * LEVEL.l()).unwrap().ntt();
            z_hat += &responses.z_hat.unpack(z_hat.len()).unwrap();
            responses.z_hat = Packed::new(&z_hat);
        });
    };
    let mut cluster = prepared();
    let job = sign(&cluster, ids([1, 2, 3]));
    Run::new(&mut cluster, &job, &[(3, shift)]).assert_named(6, ids([3]), BY_BLAME);
}

#[test]
fn silence_in_blame_is_a_timeout_and_hides_no_other_cheater() {
    let outcome = |silent| {
        let mut cluster = prepared();
        let (job, mut rng) = (sign(&cluster, ids([1, 2, 3])), seeded_rng(1));
        let mut start = |party| {
            cluster.party(id(party), Session::new(SessionId::named("s"), &mut rng), &job).unwrap()
        };
        let mut parties = [1, 2, 3, 6].map(&mut start);
        WRONG_RESPONSE(&mut parties[1]);
        let mute = |packet: Packet| {
            let is_muted = packet.from == id(silent) && !packet.route().ends_with("reply");
            Vec::from_iter((!is_muted).then_some(packet))
        };
        let mut results =
            cluster.network().run_under(Conditions::new().tamper(mute), parties).results;
        results.remove(&id(6)).unwrap().err().unwrap()
    };
    assert_matches!(outcome(2), Error::Timeout { awaited, .. } if awaited == ids([2]));
    assert_eq!(outcome(1).culprits(), [id(2)]);
}

#[test]
fn a_signer_cannot_deny_the_pads_that_it_has_just_made() {
    let mut cluster = cluster();
    let deny = |packet: Packet| {
        let is_target = packet.from == id(2) && packet.route().ends_with("reply");
        vec![if is_target { packet.with_payload(&[0]) } else { packet }]
    };
    let job = sign(&cluster, ids([1, 2, 3]));
    let outcome = cluster.run_under(Conditions::new().tamper(deny), &job).unwrap();
    assert_eq!(
        outcome.outputs().err(),
        Some(Error::fault(id(2), "it denies the pads that it has just made"))
    );
}

#[test]
fn a_cheater_in_a_refresh_is_named_and_nothing_is_stored() {
    let only_here: &[(Cheat, u64, &str)] = &[
        (
            |p| {
                p.cheat("contribution", |zero: &mut Vector| {
                    *zero = Vector::uniform(&[1; 32].into(), zero.len())
                })
            },
            6,
            BY_BLAME,
        ),
        (|p| p.cheat("new share", |share: &mut Vector| share.swap(0, 1)), 6, BY_BLAME),
        (|p| p.cheat("audit", |audit: &mut Audit| audit.0.salt = [0; 32].into()), 6, BY_BLAME),
        (|p| p.cheat("audit", |audit: &mut Audit| audit.1.0.salt = [0; 32].into()), 6, BY_BLAME),
        (
            |p| p.cheat("audit", |audit: &mut Audit| audit.1.1.0[0].seed = [0; 32].into()),
            6,
            BY_BLAME,
        ),
        (
            |p| p.cheat("renewed", |statement: &mut Bytes| *statement = Bytes::zeroed(1)),
            6,
            "committed to no share",
        ),
    ];
    let mut cluster = cluster();
    let before = cluster.stored();
    for &(cheat, witness, reason) in IN_DEALINGS.iter().chain(only_here) {
        Run::new(&mut cluster, &Job::Refresh, &[(2, cheat)]).assert_named(
            witness,
            ids([2]),
            reason,
        );
        assert_eq!(cluster.stored(), before, "{reason}");
    }
}

#[test]
fn a_cheater_in_a_reshare_is_named_and_no_old_share_is_erased() {
    let cheats: [(u64, Cheat, &str); 3] = [
        (
            2,
            |p| p.cheat("share", |secret: &mut ShareSecret| secret.s1_hat.0[0] ^= 1),
            "does not match its commitment",
        ),
        (
            2,
            |p| p.cheat("share", |secret: &mut ShareSecret| resize(&mut secret.s1_hat, 1)),
            "does not match its commitment",
        ),
        (8, |p| p.cheat("stored", |signature: &mut Bytes| signature.fill(0)), "did not sign"),
    ];
    for (cheater, cheat, reason) in cheats {
        let mut cluster = cluster();
        cluster.enrol(&ids([7, 8]));
        let before = cluster.stored();
        let job = Job::Reshare(Handover {
            from: ids([1, 2, 3]),
            to: Committee::new(2, ids([3, 7, 8])).unwrap(),
        });
        Run::new(&mut cluster, &job, &[(cheater, cheat)]).assert_named(6, ids([cheater]), reason);
        assert!(before.iter().all(|(&id, share)| cluster.network().shares(id).contains(share)));
    }
}

#[test]
fn an_impostor_is_dealt_no_share() {
    // It speaks as party 2 on the network, as the enclave's host could, but lacks that identity.
    let mut cluster = cluster();
    let (job, mut rng) =
        (Job::Keygen(Committee::new(3, ids([1, 2, 3, 4, 5])).unwrap()), seeded_rng(1));
    let mut session = || Session::new(SessionId::named("s"), &mut rng);
    let mut parties: Vec<Party<Output>> =
        [1, 3, 4, 5, 6].map(|party| cluster.party(id(party), session(), &job).unwrap()).into();

    let (seat, identity) = (cluster.seat(id(2)), Identity([9; 32].into()));
    let Job::Keygen(committee) = &job else { unreachable!() };
    let refused = MlDsaTee(LEVEL).keygen(
        session(),
        &Seat { identity: identity.clone(), ..seat.clone() },
        committee,
    );
    assert_eq!(refused.err(), Some(Error::misuse("party 2 is listed with another identity")));

    let policy = std::sync::Arc::new(crate::PinnedKey(seat.roster.identities[&id(6)].clone()));
    let mut impostor = crate::Signer::new(id(2), seat.identity, id(6), policy);
    impostor.identity = identity;
    let holders = tss_mldsa::threshold::Holders::new(committee, &seat.roster).unwrap();
    parties.push(impostor.keygen(session(), LEVEL, &holders).unwrap().map(|_| Output::Nothing));

    let mut packets = Vec::new();
    let results =
        cluster.network().run_under(Conditions::new().record(&mut packets), parties).results;
    let run = Run { results, packets };
    run.assert_named(6, ids([2]), "did not sign with the identity");
    assert_eq!(run.sent(6), ["offer", "abort"]);
}

#[test]
fn a_reshare_erases_what_a_failed_refresh_left() {
    let mut cluster = cluster();
    cluster.enrol(&ids([7, 8]));
    let withhold = |packet: Packet| {
        let is_withheld = packet.from == id(2) && packet.route().ends_with("stored");
        Vec::from_iter((!is_withheld).then_some(packet))
    };
    assert!(cluster.run_and_keep(Conditions::new().tamper(withhold), &Job::Refresh).is_err());
    assert_eq!(cluster.network().shares(id(1)).len(), 2);

    let to = Committee::new(2, ids([7, 8])).unwrap();
    cluster.run(&Job::Reshare(Handover { from: ids([1, 2, 3]), to })).unwrap();
    assert!((1..=3).all(|party| cluster.network().shares(id(party)).is_empty()));
}

#[test]
fn a_signer_who_denies_old_pads_costs_other_quorums_none() {
    let mut cluster = cluster();
    cluster.run(&Job::Presign(ids([1, 2, 3, 4, 5]), 18)).unwrap();
    let deny = |packet: Packet| {
        let is_target = packet.from == id(2) && packet.route() == "sign/turn.0/reply";
        vec![if is_target { packet.with_payload(&[0]) } else { packet }]
    };
    let job = sign(&cluster, ids([1, 2, 3]));
    cluster.run_and_keep(Conditions::new().tamper(deny), &job).unwrap();
    assert_eq!(cluster.presigned(&ids([3, 4, 5])), 17);
}

#[test]
fn a_link_never_repeats_a_nonce_even_under_a_reused_session_id() {
    let nonces = [1, 2].map(|seed| {
        let session = Session::new(SessionId::named("s"), &mut seeded_rng(seed));
        let party = session.start("test", id(1), &ids([1, 2]), |channel| async move {
            let link = crate::link::Link { peer: id(2), key: [1; 32].into() };
            let seal = |()| tss_core::codec::encode(&link.seal(&channel, "label", ()));
            Ok([(); 2].map(seal).map(|sealed| sealed[1..25].to_vec()))
        });
        tss_sim::Network::new().run([party.unwrap()]).outputs().unwrap().remove(&id(1)).unwrap()
    });
    assert_eq!(std::collections::BTreeSet::from_iter(nonces.as_flattened()).len(), 4);
}
