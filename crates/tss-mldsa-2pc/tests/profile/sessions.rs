//! A signature as one session.

use std::{
    assert_matches,
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use tss_core::{Bytes, Effect, Error, Seat, Store, codec, scheme::Scheme};
use tss_mldsa::{
    Signature,
    ring::{Packed, Q, Vector},
    threshold::shamir,
};
use tss_mldsa_2pc::{MAX_PADS, MlDsa2pc};
use tss_mpc::Numbers;
use tss_sim::{Conditions, Packet};

use super::*;

impl Site {
    /// All three signers are asked.
    fn signing(&self, text: &str, up: &Parties) -> Vec<Party<Signature>> {
        let (all, mu) = (ids([1, 2, 3]), self.mu(text));
        self.start(
            text,
            up,
            |key, session| key.sign(session, &all, &mu),
            |key, session| key.sign(session, &all, &mu),
        )
    }

    fn assert_signs(&mut self, text: &str, parties: Vec<Party<Signature>>) -> Vec<Packet> {
        let mut log = Vec::new();
        for signature in self
            .network
            .run_under(Conditions::new().record(&mut log), parties)
            .outputs()
            .unwrap()
            .values()
        {
            self.key.verifying_key().verify_mu(&self.mu(text), signature).unwrap();
        }
        log
    }
}

fn count(log: &[Packet], label: &str) -> usize {
    log.iter().filter(|packet| packet.route().ends_with(label)).count()
}

fn spoil(z_hat: &mut Packed) {
    z_hat.0[0] ^= 1;
}

/// The first signer is down. The network sees all that the relay and each computation party see.
#[test]
fn signers_answer_once_and_no_view_holds_a_secret() {
    let (mut site, mut log) = (Site::bare(Level::MlDsa44), Vec::new());
    let parties = site.making_pads("pads");
    site.network.run_under(Conditions::new().record(&mut log), parties).outputs().unwrap();
    let (mut parties, seen) = (
        site.signing("release", &ids([2, 3])),
        Arc::new(Mutex::new((Vec::new(), Vec::new(), Vec::new()))),
    );
    for party in &mut parties {
        let [a, b, c] = [(); 3].map(|()| seen.clone());
        party.cheat("nonce", move |nonce: &mut Numbers| {
            a.lock().unwrap().0.push(nonce.shares().to_vec())
        });
        party.cheat("candidate", move |z: &mut Numbers| {
            b.lock().unwrap().1.push(z.shares().to_vec())
        });
        party.cheat("response", move |z_hat: &mut Packed| c.lock().unwrap().2.push(z_hat.clone()));
    }
    let signing = site.assert_signs("release", parties);
    let attempts = count(&signing, "/w1") / 2;
    assert!(attempts > 1, "this seed must have a rejection");
    assert!(
        signing
            .iter()
            .filter(|packet| packet.from.get() <= 3)
            .map(|packet| packet.from.get())
            .eq([2, 3])
    );
    assert_eq!((count(&signing, "/response"), count(&signing, "/z")), (2, 2));
    log.extend(signing);

    // Only a test can put these together: y, w, each rejected z, each response, each share and s1.
    let (nonces, candidates, responses) = &*seen.lock().unwrap();
    let join = |halves: &[Vec<u32>]| {
        Vector::from_coefficients(&Vec::from_iter(
            halves[0].iter().zip(&halves[1]).map(|(a, b)| (a + b) % Q as u32),
        ))
    };
    let shares: ByParty<_> = site
        .signers
        .iter()
        .map(|(&id, key)| (id, key.share().secret().open(key.package(), id).unwrap()))
        .collect();
    let mut secrets =
        Vec::from_iter(nonces.chunks(2).chain(candidates.chunks(2).take(attempts - 1)).map(join));
    secrets.extend(responses.iter().map(|z_hat| z_hat.unpack(4).unwrap()));
    secrets.extend(site.signers.values().flat_map(|key| [key.share().additive(&ids([1, 2, 3]))]));
    secrets.extend(shares.values().cloned().chain([shamir::reconstruct(&shares)]));
    assert_eq!(secrets.len(), 2 * attempts - 1 + 2 + 3 + 4);

    // Nor does any opening of numbers put one together.
    let mut views = Vec::from_iter(
        log.iter()
            .filter(|packet| !packet.route().contains("/prepare."))
            .map(|packet| packet.bytes.clone()),
    );
    let openings = Vec::from_iter(log.iter().filter(|packet| {
        ["/masked values", "/z", "/input"].iter().any(|label| packet.route().ends_with(label))
    }));
    for pair in openings.iter().flat_map(|a| {
        openings.iter().filter(|b| b.route() == a.route() && b.from > a.from).map(move |b| [a, b])
    }) {
        let numbers = |packet: &Packet| {
            Vec::from_iter(
                packet.envelope().payload[2..]
                    .as_chunks::<3>()
                    .0
                    .iter()
                    .take(128)
                    .map(|n| u32::from_le_bytes([n[0], n[1], n[2], 0]))
                    .chain([0; 128]),
            )
        };
        views.push(Packed::new(&join(&pair.map(|packet| numbers(packet)))).0);
    }
    let forms = secrets
        .into_iter()
        .flat_map(|secret| [secret.clone().ntt(), secret.clone().inverse_ntt(), secret]);
    let packed = Vec::from_iter(
        forms.flat_map(|form| Vec::from_iter(form.chunks(1).map(|poly| Packed::new(poly).0))),
    );
    let marks = BTreeSet::from_iter(packed.iter().map(|poly| &poly[..48]));
    let holds_one = |view: &Bytes| view.windows(48).any(|window| marks.contains(window));
    assert!(packed.iter().all(holds_one) && !views.iter().any(holds_one));
}

#[test]
fn a_wrong_response_is_got_past_and_names_nobody() {
    let mut site = Site::new(Level::MlDsa44);
    let mut parties = site.signing("release", &ids([1, 2, 3]));
    parties[0].cheat("response", spoil);
    assert_eq!(count(&site.assert_signs("release", parties), "/response"), 3);

    // With one right response, as from T − 1 signers, no z opens.
    let (mut parties, mut log) = (site.signing("malware", &ids([1, 2, 3])), Vec::new());
    parties[0].cheat("response", spoil);
    parties[2].cheat("response", |z_hat: &mut Packed| z_hat.0[3] ^= 1);
    let error =
        site.network.run_under(Conditions::new().record(&mut log), parties).outputs().unwrap_err();
    assert_eq!(
        (error, count(&log, "/z")),
        (Error::Unattributed("no threshold of right responses was found"), 0)
    );
}

#[test]
fn an_expired_window_says_who_did_not_answer() {
    let mut site = Site::new(Level::MlDsa44);
    let mut parties = site.signing("release", &ids([2]));
    // The others wait longer than the relay does.
    let (mut relay, mut log) = (parties.remove(1), Vec::new());
    let mut inbox: Vec<Packet> = Vec::new();
    let error = loop {
        use tss_core::{StateMachine, Step};
        let mut is_idle = true;
        for party in parties.iter_mut().chain([&mut relay]) {
            let me = party.id();
            inbox
                .extract_if(.., |packet| packet.to == me)
                .for_each(|packet| party.handle(packet.from, &packet.bytes).unwrap());
            while let Ok(step @ (Step::Send(..) | Step::Persist(_))) = party.poll() {
                is_idle = false;
                match step {
                    Step::Send(to, bytes) => inbox.push(Packet { from: me, to, bytes }),
                    _ => party.persisted(),
                }
            }
            log.extend(party.window().map(|wait| (me.get(), wait.length.as_secs())));
        }
        if is_idle {
            relay.give_up_on(&relay.waiting_for());
            break std::iter::repeat_with(|| relay.poll()).find_map(Result::err).unwrap();
        }
    };
    assert_eq!(BTreeSet::from_iter(log), [(2, 360), (8, 300), (9, 360)].into());
    assert_matches!(error, Error::Timeout { awaited, .. } if awaited == ids([1, 3]));
    let parties = site.signing("again", &ids([1, 3]));
    site.assert_signs("again", parties);
}

#[test]
fn signers_who_restarted_make_new_pads() {
    let mut site = Site::new(Level::MlDsa44);
    [1, 2].into_iter().for_each(|number| site.restart(id(number)));
    let parties = site.signing("release", &ids([1, 2, 3]));
    assert_eq!(count(&site.assert_signs("release", parties), "/parcel"), 6);
}

#[test]
fn a_wrong_pad_or_half_of_a_share_is_caught() {
    let shift =
        |vector: &mut Vector| *vector += &Vector::from_coefficients(&vec![1; 256 * vector.len()]);
    let mut site = Site::bare(Level::MlDsa44);
    let mut parties = site.making_pads("pads");
    parties[1].cheat("secret to split", shift);
    assert_eq!(
        site.network.run(parties).outputs().unwrap_err(),
        Error::Unattributed("the pads were not dealt or sent rightly")
    );
    assert!(
        site.computers.values().all(|key| key.pads(&ids([1, 2, 3])) == 0)
            && site.signers.values().all(|key| key.pads() == 0)
    );

    let (from, to) = (ids([1, 2]), site.computers[&id(FIRST)].package().holders().clone());
    let mut parties = site.start(
        "reshare",
        to.ids(),
        |key, session| Ok(key.reshare(session, &from, &to)?.map(drop)),
        |key, session| Ok(key.reshare(session, &from, &to)?.map(drop)),
    );
    parties[1].cheat("secret to split", shift);
    let old = Vec::from_iter(site.signers.iter().map(|(&id, key)| (id, key.share().to_stored())));
    for (id, share) in &old {
        site.network.store(*id).apply(Effect::Keep(share.clone())).unwrap();
    }
    assert_eq!(
        site.network.run(parties).outputs().unwrap_err(),
        Error::Unattributed("the shares that were put in are not those of the key")
    );
    assert!(old.into_iter().all(|(id, share)| site.network.shares(id) == [share]));
}

#[test]
fn a_computation_party_that_puts_in_another_sharing_gets_no_z() {
    let mut site = Site::new(Level::MlDsa44);
    let (mut parties, mut log) = (site.signing("release", &ids([1, 2, 3])), Vec::new());
    parties[4].cheat("input", |masked: &mut tss_mpc::Buffer<u32>| masked[0] ^= 1);
    assert!(
        site.network
            .run_under(Conditions::new().record(&mut log), parties)
            .results
            .values()
            .all(Result::is_err)
    );
    assert_eq!(count(&log, "/z"), 0);
}

#[test]
fn a_sharing_that_changes_after_its_check_gets_no_z() {
    let run = |altered: usize| {
        let (mut site, mut log, mut inputs) = (Site::new(Level::MlDsa44), Vec::new(), 0);
        let mut parties = site.signing("release", &ids([1, 2, 3]));
        // A wrong response uses up the first check, so the right sharing goes in anew.
        parties[0].cheat("response", spoil);
        parties[4].cheat("input", move |masked: &mut tss_mpc::Buffer<u32>| {
            inputs += 1;
            masked[0] ^= u32::from(inputs == altered);
        });
        let mut results =
            site.network.run_under(Conditions::new().record(&mut log), parties).results;
        (results.remove(&id(FIRST)).unwrap().err(), log)
    };
    let (error, log) = run(count(&run(0).1, "/input") / 2);
    let caught = Error::fault(id(SECOND), "the shares that were put in are not those of the key");
    assert_eq!((error, count(&log, "/z")), (Some(caught), 0));
}

#[test]
fn a_signer_verifies_the_signature_that_it_is_told() {
    let mut site = Site::bare(Level::MlDsa44);
    let order = codec::encode(&(2u8, Bytes::zeroed(Level::MlDsa44.signature_len())));
    let forge = |packet: Packet| {
        vec![if packet.route().ends_with("order") { packet.with_payload(&order) } else { packet }]
    };
    let parties = site.signing("release", &ids([1, 2, 3]));
    let results = site.network.run_under(Conditions::new().tamper(forge), parties).results;
    assert_eq!(results[&id(1)], Err(Error::fault(id(FIRST), "its signature is not valid")));
}

#[test]
fn impossible_plans_are_refused_at_once() {
    let (site, all, start) = (Site::bare(Level::MlDsa44), ids([1, 2, 3]), || session("s", id(1)));
    let (signer, computer) = (&site.signers[&id(1)], &site.computers[&id(FIRST)]);
    let roster = Arc::new(Roster { helpers: ids([FIRST, SECOND]), ..Roster::default() });
    let seat = Seat { id: id(1), identity: identity_of(id(1)), roster };
    let key = MlDsa2pc(Level::MlDsa44).load(&seat, &signer.share().to_bytes()).unwrap();
    let errors = [
        Computer::new(id(1), &ids([FIRST, SECOND])).err(),
        Computer::new(id(FIRST), &ids([FIRST])).err(),
        signer.make_pads(start(), &all, 0).err(),
        signer.make_pads(start(), &all, MAX_PADS + 1).err(),
        key.presign(start(), &all, MAX_PADS).err(),
        computer.refill(start(), 1 << 20).err(),
        computer.request(start(), &ids([1]), &site.mu("text"), std::time::UNIX_EPOCH).err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::Misuse(_)))), "{errors:?}");
}
