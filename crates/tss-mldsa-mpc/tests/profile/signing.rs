//! What a signature opens, what it costs, and the life of the attempts.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use tss_core::{Bytes, Digest, Error, StateMachine, Step, codec};
use tss_mldsa::ring::{Q, Vector};
use tss_mpc::Numbers;
use tss_sim::{Conditions, Packet};

use super::*;

/// The shares in an opening.
fn shares(packet: &Packet) -> Bytes {
    codec::decode::<(Bytes, Digest)>(packet.envelope().payload).unwrap().0
}

fn numbers(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.chunks(3).map(|bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]))
}

fn add(a: impl Iterator<Item = u32>, b: impl Iterator<Item = u32>) -> Vec<u32> {
    a.zip(b).map(|(a, b)| (a + b) % Q as u32).collect()
}

/// Every message of a whole signature is either no opening, or is put together here and tested.
#[test]
fn only_masks_w1_a_verdict_and_the_accepted_z_are_opened() {
    let (keys, signers, mut log) = (keys(), ids([1, 3]), Vec::new());
    let (mut parties, nonces) =
        (signing("message", &keys, &signers), Arc::new(Mutex::new(Vec::new())));
    for party in &mut parties {
        let nonces = nonces.clone();
        party.cheat("nonce", move |nonce: &mut Numbers| {
            nonces.lock().unwrap().push(nonce.shares().to_vec())
        });
    }
    let signature = Network::new()
        .run_under(Conditions::new().record(&mut log), parties)
        .outputs()
        .unwrap()
        .pop_first()
        .unwrap()
        .1;
    KEY.verifying_key().verify_mu(&mu("message"), &signature).unwrap();

    let mut routes = BTreeMap::<_, Vec<_>>::new();
    log.iter().for_each(|packet| routes.entry(packet.route()).or_default().push(packet));
    let (mut opened, mut zeros, mut masks) = (BTreeMap::<_, usize>::new(), 0, Vec::new());
    for (route, packets) in routes {
        let label = route.rsplit('/').next().unwrap();
        let label =
            ["part", "tables"].into_iter().find(|kind| label.starts_with(kind)).unwrap_or(label);
        let [a, b] = match label {
            // Transfers and their checks, the choice of attempts, and inputs under one-time pads.
            "request" | "reply" | "part" | "announcement" | "tables" | "differences" | "tags"
            | "proof" | "coin" | "coin commitment" | "pick" | "ready" | "stocked" | "input" => {
                continue;
            }
            _ => [0, 1].map(|party| shares(packets[party])),
        };
        *opened.entry(label).or_default() += 1;
        let xor = Vec::from_iter(a.iter().zip(&*b).map(|(a, b)| a ^ b));
        match label {
            "masked values" | "sums" => {
                let sums = add(numbers(&a), numbers(&b));
                let large =
                    sums.iter().filter(|&&sum| sum.abs_diff(Q as u32 / 2) < Q as u32 / 4).count();
                assert!(
                    large.abs_diff(sums.len() / 2) < 3 * sums.len().isqrt(),
                    "{route} is not uniform"
                );
                masks.push(sums);
            }
            // The field products have a few lanes in each word.
            "masked factors" if xor.len() == 2 * 2187 * 8 => {}
            "masked factors" | "masked fold" => assert_balanced(route, &xor),
            "verdict" if xor == [0; 16] => zeros += 1,
            "verdict" => assert_balanced(route, &xor),
            // The top bits of the nonce's candidates, which its low bits do not depend on.
            "steps" | "w1" | "z" => {}
            _ => panic!("{route} is opened"),
        }
    }
    // Each batch's key check has a verdict too.
    let (attempts, batches) = (opened["w1"], opened["steps"]);
    assert!(attempts > 1, "this seed must have a rejection");
    assert_eq!((opened["verdict"], zeros, opened["z"]), (attempts + batches, 1 + batches, 1));
    assert!(
        (1..masks.len())
            .all(|index| masks[..index].iter().all(|mask| mask[..4] != masks[index][..4]))
    );

    // Only a test can put y together. It fills FIPS 204's range, and w is A·y.
    let (nonces, gamma1) = (nonces.lock().unwrap(), LEVEL.gamma1());
    assert_eq!(nonces.len(), 2 * attempts);
    for pair in nonces.chunks(2) {
        let nonce =
            Vector::from_coefficients(&add(pair[0].iter().copied(), pair[1].iter().copied()));
        let (y, w) = nonce.split_at(LEVEL.l());
        assert!(bool::from(
            KEY.verifying_key().a_hat().times(Vector::from(y).ntt()).inverse_ntt().equals(w)
        ));
        let (least, most) =
            (centred(y).into_iter().min().unwrap(), centred(y).into_iter().max().unwrap());
        assert!(
            (1 - gamma1..4000 - gamma1).contains(&least)
                && (gamma1 - 4000..=gamma1).contains(&most)
        );
    }
}

