//! The faults of JCFROST, which this applet must not have, and those of its coprocessor.

use std::{assert_matches, cell::Cell};

use tss_frost_card::{Applet, Coprocessor, Fault, Point, apdu::*, host::CardError};

use crate::*;

const NO_NONCES: Result<Vec<u8>, Status> = Err(Status::OWN_COMMITMENT_DIFFERS);

#[test]
fn nonces_sign_once() {
    let card = loaded();
    let own = commit(&card);
    assert_eq!(finish(&card, &own, b"one").unwrap().len(), 32);
    assert_eq!(finish(&card, &own, b"two"), NO_NONCES);

    finish(&card, &commit(&card), b"one").unwrap();
    assert_eq!(send(&card, [SIGN, 3, 0], b"two"), Err(Status::TOO_FEW_COMMITMENTS));
}

#[test]
fn nonces_outlive_no_interruption() {
    let interruptions: [fn(&Emulator); 6] = [
        |card| assert!(send(card, [RESET, 0, 0], &[]).is_ok()),
        |card| assert!(send(card, [SELECT, 4, 0], AID).is_ok()),
        |card| assert!(send(card, [OPEN, 0, 0], &foreign()[..33]).is_ok()),
        |card| assert!(send(card, [0x09, 0, 0], &[]).is_err()),
        |card| drop(commit(card)),
        Emulator::reinsert,
    ];
    for (index, interrupt) in interruptions.iter().enumerate() {
        let card = loaded();
        let own = commit(&card);
        interrupt(&card);
        assert_eq!(finish(&card, &own, MESSAGE), NO_NONCES, "interruption {index}");
    }
}

#[test]
fn the_host_has_no_say_in_the_nonces() {
    let (card, twin) = (loaded(), loaded());
    let first = send(&card, [COMMIT, 64, 0], &[1; 64]).unwrap();
    assert_eq!(first, commit(&twin));
    assert_ne!(send(&card, [COMMIT, 64, 0], &[1; 64]).unwrap(), first);
}

#[test]
fn cards_with_one_generator_and_two_shares_draw_different_nonces() {
    let other = blank(Access::Open);
    send(&other, [SETUP, 2, 3], &key_of(&trio()[1])).unwrap();
    assert_ne!(commit(&other), commit(&loaded()));
}

#[test]
fn lengths_are_unsigned() {
    let (card, holders) = (loaded(), trio());
    for length in [0, 127, 128, 255] {
        let (message, own) = (vec![5; length], commit(&card));
        let share = finish(&card, &own, &message).unwrap();
        let read = |bytes: &[u8]| tss_frost::Commitment::from_bytes(bytes).unwrap();
        let list = [(id(1), read(&own)), (id(2), read(&foreign()))].into_iter().collect();
        let round = holders[0].group().round(list, &message).unwrap();
        let share = tss_curve::PublicScalar::from_bytes(&share).unwrap();
        assert!(round.verify_share(id(1), &share), "{length} bytes");
    }
}

#[test]
fn setup_neither_echoes_nor_overwrites() {
    let (card, holders) = (blank(Access::Open), trio());
    assert_eq!(card.process(&command([SETUP, 2, 3], &key_of(&holders[0]))), [0x90, 0]);
    let intruder = key_of(&signers(3, 1..=3)[0]);
    assert_eq!(send(&card, [SETUP, 3, 3], &intruder), Err(Status(0xEE10)));
    let card = Card::attach(plain(card), id(1), holders[0].group().clone()).unwrap();
    sign(&card, &holders[1..2], MESSAGE).unwrap();
}

#[test]
fn by_default_every_use_of_the_key_needs_the_pin() {
    let card = install(Features::J3R200, Settings::new(Curve::Secp256k1));
    Card::load(unlocked(card.clone()), &trio()[0]).unwrap();
    // The owner's channel is still open, and lends nothing to a command beside it.
    for instruction in (SETUP..=GROUP_KEY).chain([CHANGE_PIN, ERASE]) {
        let _owner = unlocked::<Secp256k1>(card.clone());
        assert_eq!(send(&card, [instruction, 0, 0], &[]), Err(Status(0x6982)));
        let sealed = locked::<Secp256k1>(card.clone()).call([instruction, 0, 0], &[]);
        assert_matches!(sealed, Err(CardError::Refused(Status::PIN_NEEDED)));
    }
}

#[test]
fn an_open_card_keeps_its_key_and_its_pin_from_strangers() {
    for header in [[VERIFY_PIN, 0, 0], [CHANGE_PIN, 0, 0], [ERASE, 0, 0]] {
        assert_eq!(send(&loaded(), header, PIN), Err(Status::PIN_NEEDED));
    }
}

/// A coprocessor that fails once, after `calls_left` calls.
struct Flaky {
    chip: Software,
    calls_left: Cell<Option<u32>>,
}

impl Flaky {
    fn works(&self) -> Result<&Software, Fault> {
        let left = self.calls_left.replace(self.calls_left.get().and_then(|n| n.checked_sub(1)));
        if left == Some(0) { Err(Fault) } else { Ok(&self.chip) }
    }
}

impl Coprocessor for Flaky {
    fn features(&self) -> Features {
        self.chip.features()
    }

    fn random(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        self.works()?.random(bytes)
    }

    fn sha256(&self, parts: &mut dyn Iterator<Item = &[u8]>) -> [u8; 32] {
        self.chip.sha256(parts)
    }

    fn rsa(&self, base: &mut [u8], exponent: &[u8; 32], modulus: &[u8]) -> Result<(), Fault> {
        self.works()?.rsa(base, exponent, modulus)
    }

    fn ecdh_x(&self, curve: Curve, scalar: &[u8; 32], point: &Point) -> Result<[u8; 32], Fault> {
        self.works()?.ecdh_x(curve, scalar, point)
    }

    fn ecdh_xy(&self, curve: Curve, scalar: &[u8; 32], point: &Point) -> Result<Point, Fault> {
        self.works()?.ecdh_xy(curve, scalar, point)
    }

    fn generic_mapping(
        &self,
        curve: Curve,
        scalar: &[u8; 32],
        point: &Point,
        addend: &Point,
    ) -> Result<Point, Fault> {
        self.works()?.generic_mapping(curve, scalar, point, addend)
    }
}

#[test]
fn a_failure_of_any_coprocessor_call_is_reported_and_costs_the_nonces() {
    let other = foreign();
    for features in [Features::J3R200, Features::J2E145] {
        let chip = Flaky { chip: Software::new(features, seeded_rng(1)), calls_left: None.into() };
        let mut applet = Applet::install(chip, settings(Access::Open), PIN).unwrap();
        outcome(&applet.process(&command([SETUP, 2, 3], &key_of(&trio()[0])))).unwrap();
        for calls in 0.. {
            applet.coprocessor().calls_left.set(Some(calls));
            let mut send = |header, data: &[u8]| outcome(&applet.process(&command(header, data)));
            let share = send([COMMIT, 0, 0], &[]).and_then(|own| {
                let share = send([COMMITMENT, 1, 0], &own)
                    .and_then(|_| send([COMMITMENT, 2, 0], &other))
                    .and_then(|_| send([SIGN, 0, 0], &[]));
                if share.is_err() {
                    assert_eq!(send([COMMITMENT, 1, 0], &own), NO_NONCES);
                }
                share
            });
            if applet.coprocessor().calls_left.get().is_some() {
                assert!(share.is_ok() && calls > 20);
                break;
            }
            assert_eq!(share, Err(Status(0xF105)), "call {calls}");
        }
    }
}
