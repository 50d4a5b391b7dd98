//! A cheat at each check that comes before the first party decrypts.

use tss_cl::{Form, SecretKey};
use tss_core::{Bytes, Party, Result, Transcript, seeded_rng};
use tss_curve::{Element, PublicScalar, Secret};
use tss_ecdsa::two_party::exchange::Offers;
use tss_sim::{Conditions, Network, Packet};
use tss_tecla::{EncryptedShare, setup};

use crate::{C, SETUP, agree, fault, id, keygen, pair, run_on, shares, sign, start};

/// What the honest party ends with.
fn against<T: Send, V: 'static>(
    cheater: usize,
    mut parties: [Party<T>; 2],
    point: &'static str,
    alter: impl FnMut(&mut V) + Send + 'static,
) -> Result<()> {
    parties[cheater].cheat(point, alter);
    run_on(&mut Network::new(), parties).into_iter().nth(1 - cheater).unwrap().map(drop)
}

fn of_order_two() -> Form {
    let (q, suborder) = (SETUP.parameters().modulus(), SETUP.parameters().suborder());
    suborder.group().class_of(q.clone().square() * q, q.clone().square() * q).unwrap()
}

/// A non-square, and a form of another discriminant.
fn bad_forms() -> [Form; 2] {
    let h = SETUP.parameters().generator();
    [h * &of_order_two(), agree::<C>("another").parameters().generator().clone()]
}

#[test]
fn an_echoed_set_up_commitment_is_refused() {
    let echo = |packet: Packet| {
        if packet.from == id(1) {
            return vec![];
        }
        let echo = tss_core::Envelope { from: id(1), to: id(0), ..packet.envelope() };
        vec![Packet { from: id(1), to: id(0), bytes: echo.to_bytes().into() }]
    };
    let parties = start("set-up", |index, session| setup::<C>(session, id(index), &pair()));
    let outcome = Network::new().run_under(Conditions::new().tamper(echo), parties);
    assert_eq!(outcome.results[&id(0)], fault(1, "its coin does not match its commitment"));
}

#[test]
fn points_need_their_number_their_proofs_and_their_commitment() {
    let shares = shares();
    let double = |offers: &mut Offers<C>| {
        offers.0[0].0 = Element::new(offers[0].0.point() + offers[0].0.point()).unwrap();
    };
    for cheater in [0, 1] {
        let unproved = fault(cheater, "it did not prove that it knows its secret");
        assert_eq!(against(cheater, keygen(&SETUP, "key"), "offers", double), unproved);
        assert_eq!(against(cheater, sign(&shares, "sign"), "offers", double), unproved);
        let twice = |offers: &mut Offers<C>| offers.0.push(offers[0].clone());
        let too_many = fault(cheater, "it sent the wrong number of points");
        assert_eq!(against(cheater, sign(&shares, "sign"), "offers", twice), too_many);
    }
    let changed = fault(0, "its points do not match its commitment");
    assert_eq!(against(0, sign(&shares, "sign"), "opening", double), changed);
}

#[test]
fn a_proof_from_the_other_role_or_another_session_is_refused() {
    let (sender, offered) = std::sync::mpsc::channel();
    let mut parties = keygen(&SETUP, "key");
    parties[0].cheat("offers", move |offers: &mut Offers<C>| sender.send(offers.clone()).unwrap());
    run_on(&mut Network::new(), parties).into_iter().for_each(|result| drop(result.unwrap()));
    let offers = offered.recv().unwrap();
    for (cheater, name) in [(1, "key"), (0, "another key")] {
        let offers = offers.clone();
        let replayed =
            against(cheater, keygen(&SETUP, name), "offers", move |own| *own = offers.clone());
        assert_eq!(replayed, fault(cheater, "it did not prove that it knows its secret"));
    }
}

#[test]
fn the_encrypted_share_is_checked_in_every_part() {
    fn altered(alter: impl FnMut(&mut EncryptedShare) + Send + 'static) -> Result<()> {
        against(0, keygen(&SETUP, "key"), "encrypted share", alter)
    }
    for form in bad_forms().into_iter().chain([SETUP.parameters().suborder().group().identity()]) {
        let refused = altered(move |sent| sent.key = form.to_bytes().into());
        assert_eq!(refused, fault(0, "its encryption key is malformed"));
    }
    for (half, form) in bad_forms().into_iter().flat_map(|form| [(0, form.clone()), (1, form)]) {
        let bytes = form.to_bytes();
        let refused = altered(move |sent| {
            sent.ciphertext[half * bytes.len()..][..bytes.len()].copy_from_slice(&bytes)
        });
        assert_eq!(refused, fault(0, "its encrypted share is malformed"));
    }

    let other = SecretKey::random(SETUP.parameters(), &mut seeded_rng(1));
    let proof = other.prove(Transcript::new("elsewhere"), &mut seeded_rng(2));
    let refused = altered(move |sent| sent.key_proof = proof.clone());
    assert_eq!(refused, fault(0, "it did not prove that its encryption key is well formed"));

    let negate = |secret: &mut Secret<C>| *secret = Secret::new(-*secret.expose());
    let (shares, unproved) = (shares(), fault(0, "it did not prove that it encrypted its share"));
    assert_eq!(against(0, keygen(&SETUP, "key"), "plaintext", negate), unproved);
    let refresh = start("refresh", |index, session| shares[index].refresh(session));
    assert_eq!(against(0, refresh, "plaintext", negate), unproved);
}

#[test]
fn a_malformed_final_ciphertext_is_refused_and_retires_nothing() {
    let (shares, malformed) = (shares(), fault(1, "its ciphertext is malformed"));
    for (half, form) in bad_forms().into_iter().flat_map(|form| [(0, form.clone()), (1, form)]) {
        let (form, copy) = (Bytes::from(form.to_bytes()), Bytes::from(form.to_bytes()));
        let replace = move |halves: &mut [Bytes; 2]| halves[half] = copy.clone();
        assert_eq!(against(1, sign(&shares, "sign"), "ciphertext", replace), malformed);
        let presign = start("presign", |index, session| shares[index].signer().presign(session, 1));
        assert_eq!(
            against(1, presign, "heads", move |all: &mut Vec<Bytes>| all[0] = form.clone()),
            malformed
        );
    }
    let presign = start("presign", |index, session| shares[index].signer().presign(session, 2));
    let short = against(1, presign, "heads", |all: &mut Vec<Bytes>| drop(all.pop()));
    assert_eq!(short, fault(1, "it sent the wrong number of ciphertexts"));
    crate::run(sign(&shares, "after"));
}

#[test]
fn the_second_party_verifies_the_signature() {
    let wrong = |s: &mut PublicScalar<C>| s.0 = s.0 + s.0;
    assert_eq!(
        against(0, sign(&shares(), "sign"), "signature", wrong),
        fault(0, "its signature is not valid")
    );
}

#[test]
fn no_message_follows_a_failed_check_but_the_notice() {
    let (mut parties, mut log) = (sign(&shares(), "sign"), Vec::new());
    parties[0].cheat("opening", |offers: &mut Offers<C>| offers.0.clear());
    Network::new().run_under(Conditions::new().record(&mut log), parties).outputs().unwrap_err();
    let sent = log.iter().filter(|packet| packet.from == id(1)).map(Packet::route);
    assert_eq!(Vec::from_iter(sent), ["sign/offers", "abort"]);
}
