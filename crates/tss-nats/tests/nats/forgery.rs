//! Letters and keys that the broker has tampered with.

use std::{sync::Arc, time::Duration};

use async_nats::jetstream::{self, Context};
use bytes::Bytes;
use tokio::time::timeout;
use tss_core::{MemoryStore, rand_core::Rng, seeded_rng};
use tss_nats::{Broker, parsers::PARSERS};

use crate::{letters::settle, site::*};

fn subject(kind: &str, to: &Broker, from: &Broker) -> String {
    format!("tss.{kind}.{}.{}", to.name(), from.name())
}

async fn put(context: &Context, subject: &str, bytes: impl Into<Bytes>) {
    context.publish(subject.to_owned(), bytes.into()).await.unwrap().await.unwrap();
}

#[tokio::test]
async fn replayed_altered_and_misdirected_letters_are_dropped() {
    let site = Site::new(JETSTREAM).await;
    let (one, two, three) = (site.broker(1).await, site.broker(2).await, site.broker(3).await);
    let (context, store) =
        (jetstream::new(site.outsider().await), Arc::new(MemoryStore::default()));
    let (sender, mailbox, other) =
        (site.mailbox(1).await, two.mailbox(store.clone()), site.mailbox(3).await);
    sender.send(id(2), b"once", tomorrow()).await.unwrap();
    sender.send(id(3), b"for another", tomorrow()).await.unwrap();
    let (ours, mut stream) = (subject("letter", &two, &one), site.stream(&two).await);
    let genuine = stream.get_raw_message(1).await.unwrap().payload;
    let foreign = site.stream(&three).await.get_raw_message(1).await.unwrap().payload;
    let letter = soon(mailbox.receive()).await;

    put(&context, &ours, genuine.clone()).await;
    put(&context, &ours, foreign).await;
    put(&context, &ours, "junk").await;
    put(&context, &subject("letter", &two, &three), genuine.clone()).await;
    for index in [0, 16, 100, 1185, genuine.len() - 1] {
        let mut altered = genuine.to_vec();
        altered[index] ^= 1;
        put(&context, &ours, altered).await;
    }
    for mailbox_of_sender in [&sender, &other] {
        mailbox_of_sender.send(id(2), b"next", tomorrow()).await.unwrap();
        let next = soon(mailbox.receive()).await;
        assert_eq!(*next.bytes, *b"next");
        next.acknowledge().await;
    }

    letter.acknowledge().await;
    drop(mailbox);
    put(&context, &ours, genuine).await;
    sender.send(id(2), b"after a restart", tomorrow()).await.unwrap();
    assert_eq!(*soon(two.mailbox(store).receive()).await.bytes, *b"after a restart");
    assert_eq!(stream.info().await.unwrap().state.messages, 1);
}

#[tokio::test]
async fn a_letter_with_an_altered_or_missing_part_is_dropped() {
    let site = Site::new(JETSTREAM).await;
    let (one, two) = (site.broker(1).await, site.broker(2).await);
    let (sender, context) = (site.mailbox(1).await, jetstream::new(site.outsider().await));
    settle(&site.mailbox(2).await, 2).await;
    sender.send(id(2), &pattern(200_000), tomorrow()).await.unwrap();
    let (stream, mut stored) = (site.stream(&two).await, vec![]);
    for sequence in 2..=4 {
        stored.push(stream.get_raw_message(sequence).await.unwrap().payload.to_vec());
    }

    for (is_altered, is_missing) in [(true, false), (false, true), (false, false)] {
        // Only a stream made anew lets a part keep its number.
        context.delete_stream(&stream.cached_info().config.name).await.unwrap();
        let stream = context.create_stream(&stream.cached_info().config).await.unwrap();
        let mut last = stored[1].clone();
        last[0] ^= u8::from(is_altered);
        for part in [vec![], stored[0].clone(), last] {
            put(&context, &subject("part", &two, &one), part).await;
        }
        put(&context, &subject("letter", &two, &one), stored[2].clone()).await;
        if is_missing {
            stream.delete_message(2).await.unwrap();
        }
        sender.send(id(2), b"next", tomorrow()).await.unwrap();
        let expected = if is_altered || is_missing { b"next".to_vec() } else { pattern(200_000) };
        assert!(*soon(site.mailbox(2).await.receive()).await.bytes == *expected);
    }
}

#[tokio::test]
async fn nothing_is_sealed_to_a_key_that_the_recipient_did_not_sign() {
    let site = Site::new(JETSTREAM).await;
    let (two, three) = (site.broker(2).await, site.broker(3).await);
    settle(&site.mailbox(2).await, 2).await;
    settle(&site.mailbox(3).await, 3).await;
    let (context, key) = (jetstream::new(site.outsider().await), |name| format!("tss.key.{name}"));
    let keys = context.get_stream("TSS_KEYS").await.unwrap();
    let foreign = keys.get_last_raw_message_by_subject(&key(three.name())).await.unwrap();
    put(&context, &key(two.name()), foreign.payload).await;

    let one = site.mailbox(1).await;
    let mut sending = Box::pin(one.send(id(2), b"secret", tomorrow()));
    assert!(timeout(Duration::from_millis(500), &mut sending).await.is_err());
    assert_eq!(site.stream(&two).await.cached_info().state.messages, 0);
    // The owner puts its key back.
    let mailbox = site.mailbox(2).await;
    sending.await.unwrap();
    assert_eq!(*soon(mailbox.receive()).await.bytes, *b"secret");
}

#[tokio::test]
async fn a_sender_who_fills_its_share_of_a_mailbox_keeps_nobody_else_out() {
    let site = Site::new(JETSTREAM).await;
    let (one, two) = (site.broker(1).await, site.broker(2).await);
    let (mailbox, context) = (site.mailbox(2).await, jetstream::new(site.outsider().await));
    settle(&mailbox, 2).await;
    let parts = subject("part", &two, &one);
    for _ in 0..4096 {
        put(&context, &parts, "junk").await;
    }
    assert!(context.publish(parts, "junk".into()).await.unwrap().await.is_err());
    site.mailbox(3).await.send(id(2), &pattern(200_000), tomorrow()).await.unwrap();
    assert_eq!(soon(mailbox.receive()).await.from, id(3));
}

#[test]
fn no_parser_panics_or_accepts_a_second_encoding() {
    let rng = &mut seeded_rng(1);
    for len in (0..100).chain([1216, 3309, 4525]) {
        let mut random = vec![0; len];
        rng.fill_bytes(&mut random);
        for bytes in [random, vec![0; len], vec![1; len]] {
            PARSERS.iter().for_each(|parser| parser(&bytes));
        }
    }
}
