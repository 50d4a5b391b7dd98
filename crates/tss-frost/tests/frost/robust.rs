//! ROAST with silent and lying parties, and with nonces made ahead.

use std::assert_matches;

use tss_core::{
    Bytes, Effect, Envelope, Error, Parties, Party, PartyId, StateMachine, Step, codec,
};
use tss_frost::{
    Commitment, CommitmentList, Ristretto255 as S, Roast, Signature, SignatureShare, Signed,
};
use tss_sim::{Conditions, Network, Outcome, Packet};

use crate::{MESSAGE, id, session, signers};

struct Site {
    machines: Vec<Roast<S>>,
    signers: Parties,
    coordinators: Parties,
    network: Network,
}

impl Site {
    /// A coordinator numbered above `count` holds no share.
    fn new(threshold: usize, count: usize, coordinators: &[u64]) -> Self {
        let holders = signers::<S>(threshold, count);
        let outsiders = coordinators.iter().filter(|&&number| number > count as u64);
        let outsiders =
            outsiders.map(|&number| Roast::coordinator(id(number), holders[0].group().clone()));
        Self {
            machines: holders.iter().cloned().map(Roast::signer).chain(outsiders).collect(),
            signers: Parties::first(count).unwrap(),
            coordinators: Parties::numbered(coordinators.iter().copied()).unwrap(),
            network: Network::new(),
        }
    }

    fn parties(&self, name: &str) -> Vec<Party<Signed<S>>> {
        let start = |(n, m): (u64, &Roast<S>)| {
            m.sign(session(name, id(n)), &self.signers, &self.coordinators, MESSAGE)
        };
        (1..).zip(&self.machines).map(start).map(Result::unwrap).collect()
    }

    fn prepare(&mut self, name: &str, count: usize) {
        let start = |(n, m): (u64, &Roast<S>)| {
            m.prepare(session(name, id(n)), &self.signers, &self.coordinators, count)
        };
        self.network
            .run((1..).zip(&self.machines).map(start).map(Result::unwrap))
            .outputs()
            .unwrap();
    }

    fn sign(&mut self, name: &str) -> Outcome<Signed<S>> {
        let parties = self.parties(name);
        let outcome = self.network.run(parties);
        assert_signed(&outcome, |_| true);
        outcome
    }
}

fn assert_signed(outcome: &Outcome<Signed<S>>, is_honest: impl Fn(PartyId) -> bool) {
    // Every site splits the same key.
    let key = signers::<S>(2, 2)[0].group().verifying_key();
    for (id, result) in outcome.results.iter().filter(|(id, _)| is_honest(**id)) {
        let signed = result.as_ref().unwrap_or_else(|error| panic!("party {id}: {error}"));
        key.verify(MESSAGE, &signed.signature).unwrap();
        assert!(!signed.culprits.iter().any(&is_honest), "party {id} names {}", signed.culprits);
    }
}

fn lie(party: &mut Party<Signed<S>>) {
    party.cheat("share", |share: &mut Option<SignatureShare<S>>| {
        share.iter_mut().for_each(|s| s.0 = -s.0)
    });
}

#[test]
fn any_three_honest_signers_of_five_finish() {
    // Each pair cheats in each way: it lies, withholds its shares, or sends nothing.
    let pairs = (1..=5).flat_map(|a| (1..a).map(move |b| [id(a), id(b)]));
    for (seed, cheaters) in pairs.enumerate() {
        for (coordinators, way) in
            [&[6][..], &[1, 2, 3]].into_iter().flat_map(|c| (0..3).map(move |way| (c, way)))
        {
            let mut site = Site::new(3, 5, coordinators);
            if seed % 2 == 0 {
                site.prepare("prepare", 1);
            }
            let mut parties = site.parties("sign");
            parties
                .iter_mut()
                .filter(|party| way == 0 && cheaters.contains(&party.id()))
                .for_each(lie);
            let withhold = |packet: Packet| {
                let is_dropped = way == 2 || way == 1 && !packet.route().ends_with("commitment");
                Vec::from_iter((!is_dropped || !cheaters.contains(&packet.from)).then_some(packet))
            };
            let conditions = Conditions::new().shuffle(seed as u64).tamper(withhold);
            assert_signed(&site.network.run_under(conditions, parties), |id| {
                !cheaters.contains(&id)
            });
        }
    }
}

#[test]
fn liars_who_spoil_one_attempt_each_are_all_named() {
    let mut site = Site::new(2, 7, &[7]);
    let mut parties = site.parties("sign");
    parties[..5].iter_mut().for_each(lie);
    let outcome = site.network.run(parties);
    assert_signed(&outcome, |id| id.get() > 5);
    assert_eq!(outcome.results[&id(7)].as_ref().unwrap().culprits, Parties::first(5).unwrap());
}

