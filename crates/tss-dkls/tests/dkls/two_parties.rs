//! DKLs18.

use std::assert_matches;

use tss_core::{Bytes, Error, Parties, Party};
use tss_curve::{Element, Secret};
use tss_dkls::{Dkls18, dkls18::*};
use tss_ecdsa::{Signed, two_party::TwoParty};
use tss_sim::Network;

use crate::{C, error_of, id, message, run, start};

fn shares() -> Vec<Share<C>> {
    run(start("key", 2, |index, session| keygen(session, id(index), &Parties::first(2)?)))
}

fn sign(shares: &[Share<C>], name: &str) -> Vec<Party<Signed<C>>> {
    start(name, 2, |index, session| {
        shares[index].derive(&"m/3".parse()?)?.sign(session, &message())
    })
}

#[test]
fn a_child_key_signs_in_two_trips_and_one_to_pass_the_signature_on() {
    let shares = shares();
    run(sign(&shares, "first"));
    let outcome = Network::new().run(sign(&shares, "second"));
    assert!(
        outcome.report.rounds == 3 && outcome.report.total().bytes <= 110_000,
        "{:?}",
        outcome.report
    );
    let key = tss_ecdsa::VerifyingKey(
        shares[0].package().xpub().derive(&"m/3".parse().unwrap()).unwrap().key,
    );
    key.verify_prehash(&message(), &outcome.outputs().unwrap()[&id(1)].signature).unwrap();
}

#[test]
fn each_cheat_retires_the_peer_until_a_refresh() {
    type Cheat = fn(&mut Party<Signed<C>>);
    let (extension, product, last) = (
        "its extension of the OTs is inconsistent",
        "its multiplication is inconsistent",
        "its share of the signature is wrong",
    );
    let cheats: [(usize, Cheat, &str); 6] = [
        (
            0,
            |p| p.cheat("request", |it: &mut Request<C>| it.extensions[0].0.bits[0] ^= 1),
            extension,
        ),
        (
            0,
            |p| p.cheat("request", |it: &mut Request<C>| it.extensions[1].1.choices[0] ^= 1),
            extension,
        ),
        (
            1,
            |p| p.cheat("response", |it: &mut Response<C>| it.products[0].masked[31] ^= 1),
            product,
        ),
        (
            1,
            |p| p.cheat("response", |it: &mut Response<C>| it.products[1].check.0[0] ^= 1),
            product,
        ),
        (1, |p| p.cheat("response", |it: &mut Response<C>| it.padded[0] = it.padded[1]), last),
        (1, |p| p.cheat("response", |it: &mut Response<C>| it.padded[1] = it.padded[0]), last),
    ];
    for (cheater, cheat, reason) in cheats {
        let (shares, network, honest) = (shares(), &mut Network::new(), 1 - cheater);
        let (mut parties, in_flight) = (sign(&shares, "cheat"), sign(&shares, "in flight"));
        cheat(&mut parties[cheater]);
        assert_eq!(error_of(honest, network, parties), Some(Error::fault(id(cheater), reason)));
        // This one has a store that knows nothing of the cheat.
        assert_eq!(error_of(honest, &mut Network::new(), in_flight), Some(Error::Retired));

        let restarted = Vec::from_iter(
            shares.iter().map(|share| Share::from_bytes(&share.to_bytes()).unwrap()),
        );
        assert_eq!(error_of(honest, network, sign(&restarted, "restarted")), Some(Error::Retired));
        let mut reloaded = restarted.iter().map(|share| Share::<C>::from_bytes(&share.to_bytes()));
        let refresh = start("refresh", 2, |_, session| reloaded.next().unwrap()?.refresh(session));
        assert_eq!(error_of(honest, network, refresh), Some(Error::Retired));
        let refreshed =
            network.run(start("revive", 2, |i, session| restarted[i].refresh(session.reviving())));
        let refreshed = Vec::from_iter(refreshed.outputs().unwrap().into_values());
        assert_eq!(error_of(honest, network, sign(&refreshed, "revived")), None);
        assert_matches!(error_of(honest, network, sign(&restarted, "old")), Some(Error::Misuse(_)));
    }
}

#[test]
fn bob_gets_nothing_for_wrong_inputs_and_alice_must_know_her_nonce() {
    for input in [0, 1] {
        let mut parties = sign(&shares(), "cheat");
        parties[0].cheat("inputs", move |all: &mut [Secret<C>; 2]| {
            all[input] = Secret::new(-*all[input].expose())
        });
        assert!(Network::new().run(parties).results.values().all(Result::is_err));
    }
    let mut parties = sign(&shares(), "cheat");
    parties[1].cheat("response", |it: &mut Response<C>| {
        it.nonce = Element::new(-it.nonce.point()).unwrap()
    });
    let unproved = Error::fault(id(1), "it did not prove that it knows its secret");
    assert_eq!(error_of(0, &mut Network::new(), parties), Some(unproved));
}

#[test]
fn bob_checks_no_response_once_another_session_has_retired_alice() {
    let shares = shares();
    let (mut waiting, mut cheating) = (sign(&shares, "waiting"), sign(&shares, "cheat"));
    cheating[1].cheat("response", |it: &mut Response<C>| it.padded[0] = it.padded[1]);
    waiting[1].cheat("response", move |_: &mut Response<C>| {
        assert!(error_of(0, &mut Network::new(), std::mem::take(&mut cheating)).is_some())
    });
    assert_eq!(error_of(0, &mut Network::new(), waiting), Some(Error::Retired));
}

#[test]
fn a_share_has_no_bytes_to_spare() {
    let (format, stored) = (Dkls18::<C>::FORMAT, shares()[0].to_bytes());
    let (package, secret, _): (Bytes, Bytes, Option<Bytes>) = format.decode(&stored).unwrap();
    assert!(Share::<C>::from_bytes(&format.encode(&(package, secret, Some(vec![1u8])))).is_err());
    assert!(Dkls18::<C>::decode_common(&[1]).is_err());
}
