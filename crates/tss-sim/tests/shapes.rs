//! Small protocols in the shapes that schemes take, on the simulated network.

use std::{assert_matches, time::Duration};

use futures_util::future::try_join;
use tss_core::{
    Broadcast, Channel, Digest, Effect, Error, Parties, Party, PartyId, Result, Seed, Session,
    SessionId, Store, seeded_rng,
};
use tss_sim::{Conditions, Network, Packet};

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn parties<T, F>(count: usize, seed: u64, protocol: impl Fn(Channel) -> F) -> Vec<Party<T>>
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    let (everyone, mut rng) = (Parties::first(count).unwrap(), seeded_rng(seed));
    let start = |me| {
        Session::new(SessionId::named("shapes"), &mut rng).start("p", me, &everyone, &protocol)
    };
    everyone.iter().map(start).collect::<Result<_>>().unwrap()
}

async fn toss(channel: Channel) -> Result<Digest> {
    channel.toss_coin().await
}

/// As in robust FROST: the leader takes the first three valid answers, and needs nobody else.
async fn quorum(channel: Channel) -> Result<Vec<PartyId>> {
    if channel.me() != id(1) {
        return channel.send("answer", id(1), &channel.me()).map(|()| vec![]);
    }
    let check = |from, answer: PartyId| (answer == from).ok_or(Error::fault(from, "wrong"));
    Ok(channel.receive_quorum("answer", &channel.peers(), 3, check).await?.into_keys().collect())
}

#[test]
fn a_quorum_does_without_the_silent_and_the_wrong() {
    let spoil = |packet: Packet| match packet.from.get() {
        2 => vec![packet.with_payload(&[9, 0])],
        3 => vec![],
        _ => vec![packet],
    };
    let run = |count| {
        Network::new().run_under(Conditions::new().tamper(spoil), parties(count, 1, quorum))
    };
    assert_eq!(run(6).results[&id(1)], Ok(vec![id(4), id(5), id(6)]));
    assert_eq!(run(5).results[&id(1)], Err(Error::fault(id(2), "wrong")));
}

#[test]
fn a_failed_check_retires_the_set_up_before_the_peer_can_learn_of_it() {
    const POOL: Digest = Digest([7; 32]);
    // As in two-party ECDSA, where an abort is an oracle.
    let protocol = |channel: Channel| async move {
        if channel.me() == id(2) {
            channel.send("proof", id(1), &false)?;
            return channel.receive::<()>("signature", id(1)).await;
        }
        if !channel.receive::<bool>("proof", id(2)).await? {
            channel.persist(Effect::Retire { pool: POOL }).await;
            return Err(Error::fault(id(2), "its proof is wrong"));
        }
        channel.send("signature", id(2), &())
    };
    let mut network = Network::new();
    let outcome = network.run_under(Conditions::new().crash(id(1), 1), parties(2, 1, protocol));
    assert_matches!(outcome.results[&id(2)], Err(Error::Timeout { .. }), "the notice had not left");
    assert!(network.store(id(1)).apply(Effect::Spend { pool: POOL, items: 0..1 }).is_err());
}

#[test]
fn a_deep_loop_of_nested_and_joined_sub_protocols_is_metered() {
    async fn open(channel: Channel, share: u64) -> Result<u64> {
        let peers = channel.peers();
        peers.iter().try_for_each(|peer| channel.send("share", peer, &share))?;
        Ok(channel.receive_all::<u64>("share", &peers).await?.values().fold(share, |a, b| a ^ b))
    }
    let protocol = |channel: Channel| async move {
        let mut sum = 0;
        for layer in 0..1000 {
            let (layer_channel, me) =
                (channel.child("layer", layer), u64::from(channel.me().get()));
            let d = open(layer_channel.child("d", 0), 1 << me);
            let (d, e) = try_join(d, open(layer_channel.child("e", 0), layer)).await?;
            sum += d + e;
        }
        Ok(sum)
    };
    let conditions = Conditions::new().latency(Duration::from_millis(20));
    let outcome = Network::new().run_under(conditions, parties(3, 1, protocol));
    let report = outcome.report.clone();
    assert!(outcome.outputs().unwrap().values().all(|&sum| sum == 14 * 1000 + 999 * 500));
    assert_eq!((report.rounds, report.total().messages), (1000, 3 * 2 * 2 * 1000));
    assert!(report.elapsed >= Duration::from_secs(20) && report.total().cpu > Duration::ZERO);
}

#[test]
fn the_echo_catches_two_stories() {
    let split = |packet: Packet| {
        let is_target = (packet.from, packet.to, packet.route()) == (id(3), id(1), "p/number");
        vec![if is_target { packet.with_payload(&[1, 99]) } else { packet }]
    };
    let protocol = |channel: Channel| async move { channel.broadcast("number", &7u8).await };
    let outcome =
        Network::new().run_under(Conditions::new().tamper(split), parties(3, 1, protocol));
    for honest in [id(1), id(2)] {
        assert_eq!(
            outcome.results[&honest],
            Err(Error::Unattributed("the parties heard different broadcasts"))
        );
    }
}

#[test]
fn everyone_gets_the_same_coin_and_every_party_changes_it() {
    let coin = |parties| {
        let coins = Network::new().run::<Party<Digest>>(parties).outputs().unwrap();
        assert!(coins.values().all(|coin| *coin == coins[&id(1)]));
        coins[&id(1)]
    };
    for reseeded in 0..3 {
        let mut mixed = parties(3, 1, toss);
        mixed[reseeded] = parties(3, 2, toss).swap_remove(reseeded);
        assert_ne!(coin(mixed), coin(parties(3, 1, toss)));
    }
}

#[test]
fn a_coin_cannot_be_changed_or_mirrored() {
    let expected = Err(Error::fault(id(2), "its coin does not match its commitment"));
    let mut changing = parties(3, 1, toss);
    changing[1].cheat("coin", |seed: &mut Seed| *seed = [0; 32].into());
    assert_eq!(Network::new().run(changing).results[&id(1)], expected);

    // Party 2 says nothing of its own, and answers each message with that same message.
    let mirror = |packet: Packet| {
        if packet.from == id(2) {
            return vec![];
        }
        let reflected = tss_core::Envelope { from: id(2), to: id(1), ..packet.envelope() };
        vec![Packet { from: id(2), to: id(1), bytes: reflected.to_bytes().into() }]
    };
    let outcome = Network::new().run_under(Conditions::new().tamper(mirror), parties(2, 1, toss));
    assert_eq!(outcome.results[&id(1)], expected);
}
