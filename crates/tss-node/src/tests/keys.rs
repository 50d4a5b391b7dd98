//! A key's life: moving, retiring, attesting and erasing.

use tss_core::{
    Bytes, Digest, Effect, Error, Parties, Rng, Session, SessionId, StateMachine, Step, Store,
    attestation::{self, Attester},
    seeded_rng,
};

use super::*;
use crate::request::{Action, Request};

async fn shares(node: &Arc<Node>) -> Vec<(u64, usize)> {
    node.keys().await.unwrap().iter().map(|key| (key.epoch, key.shares)).collect()
}

#[tokio::test]
async fn a_requester_finds_a_key_that_moved_while_it_was_away() {
    let site = Site::new(&[HOLDER, HOLDER, HOLDER, HOLDER, REQUESTER]);
    let [one, two, three, _four, five] = site.start_all(OPEN).await;
    let key = submit(&one, "k", keygen(2, &[1, 2])).await.unwrap().key;
    assert_eq!(five.key(&name("k")).await.as_ref(), Ok(&key));

    submit(&one, "k", Job::Reshare(shape(2, &[3, 4]))).await.unwrap();
    assert_eq!((shares(&two).await, shares(&three).await), (vec![(1, 0)], vec![(1, 1)]));
    stop(one).await;
    let report = submit(&five, "k", sign("a")).await.unwrap();
    assert_eq!(
        (report.parties, report.key.public_key),
        (vec!["m3".into(), "m4".into()], key.public_key)
    );
    assert_eq!(five.keys().await.unwrap()[0].holders, ["m3", "m4"]);
}

#[tokio::test]
async fn a_holder_restored_from_an_old_backup_catches_up_by_a_reshare() {
    let site = Site::new(&[HOLDER; 3]);
    let [one, _two, three] = site.start_all(OPEN).await;
    let key = submit(&one, "k", keygen(2, &[1, 2, 3])).await.unwrap().key.fingerprint();
    let (old, backup) =
        (one.keys.sharings(key).unwrap()[0].digest, site.directory.path().join("b"));
    three.backup(backup.clone()).await.unwrap();
    submit(&one, "k", Job::Refresh { revive: false }).await.unwrap();
    assert!(one.cache.touch(key, old).is_none(), "the old share has left memory too");

    stop(three).await;
    site.home(9).restore(&backup, &site.key).unwrap();
    let three = site.start(9, OPEN).await;
    assert_eq!(submit(&three, "k", sign("a")).await.unwrap().parties, ["m1", "m2"]);
    let refresh = submit(&three, "k", Job::Refresh { revive: false }).await;
    assert_fails(refresh, Kind::Usage, "gets one from a reshare");
    submit(&three, "k", Job::Reshare(Shape::default())).await.unwrap();
    assert_eq!(shares(&three).await, [(2, 1)]);
    stop(one).await;
    assert_eq!(submit(&three, "k", sign("a")).await.unwrap().parties, ["m2", "m3"]);
}

#[tokio::test]
async fn a_long_message_follows_its_approval_from_a_file() {
    let site = Site::new(&[HOLDER; 2]);
    let [one, _two] = site.start_all(OPEN).await;
    let key = submit(&one, "k", keygen(2, &[1, 2])).await.unwrap().key;
    let key = SCHEMES[0].public_key(&key.public_key).unwrap();
    for len in [0, HEAD_BYTES, HEAD_BYTES + 1, 3 << 20] {
        let (message, path) =
            (Vec::from_iter((0..len).map(|n| (n / 7) as u8)), site.directory.path().join("m"));
        std::fs::write(&path, &message).unwrap();
        let job = Job::Sign { context: Bytes::default(), body: Body::File(path) };
        let signature = submit(&one, "k", job).await.unwrap().signature.unwrap();
        assert!(key.verify(&key.message(b"", &message).unwrap(), &signature));
    }
}

/// Signs outside the nodes until a party retires its share for a check, and stops there.
fn crash_during_a_check(nodes: [&Arc<Node>; 2], key: &KeyInfo) {
    let mut parties = nodes.map(|node| {
        let served = node.schemes.get(&key.scheme).unwrap();
        let share = node.store.shares(key.fingerprint()).unwrap().remove(0);
        let key = served.scheme().load(&served.seat, &share.bytes).unwrap();
        let session =
            Session::new(SessionId::named("crash"), &mut seeded_rng(node.me.get().into()));
        let message = key.public_key().message(b"", b"a").unwrap();
        key.sign(session, &Parties::first(2).unwrap(), &message).unwrap()
    });
    for turn in [0, 1].into_iter().cycle() {
        match parties[turn].poll().unwrap() {
            Step::Send(_, bytes) => parties[1 - turn].handle(nodes[turn].me, &bytes).unwrap(),
            Step::Persist(effect @ Effect::Retire { .. }) => {
                return nodes[turn].store.apply(effect).unwrap();
            }
            Step::Persist(_) => parties[turn].persisted(),
            Step::Wait => {}
            Step::Done(_) => panic!("nothing was retired"),
        }
    }
}

#[tokio::test]
async fn no_policy_revives_a_retired_share() {
    let site = Site::new(&[HOLDER; 2]);
    let [one, two] = site.start_all(OPEN).await;
    let job = Job::Keygen { scheme: "lindell17-p256".into(), shape: Shape::default() };
    let key = submit(&two, "k", job).await.unwrap().key;
    submit(&two, "k", sign("a")).await.unwrap();
    crash_during_a_check([&one, &two], &key);

    assert_fails(submit(&two, "k", sign("a")).await, Kind::Retired, "retired");
    assert_fails(submit(&two, "k", Job::Refresh { revive: false }).await, Kind::Retired, "retired");
    assert_fails(submit(&two, "k", sign("a")).await, Kind::Retired, "retired");
    let revive = submit(&two, "k", Job::Refresh { revive: true });
    let (revived, seen) = tokio::join!(revive, decide_next(&one, true));
    assert_eq!((revived.unwrap().key.public_key, &*seen.action), (key.public_key, "revive"));
    submit(&two, "k", sign("a")).await.unwrap();
}

