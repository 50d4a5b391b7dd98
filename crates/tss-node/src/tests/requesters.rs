//! A requester who cheats.

use std::assert_matches;

use aws_lc_rs::digest::{SHA256, digest};
use tss_core::{Bytes, Committee, Digest, Parties, seeded_rng};

use super::*;
use crate::{
    keys::Sharing,
    request::{Action, Content, Request},
    wire::{Answer, Order, Plan, Topic, Wire},
};

/// Machines 1 and 2 hold `k`, 2 of 2, and then machine 2 has `policy`. Machine 3 holds nothing.
async fn scene(policy: &str) -> (Site, [Arc<Node>; 3], KeyInfo) {
    let site = Site::new(&[HOLDER; 3]);
    let [one, two, three] = site.start_all(OPEN).await;
    let key = submit(&one, "k", keygen(2, &[1, 2])).await.unwrap().key;
    let nodes = [one, site.restart(two, policy).await, three];
    linked(&nodes).await;
    (site, nodes, key)
}

fn request(key: &KeyInfo, action: Action) -> Request {
    let (name, scheme) = (key.name.clone(), key.scheme.clone());
    Request { name, scheme, key: Some(key.fingerprint()), action }
}

fn content(message: &[u8]) -> Content {
    let sha256 = digest(&SHA256, message).as_ref().try_into().unwrap();
    let head = message[..message.len().min(HEAD_BYTES)].into();
    Content { len: message.len() as u64, sha256, head }
}

fn signing(key: &KeyInfo, content: Content) -> Request {
    request(key, Action::Sign { context: Bytes::default(), content })
}

async fn ask(from: &Arc<Node>, request: &Request) -> Wire {
    let topic = Topic::Ask(request.clone()).encode(from.roster.digest);
    Wire::open(from, id(2), topic).await.unwrap()
}

async fn approved(from: &Arc<Node>, request: &Request) -> (Wire, Plan) {
    let wire = ask(from, request).await;
    let Ok(Answer::Approved { ticket, sharings }) = wire.answer().await else { panic!("refused") };
    let sharing = sharings.first().cloned();
    let team = Parties::first(if sharing.is_some() { 2 } else { 0 }).unwrap();
    (wire, Plan { sharing, team, tickets: [ticket].into_iter().collect() })
}

async fn start(wire: &Wire, plan: Plan) -> Result<Answer> {
    wire.send(&Order::Start(plan, Bytes::default())).await.unwrap();
    wire.answer().await
}

#[tokio::test]
async fn it_cannot_start_before_the_approval() {
    let (_site, [one, two, _], key) = scene("").await;
    let wire = ask(&one, &signing(&key, content(b"a"))).await;
    assert_matches!(wire.answer().await, Ok(Answer::Pending));
    let sharing = one.keys.sharings(key.fingerprint()).unwrap().pop();
    let plan = Plan { sharing, team: Parties::first(2).unwrap(), tickets: Default::default() };
    assert_fails(start(&wire, plan).await, Kind::Fault, "out of turn");
    assert_eq!(events(&two, "sign").await, []);
}

#[tokio::test]
async fn it_cannot_show_one_message_and_have_another_signed() {
    let (_site, [one, ..], key) = scene(OPEN).await;
    let long = vec![7; HEAD_BYTES + 10];
    let lies = [
        Content { head: b"pay 9"[..].into(), ..content(b"pay 5") },
        Content { head: b"harmless"[..].into(), ..content(&long) },
        Content { len: 2, ..content(b"pay 5") },
    ];
    for lie in lies {
        assert_fails(
            ask(&one, &signing(&key, lie)).await.answer().await,
            Kind::Usage,
            "not as its",
        );
    }
    for (piece, words) in [(vec![8; 10], "not the one"), (vec![7; 11], "turn"), (vec![], "turn")] {
        let (wire, plan) = approved(&one, &signing(&key, content(&long))).await;
        assert_matches!(start(&wire, plan).await, Ok(Answer::More));
        wire.send(&Order::Piece(piece.into())).await.unwrap();
        assert_fails(wire.answer().await, Kind::Fault, words);
    }
}

