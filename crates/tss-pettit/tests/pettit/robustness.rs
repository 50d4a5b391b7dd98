//! The last parties stop or lie, and the others finish.

use tss_core::{
    Bytes, Digest, Error,
    codec::{self, List},
};
use tss_curve::{Group, PublicScalar, Share};
use tss_sim::{Conditions, Packet};

use super::*;

type Parcels = ByParty<List<Secret<C>, 32768>>;
type Evidence = Vec<(PartyId, Secret<C>)>;
type Relayed = (usize, PartyId, Vec<tss_pettit::Chain>);

fn report(cheaters: Parties, absent: Parties) -> Report {
    Report { cheaters, absent }
}

fn spoil_parcel(victim: u64, by: Scalar) -> impl FnMut(&mut Parcels) + Send + 'static {
    move |parcels| {
        parcels
            .get_mut(&id(victim))
            .into_iter()
            .for_each(|shares| shares.0[0] = Secret::new(by + shares[0].expose()))
    }
}

/// The first `honest` all finish with one report and presignatures that sign. Returns that, and the rounds.
fn finish(
    parties: Vec<Party<Presigned>>,
    conditions: Conditions<'_>,
    threshold: usize,
    honest: usize,
) -> (Report, usize) {
    let outcome = Network::new().run_under(conditions, parties);
    let (mut reports, mut presignatures) = (Vec::new(), ByParty::new());
    for (id, result) in outcome.results.into_iter().take(honest) {
        let (mut made, report) = result.unwrap_or_else(|error| panic!("party {id}: {error}"));
        reports.push(report);
        presignatures.insert(id, made.pop().unwrap());
    }
    sign(presignatures, threshold).unwrap();
    reports.dedup();
    assert_eq!(reports.len(), 1, "{reports:?}");
    (reports.remove(0), outcome.report.rounds)
}

fn with_one_cheater(cheat: impl FnOnce(&mut Party<Presigned>)) -> Report {
    let mut parties = presigning(&signers(2, 4), Rule::Majority, 3);
    cheat(&mut parties[3]);
    finish(parties, Conditions::new(), 2, 3).0
}

/// It spoils the quick run, so that the robust one runs.
fn force_robust(party: &mut Party<Presigned>) {
    let (mut is_first, mut spoil) = (true, spoil_parcel(1, Scalar::ONE));
    party.cheat("parcels", move |parcels: &mut Parcels| {
        if std::mem::take(&mut is_first) {
            spoil(parcels)
        }
    });
}

#[test]
fn with_no_fault_it_takes_six_rounds_and_a_word_of_farewell() {
    assert_eq!(
        finish(presigning(&signers(2, 4), Rule::Majority, 3), Conditions::new(), 2, 4),
        (Report::default(), 7)
    );
}

#[test]
fn a_lie_at_each_step_is_survived_and_named() {
    type Products = Vec<(Point, Scalar)>;
    type Cheat = dyn Fn(&mut Party<Presigned>);
    let cheats: [&Cheat; 12] = [
        &|party| party.cheat("hidden", |points: &mut Vec<Point>| points.push(Point::generator())),
        &|party| {
            party.cheat("parcels", |parcels: &mut Parcels| {
                parcels.get_mut(&id(1)).unwrap().0.truncate(1)
            })
        },
        &|party| party.cheat("parcels", spoil_parcel(2, Scalar::ONE)),
        &|party| party.cheat("parcels", |parcels: &mut Parcels| drop(parcels.remove(&id(1)))),
        // A sharing of zero, and a blinding.
        &|party| {
            party.cheat("parcels", |parcels: &mut Parcels| {
                parcels.get_mut(&id(3)).unwrap().0[6] = Secret::new(Scalar::ONE)
            })
        },
        &|party| {
            party.cheat("parcels", |parcels: &mut Parcels| {
                parcels.get_mut(&id(3)).unwrap().0[10] = Secret::new(Scalar::ONE)
            })
        },
        &|party| party.cheat("shown", |points: &mut Vec<Point>| points[0] += Point::generator()),
        // One coefficient more would raise the threshold.
        &|party| party.cheat("shown", |points: &mut Vec<Point>| points.push(Point::generator())),
        &|party| party.cheat("products", |products: &mut Products| products[4].1 += Scalar::ONE),
        &|party| party.cheat("products", |products: &mut Products| products[1].1 += Scalar::ONE),
        &|party| {
            party.cheat("products", |products: &mut Products| products[3].0 += Point::generator())
        },
        // μ_i and its point agree with each other, and only the degree shows it.
        &|party| {
            party.cheat("products", |products: &mut Products| {
                products[0] = (products[0].0 + Point::generator(), products[0].1 + Scalar::ONE)
            })
        },
    ];
    for (index, cheat) in cheats.into_iter().enumerate() {
        assert_eq!(with_one_cheater(cheat), report(ids([4]), ids([])), "cheat {index}");
    }
}

