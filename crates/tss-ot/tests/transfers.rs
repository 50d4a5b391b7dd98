//! Correlations by their definition, and a cheat at each check.

use std::sync::LazyLock;

use proptest::{prelude::*, test_runner::RngSeed};
use tss_core::{Bytes, Digest, Transcript, seeded_rng};
use tss_ot::*;

fn session() -> Transcript {
    Transcript::new("test")
}

fn set_up<B: BaseOt>(
    key: &[u8],
    alter: impl FnOnce(&mut Reply),
) -> Result<(AllSeeds, PuncturedSeeds), Refusal> {
    let rng = &mut seeded_rng(1);
    let (setup, request) = Setup::<B>::request(&session(), key, rng);
    let (all, mut reply) = Setup::<B>::respond(&session(), 2 * key.len(), &request, rng)?;
    alter(&mut reply);
    Ok((all, setup.finish(&reply)?))
}

/// Every digit occurs in it, and the first is 1.
const KEY: [u8; 16] = 0x0123_4567_89ab_cdef_5a3c_f00f_9966_7e81u128.to_le_bytes();

fn pair<B: BaseOt>() -> (Receiver, Sender) {
    let (all, punctured) = set_up::<B>(&KEY, |_| ()).unwrap();
    (Receiver::new(all), Sender::new(punctured))
}

static PAIR: LazyLock<(Receiver, Sender)> = LazyLock::new(pair::<Ristretto>);

fn assert_correlated((receiver, sender): &(Receiver, Sender), choices: &[u8]) {
    let (extension, chosen) = receiver.choose(&session(), choices, &mut seeded_rng(2));
    let rows = sender.accept(&session(), 8 * choices.len(), &extension).unwrap();
    assert_eq!((rows.len(), chosen.len()), (8 * choices.len(), 8 * choices.len()));
    for (j, (row, chosen)) in rows.iter().zip(chosen.iter()).enumerate() {
        assert_eq!(
            row ^ chosen,
            sender.delta() * u128::from(choices[j / 8] >> (j % 8) & 1),
            "row {j}"
        );
    }
}

#[test]
fn the_key_s_owner_has_all_seeds_but_one_for_each_digit() {
    for (all, punctured) in
        [set_up::<Ristretto>(&KEY, |_| ()).unwrap(), set_up::<MlKem>(&KEY[..10], |_| ()).unwrap()]
    {
        assert_eq!(all.id, punctured.shifted.id);
        let digits = punctured.key.iter().flat_map(|byte| [byte & 15, byte >> 4]).map(usize::from);
        for ((all, shifted), digit) in
            all.seeds.iter().zip(punctured.shifted.seeds.iter()).zip(digits)
        {
            assert!(
                (1..16).all(|y| shifted[y] == all[y ^ digit]) && !shifted.contains(&all[digit])
            );
        }
    }
}

#[test]
fn a_whole_batch_is_correlated_on_post_quantum_base_ots() {
    let mut choices = vec![0; MAX_BATCH / 8];
    seeded_rng(3).fill_bytes(&mut choices);
    assert_correlated(&pair::<MlKem>(), &choices);
}

#[test]
fn a_cheat_in_a_tree_is_caught() {
    // The first digit is 1, so the sender uses side 1 at every later depth.
    let cheats: [fn(&mut Tree); 5] = [
        |tree| tree.sums.0[0][1][0] ^= 1,
        |tree| tree.sums.0[1][1][9] ^= 1,
        |tree| tree.sums.0[2][1][15] ^= 1,
        |tree| tree.tag_sum.0[0] ^= 1,
        |tree| tree.tag_hash.0[31] ^= 1,
    ];
    for cheat in cheats {
        assert_eq!(
            set_up::<Ristretto>(&KEY[..1], |reply| cheat(&mut reply.trees.0[0])).err(),
            Some(Refusal::Cheat)
        );
    }
    assert_eq!(set_up::<MlKem>(&KEY[..1], |reply| reply.base[0] ^= 1).err(), Some(Refusal::Cheat));
}

#[test]
fn malformed_set_ups_are_refused() {
    fn check<B: BaseOt>(bad_bytes: &[u8]) {
        let rng = &mut seeded_rng(1);
        let (_, request) = Setup::<B>::request(&session(), &[7], rng);
        let overwritten = bad_bytes.iter().map(|&byte| [&[byte; 32], &request[32..]].concat());
        for bad in overwritten.chain([request[1..].to_vec(), request.repeat(2)]) {
            assert_eq!(
                Setup::<B>::respond(&session(), 2, &bad, rng).err(),
                Some(Refusal::Malformed)
            );
        }
        let cuts: [fn(&mut Reply); 2] =
            [|reply| reply.base = reply.base[1..].into(), |reply| reply.trees.0.truncate(1)];
        assert!(
            cuts.into_iter().all(|cut| set_up::<B>(&[7], cut).err() == Some(Refusal::Malformed))
        );
    }
    check::<Ristretto>(&[0, 0xff]);
    check::<MlKem>(&[0xff]);
    assert_eq!(
        set_up::<Ristretto>(&[7], |reply| reply.base = Bytes::zeroed(32)).err(),
        Some(Refusal::Malformed)
    );
}

