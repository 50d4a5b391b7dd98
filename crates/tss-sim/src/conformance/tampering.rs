//! Runs in which one party's messages are attacked, each message in turn.

use std::collections::BTreeSet;

use tss_core::{ByParty, Envelope, Error, MAX_BUFFERED_BYTES, StateMachine};

use super::{SESSION, Scene, Suite};
use crate::{Conditions, Packet};

impl Suite<'_> {
    /// A message that is too short or too long.
    pub fn malformed_messages_name_their_sender(&self) {
        self.for_each_message("malformed", |scene, _, target| {
            let payload = target.envelope().payload;
            let cut = payload.split_last().map(|(_, rest)| rest.to_vec());
            for payload in cut.into_iter().chain([[payload, &[0]].concat()]) {
                let error = self.replace(scene, target, target.with_payload(&payload), "malformed");
                let culprits = error.as_ref().map(Error::culprits);
                assert!(
                    culprits == Some(&[target.from][..]) || self.survives(&error),
                    "{}: {error:?}",
                    target.route()
                );
            }
        });
    }

    /// One bit is flipped at the start, in the middle, or at the end.
    pub fn altered_messages_do_no_harm(&self) {
        self.for_each_message("altered", |scene, _, target| {
            let len = target.envelope().payload.len();
            for at in BTreeSet::from([0, len / 2, len.saturating_sub(1)]).range(..len) {
                let mut payload = target.envelope().payload.to_vec();
                payload[*at] ^= 1;
                self.replace(scene, target, target.with_payload(&payload), "altered");
            }
        });
    }

    /// Silence is a timeout, never guilt.
    pub fn dropped_messages_blame_nobody(&self) {
        self.for_each_message("dropped", |scene, _, target| {
            let drop = |packet| if packet == *target { vec![] } else { vec![packet] };
            let case = format!("{} dropped", target.route());
            let errors = self.play(scene, Conditions::new().tamper(drop), None, &case);
            let error = &errors[&target.to];
            assert!(
                matches!(error, Some(Error::Timeout { .. } | Error::Aborted { .. }))
                    || self.survives(error),
                "{case}: {error:?}"
            );
        });
    }

    /// A whole message of another session, or between other parties, takes the true one's place.
    pub fn misdirected_messages_are_a_mismatch(&self) {
        self.for_each_message("misdirected", |scene, log, target| {
            let elsewhere = self.rehearse(scene, "another session", None);
            let of_other_session = elsewhere.iter().find(|other| other.from == target.from);
            let of_others =
                log.iter().find(|other| (other.from, other.to) != (target.from, target.to));
            for (stray, term) in
                [(of_other_session, "session"), (of_others, "ids of sender and recipient")]
            {
                let stray = Packet { bytes: stray.unwrap().bytes.clone(), ..*target };
                let error = self.replace(scene, target, stray, "misdirected");
                assert!(
                    error == Some(Error::Mismatch { peer: target.from, term })
                        || self.survives(&error),
                    "{}: {error:?}",
                    target.route()
                );
            }
        });
    }

    /// A cheater puts a right header on a payload from another session, round, sender or recipient.
    pub fn replayed_payloads_do_no_harm(&self) {
        self.for_each_message("replayed", |scene, log, target| {
            let elsewhere = self.rehearse(scene, "another session", None);
            let same_route = |other: &&Packet| other.route() == target.route();
            let same_size = |other: &&Packet| other.bytes.len().abs_diff(target.bytes.len()) < 32;
            let sources = [
                elsewhere
                    .iter()
                    .filter(same_route)
                    .find(|p| (p.from, p.to) == (target.from, target.to)),
                log.iter()
                    .filter(same_size)
                    .find(|p| p.from == target.from && p.route() != target.route()),
                log.iter().filter(same_route).find(|p| p.from != target.from),
                log.iter().filter(same_route).find(|p| p.from == target.from && p.to != target.to),
            ];
            for source in sources.into_iter().flatten() {
                self.replace(
                    scene,
                    target,
                    target.with_payload(source.envelope().payload),
                    "replayed",
                );
            }
        });
    }

    /// From each message on, one peer hears what the cheater would have said with other randomness.
    pub fn two_stories_never_give_two_outputs(&self) {
        self.for_each_message("split", |scene, _, target| {
            let twin = self.rehearse(scene, SESSION, Some(target.from));
            let case = format!("{} split", target.route());
            self.play(scene, Conditions::new().split(target, &twin), Some(target.from), &case);
        });
    }

    /// A peer sends far more than any protocol needs, on routes that nobody reads.
    pub fn a_flood_stays_under_the_cap(&self) {
        let scene = &self.scenes()[0];
        let target = self.rehearse(scene, SESSION, None).swap_remove(0);
        for (size, count) in [(1 << 20, 80), (0, 80_000)] {
            let (mut cluster, mut parties) = self.stage(scene, SESSION, None);
            let victim = parties.iter_mut().find(|party| party.id() == target.to).unwrap();
            let payload = &vec![0; size];
            for index in 0..count {
                let junk =
                    Envelope { route: &format!("junk {index}"), payload, ..target.envelope() };
                victim.handle(target.from, &junk.to_bytes()).unwrap();
            }
            assert!(victim.buffered(target.from) <= MAX_BUFFERED_BYTES);

            let mute =
                |packet: Packet| Vec::from_iter((packet.from != target.from).then_some(packet));
            let mut results =
                cluster.network().run_under(Conditions::new().tamper(mute), parties).results;
            let expected = Error::fault(target.from, "it sent more than the session can hold");
            assert_eq!(results.remove(&target.to).unwrap().err(), Some(expected));
        }
    }

    /// A robust scheme may finish where another must fail.
    fn survives(&self, error: &Option<Error>) -> bool {
        self.scheme.is_robust() && error.is_none()
    }

    /// Calls `attack` with each scene's messages, for one message on each route from each sender.
    fn for_each_message(&self, test: &str, attack: impl Fn(&Scene, &[Packet], &Packet)) {
        for scene in self.scenes() {
            let log = self.rehearse(&scene, SESSION, None);
            assert!(!log.is_empty(), "{:?} sends no message", scene.job);
            let mut seen: ByParty<BTreeSet<&str>> = ByParty::new();
            let targets = log
                .iter()
                .filter(|target| seen.entry(target.from).or_default().insert(target.route()));
            // Only a presigning that came before is missing from the log, and it is costly.
            let bytes = if scene.before.is_some() {
                usize::MAX
            } else {
                log.iter().map(|packet| packet.bytes.len()).sum()
            };
            for target in self.sample(test, bytes, targets.collect()) {
                attack(&scene, &log, target);
            }
        }
    }

    /// Plays `scene` with `target` replaced, and returns the error of its recipient.
    fn replace(&self, scene: &Scene, target: &Packet, with: Packet, how: &str) -> Option<Error> {
        let mut was_met = false;
        let replace = |packet| {
            was_met |= packet == *target;
            vec![if packet == *target { with.clone() } else { packet }]
        };
        let case = format!("{} from {} {how}", target.route(), target.from);
        let mut errors =
            self.play(scene, Conditions::new().tamper(replace), Some(target.from), &case);
        assert!(was_met, "{case}: the same seeds gave other messages");
        errors.remove(&target.to).flatten()
    }
}
