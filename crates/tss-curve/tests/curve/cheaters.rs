//! Each check of the protocols, with a party who cheats at just that point.

use curve25519_dalek::constants::EIGHT_TORSION;
use tss_core::{
    ByParty, Bytes, Digest, Error, Party, StateMachine, Store, codec, scheme::Handover, seeded_rng,
};
use tss_curve::{protocols::Dealing, *};
use tss_sim::{Conditions, Network, Packet};

use crate::{committee, dealt, id, life_cycle::reshare, parties, session};

type C = Ed25519;

/// Key generation, a refresh and a reshare. Party 3 deals in each, and party 2 gets a share.
fn runs() -> [Vec<Party<()>>; 3] {
    let (holders, to) = (committee(3, [1, 2, 3]), committee(3, [2, 3, 4]));
    let (_, shares) = dealt::<C>(&holders);
    let generate = |me| keygen::<C>(session("keygen", me), me, &holders).unwrap().map(drop);
    let refresh =
        |share: &Share<C>| share.refresh(session("refresh", share.id())).unwrap().map(drop);
    let handover = Handover { from: parties([1, 2, 3]), to };
    [
        holders.holders().iter().map(generate).collect(),
        shares.values().map(refresh).collect(),
        reshare(&shares, &handover).into_iter().map(|party| party.map(drop)).collect(),
    ]
}

/// Party 3 cheats. Party 2 must name it, nobody may finish, and nobody may erase a share.
fn assert_caught(
    mut parties: Vec<Party<()>>,
    cheat: impl FnOnce(&mut Party<()>),
    reason: &'static str,
) {
    let (mut network, (_, old)) = (Network::new(), dealt::<C>(&committee(3, [1, 2, 3])));
    for (&id, share) in &old {
        network.store(id).apply(tss_core::Effect::Keep(share.to_stored())).unwrap();
    }
    cheat(parties.iter_mut().find(|party| party.id() == id(3)).unwrap());
    let mut results = network.run(parties).results;
    results.remove(&id(3));
    assert_eq!(results[&id(2)], Err(Error::fault(id(3), reason)));
    for result in results.into_values() {
        assert!(result.unwrap_err().culprits().iter().all(|&culprit| culprit == id(3)));
    }
    for honest in [id(1), id(2)] {
        assert!(network.shares(honest).contains(&old[&honest].to_stored()));
    }
}

fn other_secret() -> Secret<C> {
    Secret::random(&mut seeded_rng(99))
}

#[test]
fn a_polynomial_of_another_degree_with_valid_values() {
    for length in [1, 2, 4] {
        for run in runs() {
            let resize =
                move |polynomial: &mut Polynomial<C>| polynomial.0.resize(length, other_secret());
            assert_caught(
                run,
                |party| party.cheat("polynomial", resize),
                "its polynomial has the wrong degree",
            );
        }
    }
    let empty = |dealing: &mut Dealing<C>| dealing.commitment = Feldman::new(Vec::new());
    let [run, ..] = runs();
    assert_caught(
        run,
        |party| party.cheat("dealing", empty),
        "its polynomial has the wrong degree",
    );
}

#[test]
fn a_wrong_or_missing_value() {
    for (wrong, reason) in [
        (Some(other_secret()), "its value does not match its commitment"),
        (None, "it sent a malformed dealing"),
    ] {
        for run in runs() {
            let wrong = wrong.clone();
            let alter =
                move |value: &mut Option<Secret<C>>| *value = value.take().and(wrong.clone());
            assert_caught(run, |party| party.cheat("value", alter), reason);
        }
    }
}

#[test]
fn a_right_degree_and_a_wrong_secret() {
    let [_, refresh, reshare] = runs();
    for run in [refresh, reshare] {
        let replace = |polynomial: &mut Polynomial<C>| polynomial.0[0] = other_secret();
        assert_caught(
            run,
            |party| party.cheat("polynomial", replace),
            "it dealt something else than its share",
        );
    }
}

/// Party 1's dealing in each run, as the last mover might foresee it.
fn foreseen() -> [Dealing<C>; 3] {
    runs().map(|run| {
        let mut log = Vec::new();
        Network::new().run_under(Conditions::new().record(&mut log), run).outputs().unwrap();
        let packet =
            log.iter().find(|p| p.from == id(1) && p.route().ends_with("/dealing")).unwrap();
        let (dealing, _): (Bytes, Option<Secret<C>>) =
            codec::decode(packet.envelope().payload).unwrap();
        codec::decode(&dealing).unwrap()
    })
}

