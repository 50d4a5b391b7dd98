//! Conversations beside the sessions.

use std::assert_matches;

use futures_util::FutureExt;
use tokio::time::timeout;
use tss_core::{Bytes, Error, MAX_MESSAGE_BYTES, Seat};
use tss_transport::{MAX_LINES, Mesh};

use crate::{Site, greet, id, identity, millis, run};

fn text(words: &str) -> Bytes {
    words.as_bytes().into()
}

async fn pair(site: &Site) -> [Mesh; 2] {
    let meshes = [site.start(1), site.start(2)];
    meshes[0].keep_dialling();
    meshes[0].connected(id(2)).await.unwrap();
    meshes[1].connected(id(1)).await.unwrap();
    meshes
}

#[tokio::test]
async fn lines_from_both_ends_keep_apart_and_hang_up_after_their_last_message() {
    let [one, two] = pair(&Site::new(2)).await;
    let from_one = one.open(id(2), text("a")).await.unwrap();
    let from_two = two.open(id(1), text("b")).await.unwrap();
    let (at_one, at_two) = (one.accept().await, two.accept().await);
    assert_eq!((at_one.peer(), at_two.peer()), (id(2), id(1)));

    at_two.send(text("c")).await.unwrap();
    from_two.send(text("d")).await.unwrap();
    drop(from_two);
    assert_eq!(at_two.receive().await, Ok(text("a")));
    assert_eq!(from_one.receive().await, Ok(text("c")));
    assert_eq!(at_one.receive().await, Ok(text("b")));
    assert_eq!(at_one.receive().await, Ok(text("d")));
    assert!(at_one.receive().await.unwrap_err().to_string().contains("it hung up"));
    assert!(from_one.is_open() && !at_one.is_open());
    assert!(at_one.send(text("e")).await.is_err());
}

#[tokio::test]
async fn a_line_ends_with_its_connection_and_reaches_no_later_life() {
    let site = Site::new(2);
    let [one, two] = pair(&site).await;
    let line = one.open(id(2), text("old")).await.unwrap();
    drop(two);
    assert!(line.receive().await.unwrap_err().to_string().contains("no link to party 2"));
    assert!(one.open(id(2), text("lost")).await.is_err());

    let two = site.start(2);
    one.connected(id(2)).await.unwrap();
    assert!(line.send(text("late")).await.is_err());
    let _new = one.open(id(2), text("new")).await.unwrap();
    assert_eq!(two.accept().await.receive().await, Ok(text("new")));
}

#[tokio::test]
async fn lines_past_the_limit_wait_and_a_peer_that_churns_them_is_cut_off() {
    let [one, two] = pair(&Site::new(2)).await;
    let mut lines = Vec::new();
    for _ in 0..MAX_LINES {
        lines.push(one.open(id(2), text("")).await.unwrap());
    }
    assert!(timeout(millis(100), one.open(id(2), text(""))).await.is_err());

    // Machine 2 accepts none, so each that is hung up still counts there.
    lines.truncate(1);
    let churn = async {
        loop {
            one.open(id(2), text("")).await.ok();
            tokio::task::yield_now().await;
        }
    };
    tokio::select! { ended = lines[0].receive() => assert!(ended.is_err()), () = churn => {} }
    let mut held = Vec::new();
    while let Some(line) = tokio::task::unconstrained(two.accept()).now_or_never() {
        held.push(line);
    }
    assert_eq!(held.len(), 2 * MAX_LINES);
}

#[tokio::test]
async fn a_mesh_refuses_a_huge_message_another_s_party_and_a_tiny_cap() {
    let mut site = Site::new(2);
    let [one, _two] = pair(&site).await;
    let huge = one.open(id(2), Bytes::zeroed(MAX_MESSAGE_BYTES + 1)).await;
    assert_eq!(huge.err(), Some(Error::misuse("a message on a line has at most 32 MiB")));
    let foreign = run(&one, "foreign", [2, 1], greet).await;
    assert_eq!(foreign, Err(Error::misuse("party 2 cannot run on the mesh of party 1")));
    site.limits.bytes_per_peer = 1;
    let seat = Seat { id: id(1), identity: identity(1), roster: site.roster.clone() };
    assert_matches!(site.start_as(&seat), Err(Error::Misuse(_)));
}
