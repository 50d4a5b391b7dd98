//! The state machine, driven by hand.

use std::assert_matches;

use futures_util::future::try_join_all;
use tss_core::{
    Bytes, Channel, Claim, Digest, Effect, Envelope, Error, MAX_MESSAGE_BYTES, Parties, Party,
    PartyId, Result, Session, SessionId, StateMachine, Step, seeded_rng,
};

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn session() -> Session {
    Session::new(SessionId::named("test"), &mut seeded_rng(1))
}

fn start<T, F>(session: Session, me: u64, protocol: impl FnOnce(Channel) -> F) -> Party<T>
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    session.start("test", id(me), &Parties::first(3).unwrap(), protocol).unwrap()
}

/// What party 2 sends party 1 under the label "number".
fn number_from_2(session: Session, number: u32) -> Bytes {
    let mut party =
        start(session, 2, |channel| async move { channel.send("number", id(1), &number) });
    let Ok(Step::Send(_, bytes)) = party.poll() else { panic!("it sends") };
    bytes
}

fn receiver(session: Session) -> Party<u32> {
    start(session, 1, |channel| async move { channel.receive("number", id(2)).await })
}

/// The end of a party, past its abort notices.
fn end<T: Send>(party: &mut Party<T>) -> Result<T> {
    loop {
        match party.poll()? {
            Step::Done(output) => return Ok(output),
            Step::Send(..) => {}
            _ => panic!("it has not ended"),
        }
    }
}

fn receive(session: Session, bytes: &[u8]) -> Result<u32> {
    let mut party = receiver(session);
    party.handle(id(2), bytes).unwrap();
    end(&mut party)
}

#[test]
fn a_message_waits_for_the_effect_before_it() {
    let effect = Effect::Retire { pool: Digest([0; 32]) };
    let expected = effect.clone();
    let mut party = start(session(), 1, |channel| async move {
        channel.send("before", id(2), &1u8)?;
        channel.persist(effect).await;
        channel.send("after", id(2), &2u8)
    });
    assert_matches!(party.poll(), Ok(Step::Send(..)));
    // Confirming an effect that the driver has not seen must not skip it.
    party.persisted();
    for _ in 0..3 {
        assert_matches!(party.poll(), Ok(Step::Persist(effect)) if effect == expected);
    }
    party.persisted();
    party.persisted();
    assert_matches!(party.poll(), Ok(Step::Send(..)));
    assert_matches!(party.poll(), Ok(Step::Done(())));
    assert_matches!(party.poll(), Err(Error::Misuse(_)));
}

#[test]
fn the_first_message_counts_and_outsiders_do_not() {
    let mut party = receiver(session());
    assert_matches!(party.poll(), Ok(Step::Wait));
    assert_eq!(party.waiting_for(), id(2).into());
    for (from, number) in [(9, 5), (1, 6), (2, 7), (2, 8)] {
        party.handle(id(from), &number_from_2(session(), number)).unwrap();
    }
    assert_eq!((party.buffered(id(9)), party.buffered(id(1))), (0, 0));
    assert_eq!(end(&mut party), Ok(7));
    assert_eq!(party.buffered(id(2)), 0);
}

#[test]
fn a_mismatch_names_the_first_term_that_differs() {
    let terms = |key: u8, epoch: u8| session().bind("key", &key).bind("epoch", &epoch);
    let mismatch = |term| Err(Error::Mismatch { peer: id(2), term });
    assert_eq!(receive(terms(1, 1), &number_from_2(terms(1, 1), 7)), Ok(7));
    assert_eq!(receive(terms(1, 1), &number_from_2(terms(1, 2), 7)), mismatch("epoch"));
    assert_eq!(receive(terms(1, 1), &number_from_2(terms(2, 2), 7)), mismatch("key"));

    let mut newer = number_from_2(session(), 7);
    newer[0] += 1;
    assert_eq!(receive(session(), &newer), mismatch("message format version"));
}

