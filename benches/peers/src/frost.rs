//! FROST beside the Zcash Foundation's crates.
//!
//! Both sides sign through an aggregator, and every value between two roles is encoded and decoded.

use std::{collections::BTreeMap, hint::black_box};

use frost_core::{
    self as zf, Ciphersuite, Identifier, SigningPackage,
    keys::{IdentifierList, KeyPackage, dkg},
};
use frost_ed25519::Ed25519Sha512;
use frost_p256::P256Sha256;
use frost_secp256k1::Secp256K1Sha256;
use rand_chacha::{ChaCha20Rng, rand_core::SeedableRng};
use tss_core::{ByParty, Committee, Parties, Session, SessionId, StateMachine, Step, seeded_rng};
use tss_curve::{Secret, keygen, split};
use tss_frost::{
    Commitment, CommitmentList, Ed25519, P256, Secp256k1, SignatureShare, Signer, Suite,
};
use tss_sim::{Conditions, Network};

use crate::{
    Target,
    race::{Times, race},
    targets,
};

pub const TARGETS: &[Target] = targets! {
    "frost-ed25519/sign/2-of-3", 0.5, sign::<Ed25519, Ed25519Sha512>(2, 3);
    "frost-ed25519/sign/67-of-100", 0.5, sign::<Ed25519, Ed25519Sha512>(67, 100);
    "frost-secp256k1/sign/2-of-3", 0.5, sign::<Secp256k1, Secp256K1Sha256>(2, 3);
    "frost-secp256k1/sign/7-of-10", 0.5, sign::<Secp256k1, Secp256K1Sha256>(7, 10);
    "frost-p256/sign/2-of-3", 0.5, sign::<P256, P256Sha256>(2, 3);
    "frost-ed25519/dkg/7-of-10", 0.5, dkg::<Ed25519, Ed25519Sha512>(7, 10);
    "frost-secp256k1/dkg/67-of-100", 0.1, dkg::<Secp256k1, Secp256K1Sha256>(67, 100);
};

const MESSAGE: &[u8] = &[7; 32];

fn committee(threshold: u16, parties: u16) -> Committee {
    Committee::new(threshold.into(), Parties::first(parties.into()).unwrap()).unwrap()
}

fn sign<S: Suite, C: Ciphersuite>(threshold: u16, parties: u16) -> Times {
    let (count, rng) = (60u32.div_ceil(threshold.into()), &mut seeded_rng(1));
    let shares = split(&Secret::random(rng), None, &committee(threshold, parties), rng).unwrap();
    let signers: Vec<_> =
        shares.into_values().take(threshold.into()).map(Signer::<S>::new).collect();
    let mut ours = || {
        let nonces: Vec<_> = signers.iter().map(|signer| signer.commit(rng)).collect();
        let sent = nonces.iter().map(|nonces| nonces.commitment().to_bytes());
        let received = sent.map(|bytes| Commitment::from_bytes(&bytes).unwrap());
        let list: CommitmentList<S> = signers.iter().map(Signer::id).zip(received).collect();
        let request = list.to_bytes();
        let mut shares = ByParty::new();
        for (signer, nonces) in signers.iter().zip(nonces) {
            let list = CommitmentList::from_bytes_with(&request, nonces.commitment()).unwrap();
            let sent = signer.sign(nonces, list, MESSAGE).unwrap().to_bytes();
            shares.insert(signer.id(), SignatureShare::<S>::from_bytes(&sent).unwrap());
        }
        let round = signers[0].group().round(list, MESSAGE).unwrap();
        black_box(round.aggregate(&shares).unwrap().to_bytes());
    };

    let rng = &mut ChaCha20Rng::seed_from_u64(1);
    let (shares, public) =
        zf::keys::generate_with_dealer::<C, _>(parties, threshold, IdentifierList::Default, rng)
            .unwrap();
    let keys = shares.into_values().take(threshold.into());
    let keys: Vec<KeyPackage<C>> = keys.map(|share| share.try_into().unwrap()).collect();
    let mut peer = || {
        let (mut nonces, mut commitments) = (Vec::new(), BTreeMap::new());
        for key in &keys {
            let (secret, commitment) = zf::round1::commit(key.signing_share(), rng);
            let received =
                zf::round1::SigningCommitments::deserialize(&commitment.serialize().unwrap());
            commitments.insert(*key.identifier(), received.unwrap());
            nonces.push(secret);
        }
        let package = SigningPackage::new(commitments, MESSAGE);
        let (request, mut shares) = (package.serialize().unwrap(), BTreeMap::new());
        for (key, nonces) in keys.iter().zip(&nonces) {
            let package = SigningPackage::deserialize(&request).unwrap();
            let sent = zf::round2::sign(&package, nonces, key).unwrap().serialize();
            shares
                .insert(*key.identifier(), zf::round2::SignatureShare::deserialize(&sent).unwrap());
        }
        black_box(zf::aggregate(&package, &shares, &public).unwrap().serialize().unwrap());
    };
    race(|watch| watch.repeat(count, &mut ours), |watch| watch.repeat(count, &mut peer))
}

