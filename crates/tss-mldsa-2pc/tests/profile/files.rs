//! Requests and responses as files.

use std::time::{Duration, SystemTime};

use tss_core::{Effect, Error, MemoryStore, Store, codec::Format};
use tss_mldsa_2pc::{Outcome, Pending, Request, Response};
use tss_sim::{Conditions, Packet};

use super::*;

const CLOSES: u64 = 1000;

fn at(second: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(second)
}

impl Site {
    fn requesting(&self, text: &str) -> Vec<Party<Pending>> {
        self.between_computers(text, |key, session| {
            key.request(session, &ids([1, 2, 3]), &self.mu(text), at(CLOSES))
        })
    }

    fn request(&mut self, text: &str) -> Result<Vec<Pending>> {
        let parties = self.requesting(text);
        Ok(self.network.run(parties).outputs()?.into_values().collect())
    }

    /// Through both files.
    fn respond(
        &mut self,
        signer: u64,
        request: &Request,
        text: &str,
        now: u64,
    ) -> Result<Response> {
        let (request, mu) = (Request::from_bytes(&request.to_bytes())?, self.mu(text));
        let response = self.signers[&id(signer)].respond(
            &request,
            &mu,
            at(now),
            self.network.store(id(signer)),
        )?;
        Response::from_bytes(&response.to_bytes())
    }

    fn finish(&mut self, name: &str, pending: Vec<Pending>, now: u64) -> Result<Vec<Outcome>> {
        let mut pending = pending.into_iter();
        let parties = self.between_computers(name, |key, session| {
            key.finish(session, pending.next().unwrap(), at(now))
        });
        Ok(self.network.run(parties).outputs()?.into_values().collect())
    }

    fn still_waiting(&mut self, name: &str, pending: Vec<Pending>) -> Vec<Pending> {
        let waiting = |outcome| match outcome {
            Outcome::Waiting(pending) => *pending,
            Outcome::Signed(_) => panic!("it signed"),
        };
        self.finish(name, pending, 5).unwrap().into_iter().map(waiting).collect()
    }
}

fn refusal<T>(result: Result<T>) -> String {
    match result.err() {
        Some(Error::Invalid(reason)) => reason,
        other => panic!("{other:?}"),
    }
}

/// Changes one byte of the value in a file, and mends its checksum.
fn altered(file: &[u8], name: &'static str, from_end: usize) -> Vec<u8> {
    struct Raw(Vec<u8>);
    impl serde::Serialize for Raw {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut tuple = serializer.serialize_tuple(self.0.len())?;
            self.0.iter().try_for_each(|byte| {
                serde::ser::SerializeTuple::serialize_element(&mut tuple, byte)
            })?;
            serde::ser::SerializeTuple::end(tuple)
        }
    }
    let mut value = file[name.len() + 2..file.len() - 32].to_vec();
    *value.iter_mut().nth_back(from_end).unwrap() ^= 1;
    Format { name, version: 1 }.encode(&Raw(value)).to_vec()
}

#[test]
fn each_mishap_has_its_own_refusal_and_spoils_nothing() {
    let mut site = Site::new(Level::MlDsa65);
    let (mut pending, mut another) =
        (site.request("release").unwrap(), site.request("another").unwrap());
    let request = pending[0].request().clone();
    assert!(
        request == *pending[1].request()
            && request.closes() == Some(at(CLOSES))
            && request.to_bytes().len() < 1200
    );

    assert_eq!(
        refusal(site.respond(1, &request, "release", CLOSES + 7)),
        "the window of this request closed 7 s ago"
    );
    assert_eq!(
        refusal(site.respond(1, &request, "malware", 1)),
        "the request is for another message or context"
    );
    let first = site.respond(1, &request, "release", 1).unwrap();
    assert_eq!(first.to_bytes().len(), 3977);
    assert_eq!(
        refusal(site.respond(1, &request, "release", 2)),
        "the request has been answered already"
    );
    site.restart(id(2));
    assert!(refusal(site.respond(2, &request, "release", 2)).ends_with("or has restarted"));

    assert_eq!(refusal(another[0].accept(&first, at(3))), "this response answers another request");
    assert_eq!(
        refusal(pending[0].accept(&first, at(CLOSES + 1))),
        "the window of this request closed 1 s ago"
    );
    // Its tag for this party, its seal, and its ciphertext.
    for from_end in [20, 40, 1000] {
        let forged =
            Response::from_bytes(&altered(&first.to_bytes(), "tss ML-DSA response", from_end))
                .unwrap();
        assert_eq!(
            refusal(pending[0].accept(&forged, at(3))),
            "this is no valid response of party 1"
        );
    }
    pending[0].accept(&first, at(3)).unwrap();
    assert_eq!(refusal(pending[0].accept(&first, at(4))), "party 1 has answered already");

    // One response is too few. The next goes to the other party, in the last second.
    let mut pending = site.still_waiting("early", pending);
    pending[1].accept(&site.respond(3, &request, "release", CLOSES).unwrap(), at(CLOSES)).unwrap();
    for outcome in site.finish("finish", pending, CLOSES).unwrap() {
        let Outcome::Signed(signature) = outcome else { panic!("it waits") };
        site.key.verifying_key().verify_mu(&site.mu("release"), &signature).unwrap();
    }
    assert_eq!(
        refusal(site.finish("late", another, CLOSES + 2)),
        "the window of this request closed 2 s ago, with too few right responses"
    );
}

