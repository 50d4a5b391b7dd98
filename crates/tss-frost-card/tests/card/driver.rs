//! What the driver refuses, from its caller and from a card.

use std::{
    assert_matches, io,
    sync::{Arc, Mutex},
};

use tss_core::Error;
use tss_frost_card::{Lagrange, apdu::*, host::CardError};

use crate::*;

/// An open card whose answers to `instruction` are altered.
fn faulty(instruction: u8, alter: fn(Vec<u8>) -> io::Result<Vec<u8>>) -> Card<Secp256k1> {
    let card = blank(Access::Open);
    let line = move |command: &[u8]| match card.process(command) {
        response if command[1] == instruction => alter(response),
        response => Ok(response),
    };
    Card::load(plain(line), &trio()[0]).unwrap()
}

#[track_caller]
fn fails_with<T: std::fmt::Debug>(result: tss_core::Result<T>, expected: CardError) {
    let error = result.unwrap_err();
    assert!(error.culprits().is_empty());
    assert_eq!(error, Error::from(expected));
}

#[test]
fn in_the_clear_it_sends_no_long_message_and_leaves_no_nonces_to_reuse() {
    let (emulator, holders) = (blank(Access::Open), trio());
    let log = Arc::new(Mutex::new(Vec::new()));
    let shared = log.clone();
    let line = move |command: &[u8]| {
        shared.lock().unwrap().push(command.to_vec());
        Ok(emulator.process(command))
    };
    let card = Card::load(plain(line), &holders[0]).unwrap();
    assert_eq!(card.max_message_length(), 127);
    log.lock().unwrap().clear();

    sign(&card, &holders[1..2], &[1; 127]).unwrap();
    let too_long = CardError::TooLong { length: 128, limit: 127 };
    fails_with(sign(&card, &holders[1..2], &[1; 128]), too_long);
    let log = log.lock().unwrap();
    let instructions: Vec<_> = log.iter().map(|command| command[1]).collect();
    assert_eq!(instructions, [COMMIT, COMMITMENT, COMMITMENT, SIGN, COMMIT, COMMIT, COMMIT]);
    // JCFROST's default build takes uncompressed points, and its randomness from COMMIT.
    assert_eq!([log[0][4], log[1][4]], [64, 130]);
    assert_ne!(log[0], log[4]);
}

#[test]
fn the_secure_channel_carries_messages_of_up_to_255_bytes() {
    let holders = trio();
    let card = Card::load(unlocked(blank(Access::Pin)), &holders[0]).unwrap();
    // From 235 bytes on, the sealed command comes in two pieces.
    for length in [0, 128, 234, 235, 255] {
        sign(&card, &holders[1..2], &vec![1; length]).unwrap();
    }
    let too_long = CardError::TooLong { length: 256, limit: 255 };
    fails_with(sign(&card, &holders[1..2], &[1; 256]), too_long);
    sign(&card, &holders[1..2], MESSAGE).unwrap();
}

#[test]
fn it_checks_ids_and_the_group_key() {
    let (card, group) = (loaded(), trio()[0].group().clone());
    for large in [13, 257] {
        let holders = signers(2, [1, 2, large]);
        let loading = Card::load(plain(blank(Access::Open)), &holders[0]);
        assert_matches!(loading, Err(CardError::IdOutOfRange(id)) if u64::from(id) == large);
    }
    let stranger = Card::attach(plain(card.clone()), id(4), group);
    assert_matches!(stranger, Err(CardError::NotAHolder(4)));
    let another_key = Card::attach(plain(card), id(1), signers(3, 1..=3)[0].group().clone());
    assert_matches!(another_key, Err(CardError::WrongGroupKey));
}

#[test]
fn a_pledge_answers_only_for_its_own_nonces_and_key() {
    let (holders, rng) = (trio(), &mut seeded_rng(1));
    let card = Card::load(unlocked(blank(Access::Pin)), &holders[0]).unwrap();
    let [first, second] = [(); 2].map(|()| card.pledge(rng).unwrap());
    let list: CommitmentList<_> =
        [1, 2, 3].map(|n| (id(n), *first.commitment())).into_iter().collect();
    let round = card.group().round(list.clone(), MESSAGE).unwrap();
    fails_with(first.respond(&round), CardError::Superseded);
    let other = signers(3, 1..=3)[0].group().clone();
    fails_with(second.respond(&other.round(list, MESSAGE).unwrap()), CardError::WrongGroupKey);
}

#[test]
fn a_faulty_card_gets_no_party_blamed() {
    let others = &trio()[1..];
    let with = |instruction, alter| sign(&faulty(instruction, alter), others, MESSAGE);
    let flip = |mut response: Vec<u8>| {
        response[31] ^= 1;
        Ok(response)
    };
    let shorten = |response: Vec<u8>| Ok(response[1..].to_vec());
    fails_with(with(SIGN, flip), CardError::WrongShare);
    fails_with(with(SIGN, shorten), CardError::Faulty("its share is malformed"));
    fails_with(with(COMMIT, shorten), CardError::Faulty("its commitment is malformed"));
    fails_with(with(COMMITMENT, shorten), CardError::Faulty("no status"));
    fails_with(with(SIGN, |_| Ok(vec![0xFF, 0x01])), CardError::Refused(Status(0xFF01)));
    let removed = || io::Error::other("removed");
    fails_with(with(SIGN, |_| Err(io::Error::other("removed"))), removed().into());
}

#[test]
fn an_erased_card_takes_another_key_and_keeps_no_cached_coefficient() {
    let settings = Settings { lagrange: Lagrange::Cached, ..settings(Access::Pin) };
    let emulator = install(Features::J3R200, settings);
    for holders in [signers::<Secp256k1>(2, 1..=3), signers(3, 1..=3)] {
        let card = Card::load(unlocked(emulator.clone()), &holders[0]).unwrap();
        sign(&card, &holders[1..], MESSAGE).unwrap();
        unlocked::<Secp256k1>(emulator.clone()).erase().unwrap();
        let erased = Card::attach(unlocked(emulator.clone()), id(1), card.group().clone());
        assert_matches!(erased, Err(CardError::Refused(Status::NO_KEY)));
    }
}

#[test]
fn the_cached_coefficient_follows_the_signers() {
    let holders = trio();
    for (lagrange, expected) in [(Lagrange::Words, [1; 5]), (Lagrange::Cached, [1, 0, 1, 0, 1])] {
        let emulator = install(Features::J3R200, Settings { lagrange, ..settings(Access::Pin) });
        let card = Card::load(unlocked(emulator.clone()), &holders[0]).unwrap();
        let inversions = [1, 1, 2, 2, 1].map(|other| {
            emulator.take_calls();
            sign(&card, &holders[other..=other], MESSAGE).unwrap();
            emulator.take_calls().powerings
        });
        assert_eq!(inversions, expected);
    }
}

#[test]
fn a_share_that_the_card_could_not_use_never_reaches_it() {
    let card = blank(Access::Open);
    assert!(Card::load(plain(card.clone()), &signers(2, [1, 2, 13])[0]).is_err());
    assert!(send(&card, [apdu::GROUP_KEY, 0, 0], &[]).is_err());
}
