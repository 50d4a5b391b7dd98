//! A cheat at each check, by the last party.

use std::{assert_matches, collections::BTreeSet};

use futures_util::future::join;
use tss_core::{
    Bytes, Channel, Digest, Error, Parties, Party, Result, Seed, Session, SessionId, codec,
    seeded_rng,
};
use tss_mpc::{Bits, Buffer, Factory, Interactive, MODULUS, Numbers, Triples};
use tss_ot::{Corrections, Reply};
use tss_sim::{Conditions, Network, Packet};

use crate::parties;

const FORGED: &str = "a share does not match its tag";

/// Uses every part of the engine to find that a sum of ones is small.
async fn protocol(channel: Channel) -> Result<bool> {
    let mut factory = Factory::new(&channel.child("prepare", 0)).await?;
    factory.expect(4000);
    let (check, masks) = (
        factory.range_checks::<Interactive>(&[2]).await?.remove(0),
        factory.random_numbers(2).await?,
    );
    let engine = factory.finish()?;
    let values = engine.input(&channel, masks, &[1, 1]).await?;
    check.all_within(&engine, &channel, &values, &[5, 5]).await
}

/// The first-hand error of the honest parties, none of whom may finish.
fn caught(count: usize, cheat: impl FnOnce(&mut Party<bool>)) -> Error {
    let mut parties = parties(count, protocol);
    cheat(parties.last_mut().unwrap());
    let mut results = Network::new().run(parties).results;
    results.pop_last();
    Error::first_hand(results.into_values().map(Result::unwrap_err)).unwrap()
}

fn cheater(count: usize) -> Parties {
    Parties::numbered([(count * count) as u64]).unwrap()
}

/// A check among all names the cheater only if there is no one else.
fn assert_stopped(reason: &'static str, cheat: impl Fn(&mut Party<bool>)) {
    assert_eq!(caught(2, &cheat), Error::fault(cheater(2), reason));
    assert_eq!(caught(3, &cheat), Error::Unattributed(reason));
}

fn assert_named(reason: &'static str, cheat: impl Fn(&mut Party<bool>)) {
    (2..=3)
        .for_each(|count| assert_eq!(caught(count, &cheat), Error::fault(cheater(count), reason)));
}

#[test]
fn inconsistent_transfers_name_their_sender() {
    const REASON: &str = "its oblivious transfers are inconsistent";
    assert_named(REASON, |party| {
        party.cheat("trees", |(bits, _): &mut (Reply, Reply)| bits.trees.0[3].tag_hash.0[0] ^= 1)
    });
    assert_named(REASON, |party| {
        party.cheat("trees", |(_, numbers): &mut (Reply, Reply)| {
            numbers.trees.0[3].tag_sum.0[0] ^= 1
        })
    });
    // Another bit, or another number, in every digit. There are 22 for bits, and 20 mod q.
    for digits in [22, 20] {
        assert_named(REASON, |party| {
            party.cheat("corrections", move |Corrections { bits, .. }: &mut Corrections| {
                let (height, is_for_bits) = (bits.len() / digits, bits.len() % (22 * 16) == 0);
                bits.chunks_mut(height)
                    .filter(|_| is_for_bits == (digits == 22))
                    .for_each(|digit| digit[0] ^= 1);
            });
        });
    }
}

#[test]
fn other_shares_towards_one_peer_are_caught() {
    let error = caught(3, |party| {
        let mut is_first = true;
        party.cheat("towards", move |bits: &mut Bytes| {
            bits[0] ^= u8::from(std::mem::take(&mut is_first))
        });
    });
    assert_eq!(error, Error::fault(cheater(3), "its oblivious transfers are inconsistent"));
}

#[test]
fn a_second_global_key_is_caught() {
    let error = caught(3, |party| {
        let mut is_first = true;
        party.cheat("global key", move |delta: &mut Bytes| {
            delta[9] ^= u8::from(std::mem::take(&mut is_first))
        });
    });
    assert_eq!(error, Error::Unattributed("a party has more than one global key"));
}

#[test]
fn wrong_triples_are_caught() {
    assert_stopped("a triple is wrong", |party| {
        party.cheat("products", |words: &mut Vec<u64>| words[1] ^= 1)
    });
    // Each of these guesses one x.
    assert_stopped("a triple is wrong", |party| {
        party.cheat("tables", |tables: &mut Bytes| {
            (0..40).for_each(|triple| tables[16 * triple + 5] ^= 1)
        })
    });
    assert_stopped(FORGED, |party| {
        party.cheat("differences", |words: &mut Vec<u64>| words[0] ^= 1)
    });
    for part in 0..3 {
        assert_stopped(FORGED, |party| {
            party.cheat("triples", move |triples: &mut Triples| {
                swap_lanes(triples.parts_mut()[part])
            })
        });
    }
}