struct Echo;

impl Attester for Echo {
    fn attest(&self, binding: &Digest, _: &mut Rng) -> Result<Bytes, Error> {
        Ok(binding.0[..].into())
    }
}

impl attestation::Policy for Echo {
    fn verify(&self, binding: &Digest, evidence: &[u8]) -> Result<(), String> {
        (evidence == binding.0).ok_or("it is no echo".into())
    }
}

#[tokio::test]
async fn a_coordinator_is_trusted_only_on_the_roster_s_terms() {
    let job = Job::Keygen { scheme: "ml-dsa-44-tee".into(), shape: Shape::default() };
    let mut site = Site::new(&[HOLDER, HOLDER, "coordinator"]);
    let [one, two, three] = site.start_all(OPEN).await;
    assert_fails(submit(&one, "k", job.clone()).await, Kind::Usage, "could compute the key");

    // The holders demand a Nitro document, and the coordinator has other evidence.
    site.machines[2].trust = Trust::Enclave(vec![[(0, [7; 48])].into()]);
    let (one, two) = (site.restart(one, OPEN).await, site.restart(two, OPEN).await);
    site.attestation = Some(Attestation { attester: Arc::new(Echo), policy: Arc::new(Echo) });
    let three = site.restart(three, OPEN).await;
    assert_fails(submit(&one, "k", job.clone()).await, Kind::Fault, "party 3 is not trusted");

    let (one, _two) = (site.restart(one, OPEN).await, site.restart(two, OPEN).await);
    let key = submit(&one, "k", job).await.unwrap().key;
    // It keeps nothing, and refills the signers' pads while all are idle.
    let three = site.restart(three, OPEN).await;
    for _ in 0..18 {
        submit(&one, "k", sign("a")).await.unwrap();
    }
    let sharing = one.keys.sharings(key.fingerprint()).unwrap()[0].digest;
    let lease = three.cache.touch(key.fingerprint(), sharing).unwrap();
    until(|| (lease.get().key.presigned(&Parties::first(2).unwrap()) >= 9).then_some(())).await;
    assert_eq!(three.keys().await.unwrap(), []);
}

#[tokio::test]
async fn erasing_needs_the_fingerprint_and_frees_the_name() {
    let site = Site::new(&[HOLDER; 2]);
    let [one, two] = site.start_all(OPEN).await;
    let digits = submit(&one, "k", keygen(2, &[1, 2])).await.unwrap().key.fingerprint().to_string();
    submit(&one, "k", sign("a")).await.unwrap();
    assert_fails(two.erase(&name("k"), &digits[..8]).await, Kind::Usage, "32 digits");
    assert_fails(two.erase(&name("k"), &"0".repeat(32)).await, Kind::Usage, "that fingerprint");
    two.erase(&name("K"), &digits.to_uppercase()).await.unwrap();
    assert_eq!((shares(&two).await, events(&two, "erase").await), (vec![], vec![Event::Finished]));

    assert_fails(submit(&one, "k", sign("a")).await, Kind::Usage, "m2: it has no share of k");
    assert_fails(submit(&two, "k", keygen(2, &[1, 2])).await, Kind::Usage, "m1: it has a key");
    one.erase(&name("k"), &digits).await.unwrap();
    submit(&two, "k", keygen(2, &[1, 2])).await.unwrap();
}

#[tokio::test]
async fn after_a_cheat_no_policy_renews_the_shares() {
    let site = Site::new(&[HOLDER; 2]);
    let [one, two] = site.start_all(OPEN).await;
    let key = submit(&one, "k", keygen(2, &[1, 2])).await.unwrap().key;
    let (name, scheme, action) =
        (key.name.clone(), key.scheme.clone(), Action::Reshare(key.committee.clone()));
    let request = Request { name, scheme, key: Some(key.fingerprint()), action };
    let (fingerprint, case) = (key.fingerprint(), serve::Case::vet(&two, id(1), request).unwrap());
    let session = serve::Effects::new(&case, Some(Digest([2; 32])));
    session.apply(Effect::Retire { pool: Digest([1; 32]) }).unwrap();
    assert_eq!(two.retirements.has(fingerprint), Ok(false), "it may be only for a check");
    drop(session);
    assert!(two.keys().await.unwrap()[0].is_retired);

    // It was retired in another sharing than this one.
    assert_fails(submit(&one, "k", sign("a")).await, Kind::Retired, "m2: this");
    assert_fails(
        submit(&one, "k", Job::Refresh { revive: false }).await,
        Kind::Retired,
        "m2: this",
    );
    let reshare = || Job::Reshare(Shape::default());
    assert_fails(try_briefly(&one, "k", reshare()).await, Kind::Unavailable, "not approved");
    tokio::join!(submit(&one, "k", reshare()), decide_next(&two, true)).0.unwrap();
    submit(&one, "k", Job::Refresh { revive: false }).await.unwrap();
}

#[tokio::test]
async fn by_default_a_majority_must_sign() {
    let site = Site::new(&[HOLDER; 4]);
    let [one, ..] = &site.start_all::<4>(OPEN).await;
    let job = Job::Keygen { scheme: "frost-ed25519".into(), shape: Shape::default() };
    assert_eq!(submit(one, "k", job).await.unwrap().key.committee.threshold(), 3);
}