#[test]
fn a_copied_dealing_or_a_rogue_key() {
    let reason = "it did not prove that it knows what it dealt";
    for (run, theirs) in runs().into_iter().zip(foreseen()) {
        assert_caught(
            run,
            |party| party.cheat("dealing", move |own: &mut Dealing<C>| *own = theirs.clone()),
            reason,
        );
    }
    for (run, theirs) in runs().into_iter().zip(foreseen()) {
        let cancel = move |own: &mut Dealing<C>| {
            let mut points = own.commitment.coefficients().to_vec();
            points[0] =
                Element::new(points[0].point() - theirs.commitment.coefficients()[0].point())
                    .unwrap();
            own.commitment = Feldman::new(points);
        };
        assert_caught(run, |party| party.cheat("dealing", cancel), reason);
    }
}

#[test]
fn a_dealing_that_was_not_promised() {
    for (run, theirs) in runs().into_iter().zip(foreseen()) {
        let swap = move |opening: &mut Bytes| *opening = codec::encode(&theirs);
        assert_caught(
            run,
            |party| party.cheat("opening", swap),
            "its dealing does not match its hash",
        );
    }
}

#[test]
fn a_coefficient_with_torsion() {
    for run in runs() {
        let twist = |dealing: &mut Dealing<C>| {
            let mut points = dealing.commitment.coefficients().to_vec();
            points[2] = Element::new(points[2].point() + EIGHT_TORSION[4]).unwrap();
            dealing.commitment = Feldman::new(points);
        };
        assert_caught(run, |party| party.cheat("dealing", twist), "it sent a malformed dealing");
    }
}

#[test]
fn a_receipt_for_another_sharing() {
    for run in runs() {
        let alter = |receipt: &mut Digest| receipt.0[0] ^= 1;
        assert_caught(
            run,
            |party| party.cheat("stored", alter),
            "it stored another sharing than the one that all saw",
        );
    }
}

/// Parties 1 and 3 help party 2.
fn repair() -> Vec<Party<()>> {
    let (helpers, (_, shares)) = (parties([1, 3]), dealt::<C>(&committee(2, [1, 2, 3])));
    let start = |share: &Share<C>| match session("repair", share.id()) {
        session if share.id() == id(2) => {
            share.package().recover(session, id(2), &helpers).unwrap().map(drop)
        }
        session => share.repair(session, &helpers, id(2)).unwrap(),
    };
    shares.values().map(start).collect()
}

#[test]
fn each_cheat_in_a_repair_is_named() {
    type Parts = ByParty<Secret<C>>;
    let run = |cheat: &dyn Fn(&mut Party<()>), victim, reason| {
        let (mut parties, mut network, mut log) = (repair(), Network::new(), Vec::<Packet>::new());
        cheat(&mut parties[2]);
        let results = network.run_under(Conditions::new().record(&mut log), parties).results;
        assert_eq!(results[&id(victim)], Err(Error::fault(id(3), reason)));
        assert_eq!(network.shares(id(2)), []);
        log.iter().any(|packet| packet.from == id(1) && packet.route() == "repair/sum")
    };
    let replace = |parts: &mut Parts| drop(parts.insert(id(1), other_secret()));
    let one_more = |parts: &mut Parts| {
        let own = Secret::new(parts[&id(3)].expose() - other_secret().expose());
        parts.extend([(id(3), own), (id(4), other_secret())]);
    };
    let wrong_total = "its parts do not add up to its share";
    assert!(!run(&|party| party.cheat("parts", replace), 2, wrong_total));
    assert!(!run(&|party| party.cheat("parts", one_more), 1, wrong_total));
    assert!(!run(
        &|party| party.cheat("sent parts", replace),
        1,
        "its part does not match its commitment"
    ));
    let wrong_sum =
        |party: &mut Party<()>| party.cheat("sum", |sum: &mut Secret<C>| *sum = other_secret());
    assert!(run(&wrong_sum, 2, "its sum does not match the commitments"));
}
