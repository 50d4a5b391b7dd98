//! The header of a message, and what a party does with it.
#![no_main]

use tss::{
    Broadcast, Envelope, Parties, PartyId, Session, SessionId, StateMachine, Step, seeded_rng,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(envelope) = Envelope::parse(bytes) else { return };
    assert_eq!(envelope.to_bytes(), bytes);

    let (me, parties) = (PartyId::new(1).unwrap(), Parties::first(2).unwrap());
    let session = Session::new(SessionId::named("fuzz"), &mut seeded_rng(1));
    let mut party = session
        .start("p", me, &parties, |channel| async move { channel.toss_coin().await })
        .unwrap();
    let Ok(Step::Send(peer, first)) = party.poll() else { unreachable!("it speaks first") };
    // No fuzzer would guess the hash of the terms, so an odd first byte stands for the right one.
    let terms = if envelope.terms.0[0] % 2 == 1 {
        Envelope::parse(&first).unwrap().terms
    } else {
        envelope.terms
    };
    party.handle(peer, &Envelope { terms, ..envelope }.to_bytes()).unwrap();
    while let Ok(Step::Send(..)) = party.poll() {}
});
