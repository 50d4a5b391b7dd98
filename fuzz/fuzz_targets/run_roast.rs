//! Valid runs of robust FROST, with one party's messages mutated. The others must still finish.
#![no_main]

use tss::{
    Committee, Parties, PartyId, Session, SessionId,
    curve::{Secret, split},
    frost::{Ristretto255, Roast, Signer},
    seeded_rng,
    sim::{Conditions, Network},
};

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let Some((&[scene, cheater], edits)) = script.split_first_chunk() else { return };
    let (signers, rng) = (Parties::first(4).unwrap(), &mut seeded_rng(1));
    let cheater = signers.as_slice()[usize::from(cheater % 4)];
    // A lone coordinator must be honest.
    let coordinators =
        if scene & 1 == 0 { Parties::first(2).unwrap() } else { first_but(&signers, cheater) };

    let committee = Committee::new(3, signers.clone()).unwrap();
    let shares = split(&Secret::random(rng), None, &committee, rng).unwrap();
    let holders: Vec<_> = shares.into_values().map(Signer::<Ristretto255>::new).collect();
    let key = holders[0].group().verifying_key();
    let machines: Vec<_> = holders.into_iter().map(Roast::signer).collect();
    let mut session = |name| Session::new(SessionId::named(name), rng);
    let conditions = |is_edited| {
        let shuffled = Conditions::new().shuffle((scene >> 3).into());
        if is_edited { shuffled.edit(cheater, 12, edits) } else { shuffled }
    };

    let mut network = Network::new();
    if scene & 2 != 0 {
        let prepare = |it: &Roast<_>| it.prepare(session("prepare"), &signers, &coordinators, 1);
        let parties = machines.iter().map(prepare).map(Result::unwrap);
        network.run_under(conditions(scene & 4 != 0), parties);
    }
    let sign = |it: &Roast<_>| it.sign(session("sign"), &signers, &coordinators, b"message");
    let outcome =
        network.run_under(conditions(true), machines.iter().map(sign).map(Result::unwrap));
    for (_, result) in outcome.results.into_iter().filter(|(id, _)| *id != cheater) {
        let signed = result.unwrap();
        key.verify(b"message", &signed.signature).unwrap();
        assert!(signed.culprits.iter().all(|culprit| culprit == cheater));
    }
});

fn first_but(parties: &Parties, left_out: PartyId) -> Parties {
    parties.without(left_out).as_slice()[0].into()
}
