//! The secure channel and the PIN, on a line that records and alters.

use std::{
    assert_matches,
    sync::{Arc, Mutex},
};

use elliptic_curve::sec1::ToSec1Point;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use tss_frost::P256;
use tss_frost_card::{PIN_TRIES, apdu::*, host::CardError};

use crate::*;

type Host = Connection<Secp256k1>;
type Log = Arc<Mutex<Vec<[Vec<u8>; 2]>>>;

fn recorded(card: &Emulator) -> (impl Transport + 'static, Log) {
    let (card, log) = (card.clone(), Log::default());
    let shared = log.clone();
    let line = move |command: &[u8]| {
        let response = card.process(command);
        shared.lock().unwrap().push([command.to_vec(), response.clone()]);
        Ok(response)
    };
    (line, log)
}

fn tries_left(result: Result<(), CardError>) -> u8 {
    match result {
        Err(CardError::WrongPin { tries_left }) => tries_left,
        other => panic!("{other:?}"),
    }
}

/// The host's end, written from the manual with none of the crate's code.
#[test]
fn the_wire_format_is_the_manuals() {
    let hmac = |key: &[u8], parts: &[&[u8]]| {
        let mac = Hmac::<Sha256>::new_from_slice(key).unwrap().chain_update(parts.concat());
        mac.finalize().into_bytes().to_vec()
    };
    let bytes = |point: k256::ProjectivePoint| point.to_affine().to_sec1_point(false).to_bytes();
    let card = blank(Access::Pin);
    let theirs = k256::PublicKey::from_sec1_bytes(&send(&card, [0x10, 0, 0], &[]).unwrap());
    let (theirs, secret) = (theirs.unwrap().to_projective(), k256::Scalar::from(12345u32));
    let ours = bytes(k256::ProjectivePoint::GENERATOR * secret);
    let reply = send(&card, [0x12, 0, 0], &ours).unwrap();
    let (shared, label) = (bytes(theirs * secret), b"FROST-secp256k1-SHA256-v1card channel");
    let parts = [label, &shared[1..33], &bytes(theirs)[1..], &ours[1..], &reply[..32]];
    let master = Sha256::digest(parts.concat());
    let seal = |direction: &[u8], counter: u64, text: &[u8]| {
        let key = |purpose| hmac(&master, &[direction, purpose]);
        let block = |i: u32| hmac(&key(b" cipher"), &[&counter.to_be_bytes(), &i.to_be_bytes()]);
        let text: Vec<_> = text.iter().zip((0..).flat_map(block)).map(|(a, b)| a ^ b).collect();
        [&text, &hmac(&key(b" tag"), &[&counter.to_be_bytes(), &text])[..16]].concat()
    };
    assert_eq!(reply[32..], seal(b"responses", 0, &[]));

    let steps = [
        (command([0x20, 0, 0], b"wrong"), [0x63, 0xC4]),
        (command([0x20, 0, 0], PIN), [0x90, 0x00]),
        (command([0x01, 2, 3], &key_of(&trio()[0])), [0x90, 0x00]),
        (command([0x24, 0, 0], b"123"), [0x67, 0x00]),
        (command([0x14, 0, 0], &[]), [0x6D, 0x00]),
        (command([0x26, 0, 0], &[]), [0x90, 0x00]),
    ];
    for (counter, (inner, status)) in (0..).zip(steps) {
        let response = send(&card, [0x14, 0, 0], &seal(b"commands", counter, &inner));
        assert_eq!(response, Ok(seal(b"responses", counter + 1, &status)));
    }
}

#[test]
fn the_line_sees_neither_share_nor_pin_nor_message() {
    let (holders, (line, log)) = (trio(), recorded(&blank(Access::Pin)));
    sign(&Card::load(unlocked(line), &holders[0]).unwrap(), &holders[1..], MESSAGE).unwrap();
    let traffic = log.lock().unwrap().as_flattened().concat();
    for secret in [&holders[0].share().secret().to_bytes()[..8], PIN, MESSAGE] {
        assert!(!traffic.windows(secret.len()).any(|window| window == secret));
    }
}

#[test]
fn no_share_is_sent_in_the_clear_to_a_card_with_a_pin() {
    let (line, log) = recorded(&blank(Access::Pin));
    let refused = Card::load(plain(line), &trio()[0]);
    assert_matches!(refused, Err(CardError::Refused(Status::PIN_NEEDED)));
    assert!(log.lock().unwrap().as_flattened().iter().all(|apdu| apdu.len() < 32));
}

#[test]
fn a_recording_cannot_be_replayed() {
    let card = blank(Access::Pin);
    let (line, log) = recorded(&card);
    let _host: Host = unlocked(line);
    let log = log.lock().unwrap();
    let [.., [open, _], [pin, _]] = &log[..] else { panic!("{log:?}") };
    assert_eq!(card.process(pin), [0x69, 0x88]);
    outcome(&card.process(open)).unwrap();
    assert_eq!(card.process(pin), [0x69, 0x88]);
}

