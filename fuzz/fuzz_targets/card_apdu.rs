//! Commands to a card that holds a key. The first byte picks the card. Each command follows a byte
//! that says how it is sent, and one that gives its length.
#![no_main]

use std::{collections::BTreeSet, sync::LazyLock};

use tss::{
    Committee, Parties,
    curve::{Secret, split},
    frost::{P256, Secp256k1, Signer},
    frost_card::{
        Access, Features, Lagrange, Settings, Status, apdu,
        host::{Card, CardKey, CardSuite, Connection, Emulator, Software},
    },
    seeded_rng,
};

const PIN: &[u8] = b"0000";

fn holder<S: CardSuite>() -> Signer<S> {
    let committee = Committee::new(2, Parties::first(3).unwrap()).unwrap();
    let rng = &mut seeded_rng(1);
    Signer::new(split(&Secret::random(rng), None, &committee, rng).unwrap().pop_first().unwrap().1)
}

fn run<S: CardSuite>(holder: &Signer<S>, kind: u8, mut input: &[u8]) {
    let bit = |index: u8| usize::from(kind >> index & 1);
    let (access, lagrange) = ([Access::Open, Access::Pin], [Lagrange::Cached, Lagrange::Modular]);
    let settings =
        Settings { curve: S::CARD_CURVE, access: access[bit(1)], lagrange: lagrange[bit(2)] };
    let chip = Software::new([Features::J3R200, Features::J2E145][bit(3)], seeded_rng(2));
    let mut card = Emulator::install(chip, settings, PIN).unwrap();
    let key = CardKey::read(&mut card).unwrap();
    let unlock = || {
        let mut owner = Connection::<S>::secure(card.clone(), &key, &mut seeded_rng(3)).unwrap();
        owner.verify_pin(PIN).ok().map(|()| owner)
    };
    Card::load(unlock().unwrap(), holder).unwrap();
    let (mut owner, mut commitment, mut spent) = (unlock(), Vec::new(), BTreeSet::new());

    while let Some((&[way, length], rest)) = input.split_first_chunk() {
        let (command, rest) = rest.split_at(rest.len().min(length.into()));
        input = rest;
        let (header, data) = command.split_first_chunk().unwrap_or((&[0; 3], &[]));
        // A fuzzer cannot guess points, so it may use the card's last two.
        let data = if way & 4 == 0 { data } else { &commitment };
        let in_the_clear = |command: &[u8]| {
            let mut response = card.process(command);
            let status = response.split_off(response.len() - 2);
            let is_ok = status == Status::OK.0.to_be_bytes();
            assert!(is_ok || response.is_empty());
            let needs_pin = matches!(command.get(1), Some(apdu::SETUP..=apdu::GROUP_KEY));
            assert!(!(is_ok && needs_pin && settings.access == Access::Pin));
            is_ok.then_some(response)
        };
        let (instruction, reply) = match way & 3 {
            0 => (command.get(1), in_the_clear(command)),
            1 => {
                let command = [&[0], &header[..], &[data.len() as u8], data].concat();
                (header.first(), in_the_clear(&command))
            }
            2 => {
                let reply = owner.as_mut().and_then(|owner| owner.call(*header, data).ok());
                (header.first(), reply.map(|reply| reply.to_vec()))
            }
            _ => {
                owner = unlock();
                continue;
            }
        };
        match (instruction, reply) {
            (Some(&apdu::COMMIT), Some(reply)) => commitment = reply,
            (Some(&apdu::SIGN), Some(_)) => {
                assert!(!commitment.is_empty() && spent.insert(commitment.clone()), "nonce reuse");
            }
            _ => {}
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static HOLDERS: LazyLock<(Signer<Secp256k1>, Signer<P256>)> =
        LazyLock::new(|| (holder(), holder()));
    match bytes {
        [kind, input @ ..] if kind & 1 == 0 => run(&HOLDERS.0, *kind, input),
        [kind, input @ ..] => run(&HOLDERS.1, *kind, input),
        [] => {}
    }
});