#[tokio::test]
async fn it_cannot_use_a_key_under_another_name_or_scheme() {
    let (_site, [one, ..], key) = scene(OPEN).await;
    let other = submit(&one, "other", keygen(2, &[1, 2])).await.unwrap().key;
    let honest = signing(&key, content(b"a"));
    for (lie, words) in [
        (Request { name: other.name, ..honest.clone() }, "another key named other"),
        (Request { name: name("unused"), ..honest.clone() }, "under another name"),
        (Request { scheme: "lindell17-p256".into(), ..honest }, "another key named k"),
        (Request { key: None, ..request(&key, Action::Keygen(key.committee.clone())) }, "already"),
    ] {
        assert_fails(ask(&one, &lie).await.answer().await, Kind::Usage, words);
    }
}

#[tokio::test]
async fn it_cannot_bend_the_plan_or_repeat_a_session_id() {
    let (_site, [one, ..], key) = scene(OPEN).await;
    let bends: [fn(&mut Plan); 6] = [
        |plan| plan.tickets.0[0] = Digest([1; 32]),
        |plan| plan.sharing = None,
        |plan| plan.team = id(2).into(),
        |plan| plan.team = Parties::first(3).unwrap(),
        |plan| plan.sharing.as_mut().unwrap().epoch = 9,
        |plan| {
            plan.team = Parties::numbered([2, 3]).unwrap();
            plan.sharing.as_mut().unwrap().committee =
                Committee::new(2, plan.team.clone()).unwrap();
        },
    ];
    for asked in [signing(&key, content(b"a")), request(&key, Action::Refresh { revive: false })] {
        for bend in bends {
            let (wire, mut plan) = approved(&one, &asked).await;
            bend(&mut plan);
            assert_fails(start(&wire, plan).await, Kind::Fault, "out of turn");
        }
    }
}

#[tokio::test]
async fn an_approval_is_its_requester_s_alone_and_runs_out() {
    let (_site, [one, two, three], key) = scene("").await;
    for asked in [signing(&key, content(b"a")), request(&key, Action::Refresh { revive: false })] {
        let _waiting = ask(&one, &asked).await;
        let granted = decide_next(&two, true).await.id;
        let withdrawal = Topic::Withdraw(granted).encode(two.roster.digest);
        serve::read_letter(&two, id(3), &withdrawal).await.unwrap();
        let borrowed = ask(&three, &asked).await;
        assert_matches!(borrowed.answer().await, Ok(Answer::Pending));
        decide_next(&two, false).await;

        let (early, early_plan) = approved(&one, &asked).await;
        for _ in 0..asked.action.attempts() {
            let (wire, plan) = approved(&one, &asked).await;
            wire.send(&Order::Start(plan, Bytes::default())).await.unwrap();
            wire.send(&Order::Done).await.unwrap();
            assert_fails(wire.answer().await, Kind::Unavailable, "hung up");
        }
        assert_fails(start(&early, early_plan).await, Kind::Unavailable, "approval is gone");
    }
}

#[tokio::test]
async fn it_cannot_import_other_shares_than_were_approved() {
    let (_site, [one, two, _], key) = scene(OPEN).await;
    let served = one.schemes.get(&key.scheme).unwrap();
    let split = |secret: u8, committee: &Committee| {
        let file = format!("302e020100300506032b657004220420{}", hex::encode([secret; 32]));
        let (file, rng) = (hex::decode(file).unwrap(), &mut seeded_rng(1));
        served.scheme().split(&file, &served.seat.roster, committee, rng).unwrap()
    };
    let public_key = split(1, &key.committee).public_key.into();
    let asked = KeyInfo { name: name("new"), public_key, ..key.clone() };
    let wider = Committee::new(2, Parties::first(3).unwrap()).unwrap();
    for (split, words) in [(split(2, &key.committee), "another key"), (split(1, &wider), "holders")]
    {
        let (wire, plan) =
            approved(&one, &request(&asked, Action::Import(key.committee.clone()))).await;
        wire.send(&Order::Start(plan, split.shares[&id(2)].clone())).await.unwrap();
        assert_fails(wire.answer().await, Kind::Usage, words);
    }
    assert_eq!(two.keys().await.unwrap().len(), 1);
}