fn swap_lanes(bits: &mut Bits) {
    *bits = bits.gather(&Vec::from_iter((0..bits.lanes()).rev()));
}

#[test]
fn wrong_edabits_are_caught() {
    type Claimed = Vec<Buffer<u32>>;
    let cheats: [fn(&mut Claimed); 4] = [
        |claimed| claimed[0][0] ^= 1,
        |claimed| claimed[1][7] ^= 4,
        // The errors cancel in every bucket but that of the public zero.
        |claimed| {
            claimed[0].iter_mut().for_each(|head| *head = (*head + 1) % MODULUS);
            claimed[1].iter_mut().for_each(|member| *member = (*member + MODULUS - 1) % MODULUS);
        },
        |claimed| claimed[0][1] |= 0x7f_e001,
    ];
    for cheat in cheats {
        assert_stopped("an edaBit is wrong", |party| party.cheat("edaBits", cheat));
    }
    assert_stopped(FORGED, |party| {
        party.cheat("mask bits", |bits: &mut Vec<Bits>| bits.swap(0, 1))
    });
}

/// Its bits are right mod q, so only the range check stands in its way.
#[test]
fn a_share_with_q_to_spare_is_caught() {
    let mut parties = parties(2, |channel| async move {
        let mut factory = Factory::new(&channel).await?;
        let zero = factory.random_numbers(1).await?.map(1, |_, _| ());
        factory.to_bits(&zero).await.map(drop)
    });
    parties[1].cheat("edaBits", |claimed: &mut Vec<Buffer<u32>>| claimed[0][0] += MODULUS);
    let error = Network::new().run(parties).results.pop_first().unwrap().1;
    assert_eq!(error, Err(Error::fault(cheater(2), "an edaBit is wrong")));
}

#[test]
fn a_commitment_binds() {
    const REASON: &str = "its coin does not match its commitment";
    assert_named(REASON, |party| party.cheat("coin", |seed: &mut Seed| *seed = [0; 32].into()));
    assert_named(REASON, |party| party.cheat("committed", |bits: &mut Bytes| bits[0] ^= 1));
    assert_named(REASON, |party| party.cheat("committed", |sum: &mut u128| *sum ^= 1));
}

#[test]
fn a_wrong_share_or_tag_under_any_key_is_caught() {
    // The share, and then each of the four tags towards the first peer.
    for altered in 0..5 {
        let cheat = move |numbers: &mut Numbers| {
            let mut planes = 0..;
            *numbers = numbers.map(numbers.lanes(), |plane, copy| {
                copy.copy_from_slice(plane);
                copy[1] = (copy[1] + u32::from(planes.next() == Some(altered))) % MODULUS;
            });
        };
        assert_eq!(
            caught(2, |party| party.cheat("masked values", cheat)),
            Error::fault(cheater(2), FORGED)
        );
    }
    assert_stopped(FORGED, |party| party.cheat("failures", swap_lanes));
}

#[test]
fn one_failure_retires_the_set_up_for_every_session() {
    let parties = parties(2, |channel| async move {
        let mut factory = Factory::new(&channel).await?;
        let (mut first, second) =
            (factory.random_bits(1, 9).await?, factory.random_bits(1, 9).await?);
        let engine = factory.finish()?;
        if channel.me().get() > 1 {
            swap_lanes(&mut first[0]);
        }
        let failure = engine.open_bits(&channel, "first", &first).await.err();
        Ok((
            failure,
            engine.open_bits(&channel, "second", &second).await.err(),
            engine.is_retired(),
        ))
    });
    let mut log = Vec::new();
    let outcome = Network::new()
        .run_under(Conditions::new().record(&mut log), parties)
        .outputs()
        .unwrap()
        .pop_first();
    let retired = Error::Unattributed("an earlier failure has retired this set-up");
    assert_eq!(outcome.unwrap().1, (Some(Error::fault(cheater(2), FORGED)), Some(retired), true));
    assert!(!log.iter().any(|packet| packet.route().ends_with("second")));
}