#[test]
fn a_polynomial_of_another_degree_is_refused_though_its_shares_fit() {
    for wrong in [[1, 3], [3, 3], [2, 2], [2, 4]] {
        let cheat = move |lengths: &mut [usize; 2]| *lengths = wrong;
        let found = with_one_cheater(|party| party.cheat("lengths", cheat));
        assert_eq!(found, report(ids([4]), ids([])), "{wrong:?}");
    }
}

#[test]
fn a_dealing_that_copies_or_cancels_another_is_refused() {
    for factor in [Scalar::ONE, -Scalar::ONE] {
        let mut parties = presigning(&signers(2, 4), Rule::Majority, 1);
        for label in ["hidden", "shown"] {
            let original = Arc::new(std::sync::Mutex::new(Vec::new()));
            let seen = original.clone();
            parties[0]
                .cheat(label, move |it: &mut Vec<Point>| *original.lock().unwrap() = it.clone());
            parties[3].cheat(label, move |it: &mut Vec<Point>| {
                *it = seen.lock().unwrap().iter().map(|point| point * &factor).collect()
            });
        }
        assert_eq!(finish(parties, Conditions::new(), 2, 3).0, report(ids([4]), ids([])));
    }
}

/// Leaves its point in.
#[expect(clippy::ptr_arg, reason = "it is the fault point's type")]
fn drop_a_product(statements: &mut Vec<Bytes>) {
    if let Ok((view, said, parcels)) = codec::decode::<(Digest, Bytes, Vec<Bytes>)>(&statements[0])
        && let Ok((scalars, points)) = codec::decode::<(Vec<PublicScalar<C>>, Bytes)>(&said)
    {
        statements[0] = codec::encode(&(view, codec::encode(&(&scalars[1..], points)), parcels));
    }
}

fn forbid_opening(parties: &mut [Party<Presigned>]) {
    for party in parties {
        party.cheat("evidence", |keys: &mut Evidence| assert!(keys.is_empty(), "a parcel opened"));
    }
}

#[test]
fn a_false_complaint_or_two_stories_name_only_their_teller() {
    let cheats: [fn(&mut Party<Presigned>); 4] = [
        // Under another key, an honest parcel would open to nonsense.
        |party| party.cheat("evidence", |keys: &mut Evidence| keys.push((id(2), key()))),
        |party| party.cheat("statements", drop_a_product),
        |party| party.cheat("complaints", |dealers: &mut Parties| *dealers = ids([2])),
        |party| {
            party.cheat("statements", |statements: &mut Vec<Bytes>| {
                statements.extend((statements[0].len() > 1).then(|| vec![7].into()))
            })
        },
    ];
    for cheat in cheats {
        let both = |party: &mut Party<Presigned>| {
            [force_robust, cheat].iter().for_each(|cheat| cheat(party))
        };
        assert_eq!(with_one_cheater(both), report(ids([4]), ids([])));
    }
}

/// It speaks to one honest party only, or only in the last round, when nobody could pass that on.
#[test]
fn all_agree_on_a_speaker_whom_only_some_hear() {
    let to_one = with_one_cheater(|party| {
        force_robust(party);
        party.cheat("relayed", |(_, to, chains): &mut Relayed| chains.retain(|_| *to == id(2)));
    });
    let too_late = with_one_cheater(|party| {
        force_robust(party);
        let mut held = Vec::new();
        party.cheat("relayed", move |(round, to, chains): &mut Relayed| match round {
            1 => held = std::mem::take(chains),
            _ => chains.extend(held.iter().filter(|_| *to == id(2)).cloned()),
        });
    });
    assert_eq!([to_one, too_late], [Report::default(), report(ids([]), ids([4]))]);
}

