//! Every message arrives, whatever the order of starts and cuts.

use futures_util::future::join_all;
use tokio::time::sleep;
use tss_core::{Bytes, Claim, Error, MAX_MESSAGE_BYTES};

use super::*;

#[tokio::test]
async fn parties_start_in_any_order_and_others_need_not_be_up() {
    for [early, late] in [[1, 3], [3, 1]] {
        let site = Site::new(4);
        let after = |delay, me: u8, peer: u8| {
            let site = &site;
            async move {
                sleep(millis(delay)).await;
                let mesh = site.start(me);
                let greeted = run(&mesh, "s", [me.into(), peer.into()], greet).await;
                mesh.close().await.and(greeted)
            }
        };
        let greeted = tokio::join!(after(0, early, late), after(300, late, early));
        assert_eq!(greeted, (Ok(id(late.into())), Ok(id(early.into()))));
    }
}

#[tokio::test]
async fn messages_wait_for_a_session_that_starts_late_and_close_delivers_them() {
    let site = Site::new(2);
    let (one, two) = (site.start(1), site.start(2));
    run(
        &one,
        "s",
        [1, 2],
        |channel, peer| async move { channel.send("hello", peer, &channel.me()) },
    )
    .await
    .unwrap();
    one.close().await.unwrap();
    assert!(two.buffered(id(1)) > 0);
    assert_eq!(run(&two, "s", [2, 1], greet).await, Ok(id(1)));
    assert_eq!(two.buffered(id(1)), 0);
}

#[tokio::test]
async fn five_hundred_sessions_share_one_connection() {
    let mut site = Site::new(2);
    let record = proxy::insert(site.addresses.get_mut(&id(2)).unwrap(), u64::MAX).await;
    let meshes = [&site.start(1), &site.start(2)];
    let session = |index: u32| async move {
        let exchange = move |channel: Channel, peer| async move {
            channel.send("index", peer, &index)?;
            channel.receive::<u32>("index", peer).await
        };
        assert_eq!(
            run_both(meshes, &index.to_string(), [1, 2], exchange).await,
            [Ok(index), Ok(index)]
        );
    };
    join_all((0..500).map(session)).await;
    assert_eq!(record.lock().unwrap().connections, 1);
}

#[tokio::test]
async fn a_session_survives_connections_that_are_cut_again_and_again() {
    let mut site = Site::new(2);
    let record = proxy::insert(site.addresses.get_mut(&id(2)).unwrap(), 60_000).await;
    let rally = |channel: Channel, peer| async move {
        for turn in 0..100u8 {
            let (channel, ball) =
                (channel.child("turn", turn.into()), Bytes::from(vec![turn; 5000]));
            channel.send("ball", peer, &ball)?;
            assert_eq!(channel.receive::<Bytes>("ball", peer).await?, ball);
        }
        Ok(())
    };
    let meshes = [&site.start(1), &site.start(2)];
    assert_eq!(run_both(meshes, "s", [1, 2], rally).await, [Ok(()), Ok(())]);
    assert!(record.lock().unwrap().connections > 8);
}

#[tokio::test]
async fn either_end_may_restart() {
    let site = Site::new(2);
    let mut meshes = [1, 2].map(|number| Some(site.start(number)));
    for (round, restarted) in [0, 1, 1, 0].into_iter().enumerate() {
        let running = meshes.each_ref().map(|mesh| mesh.as_ref().unwrap());
        assert_eq!(
            run_both(running, &round.to_string(), [1, 2], greet).await,
            [Ok(id(2)), Ok(id(1))]
        );
        meshes[restarted] = None;
        meshes[restarted] = Some(site.start(restarted as u8 + 1));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_largest_messages_cross_both_ways_in_many_sessions_at_once() {
    const LEN: usize = MAX_MESSAGE_BYTES - 200;
    let site = Site::new(2);
    let meshes = [&site.start(1), &site.start(2)];
    let swap = |channel: Channel, peer| async move {
        channel.send("bulk", peer, &Bytes::zeroed(LEN))?;
        Ok(channel.receive::<Bytes>("bulk", peer).await?.len())
    };
    // Together they are more than the cap for a peer.
    let results =
        join_all(["a", "b", "c", "d", "e", "f"].map(|name| run_both(meshes, name, [1, 2], swap)))
            .await;
    assert!(results.iter().flatten().all(|result| *result == Ok(LEN)), "{results:?}");
}

#[tokio::test]
async fn a_failure_reaches_the_peer_before_any_deadline() {
    let site = Site::new(2);
    let (one, two) = (site.start(1), site.start(2));
    let fail = |_, _| async { Err::<(), _>(Error::misuse("no")) };
    let (_, greeted) = tokio::join!(run(&one, "s", [1, 2], fail), run(&two, "s", [2, 1], greet));
    assert_eq!(greeted, Err(Error::Aborted { peer: id(1), claim: Claim::Local }));
}

#[tokio::test]
async fn a_session_id_serves_once() {
    let site = Site::new(2);
    let meshes = [&site.start(1), &site.start(2)];
    assert!(run_both(meshes, "s", [1, 2], greet).await.iter().all(Result::is_ok));
    let error = run(meshes[0], "s", [1, 2], greet).await.unwrap_err();
    assert!(error.to_string().ends_with("has been started before"), "{error}");
    assert_eq!(
        run(meshes[0], "t", [1, 7], greet).await,
        Err(Error::misuse("party 7 is not in the roster"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sender_who_is_far_ahead_is_no_flooder() {
    let site = Site::new(2);
    let (one, two) = (site.start(1), site.start(2));
    let stream = |channel: Channel, peer| async move {
        for index in 0..127 {
            let part = channel.child("part", index);
            if peer == id(2) {
                part.send("x", peer, &Bytes::zeroed(1 << 20))?;
                part.flush().await;
            } else {
                part.receive::<Bytes>("x", peer).await?;
            }
        }
        Ok(())
    };
    run(&one, "s", [1, 2], stream).await.unwrap();
    one.close().await.unwrap();
    assert_eq!(run(&two, "s", [2, 1], stream).await, Ok(()));
}