/// Up to a fiftieth of the bits may be padding.
fn assert_balanced(route: &str, bytes: &[u8]) {
    let (ones, bits) =
        (bytes.iter().map(|byte| byte.count_ones() as usize).sum::<usize>(), 8 * bytes.len());
    assert!(
        ones.abs_diff(bits / 2) < 3 * bits.isqrt() + bits / 100,
        "{route} has {ones} of {bits}"
    );
}

#[test]
fn rounds_and_bytes_stay_within_the_published_figures() {
    let key = SigningKey::random(Level::MlDsa65, &mut seeded_rng(1));
    let shares = split(&key, &holders(2, ids([1, 2])), &mut seeded_rng(2)).unwrap();
    let keys: ByParty<_> =
        shares.into_iter().map(|(id, share)| (id, signer(id).load(share).unwrap())).collect();
    let (signers, progress) = (ids([1, 2]), Arc::new(Mutex::new(Vec::new())));
    let parties = start("prepare", &signers, |id, session| {
        let progress = progress.clone();
        keys[&id].prepare(
            session.on_progress(move |step| progress.lock().unwrap().push(step)),
            &signers,
            5,
        )
    });
    let per_attempt =
        Network::new().run(parties).report.parties.values().map(|usage| usage.bytes).max().unwrap()
            / 5;
    assert!(per_attempt * 51 / 10 < 170_000_000, "{per_attempt}");
    // The plan was exact, so no batch of triples was made in vain.
    let progress = progress.lock().unwrap();
    assert!(
        progress.len() > 10
            && progress.iter().all(|step| step.expected == progress.last().unwrap().done)
    );

    let report = Network::new().run(signing("message 1", &keys, &signers)).report;
    let attempts = 5 - keys[&signers.as_slice()[0]].attempts(&signers);
    assert!(report.total().bytes < 2_000_000, "this seed must need no second batch");
    assert_eq!(report.rounds, 8 * attempts + 1);
}

#[test]
fn attempts_abreast_share_their_rounds_and_open_one_z() {
    let keys: ByParty<_> =
        keys().into_iter().map(|(id, key)| (id, key.abreast(8).unwrap())).collect();
    let (signers, mut log) = (ids([2, 3]), Vec::new());
    prepare("prepare", &keys, &signers, 8);
    let outcome = Network::new()
        .run_under(Conditions::new().record(&mut log), signing("message", &keys, &signers));
    let count = |label| log.iter().filter(|packet| packet.route().ends_with(label)).count() / 2;
    assert_eq!((outcome.report.rounds, count("/verdict"), count("/z")), (9, 8, 1));
    assert!(outcome.outputs().is_ok() && keys.values().all(|key| key.attempts(&signers) == 0));
}

/// The second signer hears of the sessions in the other order.
#[test]
fn parallel_sessions_take_different_attempts_and_spend_them_first() {
    let (keys, signers) = (keys(), ids([1, 2]));
    prepare("prepare", &keys, &signers, 2);
    let mut sessions = ["one", "two"].map(|text| signing(text, &keys, &signers));
    let next_spend = |party: &mut Party<_>, picks: &mut Vec<Bytes>| loop {
        match party.poll().unwrap() {
            Step::Send(_, bytes) => picks.push(bytes),
            Step::Persist(effect) => break effect,
            _ => panic!("it must spend before it waits"),
        }
    };
    let mut picks = Vec::new();
    let led = sessions.each_mut().map(|parties| next_spend(&mut parties[0], &mut picks));
    assert!(picks.len() == 2 && led[0] != led[1]);
    for index in [1, 0] {
        sessions[index][1].handle(signers.as_slice()[0], &picks[index]).unwrap();
        assert_eq!(next_spend(&mut sessions[index][1], &mut picks), led[index]);
    }
    assert_eq!(picks.len(), 2, "nothing leaves before the store has answered");
}

#[test]
fn a_signer_that_restarts_makes_the_others_start_afresh() {
    let (mut keys, signers) = (keys(), ids([1, 2]));
    prepare("prepare", &keys, &signers, 1);
    keys.entry(signers.as_slice()[1]).and_modify(|key| *key = restarted(key));
    let signature = Network::new()
        .run(signing("message", &keys, &signers))
        .outputs()
        .unwrap()
        .pop_first()
        .unwrap()
        .1;
    KEY.verifying_key().verify_mu(&mu("message"), &signature).unwrap();
    assert_eq!(
        keys[&signers.as_slice()[0]].attempts(&signers),
        keys[&signers.as_slice()[1]].attempts(&signers)
    );
}

#[test]
fn limits_are_refused_at_once() {
    let (key, session) = (keys().pop_first().unwrap().1, || {
        Session::new(SessionId::named("limits"), &mut seeded_rng(1))
    });
    let misuse = |reason: &str| Some(Error::misuse(reason));
    assert_eq!(
        key.prepare(session(), &ids([1, 2]), 513).err(),
        misuse("these parties can keep 1 to 512 attempts, not 513")
    );
    assert_eq!(key.clone().abreast(0).err(), misuse("1 to 16 attempts can run abreast, not 0"));
    let many = holders(17, Parties::first(17).unwrap());
    assert_eq!(
        signer(key.share().id()).keygen(session(), LEVEL, &many).err(),
        misuse("this profile allows 16 signers at once, not 17")
    );
}