#[test]
fn a_base_ot_takes_no_other_length_and_no_unreduced_coefficient() {
    fn check<B: BaseOt>() -> Vec<u8> {
        let rng = &mut seeded_rng(1);
        let (state, request) = B::request(&session(), &[0.into()], rng);
        for bad in [&request[..request.len() - 1], &[&request[..], &[0]].concat()] {
            assert!(B::respond(&session(), bad, rng).is_none());
        }
        let (_, reply) = B::respond(&session(), &request, rng).unwrap();
        assert!(
            B::finish(&state, &reply).is_some() && B::finish(&state, &reply.repeat(2)).is_none()
        );
        request
    }
    check::<Ristretto>();
    let mut request = check::<MlKem>();
    request[..2].copy_from_slice(&3329u16.to_le_bytes());
    assert!(MlKem::respond(&session(), &request, &mut seeded_rng(1)).is_none());
}

#[test]
fn a_batch_over_the_limit_is_refused_though_its_message_fits() {
    let (receiver, sender) = &*PAIR;
    let (mut corrections, _) = receiver.extend(&session(), &[0; 16], &mut seeded_rng(2));
    let block = corrections.bits.len() / 2;
    corrections.bits = Bytes::zeroed(block * (MAX_BATCH / 128 + 2));
    let refusal = sender.extend(&session(), MAX_BATCH + 1, &corrections).err();
    assert_eq!(refusal, Some(Refusal::Malformed));
}

#[test]
fn a_repeated_request_gets_other_secrets() {
    let rng = &mut seeded_rng(1);
    let (_, request) = Ristretto::request(&session(), &[0.into()], rng);
    let (secrets, _) = Ristretto::respond(&session(), &request.repeat(2), rng).unwrap();
    assert!((0..2).all(|side| secrets[0][side].expose() != secrets[1][side].expose()));
}

#[test]
fn one_cheat_in_an_extension_ends_the_sender_for_every_session() {
    let coin = Digest([9; 32]);
    let cheats: [fn(&mut Corrections, &mut Check); 5] = [
        |corrections, _| corrections.bits[0] ^= 1,
        |corrections, _| corrections.bits[47] ^= 0x80,
        |corrections, _| corrections.nonce.0[0] ^= 1,
        |_, check| check.choices[0] ^= 1,
        |_, check| check.columns.0[0] ^= 1,
    ];
    for cheat in cheats {
        let ((receiver, sender), rng) = (pair::<Ristretto>(), &mut seeded_rng(2));
        let mut start = |cheat: fn(&mut Corrections, &mut Check)| {
            let (mut corrections, unproved) = receiver.extend(&session(), &[5; 32], rng);
            let (mut check, _) = unproved.prove(&coin);
            cheat(&mut corrections, &mut check);
            (sender.extend(&session(), 256, &corrections).unwrap(), check)
        };
        let results = [start(|_, _| ()), start(cheat), start(|_, _| ())]
            .map(|(unchecked, check)| unchecked.verify(&coin, &check).err());
        assert_eq!(results, [None, Some(Refusal::Cheat), Some(Refusal::Retired)]);
    }
}

#[test]
fn streams_and_pads_never_repeat_and_a_wrong_size_retires_nothing() {
    let ((receiver, sender), rng) = (&*PAIR, &mut seeded_rng(2));
    let [(first, rows), (second, other_rows)] =
        [(); 2].map(|()| receiver.choose(&session(), &[0; 4], rng));
    assert!(first.0.bits != second.0.bits && rows != other_rows);
    for count in [129, MAX_BATCH + 1] {
        assert_eq!(sender.accept(&session(), count, &first).err(), Some(Refusal::Malformed));
    }

    let row = sender.accept(&session(), 32, &first).unwrap()[0];
    let pad = |nonce, index, row| {
        let mut pad = [0; 40];
        Pads::new(&first.id(&session()), &Digest([nonce; 32])).fill(index, row, &mut pad);
        pad
    };
    assert_eq!(pad(0, 0, row), pad(0, 0, rows[0]));
    assert!(
        ![pad(1, 0, row), pad(0, 1, row), pad(0, 0, row ^ sender.delta())]
            .contains(&pad(0, 0, row))
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_number_of_ots_is_correlated(choices in prop::collection::vec(any::<u8>(), 0..3000)) {
        assert_correlated(&PAIR, &choices);
    }
}