#[test]
fn two_dealers_errors_do_not_cancel() {
    let mut parties = presigning(&signers(3, 7), Rule::Majority, 1);
    parties[5].cheat("parcels", spoil_parcel(1, Scalar::ONE));
    parties[6].cheat("parcels", spoil_parcel(1, -Scalar::ONE));
    assert_eq!(finish(parties, Conditions::new(), 3, 5).0, report(ids([6, 7]), ids([])));
}

fn round(packet: &Packet) -> usize {
    packet.route().rsplit(' ').next().unwrap().parse().unwrap_or(usize::MAX)
}

/// Its last message reaches party 1 alone.
#[test]
fn silence_from_any_round_on_is_survived_and_is_no_guilt() {
    let signers = signers(2, 4);
    for (is_forced, last) in
        (0..6).map(|last| (false, last)).chain((6..24).map(|last| (true, last)))
    {
        let mut parties = presigning(&signers, Rule::Majority, 1);
        forbid_opening(&mut parties);
        if is_forced {
            force_robust(&mut parties[3]);
        }
        let mute = |packet: Packet| {
            Vec::from_iter(
                (packet.from != id(4) || round(&packet) < last + usize::from(packet.to == id(1)))
                    .then_some(packet),
            )
        };
        let (Report { cheaters, absent }, _) =
            finish(parties, Conditions::new().tamper(mute), 2, 3);
        assert!(cheaters.is_empty() && ids([4]).includes(&absent), "round {last}");
    }
}

/// Only a complaint or a recovery opens a parcel.
#[test]
fn delaying_honest_messages_opens_nothing_and_names_nobody() {
    let signers = signers(2, 4);
    for first in 0..20 {
        let mut parties = presigning(&signers, Rule::Majority, 1);
        forbid_opening(&mut parties);
        // One share from each dealer is lost in the quick run, and later all that goes between two pairs.
        let is_lost = |packet: &Packet| {
            let (from, to) = (packet.from.get(), packet.to.get());
            round(packet) == 0 && to == from % 4 + 1
                || round(packet) >= first + 6 && (from <= 2) != (to <= 2)
        };
        let delay = |packet| Vec::from_iter((!is_lost(&packet)).then_some(packet));
        for result in
            Network::new().run_under(Conditions::new().tamper(delay), parties).results.into_values()
        {
            assert!(result.map_or_else(
                |error| error.culprits().is_empty(),
                |(_, report)| report.cheaters.is_empty()
            ));
        }
    }
}

#[test]
fn with_no_holder_to_spare_it_stops_and_names_the_cheater() {
    let mut parties = presigning(&signers(2, 3), Rule::Majority, 1);
    parties[2].cheat("parcels", spoil_parcel(2, Scalar::ONE));
    for result in Network::new().run(parties).results.into_values().take(2) {
        assert_eq!(
            result.unwrap_err(),
            Error::fault(id(3), "it cheated, and too few holders are left")
        );
    }
}

/// Its contribution is recovered, so lying after seeing the others' cannot change the key.
#[test]
fn key_generation_recovers_a_dealer_who_shows_a_false_commitment() {
    let generate = |lies_later: bool| {
        let start = |(id, member)| {
            tss_pettit::keygen::<C>(session("key", id), &member, &committee(3, 7)).unwrap()
        };
        let mut parties = Vec::from_iter(members(7).into_iter().map(start));
        parties.pop();
        if lies_later {
            parties[5].cheat("shown", |points: &mut Vec<Point>| points[0] += Point::generator());
        }
        let mut network = Network::new();
        let outputs =
            Vec::from_iter(network.run(parties).results.into_values().take(5).map(Result::unwrap));
        let stored = Share::<C>::from_bytes(&network.shares(id(1))[0].bytes).unwrap();
        assert!(
            outputs
                .iter()
                .all(|(share, report)| share.package() == stored.package()
                    && *report == outputs[0].1)
        );
        (*stored.package().key(), outputs[0].1.clone())
    };
    let ((honest, first), (recovered, second)) = (generate(false), generate(true));
    assert_eq!([first, second], [report(ids([]), ids([7])), report(ids([6]), ids([7]))]);
    assert_eq!(honest, recovered);
}