#[test]
fn one_computation_party_alone_gets_no_answer() {
    let mut site = Site::new(Level::MlDsa44);
    let pending = site.request("release").unwrap();
    let file = pending[0].request().to_bytes();
    // Either tag for signer 3; and w1, the pad, or the closing time under the old tags.
    for from_end in [0, 16, 200, 3 * 34 + 1 + 9 + 770 + 65 + 3, 3 * 34 + 3] {
        let forged = Request::from_bytes(&altered(&file, "tss ML-DSA request", from_end)).unwrap();
        assert_eq!(
            refusal(site.respond(3, &forged, "release", 1)),
            "the request does not come from both computation parties",
            "{from_end}"
        );
    }

    // A full disk gives no response.
    struct Full;
    impl Store for Full {
        fn apply(&self, _: Effect) -> Result<()> {
            Err(Error::Storage("it is full".into()))
        }
    }
    let respond = |signer, store: &dyn Store| {
        site.signers[&id(signer)].respond(pending[0].request(), &site.mu("release"), at(1), store)
    };
    assert!(
        matches!(respond(1, &Full), Err(Error::Storage(_)))
            && respond(2, &MemoryStore::default()).is_ok()
    );

    // The first party names the same pad again, for another message. The second vouches for nothing.
    let mut routes = Vec::new();
    let again = |packet: Packet| {
        let mut payload = packet.envelope().payload.to_vec();
        if packet.route().ends_with("pad.0/choice") {
            payload[33..].fill(0);
        }
        routes.extend(
            (packet.from == id(SECOND)).then(|| (packet.route().to_owned(), payload.clone())),
        );
        vec![packet.with_payload(&payload)]
    };
    let parties = site.requesting("malware");
    assert!(site.network.run_under(Conditions::new().tamper(again), parties).outputs().is_err());
    assert!(
        routes[0].0.ends_with("has it")
            && routes[0].1 == [0]
            && !routes.iter().any(|(route, _)| route.ends_with("tags"))
    );
}

#[test]
fn a_restarted_computation_party_says_that_the_pads_are_gone() {
    for number in [FIRST, SECOND] {
        let mut site = Site::new(Level::MlDsa44);
        site.restart(id(number));
        let Err(Error::Misuse(reason)) = site.request("release") else { panic!("it asked") };
        assert!(reason.starts_with("no pad is left"), "{reason}");
    }
}

#[test]
fn a_refill_makes_only_what_either_party_lacks() {
    let mut site = Site::bare(Level::MlDsa44);
    let mut refill = |name, restarted: Option<u64>| {
        restarted.into_iter().for_each(|number| site.restart(id(number)));
        let parties = site.between_computers(name, |key, session| key.refill(session, 1));
        let bytes = site.network.run(parties).report.total().bytes;
        (site.computers[&id(SECOND)].attempts(), bytes > 1000)
    };
    assert_eq!(
        [refill("a", None), refill("b", None), refill("c", Some(SECOND))],
        [(1, true), (1, false), (1, true)]
    );
}

#[test]
fn a_signer_that_was_switched_off_answers_once_from_its_saved_pads() {
    let mut site = Site::new(Level::MlDsa44);
    let (saved, request) = (
        site.signers[&id(1)].pads_to_bytes(),
        site.request("release").unwrap()[0].request().clone(),
    );
    assert_eq!(
        refusal(site.signers[&id(2)].load_pads(&saved)),
        "these pads are for another key, epoch or signer"
    );
    let mut answer_after_restart = || {
        site.restart(id(1));
        site.signers[&id(1)].load_pads(&saved).unwrap();
        site.respond(1, &request, "release", 1).map(drop)
    };
    assert_eq!(
        [answer_after_restart(), answer_after_restart()],
        [Ok(()), Err(Error::Storage("single-use material was spent before".into()))]
    );

    // One that lost its pads is asked under the new ones.
    site.restart(id(2));
    let parties = site.making_pads("more pads");
    site.network.run(parties).outputs().unwrap();
    let request = site.request("next").unwrap()[0].request().clone();
    site.respond(2, &request, "next", 1).unwrap();
}

/// These files were written once, and are never written again.
#[test]
fn pads_requests_and_responses_of_format_1_open() {
    let path = |name| {
        format!("{}/../../testvectors/stored/ml-dsa-2pc-v1/{name}.bin", env!("CARGO_MANIFEST_DIR"))
    };
    let mut site = Site::bare(Level::MlDsa44);
    let read = |name| std::fs::read(path(name)).unwrap();
    site.start_signer(Share::from_bytes(&read("share")).unwrap());
    let (key, request) = (&site.signers[&id(1)], Request::from_bytes(&read("request")).unwrap());
    key.load_pads(&read("pads")).unwrap();
    let response = key.respond(
        &request,
        &key.verifying_key().mu(b"", b"years later").unwrap(),
        at(1),
        &MemoryStore::default(),
    );
    assert_eq!(response, Response::from_bytes(&read("response")));
}

#[test]
fn a_request_is_for_one_key_and_has_a_tag_for_each_signer() {
    let (mut site, mut other) = (Site::new(Level::MlDsa44), Site::bare(Level::MlDsa65));
    let pending = site.request("release").unwrap().remove(0);
    let response = other.respond(1, pending.request(), "release", 1);
    assert_eq!(refusal(response), "the request is for another key or epoch");
    let finish = other.computers[&id(FIRST)].finish(session("s", id(FIRST)), pending, at(1));
    assert_eq!(finish.err(), Some(Error::misuse("this request is for another key or epoch")));

    let no_tags = |packet: Packet| {
        let is_target = packet.from == id(SECOND) && packet.route() == "2pc request/tags";
        vec![if is_target { packet.with_payload(&[0]) } else { packet }]
    };
    let parties = site.requesting("another");
    let outcome = site.network.run_under(Conditions::new().tamper(no_tags), parties);
    assert_eq!(outcome.outputs().err(), Some(Error::malformed(id(SECOND))));
}