#[tokio::test]
async fn work_ahead_is_small_and_only_for_a_key_s_parties() {
    let mut site = Site::new(&[HOLDER, HOLDER, HOLDER, "coordinator"]);
    site.machines[3].trust = Trust::Unattested;
    let [one, _two, three, _four] = site.start_all(OPEN).await;
    let job = Job::Keygen { scheme: "ml-dsa-44-tee".into(), shape: shape(2, &[1, 2]) };
    let key = submit(&one, "k", job).await.unwrap().key;
    let Sharing { digest: sharing, .. } = one.keys.sharings(key.fingerprint()).unwrap()[0];
    let signers = Parties::first(2).unwrap();
    let ahead = |count| request(&key, Action::Prepare { sharing, signers: signers.clone(), count });

    assert_fails(ask(&one, &ahead(1000)).await.answer().await, Kind::Fault, "malformed");
    let (wire, plan) = approved(&three, &ahead(1)).await;
    assert_fails(start(&wire, plan).await, Kind::Usage, "only a party");
    let mut refusal = Ok(());
    for _ in 0..10 {
        refusal = refusal.and(lead::prepare(&one, ahead(18), key.committee.clone()).await);
    }
    assert_fails(refusal, Kind::Usage, "far enough ahead");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_stays_under_its_cap_while_others_sign() {
    let (_site, [one, two, three], key) =
        scene("[[allow]]\nkeys = ['*']\nrequesters = ['m1']").await;
    let flood = async {
        let mut wires = Vec::new();
        for n in 0..tss_transport::MAX_LINES as u32 {
            let message = n.to_le_bytes().repeat(HEAD_BYTES / 4);
            wires.push(ask(&three, &signing(&key, content(&message))).await);
        }
        let mut refusals = Vec::new();
        for wire in &wires {
            refusals.extend(wire.answer().await.err());
        }
        refusals
    };
    let signatures = async {
        for n in 0..20 {
            submit(&one, "k", sign([n])).await.unwrap();
        }
    };
    let (mut refusals, ()) = tokio::join!(flood, signatures);
    assert_eq!(two.pending().len(), MAX_PENDING);
    assert_eq!(refusals.len(), tss_transport::MAX_LINES - MAX_PENDING);
    assert_fails(Err::<(), _>(refusals.remove(0)), Kind::Unavailable, "wait for its operator");

    let oversized = Wire::open(&three, id(2), vec![1; 1 << 20].into()).await.unwrap();
    assert_fails(oversized.answer().await, Kind::Usage, "too long");
}

#[tokio::test]
async fn it_cannot_park_a_policy_s_approval_until_after_a_retirement() {
    let (_site, [one, two, _], key) = scene(OPEN).await;
    let mut parked = Vec::new();
    for action in [Action::Refresh { revive: false }, Action::Reshare(key.committee.clone())] {
        parked.push(approved(&one, &request(&key, action)).await);
    }
    let records = vec![retirements::Retirements::record(key.fingerprint(), Some(Digest([0; 32])))];
    two.store.commit(tss_store::Update { records, ..Default::default() }).unwrap();
    for (wire, plan) in parked {
        assert_fails(start(&wire, plan).await, Kind::Retired, "retired");
    }
}

#[tokio::test]
async fn only_an_import_carries_a_share() {
    let (_site, [one, ..], key) = scene(OPEN).await;
    let (wire, plan) = approved(&one, &signing(&key, content(b"a"))).await;
    wire.send(&Order::Start(plan, vec![0].into())).await.unwrap();
    assert_fails(wire.answer().await, Kind::Fault, "malformed");
}

#[tokio::test]
async fn a_signing_session_can_neither_keep_nor_erase_a_share() {
    use tss_core::{Effect, Store};
    let (_site, [_one, two, _], key) = scene(OPEN).await;
    let case = serve::Case::vet(&two, id(1), signing(&key, content(b"a"))).unwrap();
    let (session, key, run) =
        (serve::Effects::new(&case, None), key.fingerprint(), Digest([0; 32]));
    let shares = two.store.shares(key).unwrap();
    for effect in [Effect::Keep(shares[0].clone()), Effect::Finish { key, run, epoch: 1 }] {
        assert_fails(session.apply(effect).map_err(Into::into), Kind::Usage, "replace no shares");
    }
    assert_eq!(two.store.shares(key).unwrap(), shares);
}

#[tokio::test]
async fn it_cannot_give_a_helper_a_key_under_another_name() {
    let mut site = Site::new(&[HOLDER, "coordinator", HOLDER]);
    site.machines[1].trust = Trust::Unattested;
    let [one, _two, _three] = site.start_all(OPEN).await;
    let job = Job::Keygen { scheme: "ml-dsa-44-tee".into(), shape: Shape::default() };
    let key = submit(&one, "k", job).await.unwrap().key;
    let lie = Request { name: name("harmless"), ..signing(&key, content(b"a")) };
    // The second time, the helper has the key in memory under its true name.
    for _ in 0..2 {
        let (wire, plan) = approved(&one, &lie).await;
        let sharing = one.keys.sharings(key.fingerprint()).unwrap().pop();
        let plan = Plan { sharing, team: key.committee.holders().clone(), ..plan };
        assert_fails(start(&wire, plan).await, Kind::Fault, "out of turn");
        submit(&one, "k", sign("a")).await.unwrap();
    }
}

#[tokio::test]
async fn it_cannot_ask_what_the_scheme_or_the_roster_rules_out() {
    let mut site = Site::new(&[HOLDER, HOLDER, "coordinator"]);
    site.machines[2].trust = Trust::Unattested;
    let [one, _two, _three] = site.start_all(OPEN).await;
    let key = submit(&one, "k", keygen(2, &[1, 2])).await.unwrap().key;
    let honest = signing(&key, content(b"a"));
    let endless =
        signing(&key, Content { len: MAX_MESSAGE_BYTES + 1, ..content(&[0; HEAD_BYTES]) });
    let (sharing, signers) = (Digest([0; 32]), key.committee.holders().clone());
    let context = Action::Sign { context: vec![1].into(), content: content(b"a") };
    let wider = Committee::new(2, Parties::first(3).unwrap()).unwrap();
    for (lie, kind, words) in [
        (Request { key: None, ..honest.clone() }, Kind::Fault, "malformed"),
        (Request { scheme: key.scheme.to_uppercase(), ..honest }, Kind::Fault, "malformed"),
        (request(&key, Action::Reshare(wider)), Kind::Usage, "m3 cannot hold"),
        (request(&key, Action::Prepare { sharing, signers, count: 1 }), Kind::Usage, "presign"),
        (request(&key, context), Kind::Usage, "context"),
        (endless.clone(), Kind::Usage, "FROST"),
        (Request { scheme: "ml-dsa-44-tee".into(), ..endless }, Kind::Usage, "not as its"),
    ] {
        assert_fails(ask(&one, &lie).await.answer().await, kind, words);
    }
}

#[tokio::test]
async fn it_cannot_start_a_machine_that_is_not_in_the_plan() {
    let site = Site::new(&[HOLDER; 3]);
    let [one, two, _three] = site.start_all(OPEN).await;
    let key = submit(&one, "k", keygen(2, &[1, 2, 3])).await.unwrap().key;
    let (wire, plan) = approved(&one, &signing(&key, content(b"a"))).await;
    let plan = Plan { team: Parties::numbered([1, 3]).unwrap(), ..plan };
    assert_fails(start(&wire, plan).await, Kind::Fault, "out of turn");
    assert_eq!(events(&two, "sign").await, []);
}

#[tokio::test]
async fn it_cannot_park_an_approval_until_the_name_is_taken() {
    let (_site, [one, ..], key) = scene(OPEN).await;
    let keygen_of = request(&key, Action::Keygen(key.committee.clone()));
    let (wire, plan) = approved(&one, &Request { name: name("new"), key: None, ..keygen_of }).await;
    submit(&one, "new", keygen(2, &[1, 2])).await.unwrap();
    assert_fails(start(&wire, plan).await, Kind::Usage, "already");
}

#[tokio::test]
async fn it_cannot_park_an_operator_s_approval_until_after_a_retirement() {
    let (_site, [one, two, _], key) = scene("").await;
    let refresh = request(&key, Action::Refresh { revive: false });
    let _waiting = ask(&one, &refresh).await;
    let undecided = until(|| two.pending().pop()).await.summary.id;
    assert_fails(two.approvals.spend(undecided, None).await, Kind::Unavailable, "approval is gone");
    decide_next(&two, true).await;

    let (wire, plan) = approved(&one, &refresh).await;
    let records = vec![retirements::Retirements::record(key.fingerprint(), Some(Digest([0; 32])))];
    two.store.commit(tss_store::Update { records, ..Default::default() }).unwrap();
    assert_fails(start(&wire, plan).await, Kind::Retired, "retired");
}