#[test]
fn two_forged_openings_in_flight_get_one_verdict() {
    let parties = parties(2, |channel| async move {
        let mut factory = Factory::new(&channel).await?;
        let mut bits = factory.random_bits(2, 9).await?;
        let engine = factory.finish()?;
        if channel.me().get() > 1 {
            bits.iter_mut().for_each(swap_lanes);
        }
        let first = engine.open_bits(&channel, "first", &bits[..1]);
        let (first, second) = join(first, engine.open_bits(&channel, "second", &bits[1..])).await;
        Ok([first.err(), second.err()])
    });
    let errors = Network::new().run(parties).results.pop_first().unwrap().1.unwrap();
    let retired = Error::Unattributed("an earlier failure has retired this set-up");
    assert_eq!(errors, [Some(Error::fault(cheater(2), FORGED)), Some(retired)]);
}

#[test]
fn two_stories_among_three_change_no_result_and_frame_nobody() {
    let (everyone, last) = (Parties::numbered([1, 4, 9]).unwrap(), cheater(3).as_slice()[0]);
    let seeded = |seed| {
        let session = Session::new(SessionId::named("test"), &mut seeded_rng(seed));
        let mut all = parties(3, protocol);
        all[2] = session.start("test", last, &everyone, protocol).unwrap();
        all
    };
    let [log, twin] = [10, 11].map(|seed| {
        let mut log = Vec::new();
        Network::new()
            .run_under(Conditions::new().record(&mut log), seeded(seed))
            .outputs()
            .unwrap();
        log
    });
    let mut kinds = BTreeSet::new();
    let to_first = log.iter().filter(|packet| packet.from == last && packet.to.get() == 1);
    for first in to_first.filter(|packet| kinds.insert(kind(packet))) {
        let mut results =
            Network::new().run_under(Conditions::new().split(first, &twin), seeded(10)).results;
        results.pop_last();
        for result in results.into_values() {
            let is_harmless =
                result.unwrap_or_else(|it| it.culprits().iter().all(|&id| id == last));
            assert!(is_harmless, "{}", first.route());
        }
    }
    assert!(kinds.len() > 20);
}

fn kind(packet: &Packet) -> String {
    packet.route().replace(|c: char| c.is_ascii_digit(), "")
}

/// The cheater has seen the honest party's side of the check on triples, and falls silent.
#[test]
fn a_stalled_check_retires_the_factory() {
    let parties = parties(2, |channel| async move {
        let mut factory = Factory::new(&channel).await?;
        Ok((
            factory.triples(1, 1).await.is_err(),
            factory.random_bits(1, 1).await.is_err(),
            factory.finish().is_err(),
        ))
    });
    let stall = |packet: Packet| {
        Vec::from_iter(
            (packet.from.get() == 1 || !packet.route().ends_with("check.0/coin")).then_some(packet),
        )
    };
    let mut results = Network::new().run_under(Conditions::new().tamper(stall), parties).results;
    assert_eq!(results.pop_first().unwrap().1, Ok((true, true, true)));
}

/// One message of each kind is cut, lengthened inside, or has a bit flipped.
#[test]
fn no_altered_message_changes_the_result_or_frames_anyone() {
    let mut log = Vec::new();
    Network::new()
        .run_under(Conditions::new().record(&mut log), parties(2, protocol))
        .outputs()
        .unwrap();
    let (mut kinds, mut stopped) = (BTreeSet::new(), 0);
    for target in log.iter().filter(|packet| packet.from.get() > 1 && kinds.insert(kind(packet))) {
        let payload = target.envelope().payload;
        let flipped = |at: usize| {
            Vec::from_iter(
                payload.iter().enumerate().map(|(index, byte)| byte ^ u8::from(index == at)),
            )
        };
        // Where it starts with a short string of bytes, that is one shorter.
        let shortened = [&[payload[0].wrapping_sub(1)], &payload[2..]].concat();
        for payload in [shortened, flipped(payload.len() / 3), flipped(payload.len() - 1)] {
            let replace = |packet| {
                vec![if packet == *target { target.with_payload(&payload) } else { packet }]
            };
            let mut results = Network::new()
                .run_under(Conditions::new().tamper(replace), parties(2, protocol))
                .results;
            match results.pop_first().unwrap().1 {
                Ok(verdict) => assert!(verdict, "{}", target.route()),
                Err(Error::Fault { culprits, .. }) if culprits == cheater(2) => stopped += 1,
                Err(error) => {
                    assert_matches!(error, Error::Aborted { .. }, "{}: {error}", target.route())
                }
            }
        }
    }
    assert!(
        kinds.len() > 20 && stopped > 5 * kinds.len() / 2,
        "{stopped} of {} kinds",
        kinds.len()
    );
}

