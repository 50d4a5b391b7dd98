//! Cards beside other signers in ordinary sessions. The ZF crates check each signature.

use std::assert_matches;

use frost_core::Ciphersuite;
use frost_p256::P256Sha256;
use frost_secp256k1::Secp256K1Sha256;
use tss_core::{Error, Session, SessionId};
use tss_frost::{P256, Roast, SignatureShare};
use tss_frost_card::Lagrange;
use tss_sim::Network;

use crate::*;

fn session(me: PartyId) -> Session {
    Session::new(SessionId::named("with a card"), &mut seeded_rng(me.get().into()))
}

fn check<S: CardSuite, C: Ciphersuite>(holder: &Signer<S>, signature: &Signature<S>) {
    let key = holder.group().package().key().as_bytes();
    let key = frost_core::VerifyingKey::<C>::deserialize(key).unwrap();
    key.verify(MESSAGE, &frost_core::Signature::deserialize(&signature.to_bytes()).unwrap())
        .unwrap();
}

fn every_kind_of_card<S: CardSuite, C: Ciphersuite>() {
    let holders = signers::<S>(3, [2, 5, 7, 12]);
    let quorum = Parties::numbered([2, 7, 12]).unwrap();
    let ways = [Lagrange::Modular, Lagrange::Words, Lagrange::Cached];
    for features in [Features::J3R200, Features::J3H145, Features::J2E145] {
        // The card is in turn the first, the middle and the last signer.
        for (lagrange, place) in ways.into_iter().zip([0, 2, 3]) {
            let settings = Settings { lagrange, ..Settings::new(S::CARD_CURVE) };
            let mut connection = unlocked(install(features, settings));
            if lagrange == Lagrange::Modular {
                connection = connection.with_compressed_points();
            }
            let card = Card::load(connection, &holders[place]).unwrap();
            let start = |holder: &Signer<S>| match holder.id() {
                me if me == card.id() => tss_frost::sign(session(me), &card, &quorum, MESSAGE),
                me => tss_frost::sign(session(me), holder, &quorum, MESSAGE),
            };
            let parties = holders.iter().filter(|holder| quorum.contains(holder.id()));
            let signatures = Network::new().run(parties.map(start).map(Result::unwrap));
            let signatures = signatures.outputs().unwrap();
            assert_eq!(signatures.len(), 3);
            signatures.values().for_each(|signature| check::<S, C>(&holders[0], signature));
        }
    }
}

#[test]
fn every_kind_of_card_signs_on_secp256k1() {
    every_kind_of_card::<Secp256k1, Secp256K1Sha256>();
}

#[test]
fn every_kind_of_card_signs_on_p256() {
    every_kind_of_card::<P256, P256Sha256>();
}

#[test]
fn twelve_cards_sign_together() {
    let (holders, everyone) = (signers::<Secp256k1>(12, 1..=12), Parties::first(12).unwrap());
    let parties = holders.iter().map(|holder| {
        let card = Card::load(unlocked(blank(Access::Pin)), holder).unwrap();
        tss_frost::sign(session(holder.id()), &card, &everyone, MESSAGE).unwrap()
    });
    let signatures = Network::new().run(parties).outputs().unwrap();
    check::<_, Secp256K1Sha256>(&holders[0], &signatures[&id(12)]);
}

#[test]
fn a_card_signs_again_in_a_robust_session_after_a_liar() {
    let (holders, everyone) = (trio(), Parties::first(3).unwrap());
    let coordinator = Parties::numbered([4]).unwrap();
    let emulator = blank(Access::Pin);
    let card = Card::load(unlocked(emulator.clone()), &holders[0]).unwrap();
    let machines = [
        Roast::signer(card),
        Roast::signer(holders[1].clone()),
        Roast::signer(holders[2].clone()),
        Roast::coordinator(id(4), holders[0].group().clone()),
    ];
    let start = |(n, machine): (u64, &Roast<_>)| {
        machine.sign(session(id(n)), &everyone, &coordinator, MESSAGE).unwrap()
    };
    let mut parties: Vec<_> = (1..).zip(&machines).map(start).collect();
    parties[1].cheat("share", |share: &mut Option<SignatureShare<Secp256k1>>| {
        share.iter_mut().for_each(|share| share.0 = -share.0);
    });
    emulator.take_calls();
    let signed = Network::new().run(parties).results.remove(&id(4)).unwrap().unwrap();
    check::<_, Secp256K1Sha256>(&holders[0], &signed.signature);
    assert_eq!(signed.culprits, Parties::numbered([2]).unwrap());
    assert_eq!(emulator.take_calls().powerings, 2, "one inversion for each of two shares");

    let ahead = machines[0].prepare(session(id(1)), &everyone, &coordinator, 10);
    assert_matches!(ahead.err(), Some(Error::Misuse(_)));
}

#[test]
fn a_removed_card_ends_the_session_with_nobody_named() {
    let (holders, pair) = (trio(), Parties::first(2).unwrap());
    let emulator = blank(Access::Pin);
    let card = Card::load(unlocked(emulator.clone()), &holders[0]).unwrap();
    emulator.reinsert();
    let results = Network::new()
        .run([
            tss_frost::sign(session(id(1)), &card, &pair, MESSAGE).unwrap(),
            tss_frost::sign(session(id(2)), &holders[1], &pair, MESSAGE).unwrap(),
        ])
        .results;
    assert_eq!(results[&id(1)], Err(tss_frost_card::host::CardError::ChannelBroken.into()));
    assert_matches!(results[&id(2)], Err(Error::Aborted { peer, .. }) if peer == id(1));
}
