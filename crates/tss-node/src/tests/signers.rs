//! Holders who are down, or who lie to the requester.

use tokio::task::JoinSet;
use tss_core::{Committee, Digest, Parties};
use tss_transport::{Limits, Mesh};

use super::*;
use crate::{
    keys::{Entry, Keys, Sharing},
    wire::{Answer, Order, Topic, Wire},
};

/// Takes the place of `node`. It approves everything, and gives `reply` in place of any work.
async fn impostor(
    site: &Site,
    node: Arc<Node>,
    reply: impl Fn(&Topic) -> Option<Answer> + Send + Sync + 'static,
) -> JoinSet<()> {
    let (me, n, roster) = (node.me, usize::from(node.me.get()), site.roster());
    stop(node).await;
    let store = Arc::new(until(|| site.home(n).open(&site.key).ok()).await);
    let seat = schemes::seat(&roster, me, home::identity(&store).unwrap());
    let addresses: tss_transport::Addresses =
        roster.machines().map(|it| (it.id, it.address.clone().unwrap())).collect();
    let listener = tokio::net::TcpListener::bind(&addresses[&me]).await.unwrap();
    let mesh = Mesh::start(&seat, listener, &addresses, Limits::default()).unwrap();
    mesh.keep_dialling();

    let mut task = JoinSet::new();
    task.spawn(async move {
        loop {
            let wire = Wire::from(mesh.accept().await);
            let topic = Topic::decode(&wire.bytes().await.unwrap(), roster.digest).unwrap();
            if let Topic::Ask(request) = &topic {
                let sharings = request.key.map(|key| Keys(store.clone()).sharings(key).unwrap());
                let sharings = sharings.into_iter().flatten().collect();
                wire.send(&Answer::Approved { ticket: Digest([0; 32]), sharings }).await.ok();
                let Ok(Order::Start(..)) = wire.receive().await else { continue };
            }
            if let Some(answer) = reply(&topic) {
                wire.send(&answer).await.ok();
            }
        }
    });
    task
}

async fn sees(node: &Node, n: usize) {
    until(|| node.trouble(id(n)).is_none().then_some(())).await;
}

#[tokio::test]
async fn signing_does_without_a_holder_who_is_down_and_says_whom_it_lacks() {
    let site = Site::new(&[HOLDER; 3]);
    let [one, two, three] = site.start_all(OPEN).await;
    submit(&three, "k", keygen(2, &[1, 2, 3])).await.unwrap();
    assert_eq!(submit(&three, "k", sign("a")).await.unwrap().parties, ["m1", "m2"]);
    stop(one).await;
    assert_eq!(submit(&three, "k", sign("a")).await.unwrap().parties, ["m2", "m3"]);
    stop(two).await;
    assert_fails(try_briefly(&three, "k", sign("a")).await, Kind::Unavailable, "m1 (no link");
    let (late, _two) = tokio::join!(submit(&three, "k", sign("a")), site.start(2, OPEN));
    late.unwrap();
}

#[tokio::test]
async fn signing_is_tried_again_without_a_holder_who_forges_accuses_or_hangs_up() {
    let lies: [fn(&Topic) -> Option<Answer>; 4] = [
        |_| Some(Answer::Signature(vec![1; 64].into())),
        |_| Some(Answer::Failed(tss_core::Error::fault(id(2), "it cheats").into())),
        |_| Some(Answer::Failed(Failure { is_hearsay: true, ..Kind::Unavailable.because("no") })),
        |_| None,
    ];
    for lie in lies {
        let site = Site::new(&[HOLDER; 3]);
        let [one, _two, three] = site.start_all(OPEN).await;
        submit(&three, "k", keygen(2, &[1, 2, 3])).await.unwrap();
        let _impostor = impostor(&site, one, lie).await;
        sees(&three, 1).await;
        let report = submit(&three, "k", sign("a")).await.unwrap();
        assert_eq!(report.parties, ["m2", "m3"]);
        let key = SCHEMES[0].public_key(&report.key.public_key).unwrap();
        assert!(key.verify(&key.message(b"", b"a").unwrap(), &report.signature.unwrap()));
    }
}

