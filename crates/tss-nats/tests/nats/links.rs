//! Sessions over a mesh that has only the broker.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, StreamExt, future::join_all};
use tokio::{
    io::{AsyncReadExt, copy},
    net::{TcpListener, TcpStream},
    time::sleep,
};
use tss_core::{
    Broadcast, Bytes, MAX_BUFFERED_BYTES, MemoryStore, Parties, Session, SessionId, seeded_rng,
};
use tss_nats::{Broker, Options};

use crate::site::*;

#[tokio::test]
async fn three_parties_toss_a_coin_and_close() {
    let site = &Site::new("").await;
    let coins = join_all((1..=3).map(|me| async move {
        let (mesh, everyone) = (site.mesh(me).await, Parties::first(3).unwrap());
        let party = Session::new(SessionId::named("toss"), &mut seeded_rng(me)).start(
            "toss",
            id(me),
            &everyone,
            |channel| async move { channel.toss_coin().await },
        );
        let coin = mesh.run(party.unwrap(), Arc::new(MemoryStore::default())).await.unwrap();
        mesh.close().await.unwrap();
        coin
    }));
    let coins = soon(coins).await;
    assert_eq!(coins, [coins[0]; 3]);
}

#[tokio::test]
async fn a_message_may_be_thousands_of_times_the_brokers_limit() {
    let site = Site::new("max_payload: 4096").await;
    echo([&site.mesh(1).await, &site.mesh(2).await], [1, 2], 1, &pattern(16 << 20)).await;
}

#[tokio::test]
async fn a_session_waits_for_the_broker_and_outlives_its_restart() {
    let mut site = Site::new("").await;
    site.stop();
    let (one, two, bytes) = (site.mesh(1).await, site.mesh(2).await, pattern(100_000));
    let restart = async {
        site.start().await;
        until(|| two.sent().0 >= 10).await;
        site.stop();
        assert!(two.sent().0 < 200);
        site.start().await;
    };
    soon(async { tokio::join!(echo([&one, &two], [1, 2], 200, &bytes), restart) }).await;
}

#[tokio::test]
async fn a_session_outlives_cuts_between_one_party_and_the_broker() {
    let (site, relay) = (Site::new("").await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let options = Options { url: relay.local_addr().unwrap().to_string(), credentials: None };
    let two = mesh(2, &Broker::connect(&seat(2), &options).await.unwrap());
    let (one, bytes, mut cuts) = (site.mesh(1).await, pattern(100_000), 0);
    let cut_after_each_megabyte = async {
        loop {
            let mut party = relay.accept().await.unwrap().0;
            let mut broker = TcpStream::connect(("127.0.0.1", site.port)).await.unwrap();
            party.set_nodelay(true).and(broker.set_nodelay(true)).unwrap();
            let ((mut up, mut to_party), (down, mut to_broker)) = (party.split(), broker.split());
            let mut down = down.take(1 << 20);
            tokio::select! {
                _ = copy(&mut up, &mut to_broker) => {}
                _ = copy(&mut down, &mut to_party) => cuts += 1,
            }
        }
    };
    tokio::select! {
        () = soon(echo([&one, &two], [1, 2], 40, &bytes)) => {}
        () = cut_after_each_megabyte => {}
    }
    assert!(cuts >= 3);
}

#[tokio::test]
async fn a_spy_sees_no_plaintext() {
    let site = Site::new(JETSTREAM).await;
    let spy = site.outsider().await;
    let mut seen = spy.subscribe(">").await.unwrap();
    let (one, two) = (site.broker(1).await, site.broker(2).await);
    until(|| one.is_connected() && two.is_connected()).await;
    // A spy makes a dial that nobody hears wait out its time, so the listener goes first.
    let listening = mesh(2, &two);
    let (sender, recipient) = (site.mailbox(1).await, site.mailbox(2).await);
    let secret = b"attack at dawn".repeat(20_000);
    sender.send(id(2), &secret, tomorrow()).await.unwrap();
    assert_eq!(*soon(recipient.receive()).await.bytes, *secret);
    echo([&mesh(1, &one), &listening], [1, 2], 1, &secret).await;

    let last = site.outsider().await;
    last.publish("end", "".into()).await.unwrap();
    let (mut on_pipes, mut in_parts) = (0, 0);
    while let Some(message) = soon(seen.next()).await.filter(|seen| &*seen.subject != "end") {
        assert!(!message.payload.windows(14).any(|window| window == b"attack at dawn"));
        on_pipes += message.payload.len() * usize::from(message.subject.starts_with("tss.pipe"));
        in_parts += message.payload.len() * usize::from(message.subject.starts_with("tss.part"));
    }
    assert!(on_pipes > 2 * secret.len() && in_parts > secret.len());
}

#[tokio::test]
async fn replayed_altered_and_injected_chunks_only_delay_a_session() {
    let site = Site::new("").await;
    let (meddler, mut seen) = site.spy("tss.pipe.>").await;
    let (one, two, bytes) = (site.mesh(1).await, site.mesh(2).await, pattern(1000));
    let meddle = async {
        let mut spoilt = Vec::new();
        while spoilt.len() < 3 {
            let message = seen.next().await.unwrap();
            let (mut frame, pipe) = (message.payload.to_vec(), message.subject.rsplit('.').next());
            let pipe = pipe.unwrap().to_owned();
            // Only chunks of the session itself, and one for each pipe.
            if frame[0] < 8 || frame.len() < 1000 || spoilt.contains(&pipe) {
                continue;
            }
            // A number that is due gets past the pipe, so TLS has to catch the frame.
            match spoilt.len() {
                0 => {}
                1 => frame[0] += 1,
                _ => (frame[0], frame[100]) = (frame[0] + 1, !frame[100]),
            }
            meddler.publish(message.subject.clone(), frame.into()).await.unwrap();
            spoilt.push(pipe);
        }
    };
    soon(async { tokio::join!(echo([&one, &two], [1, 2], 300, &bytes), meddle) }).await;
}

#[tokio::test]
async fn a_flooding_peer_stays_under_its_cap_while_others_work() {
    let site = Site::new("").await;
    let (flooder, friend, victim) = (site.mesh(1).await, site.mesh(2).await, site.mesh(3).await);
    let flood = run(&flooder, "flood", [1, 3], |channel, peer| async move {
        for index in 0..1000 {
            channel.child("part", index).send("x", peer, &Bytes::zeroed(1 << 20))?;
            channel.flush().await;
        }
        Ok(())
    });
    let others = async {
        until(|| victim.buffered(id(1)) > 0).await;
        echo([&friend, &victim], [2, 3], 10, b"during the flood").await;
        until(|| victim.buffered(id(1)) > 62 << 20).await;
        sleep(Duration::from_millis(200)).await;
        echo([&friend, &victim], [2, 3], 10, b"at the cap").await;
        assert!(victim.buffered(id(1)) <= MAX_BUFFERED_BYTES);
        // The victim's cap, the sender's window, and the pipe's.
        assert!(flooder.sent().0 <= 64 + 64 + 3);
    };
    tokio::select! {
        () = flood.map(|ended| panic!("the flood ended: {ended:?}")) => {}
        () = others => {}
    }
}