/// The last party's work. It is seeded, so the others' recorded messages serve in every lap.
fn dkg<S: Suite, C: Ciphersuite>(threshold: u16, parties: u16) -> Times {
    let (count, committee) = (50u32.div_ceil(parties.into()), committee(threshold, parties));
    let start = |id: tss_core::PartyId| {
        let session = Session::new(SessionId::named("dkg"), &mut seeded_rng(id.get().into()));
        keygen::<S::Curve>(session, id, &committee).unwrap()
    };
    let (me, mut packets) = (committee.holders().iter().next_back().unwrap(), Vec::new());
    let everyone = committee.holders().iter().map(start);
    Network::new().run_under(Conditions::new().record(&mut packets), everyone).outputs().unwrap();
    packets.retain(|packet| packet.to == me);
    let mut ours = || {
        let mut party = start(me);
        packets.iter().for_each(|packet| party.handle(packet.from, &packet.bytes).unwrap());
        loop {
            match party.poll().unwrap() {
                Step::Send(_, bytes) => drop(black_box(bytes)),
                Step::Persist(_) => party.persisted(),
                Step::Wait => unreachable!("it has every message"),
                Step::Done(share) => break drop(black_box(share)),
            }
        }
    };

    let id = |number: u16| Identifier::<C>::try_from(number).unwrap();
    let part1 = |number: u16| {
        dkg::part1(id(number), parties, threshold, ChaCha20Rng::seed_from_u64(number.into()))
            .unwrap()
    };
    let (secrets, firsts): (Vec<_>, BTreeMap<_, _>) = (1..=parties)
        .map(|n| (n, part1(n)))
        .map(|(n, (secret, first))| (secret, (id(n), first)))
        .unzip();
    let mut received = Vec::new();
    for (number, secret) in (1..parties).zip(secrets) {
        let mut others = firsts.clone();
        let first = others.remove(&id(number)).unwrap();
        let second = &dkg::part2(secret, &others).unwrap().1[&id(parties)];
        received.push((id(number), first.serialize().unwrap(), second.serialize().unwrap()));
    }
    let mut peer = || {
        let (secret, first) = part1(parties);
        black_box(first.serialize().unwrap());
        let firsts =
            received.iter().map(|r| (r.0, dkg::round1::Package::deserialize(&r.1).unwrap()));
        let firsts = firsts.collect();
        let (secret, seconds) = dkg::part2(secret, &firsts).unwrap();
        seconds.values().for_each(|second| drop(black_box(second.serialize().unwrap())));
        let seconds =
            received.iter().map(|r| (r.0, dkg::round2::Package::deserialize(&r.2).unwrap()));
        black_box(dkg::part3(&secret, &firsts, &seconds.collect()).unwrap());
    };
    race(|watch| watch.repeat(count, &mut ours), |watch| watch.repeat(count, &mut peer))
}