#[test]
fn a_malformed_message_on_any_route_names_its_sender() {
    for route in ["commitment", "request", "answer", "signature"] {
        let (mut site, mut ends) = (Site::new(2, 2, &[2]), None);
        let cut = |packet: Packet| {
            if !packet.route().ends_with(route) {
                return vec![packet];
            }
            ends = Some((packet.from, packet.to));
            vec![packet.with_payload(&packet.envelope().payload[1..])]
        };
        let parties = site.parties("sign");
        let results = site.network.run_under(Conditions::new().tamper(cut), parties).results;
        let (from, to) = ends.unwrap();
        assert_eq!(results[&to].as_ref().unwrap_err().culprits(), [from], "{route}");
    }
}

#[test]
fn too_few_honest_signers_give_the_cause() {
    let mut site = Site::new(3, 4, &[4]);
    let mut parties = site.parties("liars");
    parties[..2].iter_mut().for_each(lie);
    let error = site.network.run(parties).results.remove(&id(4)).unwrap().unwrap_err();
    assert_eq!(error.culprits(), [id(1), id(2)]);

    let parties = site.parties("silence").split_off(2);
    let results = site.network.run(parties).results;
    assert!(
        results.values().all(|r| matches!(r, Err(Error::Timeout { .. } | Error::Aborted { .. }))),
        "{results:?}"
    );

    // "I have lost my nonces" is an answer only for those made ahead.
    let mut site = Site::new(2, 2, &[2]);
    let mut parties = site.parties("excuse");
    parties[0].cheat("share", |share: &mut Option<SignatureShare<S>>| *share = None);
    assert_eq!(site.network.run(parties).outputs().unwrap_err().culprits(), [id(1)]);
}

#[test]
fn a_coordinator_cannot_starve_another_of_its_signers() {
    // Party 4 finishes first, and tells only the signers. Party 5 hears nothing else from them.
    let mut site = Site::new(3, 3, &[4, 5]);
    let starve = |p: Packet| {
        let is_dropped = p.to == id(5) && (p.from == id(4) || !p.route().ends_with("signature"));
        Vec::from_iter((!is_dropped).then_some(p))
    };
    let parties = site.parties("sign");
    assert_signed(&site.network.run_under(Conditions::new().tamper(starve), parties), |_| true);
}

#[test]
fn a_coordinator_s_bad_list_or_signature_is_named() {
    type List = CommitmentList<S>;
    let run = |cheat: &dyn Fn(&mut Party<Signed<S>>)| {
        let mut site = Site::new(2, 3, &[4]);
        site.signers = Parties::first(2).unwrap();
        site.machines.remove(2);
        let mut parties = site.parties("sign");
        cheat(&mut parties[2]);
        site.network.run(parties).results.remove(&id(1)).unwrap().unwrap_err()
    };
    let bad_list = Error::fault(id(4), "it sent a bad list of commitments");
    assert_eq!(run(&|p| p.cheat("list", |list: &mut List| _ = list.0.pop_last())), bad_list);
    assert_eq!(
        run(&|p| p.cheat("list", |list: &mut List| _ = list.0.insert(id(3), list.0[&id(2)]))),
        bad_list
    );
    let mut site = Site::new(2, 3, &[4]);
    let mut parties = site.parties("sign");
    parties[3].cheat("list", move |list: &mut List| {
        list.0.insert(id(3), list.0[&id(2)]);
        list.0.remove(&id(1));
    });
    assert_eq!(site.network.run(parties).results[&id(1)].as_ref().unwrap_err(), &bad_list);

    let other = crate::sign(&signers::<S>(2, 2), b"another message", 1);
    let forged =
        run(&|p| p.cheat("signature", move |signature: &mut Signature<S>| *signature = other));
    assert_eq!(forged, Error::fault(id(4), "its signature is not valid"));
}

#[test]
fn nonces_made_ahead_save_a_trip_and_a_restart_costs_only_time() {
    let mut site = Site::new(2, 2, &[3]);
    assert_eq!(site.sign("fresh").report.rounds, 4);
    site.prepare("prepare", 3);
    let ahead = site.sign("ahead").report;
    assert_eq!(
        (ahead.rounds, ahead.parties[&id(1)].effects, site.machines[2].prepared(id(1))),
        (3, 1, 2)
    );

    site.machines[0] = Roast::signer(signers(2, 2).remove(0));
    assert_eq!(site.sign("restarted").report.rounds, 5);
    assert_eq!([1, 2].map(|signer| site.machines[2].prepared(id(signer))), [0, 1]);
}