/// Three are silent, three deal wrongly, and three spoil one presignature each.
#[test]
#[ignore = "slow"]
fn slow_ten_of_twenty_eight_get_past_nine() {
    let mut parties = presigning(&signers(10, 28), Rule::Majority, 3);
    parties.truncate(25);
    parties[19].cheat("parcels", spoil_parcel(1, Scalar::ONE));
    parties[20].cheat("parcels", spoil_parcel(2, Scalar::ONE));
    parties[21].cheat("shown", |points: &mut Vec<Point>| points[0] += Point::generator());
    for (index, party) in parties[22..].iter_mut().enumerate() {
        party.cheat("products", move |products: &mut Vec<(Point, Scalar)>| {
            products[2 * index].1 += Scalar::ONE
        });
    }
    assert_eq!(
        finish(parties, Conditions::new(), 10, 19).0,
        report(ids([20, 21, 22, 23, 24, 25]), ids([26, 27, 28]))
    );
}

/// Only party 1 finishes the quick run, and it hears none of the honest votes against that.
#[test]
fn late_votes_do_not_give_two_keys() {
    let start = |(id, member)| {
        tss_pettit::keygen::<C>(session("key", id), &member, &committee(2, 4)).unwrap()
    };
    let mut parties = Vec::from_iter(members(4).into_iter().map(start));
    parties[3].cheat("statements", |votes: &mut Vec<Bytes>| {
        votes.iter_mut().filter(|vote| vote.len() == 1).for_each(|vote| vote[0] = 1)
    });
    parties[3].cheat("relayed", |(round, to, chains): &mut Relayed| {
        chains.retain(|_| *round == 1 || *to != id(1))
    });
    let is_lost = |packet: &Packet| match (packet.from.get(), packet.to.get()) {
        (4, 2 | 3) => round(packet) == 2,
        (2 | 3, 1) => round(packet) > 4,
        _ => false,
    };
    // In the quick run an empty message stands for silence, so that the cheater is not taken for gone.
    let meddle = |packet: Packet| match is_lost(&packet) {
        true if round(&packet) == 2 => vec![packet.with_payload(&[0])],
        is_lost => Vec::from_iter((!is_lost).then_some(packet)),
    };
    let mut results = Network::new().run_under(Conditions::new().tamper(meddle), parties).results;
    assert!(results.remove(&id(1)).unwrap().is_err() && results.remove(&id(2)).unwrap().is_ok());
}

/// Party 1 alone sees both of the cheater's stories, since nothing that it passes on arrives.
#[test]
fn a_story_that_only_one_hears_frames_nobody() {
    for broadcast in 1..8 {
        let (mut parties, mut count) = (presigning(&signers(2, 4), Rule::Majority, 1), 0);
        force_robust(&mut parties[3]);
        parties[3].cheat("statements", move |statements: &mut Vec<Bytes>| {
            statements.extend((count == broadcast).then(|| vec![7].into()));
            count += 1;
        });
        parties[3].cheat("relayed", |(round, to, chains): &mut Relayed| {
            if *round == 1 && chains.len() == 2 && *to != id(1) {
                chains.clear();
            }
        });
        let second_round = 8 + 2 * broadcast;
        let mute = |packet: Packet| {
            vec![if packet.from == id(1) && round(&packet) == second_round {
                packet.with_payload(&[1, 0])
            } else {
                packet
            }]
        };
        for result in Network::new()
            .run_under(Conditions::new().tamper(mute), parties)
            .results
            .into_values()
            .take(3)
        {
            let named = result.map_or_else(
                |error| error.culprits().to_vec(),
                |(_, report)| report.cheaters.as_slice().to_vec(),
            );
            assert!(
                named.iter().all(|&culprit| culprit == id(4)),
                "broadcast {broadcast}: {named:?}"
            );
        }
    }
}

#[test]
fn nothing_is_reserved_for_a_signer_who_was_absent() {
    let mut parties = presigning(&signers(2, 4), Rule::Reserved(ids([1, 4])), 1);
    parties.pop();
    assert!(Network::new().run(parties).results.values().all(Result::is_err));
}