#[test]
fn junk_is_a_fault_only_when_its_sender_is_needed() {
    assert_eq!(receive(session(), &[]), Err(Error::fault(id(2), "it sent a malformed message")));
    let huge = vec![Envelope::VERSION; MAX_MESSAGE_BYTES + 1];
    assert_eq!(receive(session(), &huge), Err(Error::fault(id(2), "it sent an oversized message")));

    let mut party = receiver(session());
    party.handle(id(3), &[]).unwrap();
    party.handle(id(2), &number_from_2(session(), 7)).unwrap();
    assert_eq!(end(&mut party), Ok(7));
}

#[test]
fn a_timeout_says_who_was_awaited_and_tells_the_peers() {
    let mut party = start(session(), 2, |channel| async move {
        channel.receive_all::<u8>("x", &channel.peers()).await
    });
    assert_matches!(party.poll(), Ok(Step::Wait));
    let awaited = party.waiting_for();
    party.give_up_on(&awaited);
    let Ok(Step::Send(_, notice)) = party.poll() else { panic!("it tells party 1") };

    let error = end(&mut party).unwrap_err();
    assert_eq!(error.to_string(), "timed out waiting for parties 1, 3 (test/x)");
    assert_eq!(party.handle(id(1), &[]), Err(error));
    let heard = receive(session(), &notice).unwrap_err();
    assert_eq!(heard, Error::Aborted { peer: id(2), claim: Claim::Timeout(awaited) });
    assert_eq!(heard.culprits(), []);
}

#[test]
fn children_have_their_own_ids_routes_and_randomness() {
    use tss_core::rand_core::Rng;

    let mut party = start(session(), 1, |channel| async move {
        let pair = channel.child_among("a", 0, &Parties::first(2)?)?;
        assert!(pair.send("x", id(3), &()).is_err() && channel.send("x", id(1), &()).is_err());
        let all =
            [channel.child("a", 0), channel.child("a", 1), channel.child("b", 0), pair, channel];
        Ok(all.map(|channel| (channel.id(), channel.rng().next_u64())))
    });
    let all = end(&mut party).unwrap();
    for (index, (id, random)) in all.iter().enumerate() {
        assert!(all[..index].iter().all(|earlier| earlier.0 != *id && earlier.1 != *random));
    }

    let mut party = start(session(), 1, |channel| async move {
        channel.child("a", 0).receive::<u32>("number", id(2)).await
    });
    party.handle(id(2), &number_from_2(session(), 7)).unwrap();
    assert_matches!(party.poll(), Ok(Step::Wait), "the parent's message is not the child's");
}

#[test]
fn hundreds_of_joined_receives_all_make_progress() {
    let mut sender = start(session(), 2, |channel| async move {
        (0..300).rev().try_for_each(|index| channel.child("lane", index).send("x", id(1), &index))
    });
    let mut party = start(session(), 1, |channel| async move {
        let lanes: Vec<_> = (0..300).map(|index| channel.child("lane", index)).collect();
        try_join_all(lanes.iter().map(|lane| lane.receive::<u64>("x", id(2)))).await
    });
    while let Ok(Step::Send(_, bytes)) = sender.poll() {
        assert_matches!(party.poll(), Ok(Step::Wait));
        assert_eq!(party.waiting_for(), id(2).into());
        party.handle(id(2), &bytes).unwrap();
    }
    assert_eq!(end(&mut party), Ok((0..300).collect()));
}

#[test]
fn what_no_peer_would_accept_is_refused_at_its_source() {
    let mut party = start(session(), 1, |channel| async move {
        let among = |numbers: [u64; 2]| channel.child_among("a", 0, &Parties::numbered(numbers)?);
        Ok([
            among([2, 3]).err(),
            among([1, 4]).err(),
            channel.hear_from(id(4)).await.err(),
            channel.send(&"x".repeat(256), id(2), &()).err(),
            channel.send("x", id(2), &Bytes::zeroed(MAX_MESSAGE_BYTES)).err(),
        ])
    });
    let errors = end(&mut party).unwrap();
    assert!(errors.iter().all(|error| matches!(error, Some(Error::Misuse(_)))), "{errors:?}");

    let crowded = (0..256).fold(session(), |session, term| session.bind("term", &term));
    let party = crowded.start("test", id(1), &Parties::first(2).unwrap(), |_| async { Ok(()) });
    assert_matches!(party, Err(Error::Misuse(why)) if why.ends_with("terms"));
}
