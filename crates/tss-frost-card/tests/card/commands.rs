//! Each refusal of a command in the clear, by its number on the wire.

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tss_frost_card::apdu::*;

use crate::*;

#[track_caller]
fn refuses(card: &Emulator, header: [u8; 3], data: &[u8], word: u16) {
    assert_eq!(send(card, header, data), Err(Status(word)), "{header:02x?}");
}

/// Encodings of no point, with the lengths of compressed and uncompressed ones.
fn bad_points() -> Vec<Vec<u8>> {
    let good = foreign()[..33].to_vec();
    let long = k256::PublicKey::from_sec1_bytes(&good).unwrap();
    let long = elliptic_curve::sec1::ToSec1Point::to_sec1_point(&long, false).as_bytes().to_vec();
    let tagged = |tag, bytes: &[u8]| [&[tag], &bytes[1..]].concat();
    vec![
        vec![0; 33],
        vec![0; 65],
        tagged(2, &[0; 33]),
        tagged(4, &[0; 65]),
        tagged(3, &[0xff; 33]),
        tagged(4, &good),
        tagged(5, &good),
        tagged(2, &long),
        tagged(6 + long[64] % 2, &long),
        [&long[..64], &[long[64] ^ 1]].concat(),
    ]
}

#[test]
fn malformed_apdus_are_refused() {
    let card = loaded();
    for bytes in [
        &[][..],
        &[0, 6, 0],
        &[0, 2, 2, 0, 2, 9],
        &[0, 2, 1, 0, 1, 9, 9, 9],
        &[0, 6, 0, 0, 0, 0, 0],
    ] {
        assert_eq!(card.process(bytes), [0x67, 0x00], "{bytes:?}");
    }
    assert_eq!(card.process(&[0x80, GROUP_KEY, 0, 0]), [0x6E, 0x00]);
    refuses(&card, [0x09, 0, 0], &[], 0x6D00);
    refuses(&card, [INITIALIZE, 0, 0], &[], 0xEE00);
    refuses(&card, [SELECT, 4, 0], b"another", 0x6A82);
    refuses(&card, [SELECT, 0, 0], AID, 0x6A82);
    for instruction in [COMMIT, COMMITMENT, SIGN, RESET, GROUP_KEY, CARD_KEY, OPEN] {
        refuses(&card, [instruction, 0, 1], &[], 0x6A86);
    }
    for instruction in [RESET, GROUP_KEY, CARD_KEY] {
        refuses(&card, [instruction, 1, 0], &[], 0x6A86);
        refuses(&card, [instruction, 0, 0], &[1], 0x6700);
    }
    refuses(&card, [COMMIT, 1, 0], &[], 0x6700);
    refuses(&card, [SIGN, 1, 0], &[1, 2], 0x6700);
}

#[test]
fn a_command_may_end_with_le() {
    let card = loaded();
    let key = trio()[0].group().package().key().as_bytes().to_vec();
    assert_eq!(outcome(&card.process(&[0, GROUP_KEY, 0, 0, 33])), Ok(key));
    assert_eq!(card.process(&[command([SELECT, 4, 0], AID), vec![0]].concat()), [0x90, 0]);
}

#[test]
fn a_card_without_a_key_says_so() {
    for instruction in [COMMIT, COMMITMENT, SIGN, GROUP_KEY] {
        refuses(&blank(Access::Open), [instruction, 0, 0], &[], 0xEE01);
    }
}

#[test]
fn setup_checks_every_field() {
    let (card, key) = (blank(Access::Open), key_of(&trio()[0]));
    refuses(&card, [SETUP, 2, 13], &key, 0xEE04);
    for [threshold, parties] in [[0, 3], [4, 3], [0, 0], [200, 12]] {
        refuses(&card, [SETUP, threshold, parties], &key, 0xEE11);
    }
    for id in [0, 13, 128, 255] {
        refuses(&card, [SETUP, 2, 3], &[&[id], &key[1..]].concat(), 0xEE12);
    }
    let mut order = (-k256::Scalar::ONE).to_bytes();
    order[31] += 1;
    for share in [[0; 32], order.into(), [0xff; 32]] {
        refuses(&card, [SETUP, 2, 3], &[&key[..1], &share, &key[33..]].concat(), 0xEE13);
    }
    for point in bad_points() {
        refuses(&card, [SETUP, 2, 3], &[&key[..33], &point].concat(), 0xEE14);
    }
    let padded = [key.clone(), vec![0; 189]].concat();
    for length in (0..=255).filter(|length| ![66, 98].contains(length)) {
        refuses(&card, [SETUP, 2, 3], &padded[..length], 0x6700);
    }
    assert_eq!(send(&card, [SETUP, 2, 3], &key), Ok(vec![]));
}

#[test]
fn a_commitment_needs_two_points_and_an_id() {
    let (card, good) = (loaded(), foreign());
    for bad in bad_points() {
        refuses(&card, [COMMITMENT, 2, 0], &bad.repeat(2), 0xEE14);
        if bad.len() == 33 {
            refuses(&card, [COMMITMENT, 2, 0], &[&bad, &good[33..]].concat(), 0xEE14);
            refuses(&card, [COMMITMENT, 2, 0], &[&good[..33], &bad].concat(), 0xEE14);
        }
    }
    for id in [0, 13, 16, 128, 255] {
        refuses(&card, [COMMITMENT, id, 0], &good, 0xEE12);
    }
    for length in [0, 33, 65, 67, 98, 129, 131, 255] {
        refuses(&card, [COMMITMENT, 2, 0], &good.repeat(4)[..length], 0x6700);
    }
}

#[test]
fn a_bad_list_is_refused_and_costs_the_nonces() {
    let (card, other) = (loaded(), foreign());
    let cases: [(&[u8], u16); 6] = [
        (&[1, 2, 3, 4], 0xEE05),
        (&[1, 3, 2], 0xEE06),
        (&[1, 2, 2], 0xEE06),
        (&[], 0xEE07),
        (&[1], 0xEE07),
        (&[2, 3], 0xEE08),
    ];
    for (ids, word) in cases {
        let own = commit(&card);
        let list = |&id| send(&card, [COMMITMENT, id, 0], if id == 1 { &own } else { &other });
        let listed = ids.iter().try_for_each(|id| list(id).map(drop));
        assert_eq!(listed.and_then(|()| send(&card, [SIGN, 0, 0], &[])), Err(Status(word)));
        assert_eq!(finish(&card, &own, MESSAGE), Err(Status(0xEE09)), "{ids:?}");
    }
}

#[test]
fn both_halves_of_its_own_commitment_are_compared() {
    let card = loaded();
    for sign_byte in [0, 33] {
        let mut own = commit(&card);
        own[sign_byte] ^= 1;
        refuses(&card, [COMMITMENT, 1, 0], &own, 0xEE09);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7816),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_card_still_signs_after_any_commands(
        commands in vec((0..0x28u8, 0..4u8, 0..2u8, vec(any::<u8>(), 0..140)), 0..40),
    ) {
        let card = loaded();
        for (instruction, p1, p2, data) in commands {
            let answer = send(&card, [instruction, p1, p2], &data);
            prop_assert_ne!(answer, Err(Status::COPROCESSOR_FAULT));
        }
        let holders = trio();
        let card = Card::attach(plain(card), id(1), holders[0].group().clone()).unwrap();
        prop_assert!(sign(&card, &holders[2..], MESSAGE).is_ok());
    }
}
