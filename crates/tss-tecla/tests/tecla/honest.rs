//! Honest runs.

use std::{
    assert_matches,
    sync::{Arc, Mutex},
};

use secp256k1::ecdsa::{RecoverableSignature, RecoveryId};
use tss_cl::Ciphertext;
use tss_core::{Error, Party, codec};
use tss_curve::NistP256;
use tss_ecdsa::{Hashed, Prehash};
use tss_sim::{Conditions, Network};
use tss_tecla::{EncryptedShare, Setup, Share, setup};

use crate::{C, MESSAGE, SETUP, agree, id, keygen, pair, reload, run, shares, sign, start};

#[test]
fn libsecp256k1_recovers_each_child_key_with_and_without_tables() {
    let shares = shares();
    for index in 0..8u8 {
        let (path, digest) = (format!("m/1/{index}").parse().unwrap(), [index * 36; 32]);
        let sign =
            |i: usize, session| shares[i].derive(&path)?.sign(session, &Prehash::new(&digest)?);
        let [signed, _] = run(start(&index.to_string(), sign));

        let id = RecoveryId::try_from(i32::from(signed.recovery_id.to_byte())).unwrap();
        let signature =
            RecoverableSignature::from_compact(&signed.signature.to_bytes(), id).unwrap();
        let message = secp256k1::Message::from_digest(digest);
        let key = signature.recover_ecdsa(message).unwrap();
        assert_eq!(
            key.serialize(),
            shares[1].package().xpub().derive(&path).unwrap().key.as_bytes()
        );
        // It refuses a high s.
        signature.to_standard().verify(message, &key).unwrap();
    }
}

/// The bytes of all payloads, and the one-way trips.
fn cost<T: Send>(parties: [Party<T>; 2]) -> (usize, usize) {
    let mut log = Vec::new();
    let outcome = Network::new().run_under(Conditions::new().record(&mut log), parties);
    (log.iter().map(|packet| packet.envelope().payload.len()).sum(), outcome.report.rounds)
}

#[test]
fn messages_and_tables_stay_small() {
    let (shares, keygen) = (shares(), cost(keygen(&SETUP, "key")));
    let signing = cost(sign(&shares, "sign"));
    assert!(keygen.0 <= 1500 && signing.0 <= 810, "{keygen:?}, {signing:?}");
    assert_eq!((keygen.1, signing.1), (4, 5));
    assert!((1..8_000_000).contains(&shares[1].package().common().precompute()));
}

#[test]
fn each_key_is_encrypted_under_fresh_secret_randomness() {
    let sent = ["one", "two"].map(|name| {
        let mut log = Vec::new();
        Network::new()
            .run_under(Conditions::new().record(&mut log), keygen(&SETUP, name))
            .outputs()
            .unwrap();
        let packet = log.iter().find(|packet| packet.route().ends_with("encrypted share")).unwrap();
        let sent: EncryptedShare = codec::decode(packet.envelope().payload).unwrap();
        (
            sent.key,
            Ciphertext::from_bytes(SETUP.parameters(), &sent.ciphertext).unwrap().into_halves().0,
        )
    });
    assert!(sent[0].0 != sent[1].0 && sent[0].1 != sent[1].1);
}

#[test]
fn a_refresh_keeps_the_key_and_its_children_and_nothing_else() {
    let old = shares();
    let new = reload(&run(start("refresh", |index, session| old[index].refresh(session))));
    assert_eq!((new[0].package().xpub(), new[0].package().epoch()), (old[0].package().xpub(), 1));
    let [signed, _] = run(sign(&new, "sign"));
    old[0].package().key().verify_prehash(&Hashed::new(MESSAGE), &signed.signature).unwrap();

    // An old secret fits no new package.
    let format = codec::Format { name: "tss TECLA share", version: 1 };
    let parts = |share: &Share<C>| -> (tss_core::Bytes, tss_core::Bytes, Option<tss_core::Bytes>) {
        format.decode(&share.to_bytes()).unwrap()
    };
    let ([old_1, old_2], [new_1, new_2]) = (old.each_ref().map(parts), new.each_ref().map(parts));
    for mixed in [
        (&new_1.0, &old_1.1, &new_1.2),
        (&new_1.0, &new_1.1, &old_1.2),
        (&new_2.0, &old_2.1, &new_2.2),
    ] {
        let refused = Share::<C>::from_bytes(&format.encode(&mixed)).unwrap_err();
        assert_eq!(refused, Error::invalid("this share does not fit its key"));
    }
}

#[test]
fn a_set_up_shows_progress_and_serves_its_own_pair_and_curve() {
    let steps = Arc::new(Mutex::new(Vec::new()));
    let parties = start("set-up", |index, session| {
        let steps = steps.clone();
        let session = session.on_progress(move |progress| steps.lock().unwrap().push(progress));
        setup::<C>(session, id(index), &pair())
    });
    assert_eq!(run(parties)[0], *SETUP);
    assert_eq!(steps.lock().unwrap()[0].task, "searching for a prime");

    assert_eq!(Setup::from_bytes(&SETUP.to_bytes()).as_ref(), Ok(&*SETUP));
    let other = "this was made for another scheme than tecla-p256";
    assert_eq!(Setup::<NistP256>::from_bytes(&SETUP.to_bytes()), Err(Error::invalid(other)));
    assert_eq!(
        Share::<NistP256>::from_bytes(&shares()[0].to_bytes()).unwrap_err(),
        Error::invalid(other)
    );

    let setups = [SETUP.clone(), agree("another")];
    let outcome = Network::new().run(start("key", |i, session| setups[i].keygen(session, id(i))));
    assert_matches!(outcome.outputs(), Err(Error::Mismatch { term: "set-up", .. }));
}

#[test]
fn a_stored_set_up_must_be_of_the_standard_variant() {
    let format = tss_core::codec::Format { name: "tss TECLA set-up", version: 1 };
    let standard = crate::SETUP.parameters();
    let opens = [standard, &standard.compact()].map(|parameters| {
        let stored = format.encode(&(crate::pair(), parameters.to_bytes()));
        tss_tecla::Setup::<crate::C>::from_bytes(&stored).is_ok()
    });
    assert_eq!(opens, [true, false]);
}
