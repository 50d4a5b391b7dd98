//! Signing from presignatures.

use std::assert_matches;

use tss_core::{Effect, Error, MemoryStore, StateMachine, Step};
use tss_ecdsa::{Hashed, MAX_PRESIGNATURES, two_party::PairScheme};
use tss_sim::{Cluster, Job, Network};
use tss_tecla::{Presignature, Tecla};

use crate::{C, MESSAGE, SHARES, fault, id, pair, run, shares, start};

fn presign(count: usize) -> [Vec<Presignature<C>>; 2] {
    let (shares, path) = (shares(), "m/5".parse().unwrap());
    run(start("presign", |index, session| shares[index].derive(&path)?.presign(session, count)))
}

#[test]
fn each_presignature_signs_for_its_path_in_two_trips() {
    let (mut ready, mut network) = (presign(17), Network::new());
    let (key, mut seen) = (*SHARES[0].derive(&"5".parse().unwrap()).unwrap().key(), Vec::new());
    for index in 0..17u8 {
        let message = Hashed::new(&[index]);
        let outcome =
            network.run(start("sign", |i, session| ready[i].remove(0).sign(session, &message)));
        assert_eq!(outcome.report.rounds, 2);
        let signature = outcome.outputs().unwrap()[&id(1)].signature;
        key.verify_prehash(&message, &signature).unwrap();
        assert!(!seen.contains(&signature.split_bytes().0));
        seen.push(signature.split_bytes().0);
    }
}

#[test]
fn a_presignature_is_spent_before_its_share_leaves_and_matches_only_its_twin() {
    let (mut ready, message) = (presign(3), Hashed::new(MESSAGE));
    let [_, mut second] = start("sign", |i, session| ready[i].remove(0).sign(session, &message));
    assert_matches!(second.poll(), Ok(Step::Persist(Effect::Spend { .. })));

    let crossed = start("crossed", |i, session| ready[i].remove(i).sign(session, &message));
    let mismatch = Network::new().run(crossed).outputs();
    assert_eq!(mismatch, Err(Error::Mismatch { peer: id(1), term: "presignature" }));
}

#[test]
fn the_typed_steps_sign_and_tell_a_mismatch_from_a_cheat() {
    let ([first, second], store) = (presign(5), MemoryStore::default());
    let (mut pairs, message) = (first.into_iter().zip(second), Hashed::new(MESSAGE));
    let mut sign = |approved: &[u8], alter: &dyn Fn(&mut [u8])| {
        let (first, second) = pairs.next().unwrap();
        let mut response = second.respond(&Hashed::new(approved), &MemoryStore::default()).unwrap();
        alter(&mut response);
        first.finish(&message, &response, &store).map(drop)
    };
    let mismatch = Error::Mismatch { peer: id(1), term: "presignature or message" };
    assert_eq!(sign(b"another message", &|_| ()), Err(mismatch));
    assert_eq!(sign(MESSAGE, &|bytes| bytes[99] ^= 1), fault(1, "its ciphertext is malformed"));
    assert_eq!(sign(MESSAGE, &|_| ()), Ok(()));
    let other = SHARES[0].package().setup().parameters().generator().to_bytes();
    let bad = sign(MESSAGE, &|bytes| bytes[32..].copy_from_slice(&other));
    assert_eq!(bad, fault(1, "its ciphertext holds no valid signature"));
    assert_eq!(sign(MESSAGE, &|_| ()), Err(Error::Retired));

    let [first, second] = presign(1).map(|mut all| all.remove(0));
    assert_matches!(first.respond(&message, &store), Err(Error::Misuse(_)));
    assert_matches!(second.finish(&message, &[], &store), Err(Error::Misuse(_)));
}

#[test]
fn a_restart_of_either_party_costs_only_its_presignatures() {
    let origin = Cluster::new(&PairScheme(Tecla(tss_curve::Secp256k1)), &pair(), 1).unwrap();
    let stored = SHARES.each_ref().map(|share| (share.id(), share.to_stored())).into();
    for restarted in [0, 1] {
        let mut clusters = [(); 2].map(|()| origin.restarted(&stored).unwrap());
        clusters[0].run(&Job::Presign(pair(), 3)).unwrap();
        let message = clusters[0].public_key().message(b"", MESSAGE).unwrap();
        clusters[0].sign(&pair(), &message).unwrap();
        assert_eq!((clusters[0].presigned(&pair()), clusters[0].report().rounds), (2, 3));

        let key = |index: usize| clusters[usize::from(index == restarted)].key(id(index)).unwrap();
        run(start("sign", |index, session| key(index).sign(session, &pair(), &message)));
        assert_eq!(key(1 - restarted).presigned(&pair()), 0);
        let too_many = clusters[0].run(&Job::Presign(pair(), MAX_PRESIGNATURES + 1));
        let too_few = clusters[0].run(&Job::Presign(id(0).into(), 1));
        assert_matches!([too_many, too_few], [Err(Error::Misuse(_)), Err(Error::Misuse(_))]);
    }
}

#[test]
fn no_presignature_outlives_a_refresh() {
    let shares = shares();
    let [_, mut second] =
        run(start("presign", |i, session| shares[i].signer().presign(session, 1)));
    run(start("refresh", |index, session| shares[index].refresh(session)));
    let response = second.remove(0).respond(&Hashed::new(MESSAGE), &MemoryStore::default());
    assert_matches!(response, Err(Error::Misuse(_)));
}
