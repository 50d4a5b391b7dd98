//! Letters between honest machines.

use std::{
    assert_matches, fs,
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures_util::future::join_all;
use tokio::time::sleep;
use tss_core::{Error, MemoryStore};
use tss_nats::{MAX_LETTER_BYTES, Mailbox};

use crate::site::*;

/// Waits until `mailbox` has published its key, by writing to itself.
pub(crate) async fn settle(mailbox: &Mailbox, me: u64) {
    mailbox.send(id(me), b"", tomorrow()).await.unwrap();
    soon(mailbox.receive()).await.acknowledge().await;
}

#[tokio::test]
async fn letters_wait_in_order_across_restarts_until_they_are_acknowledged() {
    let mut site = Site::new(JETSTREAM).await;
    let (two, store) = (site.broker(2).await, Arc::new(MemoryStore::default()));
    settle(&two.mailbox(store.clone()), 2).await;
    let (sender, letters) = (site.mailbox(1).await, [pattern(1), pattern(300_000), pattern(2)]);
    for letter in &letters {
        sender.send(id(2), letter, tomorrow()).await.unwrap();
    }
    site.stop();
    site.start().await;

    let mailbox = two.mailbox(store.clone());
    for (index, bytes) in letters.iter().enumerate() {
        let letter = soon(mailbox.receive()).await;
        assert_eq!((letter.from, &*letter.bytes), (id(1), &**bytes));
        if index != 1 {
            letter.acknowledge().await;
        }
    }
    drop(mailbox);
    let mailbox = two.mailbox(store);
    let again = soon(mailbox.receive()).await;
    assert_eq!(*again.bytes, *letters[1]);

    // Reading from the start after a reconnection does not deliver it a third time.
    site.stop();
    site.start().await;
    sender.send(id(2), b"last", tomorrow()).await.unwrap();
    let last = soon(mailbox.receive()).await;
    assert_eq!(*last.bytes, *b"last");
    tokio::join!(again.acknowledge(), last.acknowledge());
    assert_eq!(site.stream(&two).await.cached_info().state.messages, 0);
}

#[tokio::test]
async fn the_longest_letter_passes_a_small_limit() {
    let site = Site::new(&format!("{JETSTREAM}max_payload: 16384")).await;
    let (one, two) = (site.mailbox(1).await, site.mailbox(2).await);
    let bytes = pattern(MAX_LETTER_BYTES + 1);
    assert_matches!(one.send(id(2), &bytes, tomorrow()).await, Err(Error::Misuse(_)));
    assert_matches!(one.send(id(9), b"", tomorrow()).await, Err(Error::Misuse(_)));
    assert_matches!(one.send(id(2), b"", SystemTime::now()).await, Err(Error::Misuse(_)));

    let expected = bytes[1..].to_vec();
    let sending = tokio::spawn(async move { one.send(id(2), &bytes[1..], tomorrow()).await });
    sending.await.unwrap().unwrap();
    let letter = soon(two.receive()).await;
    assert!(*letter.bytes == *expected);
    tokio::spawn(letter.acknowledge()).await.unwrap();
}

#[tokio::test]
async fn a_letter_with_more_parts_than_a_head_can_list_is_refused_and_leaves_none() {
    let site = Site::new(&format!("{JETSTREAM}max_payload: 6000")).await;
    let (one, two) = (site.mailbox(1).await, site.mailbox(2).await);
    let error = one.send(id(2), &pattern(2 << 20), tomorrow()).await.unwrap_err();
    assert!(error.to_string().contains("max_payload is too small"), "{error}");
    assert_eq!(site.stream(&site.broker(2).await).await.cached_info().state.messages, 0);

    one.send(id(2), &pattern(600_000), tomorrow()).await.unwrap();
    assert!(*soon(two.receive()).await.bytes == *pattern(600_000));
}

#[tokio::test]
async fn machines_may_all_start_at_once_on_a_new_broker() {
    for _ in 0..5 {
        let site = &Site::new(JETSTREAM).await;
        let heard = join_all([(1, 2), (2, 3), (3, 1)].map(async |(me, next)| {
            let mailbox = site.mailbox(me).await;
            mailbox.send(id(next), b"hello", tomorrow()).await.unwrap();
            mailbox.receive().await.from
        }));
        assert_eq!(soon(heard).await, [3, 1, 2].map(id));
    }
}

#[tokio::test]
async fn an_expired_letter_is_dropped() {
    let site = Site::new(JETSTREAM).await;
    settle(&site.mailbox(2).await, 2).await;
    let (one, life) = (site.mailbox(1).await, Duration::from_millis(200));
    one.send(id(2), b"late", SystemTime::now() + life).await.unwrap();
    one.send(id(2), b"in time", tomorrow()).await.unwrap();
    sleep(life).await;
    assert_eq!(*soon(site.mailbox(2).await.receive()).await.bytes, *b"in time");
}

#[tokio::test]
async fn mailboxes_recover_when_the_broker_loses_its_disk() {
    let mut site = Site::new(JETSTREAM).await;
    let (one, two) = (site.mailbox(1).await, site.mailbox(2).await);
    one.send(id(2), b"before", tomorrow()).await.unwrap();
    let before = soon(two.receive()).await;
    site.stop();
    fs::remove_dir_all(site.directory.path().join("data")).unwrap();
    site.start().await;
    one.send(id(2), b"after", tomorrow()).await.unwrap();

    // The two have the same number, and acknowledging the old one must spare the new.
    before.acknowledge().await;
    assert_eq!(*soon(two.receive()).await.bytes, *b"after");
    assert_eq!(site.stream(&site.broker(2).await).await.cached_info().state.messages, 1);
}

#[tokio::test]
async fn a_broker_without_jetstream_refuses_letters_and_carries_links() {
    let site = Site::new("").await;
    let one = site.broker(1).await;
    let mailbox = one.mailbox(Arc::new(MemoryStore::default()));
    let error = soon(mailbox.send(id(2), b"x", tomorrow())).await.unwrap_err();
    assert!(error.to_string().contains("no JetStream"), "{error}");
    echo([&mesh(1, &one), &site.mesh(2).await], [1, 2], 3, b"x").await;
}