#[test]
fn any_altered_byte_breaks_the_channel_and_costs_no_try() {
    let card = blank(Access::Pin);
    let sealed_command = 5 + 5 + PIN.len() + 16;
    let positions = (0..sealed_command).map(|i| (true, i)).chain((0..20).map(|i| (false, i)));
    for (is_command, position) in positions {
        let reader = card.clone();
        let mut host: Host = locked(move |command: &[u8]| {
            let flip = |bytes: &[u8], applies: bool| {
                let mut bytes = bytes.to_vec();
                if applies && command[1] == SEALED {
                    bytes[position] ^= 1;
                }
                bytes
            };
            Ok(flip(&reader.process(&flip(command, is_command)), !is_command))
        });
        for _ in 0..2 {
            assert_matches!(host.verify_pin(PIN), Err(CardError::ChannelBroken), "{position}");
        }
    }
    assert_eq!(tries_left(locked::<Secp256k1>(card).verify_pin(b"wrong")), PIN_TRIES - 1);
}

#[test]
fn sealed_pieces_need_a_channel_and_must_fit() {
    let card = blank(Access::Pin);
    assert_eq!(send(&card, [SEALED, 0, 0], &[0; 20]), Err(Status(0x6988)));
    assert_eq!(send(&card, [OPEN, 0, 0], &[0; 65]), Err(Status::BAD_POINT));
    let cases = [
        (0, 0, Status::CHANNEL_BROKEN),
        (2, 0, Status::WRONG_PARAMETERS),
        (1, 23, Status::WRONG_LENGTH),
    ];
    for (p1, length, status) in cases {
        let mut host: Host = locked(card.clone());
        send(&card, [SEALED, 1, 0], &[0; 255]).unwrap();
        assert_eq!(send(&card, [SEALED, p1, 0], &vec![0; length]), Err(status));
        assert_matches!(host.verify_pin(PIN), Err(CardError::ChannelBroken));
    }
}

#[test]
fn a_sealed_failure_costs_the_nonces_and_keeps_the_channel() {
    let mut host: Host = unlocked(loaded());
    let own = host.call([COMMIT, 0, 0], &[]).unwrap();
    host.call([0x09, 0, 0], &[]).unwrap_err();
    let listed = host.call([COMMITMENT, 1, 0], &own);
    assert_matches!(listed, Err(CardError::Refused(Status::OWN_COMMITMENT_DIFFERS)));
}

#[test]
fn only_the_pinned_card_is_given_the_pin() {
    let (mut card, rng) = (blank(Access::Pin), &mut seeded_rng(1));
    let key = CardKey::read(&mut card).unwrap();
    let chip = Software::new(Features::J3R200, seeded_rng(2));
    let other = Emulator::install(chip, settings(Access::Pin), PIN).unwrap();
    assert_matches!(Host::secure(other, &key, rng), Err(CardError::WrongCard));
    let malformed = CardKey([0; 33]);
    assert_matches!(Host::secure(card.clone(), &malformed, rng), Err(CardError::WrongCard));
    let on_another_curve = Connection::<P256>::secure(card.clone(), &key, rng);
    assert_matches!(on_another_curve, Err(CardError::WrongCard));
    assert_matches!(plain(card).verify_pin(PIN), Err(CardError::NotSecure));
}

#[test]
fn five_wrong_pins_in_a_row_block_the_card() {
    let card = blank(Access::Pin);
    let present = |pin: &[u8]| {
        card.reinsert();
        locked::<Secp256k1>(card.clone()).verify_pin(pin)
    };
    assert_eq!([b"0000"; 4].map(|pin| tries_left(present(pin))), [4, 3, 2, 1]);
    present(PIN).unwrap();
    assert_eq!([b"0000"; 5].map(|pin| tries_left(present(pin))), [4, 3, 2, 1, 0]);
    assert_matches!(present(PIN), Err(CardError::Refused(Status(0x6983))));
}

#[test]
fn a_wrong_pin_or_a_reinsertion_locks_the_card_again() {
    let card = blank(Access::Pin);
    let mut host: Host = unlocked(card.clone());
    tries_left(host.verify_pin(b"wrong"));
    assert_matches!(host.erase(), Err(CardError::Refused(Status::PIN_NEEDED)));
    host.verify_pin(PIN).unwrap();
    card.reinsert();
    assert_matches!(host.erase(), Err(CardError::ChannelBroken));
}

#[test]
fn the_pin_can_change_within_its_lengths() {
    let mut host: Host = unlocked(blank(Access::Pin));
    for pin in [&[1; 3][..], &[1; 65]] {
        assert_matches!(host.change_pin(pin), Err(CardError::PinLength));
        let chip = Software::new(Features::J3R200, seeded_rng(1));
        let installed = Emulator::install(chip, settings(Access::Pin), pin);
        assert_eq!(installed.err(), Some(Status::WRONG_LENGTH));
    }
    host.change_pin(&[2; 64]).unwrap();
    assert_eq!(tries_left(host.verify_pin(PIN)), PIN_TRIES - 1);
    host.verify_pin(&[2; 64]).unwrap();
}
