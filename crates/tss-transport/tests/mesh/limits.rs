//! Deadlines, caps and back-pressure.

use std::{
    assert_matches,
    sync::{
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
};

use proptest::{prelude::*, test_runner::RngSeed};
use tokio::time::sleep;
use tss_core::{Bytes, Error, MAX_BUFFERED_BYTES, MAX_MESSAGE_BYTES};
use tss_transport::frame::Header;

use super::*;

async fn until(mut condition: impl FnMut() -> bool) {
    let waiting = async {
        while !condition() {
            sleep(millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), waiting).await.expect("it never happened");
}

#[tokio::test]
async fn a_deadline_says_who_was_awaited_and_why() {
    let mut site = Site::new(2);
    site.limits.timeout = millis(300);
    let two = site.start(2);
    let error = run(&two, "s", [2, 1], greet).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "timed out waiting for party 1 (test/hello; no link to party 1: it has not connected)"
    );
    assert_eq!(two.close().await, Ok(()), "a failed session is not worth waiting for");

    site.listeners.remove(&id(2));
    let one = site.start(1);
    let error = run(&one, "s", [1, 2], greet).await.unwrap_err();
    assert!(error.to_string().contains("no link to party 2: Connection refused"), "{error}");
    assert_eq!(error.culprits(), []);

    run(&one, "t", [1, 2], |channel, peer| async move { channel.send("x", peer, &()) })
        .await
        .unwrap();
    // By now the message has expired, and its loss must still be told.
    sleep(millis(1500)).await;
    assert_eq!(
        one.close().await,
        Err(Error::Timeout { awaited: id(2).into(), step: "delivery".into() })
    );
}

#[tokio::test]
async fn chatter_does_not_put_a_deadline_off() {
    let mut site = Site::new(2);
    site.limits.timeout = millis(300);
    let (one, two) = (site.start(1), site.start(2));
    let sent = Arc::new(AtomicU64::new(0));
    let counter = sent.clone();
    let chatter = |channel: Channel, peer| async move {
        while counter.fetch_add(1, Ordering::Relaxed) < 2000 {
            channel.child("noise", counter.load(Ordering::Relaxed)).send("x", peer, &())?;
            channel.flush().await;
            std::thread::sleep(millis(10));
        }
        Ok(())
    };
    let victim = async {
        let result = run(&one, "s", [1, 2], greet).await;
        (result, sent.swap(2000, Ordering::Relaxed))
    };
    let ((result, sent), _) = tokio::join!(victim, run(&two, "s", [2, 1], chatter));
    assert!(matches!(result, Err(Error::Timeout { .. })) && sent < 2000, "{result:?} after {sent}");
}

/// The peer speaks every 400 ms. That is too slow for the first deadline, and would put the second off.
#[tokio::test]
async fn a_window_outlasts_the_deadline_and_a_firm_one_cuts_it_short() {
    tokio::join!(
        hears_some_in(Channel::open_window, 300),
        hears_some_in(Channel::open_firm_window, 30_000)
    );
}

async fn hears_some_in(open: fn(&Channel, Duration) -> tss_core::Window, timeout: u64) {
    let mut site = Site::new(2);
    site.limits.timeout = millis(timeout);
    let (one, two) = (site.start(1), site.start(2));
    let listen = |channel: Channel, peer| async move {
        let (_window, mut heard) = (open(&channel, millis(2000)), 0);
        while channel.receive::<()>(&heard.to_string(), peer).await.is_ok() {
            heard += 1;
        }
        Ok(heard)
    };
    let speak = |channel: Channel, peer| async move {
        for word in 0..9 {
            std::thread::sleep(millis(400));
            channel.send(&word.to_string(), peer, &())?;
            channel.flush().await;
        }
        Ok(())
    };
    let (heard, _) = tokio::join!(run(&one, "s", [1, 2], listen), run(&two, "s", [2, 1], speak));
    assert_matches!(heard, Ok(1..=7));
}

#[tokio::test]
async fn closing_does_not_wait_for_an_excused_peer() {
    let mesh = Site::new(2).start(2);
    let tell = |channel: Channel, peer: PartyId| async move {
        channel.excuse(&peer.into());
        channel.send("x", peer, &())
    };
    run(&mesh, "s", [2, 1], tell).await.unwrap();
    assert_eq!(mesh.close().await, Ok(()));
}

#[tokio::test]
async fn links_and_timers_run_while_a_party_computes() {
    let site = Site::new(2);
    let meshes = [&site.start(1), &site.start(2)];
    // The runtime has one thread, and this party returns only after other work has run on it.
    let (release, held) = mpsc::channel();
    let heavy = run(meshes[0], "heavy", [1, 2], |_, _| async move {
        Ok(held.recv_timeout(Duration::from_secs(60)))
    });
    let other = async {
        sleep(millis(50)).await;
        assert!(run_both(meshes, "light", [1, 2], greet).await.iter().all(Result::is_ok));
        release.send(()).unwrap();
    };
    assert_eq!(tokio::join!(heavy, other).0, Ok(Ok(())));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_stops_at_the_cap_slows_its_sender_and_harms_nobody_else() {
    let mut site = Site::new(3);
    site.limits.bytes_per_peer = MAX_BUFFERED_BYTES;
    let (victim, flooder, friend) = (site.start(1), site.start(2), site.start(3));
    let made = Arc::new(AtomicU64::new(0));
    let counter = made.clone();
    let flood = run(&flooder, "flood", [2, 1], |channel, peer| async move {
        for index in 0..300 {
            counter.store(index, Ordering::Relaxed);
            channel.child("part", index).send("x", peer, &Bytes::zeroed(1 << 20))?;
            channel.flush().await;
        }
        Ok(())
    });
    let others = async {
        // The lower id dials only for a session of its own.
        run(&victim, "ping", [1, 2], |channel, peer| async move { channel.send("x", peer, &()) })
            .await
            .unwrap();
        until(|| made.load(Ordering::Relaxed) >= 120 && victim.buffered(id(2)) > 60 << 20).await;
        assert!(run_both([&victim, &friend], "s", [1, 3], greet).await.iter().all(Result::is_ok));
        sleep(millis(300)).await;
        // The victim's cap, the sender's window, and the one message in its hand.
        assert!(made.load(Ordering::Relaxed) <= 64 + 64 + 1);

        // Nothing was lost: once the victim reads, it all comes.
        let read = |channel: Channel, peer| async move {
            for index in 0..300 {
                channel.child("part", index).receive::<Bytes>("x", peer).await?;
            }
            Ok(())
        };
        run(&victim, "flood", [1, 2], read).await
    };
    assert_eq!(tokio::join!(flood, others), (Ok(()), Ok(())));
}

#[tokio::test]
async fn messages_for_a_session_that_never_starts_expire() {
    let mut site = Site::new(2);
    site.limits.early_hold = millis(500);
    let (one, two) = (site.start(1), site.start(2));
    run(&one, "s", [1, 2], |channel, peer| async move { channel.send("x", peer, &()) })
        .await
        .unwrap();
    until(|| two.buffered(id(1)) > 0).await;
    until(|| two.buffered(id(1)) == 0).await;
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_frame_is_refused_unless_its_length_is_within_the_limit(sequence in 0..3u64, len in 0..2 * MAX_MESSAGE_BYTES as u32) {
        let header = Header { ack: 5, sequence, session: SessionId::named("s"), len };
        let is_valid = sequence > 0 && len as usize <= MAX_MESSAGE_BYTES;
        prop_assert_eq!(Header::parse(&header.to_bytes().try_into().unwrap()), is_valid.then_some(header));
    }
}