#[tokio::test]
async fn a_peer_s_words_reach_no_terminal_raw() {
    let site = Site::new(&[HOLDER; 2]);
    let [one, two] = site.start_all(OPEN).await;
    let words = format!("\x1b[2J\n\u{202e}{}", "x".repeat(10_000));
    let reply = move |_: &Topic| Some(Answer::Failed(Kind::Fault.because(&words)));
    let _impostor = impostor(&site, one, reply).await;
    let message = submit(&two, "k", keygen(2, &[1, 2])).await.unwrap_err().message;
    assert!(message.starts_with(r"m1: \u{1b}[2J\n\u{202e}xx") && message.len() < 500, "{message}");
}

#[tokio::test]
async fn a_requester_takes_no_key_on_which_the_holders_disagree() {
    let site = Site::new(&[HOLDER, HOLDER, REQUESTER]);
    let [one, two, three] = site.start_all(OPEN).await;
    let key =
        KeyInfo { name: name("new"), ..submit(&one, "k", keygen(2, &[1, 2])).await.unwrap().key };
    let other = KeyInfo { public_key: vec![9; 32].into(), ..key.clone() };
    let _one = impostor(&site, one, move |_| Some(Answer::Key(key.clone()))).await;
    let _two = impostor(&site, two, move |_| Some(Answer::Key(other.clone()))).await;
    assert_fails(submit(&three, "new", keygen(2, &[1, 2])).await, Kind::Fault, "different keys");
    assert_eq!(three.keys().await.unwrap(), []);
}

#[tokio::test]
async fn one_machine_can_neither_invent_a_key_nor_replace_one() {
    let site = Site::new(&[HOLDER, HOLDER, HOLDER, REQUESTER]);
    let [one, _two, three, four] = site.start_all(OPEN).await;
    let real = submit(&one, "real", keygen(2, &[1, 2])).await.unwrap().key;
    let committee = Committee::new(2, Parties::numbered([2, 3]).unwrap()).unwrap();
    let _impostor = impostor(&site, three, move |topic| {
        let Topic::Find(name) = topic else { return None };
        let (name, committee, public_key) = (name.clone(), committee.clone(), vec![9; 32].into());
        let info = KeyInfo { name, committee, public_key, ..real.clone() };
        Some(Answer::Known([Entry { info, is_confirmed: true }].into_iter().collect()))
    })
    .await;
    sees(&four, 3).await;
    assert_fails(four.key(&name("invented")).await, Kind::Usage, "no key named invented");
    assert_fails(four.key(&name("real")).await, Kind::Fault, "different keys");
}

#[tokio::test]
async fn one_machine_cannot_draw_a_request_to_itself() {
    let site = Site::new(&[HOLDER; 3]);
    let [one, two, three] = site.start_all(OPEN).await;
    submit(&one, "k", keygen(2, &[1, 2])).await.unwrap();
    stop(two).await;
    let (tell, heard) = std::sync::mpsc::channel();
    let _impostor = impostor(&site, three, move |topic| {
        tell.send(matches!(topic, Topic::Locate(_))).unwrap();
        let committee = Committee::new(2, Parties::numbered([1, 3]).unwrap()).unwrap();
        let sharing = Sharing { epoch: 1, digest: Digest([0; 32]), committee };
        Some(Answer::Held([sharing].into_iter().collect()))
    })
    .await;
    sees(&one, 3).await;
    let failure = try_briefly(&one, "k", sign("secret")).await.unwrap_err();
    assert!(!failure.message.contains("m3") && heard.try_iter().all(|is_search| is_search));
    assert_fails(Err::<(), _>(failure), Kind::Unavailable, "m2 (no link");
}