#[test]
fn a_list_of_the_wrong_length_or_range_is_malformed() {
    const REASON: &str = "it sent a malformed message";
    assert_named(REASON, |party| party.cheat("tables", |it: &mut Bytes| *it = it[16..].into()));
    assert_named(REASON, |party| party.cheat("input", |it: &mut Buffer<u32>| it[0] = MODULUS));
    assert_named(REASON, |party| {
        party.cheat("input", |it: &mut Buffer<u32>| *it = Buffer::zeroed(3))
    });
    let error = caught(3, |party| party.cheat("terms", |terms: &mut Vec<u128>| terms.push(0)));
    assert_eq!(error, Error::fault(cheater(3), REASON));
}

/// The honest party's error, if `rewrite` changes those of the cheater's messages that it wants to.
fn rewritten(rewrite: impl Fn(&str, &[u8]) -> Option<Bytes>) -> Result<bool> {
    let alter = |packet: Packet| {
        let new =
            rewrite(packet.route(), packet.envelope().payload).filter(|_| packet.from.get() > 1);
        vec![new.map(|payload| packet.with_payload(&payload)).unwrap_or(packet)]
    };
    let outcome = Network::new().run_under(Conditions::new().tamper(alter), parties(2, protocol));
    outcome.results.into_values().next().unwrap()
}

#[test]
fn an_announcement_must_cover_exactly_what_was_sent() {
    type Parts = Vec<(Vec<Digest>, Bytes)>;
    let announcing = |change: fn(&mut Parts)| {
        rewritten(|route, payload| {
            let statement: Bytes =
                codec::decode(payload).ok().filter(|_| route.ends_with("announcement"))?;
            let mut parts = codec::decode(&statement).unwrap();
            change(&mut parts);
            Some(codec::encode(&codec::encode(&parts)))
        })
    };
    let malformed = Err(Error::malformed(cheater(2).as_slice()[0]));
    assert_eq!(announcing(Vec::clear), malformed);
    assert_eq!(announcing(|parts| parts[0].0.clear()), malformed);
    let other = Error::fault(cheater(2), "it announced other corrections than it sent");
    assert_eq!(announcing(|parts| parts[0].0[0].0[0] ^= 1), Err(other));
}

#[test]
fn an_opening_has_no_shares_to_spare() {
    for is_confirmation in [false, true] {
        let error = rewritten(|route, payload| {
            let (shares, tags): (Bytes, Digest) = codec::decode(payload).ok()?;
            let is_target =
                if is_confirmation { shares.is_empty() } else { route.ends_with("factors") };
            is_target.then(|| codec::encode(&([&*shares, &[0; 8]].concat(), tags)))
        });
        assert_eq!(error, Err(Error::malformed(cheater(2).as_slice()[0])), "{is_confirmation}");
    }
}

#[test]
fn a_set_up_serves_only_its_parties_and_sizes_and_only_while_it_is_whole() {
    let mut parties = parties(3, |channel| async move {
        let alone = channel.child_among("alone", 0, &channel.me().into())?;
        let pair = channel.child_among("pair", 0, &Parties::numbered([1, 4])?)?;
        let mut factory = Factory::new(&pair).await?;
        let (numbers, engine) = (factory.random_numbers(1).await?, factory.engine().clone());
        let misuses = [
            Factory::new(&alone).await.err(),
            factory.edabits(1 << 40).await.err(),
            factory.to_bits(&numbers.slice(0..0)).await.err(),
            factory.random_numbers(1 << 19).await.err(),
            engine.input(&channel, numbers, &[1]).await.err(),
        ];
        engine.require(false, "a cheat").unwrap_err();
        Ok((
            misuses,
            [factory.random_bits(1, 1).await.err(), engine.show_zero(&pair, "zero", &[]).err()],
        ))
    });
    parties.pop();
    let (misuses, retired) = Network::new().run(parties).outputs().unwrap().pop_first().unwrap().1;
    let causes =
        ["two parties or more", "a conversion", "a conversion", "a batch", "other parties"];
    for (error, cause) in misuses.into_iter().zip(causes) {
        assert_matches!(&error, Some(Error::Misuse(why)) if why.contains(cause));
    }
    let expected = Some(Error::Unattributed("an earlier failure has retired this set-up"));
    assert_eq!(retired, [expected.clone(), expected]);
}
