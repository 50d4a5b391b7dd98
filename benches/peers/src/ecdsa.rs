//! DKLs beside `dkls23-secp256k1`, which passes its messages unencoded; and Lindell17 beside GMP.

use std::{collections::BTreeMap, hint::black_box};

use dkls23_secp256k1::{
    DkgSession, SignSession,
    protocols::{Parameters, PartiesMessage, PartyIndex, signing::SignData},
};
use tss_cl::{Integer, SecretInteger};
use tss_core::{Committee, Parties, seeded_rng};
use tss_curve::{Secp256k1 as C, keygen};
use tss_dkls::{dkls18, dkls23::Signer};
use tss_ecdsa::Hashed;

use crate::{
    Target,
    race::{Stopwatch, Times, race},
    site::{Site, id},
    targets,
};

pub const TARGETS: &[Target] = targets! {
    "dkls23-secp256k1/sign/2-of-2", 0.33, sign_23(2, 2);
    "dkls23-secp256k1/sign/3-of-5", 0.33, sign_23(3, 5);
    "dkls23-secp256k1/keygen/2-of-2", 0.1, keygen_23();
    "dkls18-secp256k1/sign", 0.25, sign_18();
    "lindell17-secp256k1/sign", 1.2, sign_lindell();
};

const MESSAGE: [u8; 32] = [7; 32];

/// With every pair's set-up for oblivious transfer.
fn our_keygen(site: &mut Site, threshold: usize, count: usize) -> Vec<Signer<C>> {
    let committee = Committee::new(threshold, Parties::first(count).unwrap()).unwrap();
    let shares = site.run_among(count, |i, session| keygen(session, id(i), &committee));
    let signers = Vec::from_iter(shares.into_iter().map(Signer::new));
    site.run_among(count, |i, session| signers[i].connect(session, committee.holders()));
    signers
}

fn index(number: usize) -> PartyIndex {
    PartyIndex::new(number as u8 + 1).unwrap()
}

/// The messages for party `me`, out of all that were sent.
fn inbox<'a, T: Clone + 'a>(
    sent: impl Iterator<Item = &'a Vec<T>>,
    me: usize,
    route: fn(&T) -> &PartiesMessage,
) -> Vec<T> {
    sent.flatten().filter(|message| route(message).receiver == index(me)).cloned().collect()
}

fn peer_keygen(threshold: usize, count: usize) -> Vec<dkls23_secp256k1::Party> {
    let parameters = Parameters::new(threshold as u8, count as u8).unwrap();
    let mut sessions = Vec::from_iter(
        (0..count).map(|i| DkgSession::new(parameters.clone(), index(i), vec![1; 32])),
    );
    let first = Vec::from_iter(sessions.iter().map(DkgSession::phase1));
    let fragments = |me: usize| Vec::from_iter(first.iter().map(|row| row[me]));
    let second = Vec::from_iter(
        sessions.iter_mut().enumerate().map(|(i, s)| s.phase2(&fragments(i)).unwrap()),
    );
    let third = Vec::from_iter(sessions.iter_mut().map(|session| session.phase3().unwrap()));

    let proofs = Vec::from_iter(second.iter().map(|sent| sent.0.clone()));
    let codes =
        BTreeMap::from_iter(second.iter().enumerate().map(|(i, sent)| (index(i), sent.2.clone())));
    let opened =
        BTreeMap::from_iter(third.iter().enumerate().map(|(i, sent)| (index(i), sent.2.clone())));
    let finish = |(me, session): (usize, DkgSession<C>)| {
        let promised = inbox(second.iter().map(|sent| &sent.1), me, |message| &message.parties);
        let seeds = inbox(third.iter().map(|sent| &sent.0), me, |message| &message.parties);
        let ots = inbox(third.iter().map(|sent| &sent.1), me, |message| &message.parties);
        session
            .phase4(&proofs, &promised, &seeds, &ots, &codes, &opened, |_| String::new())
            .unwrap()
            .0
    };
    sessions.into_iter().enumerate().map(finish).collect()
}

fn peer_signer(threshold: usize, count: usize) -> impl FnMut(&mut Stopwatch) {
    let (parties, mut number) = (peer_keygen(threshold, count), 0u64);
    move |watch| {
        number += 1;
        let start = |me: usize| {
            let counterparties = (0..threshold).filter(|&other| other != me).map(index).collect();
            let data = SignData {
                sign_id: number.to_le_bytes().repeat(4),
                counterparties,
                message_hash: MESSAGE,
            };
            SignSession::new(&parties[me], data).unwrap()
        };
        watch.once(|| {
            let (mut sessions, first): (Vec<_>, Vec<_>) = (0..threshold).map(start).unzip();
            let second = sessions
                .iter_mut()
                .enumerate()
                .map(|(me, s)| s.phase2(&inbox(first.iter(), me, |m| &m.parties)).unwrap());
            let second = Vec::from_iter(second);
            let third = sessions
                .iter_mut()
                .enumerate()
                .map(|(me, s)| s.phase3(&inbox(second.iter(), me, |m| &m.parties)).unwrap());
            let third = Vec::from_iter(third);
            sessions
                .into_iter()
                .for_each(|session| _ = black_box(session.phase4(&third, true).unwrap()));
        });
    }
}

fn keygen_23() -> Times {
    let site = &mut Site::default();
    race(
        |watch| drop(watch.once(|| our_keygen(site, 2, 2))),
        |watch| drop(watch.once(|| peer_keygen(2, 2))),
    )
}

fn sign_23(threshold: usize, count: usize) -> Times {
    let (mut site, quorum) = (Site::default(), Parties::first(threshold).unwrap());
    let signers = our_keygen(&mut site, threshold, count);
    let mut sign = || {
        drop(site.run_among(threshold, |i, session| {
            signers[i].sign(session, &quorum, &Hashed::new(&MESSAGE))
        }))
    };
    race(|watch| watch.repeat(3, &mut sign), peer_signer(threshold, count))
}

fn sign_18() -> Times {
    let mut site = Site::default();
    let shares = site.run(|i, session| dkls18::keygen::<C>(session, id(i), &Parties::first(2)?));
    let mut sign =
        || drop(site.run(|i, session| shares[i].signer().sign(session, &Hashed::new(&MESSAGE))));
    race(|watch| watch.repeat(3, &mut sign), peer_signer(2, 2))
}

fn sign_lindell() -> Times {
    let (mut site, rng) = (Site::default(), &mut seeded_rng(1));
    let shares =
        site.run(|i, session| tss_lindell::keygen::<C>(session, id(i), &Parties::first(2)?));
    let mut sign =
        || drop(site.run(|i, session| shares[i].signer().sign(session, &Hashed::new(&MESSAGE))));

    // The bits of base, exponent and modulus in r^N, in the share's power, and in decrypting by CRT.
    let mut number = |bits: u32| {
        Integer::clone(&SecretInteger::random(bits, rng)) | (Integer::from(1) << (bits - 1)) | 1
    };
    let powers: [[Integer; 3]; 4] =
        [[3072, 3072, 6144], [6144, 256, 6144], [6144, 1536, 3072], [6144, 1536, 3072]]
            .map(|bits| bits.map(&mut number));
    let bare = || {
        for [base, exponent, modulus] in &powers {
            black_box(Integer::from(base.secure_pow_mod_ref(exponent, modulus)));
        }
    };
    race(|watch| watch.repeat(1, &mut sign), |watch| watch.repeat(1, bare))
}
