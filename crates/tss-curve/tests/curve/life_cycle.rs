//! Honest runs of the protocols.

use std::assert_matches;

use tss_core::{ByParty, Error, Parties, scheme::Handover};
use tss_curve::*;
use tss_sim::Network;

use crate::{committee, dealt, id, parties, rebuild, session};

pub(crate) fn generate<C: Curve>(
    network: &mut Network,
    committee: &tss_core::Committee,
) -> ByParty<Share<C>> {
    let start = |me| keygen(session("keygen", me), me, committee).unwrap();
    network.run(committee.holders().iter().map(start)).outputs().unwrap()
}

/// The parties of a reshare. Those without a share join.
pub(crate) fn reshare<C: Curve>(
    shares: &ByParty<Share<C>>,
    handover: &Handover,
) -> Vec<tss_core::Party<Option<Share<C>>>> {
    let package = shares.values().next().unwrap().package();
    let start = |me| match shares.get(&me) {
        Some(share) => share.reshare(session("reshare", me), handover).unwrap(),
        None => package.join(session("reshare", me), me, handover).unwrap().map(Some),
    };
    handover.from.union(handover.to.holders()).unwrap().iter().map(start).collect()
}

on_every_curve!(a_key_lives_through_every_change);

mod on {
    use super::*;

    pub(super) fn a_key_lives_through_every_change<C: Curve>() {
        let mut network = Network::new();
        let first = generate::<C>(&mut network, &committee(3, [1, 2, 30, 400]));
        let (key, origin) = (rebuild(&first, &parties([1, 30, 400])), first[&id(1)].package());
        assert_eq!(C::mul_base(&key), origin.key().point());

        let refresh =
            first.values().map(|share| share.refresh(session("refresh", share.id())).unwrap());
        let mut shares = network.run(refresh).outputs().unwrap();
        let mut mixed = shares.clone();
        mixed.insert(id(1), first[&id(1)].clone());
        assert_ne!(rebuild(&mixed, &parties([1, 2, 30])), key, "old shares are of no use");

        // Disjoint and smaller; overlapping and larger; then with an old holder who does not deal.
        for (from, to) in [
            (parties([1, 2, 400]), committee(2, [7, 8, 9])),
            (parties([7, 9]), committee(4, [1, 7, 9, 11, 65_535])),
            (parties([1, 7, 9, 11]), committee(2, [11, 65_535])),
        ] {
            let outputs =
                network.run(reshare(&shares, &Handover { from, to: to.clone() })).outputs();
            shares = outputs.unwrap().into_iter().filter_map(|(id, s)| Some((id, s?))).collect();
            assert_eq!(Parties::new(shares.keys().copied()).as_ref(), Ok(to.holders()));
            assert_eq!(rebuild(&shares, &to.first_quorum()), key);
            for (&id, share) in &shares {
                assert_eq!(network.shares(id), [share.to_stored()]);
                assert_eq!(share.package().lineage(), origin.lineage());
            }
        }
        assert_eq!(shares[&id(11)].package().epoch(), 4);
        assert_eq!(network.shares(id(7)), []);
    }
}

#[test]
fn a_repair_may_have_more_helpers_than_it_needs() {
    let (_, shares) = dealt::<Ed25519>(&committee(3, [1, 2, 3, 4, 5]));
    let (helpers, lost) = (parties([1, 2, 4, 5]), &shares[&id(3)]);
    let help =
        |me| shares[&me].repair(session("repair", me), &helpers, id(3)).unwrap().map(|()| None);
    let recover =
        lost.package().recover(session("repair", id(3)), id(3), &helpers).unwrap().map(Some);
    let mut outputs =
        Network::new().run(helpers.iter().map(help).chain([recover])).outputs().unwrap();
    assert_eq!(outputs.remove(&id(3)).flatten().unwrap().to_bytes(), lost.to_bytes());
}

#[test]
fn impossible_plans_are_refused_at_once() {
    let (_, shares) = dealt::<Secp256k1>(&committee(2, [1, 2, 3]));
    let (share, start) = (&shares[&id(1)], || session("misuse", id(1)));
    let handover = |from| Handover { from, to: committee(2, [4, 5]) };
    let errors = [
        share.reshare(start(), &handover(parties([1]))).err(),
        share.reshare(start(), &handover(parties([1, 4]))).err(),
        share.reshare(start(), &handover(parties([2, 3]))).err(),
        share.package().join(start(), id(1), &handover(parties([1, 2]))).err(),
        share.repair(start(), &parties([1]), id(3)).err(),
        share.repair(start(), &parties([1, 2]), id(2)).err(),
        share.repair(start(), &parties([1, 2]), id(4)).err(),
        share.repair(start(), &parties([2, 3]), id(1)).err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::Misuse(_)))), "{errors:?}");
}

#[test]
fn one_key_that_is_split_twice_has_two_ids() {
    let (key, first) = dealt::<Secp256k1>(&committee(2, [1, 2]));
    let second = split(&key, None, &committee(2, [1, 2]), &mut tss_core::seeded_rng(8)).unwrap();
    assert_ne!(first[&id(1)].package().key_id(), second[&id(1)].package().key_id());
}

#[test]
fn a_derived_key_is_not_renewed_in_place_of_its_parent() {
    let rng = &mut tss_core::seeded_rng(1);
    let (key, lineage) = (Secret::<Secp256k1>::random(rng), bip32::Lineage::master([1; 32]));
    let shares = split(&key, Some(lineage), &committee(2, [1, 2, 3]), rng).unwrap();
    let share = &shares[&id(1)];
    for derived in [share.negated(), share.tweaked(key.expose()).unwrap()] {
        assert_eq!(derived.package().lineage(), None);
        let derived = Share::<Secp256k1>::from_bytes(&derived.to_bytes()).unwrap();
        let refresh = derived.refresh(session("refresh", id(1))).unwrap_err();
        let repair = derived.repair(session("repair", id(1)), &parties([1, 2]), id(3)).unwrap_err();
        assert!(refresh == repair && refresh.to_string().starts_with("this key is derived"));
    }
}

#[test]
fn a_package_needs_as_many_coefficients_as_its_threshold() {
    let (_, shares) = dealt::<Secp256k1>(&committee(3, [1, 2, 3, 4]));
    for threshold in [2, 4] {
        let commitment = shares[&id(1)].package().commitment().clone();
        let package = Package::new(committee(threshold, [1, 2, 3, 4]), commitment, None);
        assert_matches!(package, Err(Error::Invalid(_)));
    }
}

#[test]
fn a_scheme_s_own_reshare_needs_a_quorum_and_its_share() {
    let (_, shares) = dealt::<Secp256k1>(&committee(2, [1, 2, 3]));
    for (from, has_share) in [(parties([1]), true), (parties([1, 2]), false)] {
        let (share, handover) =
            (shares[&id(1)].clone(), Handover { from, to: committee(2, [1, 2]) });
        let party =
            session("own", id(1)).start("own", id(1), &parties([1, 2]), |channel| async move {
                let own = has_share.then_some(&share);
                protocols::redeal(&channel, share.package(), own, &handover).await
            });
        assert_matches!(Network::new().run([party.unwrap()]).outputs(), Err(Error::Misuse(_)));
    }
}

#[test]
fn commitments_of_two_lengths_have_no_sum() {
    let [short, long] = [2, 3].map(|threshold| {
        dealt::<Secp256k1>(&committee(threshold, [1, 2, 3])).1[&id(1)]
            .package()
            .commitment()
            .clone()
    });
    assert!(Feldman::sum([&short, &short]).is_some() && Feldman::sum([&short, &long]).is_none());
}