#[test]
fn a_coordinator_gets_one_share_for_a_nonce_made_ahead() {
    let mut site = Site::new(2, 2, &[2]);
    site.prepare("prepare", 1);
    let mut coordinator = site.parties("one").remove(1);
    let Ok(Step::Send(_, bytes)) = coordinator.poll() else { panic!("it asks at once") };
    let request = Packet { from: id(2), to: id(1), bytes };

    // The same request reaches two sessions. The first is killed before its share leaves.
    let steps = ["one", "two"].map(|name| {
        let mut signer = site.parties(name).remove(0);
        let Ok(Step::Send(_, bytes)) = signer.poll() else { panic!("it commits first") };
        let hello = Packet { from: id(1), to: id(2), bytes };
        let (terms, hints) = (hello.envelope().terms, hello.envelope().hints);
        signer.handle(id(2), &Envelope { terms, hints, ..request.envelope() }.to_bytes()).unwrap();
        signer.poll().unwrap()
    });
    let [Step::Persist(Effect::Spend { .. }), Step::Send(_, bytes)] = steps else {
        panic!("{steps:?}")
    };
    let answer = Packet { from: id(1), to: id(2), bytes };
    let (share, _): (Option<Bytes>, Bytes) = codec::decode(answer.envelope().payload).unwrap();
    assert_eq!(share, None);
}

#[test]
fn a_batch_of_the_wrong_size_is_named() {
    let mut site = Site::new(2, 2, &[2]);
    let start = |n: usize, count| {
        site.machines[n - 1].prepare(
            session("p", id(n as u64)),
            &site.signers,
            &site.coordinators,
            count,
        )
    };
    assert_matches!(start(1, 4097), Err(Error::Misuse(_)));
    let parties = [start(1, 2).unwrap(), start(2, 2).unwrap()];
    let empty = |packet: Packet| {
        vec![if packet.from == id(1) { packet.with_payload(&[0]) } else { packet }]
    };
    let outcome = site.network.run_under(Conditions::new().tamper(empty), parties);
    assert_eq!(
        outcome.outputs(),
        Err(Error::fault(id(1), "it sent the wrong number of commitments"))
    );
}

/// Plays coordinator 2 against signer 1, listing each time the commitment that `pick` chooses
/// among those that the signer has sent. Returns the signer's error, and how often it answered.
fn pester(pick: impl Fn(&[Commitment<S>]) -> Commitment<S>) -> (Error, usize) {
    let mut signer = Site::new(2, 2, &[2]).parties("sign").remove(0);
    let Ok(Step::Send(_, bytes)) = signer.poll() else { panic!("it commits first") };
    let hello = Packet { from: id(1), to: id(2), bytes };
    let first: Commitment<S> = codec::decode(hello.envelope().payload).unwrap();
    let mut sent = vec![first];
    loop {
        let list = CommitmentList::from_iter([(id(1), pick(&sent)), (id(2), first)]);
        let route = &format!("robust sign/coordinator.2/turn.{}/request", sent.len() - 1);
        let payload = &codec::encode(&Bytes::from(list.to_bytes()));
        let request = Envelope { from: id(2), to: id(1), route, payload, ..hello.envelope() };
        signer.handle(id(2), &request.to_bytes()).unwrap();
        loop {
            match signer.poll() {
                Ok(Step::Send(_, bytes)) => {
                    let answer = codec::decode(Envelope::parse(&bytes).unwrap().payload).ok();
                    sent.extend(answer.map(|(_, next): (Option<Bytes>, Commitment<S>)| next));
                }
                Ok(_) => break,
                Err(error) => return (error, sent.len() - 1),
            }
        }
    }
}

#[test]
fn a_coordinator_can_neither_reuse_a_commitment_nor_go_on_for_ever() {
    let fault = |reason| Error::fault(id(2), reason);
    assert_eq!(pester(|sent| sent[0]), (fault("it sent a bad list of commitments"), 1));
    let endless = fault("it started more attempts than any run needs");
    assert_eq!(pester(|sent| sent[sent.len() - 1]), (endless, 5));
}

#[test]
fn a_run_needs_a_coordinator_and_the_stock_has_a_cap() {
    let mut site = Site::new(2, 2, &[2]);
    let nobody = &Parties::default();
    let alone = site.machines[0].sign(session("sign", id(1)), &site.signers, nobody, MESSAGE);
    assert_matches!(alone, Err(Error::Misuse(_)));

    site.prepare("one", 1);
    site.prepare("all", 4096);
    assert_eq!(site.machines[1].prepared(id(1)), 4096);
}
