//! The faults that other threshold libraries shipped, as tests that every scheme must pass.
//!
//! A scheme joins with one line in a test file: `tss_sim::conformance!(MyScheme);`.

mod honest;
mod lifecycle;
mod mutation;
mod tampering;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use rand::seq::SliceRandom;
use tss_core::{
    ByParty, Committee, Digest, Error, Parties, Party, PartyId, Session, SessionId, StoredShare,
    Transcript,
    scheme::{Handover, Message, Operation, Scheme},
    seeded_rng,
};

use crate::{Cluster, Conditions, Job, Outcome, Output, Packet, Report};

/// Declares the conformance tests for a [`Scheme`], at 2-of-3 or at `threshold of parties`.
///
/// A scheme whose runs take seconds adds `slow`. Its tests are then `#[ignore]`d, and [`Suite::sampled`].
#[macro_export]
macro_rules! conformance {
    ($scheme:expr) => {
        $crate::conformance!($scheme, 2 of 3);
    };
    ($scheme:expr, $threshold:literal of $parties:literal) => {
        $crate::conformance!(@all #[cfg(test)] $crate::conformance::Suite::new(&$scheme, $threshold, $parties));
    };
    ($scheme:expr, $threshold:literal of $parties:literal, slow) => {
        $crate::conformance!(@all #[ignore = "slow"]
            $crate::conformance::Suite::new(&$scheme, $threshold, $parties).sampled());
    };
    (@all #[$attribute:meta] $suite:expr) => {
        $crate::conformance!(@tests #[$attribute] $suite =>
            every_subset_signs_and_no_smaller_one
            order_repeats_and_outsiders_change_nothing
            other_settings_are_a_mismatch
            shares_of_other_keys_and_epochs_are_a_mismatch
            malformed_messages_name_their_sender
            altered_messages_do_no_harm
            dropped_messages_blame_nobody
            misdirected_messages_are_a_mismatch
            replayed_payloads_do_no_harm
            two_stories_never_give_two_outputs
            mutated_runs_do_no_harm
            a_flood_stays_under_the_cap
            stored_shares_open_and_damage_is_refused
            a_restored_share_brings_back_nothing_made_ahead
            new_epochs_keep_the_key_and_erase_old_shares
            a_repair_gives_back_the_same_share
            a_crash_at_any_step_keeps_the_key
        );
    };
    (@tests #[$attribute:meta] $suite:expr => $($test:ident)*) => {$(
        #[test]
        #[$attribute]
        fn $test() {
            $suite.$test();
        }
    )*};
}

/// The tests of [`conformance!`](crate::conformance!). Each panics if the scheme fails it.
pub struct Suite<'a> {
    scheme: &'a dyn Scheme,
    committee: Committee,
    /// Made the key, and is never run again.
    origin: Cluster<'a>,
    newcomer: PartyId,
    is_sampled: bool,
    /// Sets of shares that have been seen to sign.
    working: RefCell<Vec<ByParty<StoredShare>>>,
    /// For each scene, who sends how many messages in an undisturbed run.
    senders: RefCell<BTreeMap<usize, Vec<(PartyId, usize)>>>,
}

impl<'a> Suite<'a> {
    /// Makes a key for holders with scattered ids.
    pub fn new(scheme: &'a dyn Scheme, threshold: usize, parties: usize) -> Self {
        let ids = (0..parties as u64 - 1).map(|index| 3 + 253 * index).chain([65_535]);
        let committee = Committee::new(threshold, Parties::numbered(ids).unwrap()).unwrap();
        let mut origin = Cluster::generate(scheme, &committee, 1).unwrap();
        let newcomer = PartyId::new(40_000).unwrap();
        origin.enrol(&newcomer.into());
        let (working, senders) = Default::default();
        Self { scheme, committee, origin, newcomer, is_sampled: false, working, senders }
    }

    /// Attacks only some messages and steps of each operation: fewer the more it sends, and at least one.
    /// Each test takes others.
    pub fn sampled(self) -> Self {
        Self { is_sampled: true, ..self }
    }

    /// Those of `cases` that `test` runs, where a run sends so many `bytes`.
    fn sample<T>(&self, test: &str, bytes: usize, mut cases: Vec<T>) -> Vec<T> {
        const BUDGET: usize = 30_000_000;
        if self.is_sampled {
            cases.shuffle(&mut Transcript::new("sample").bytes("test", test.as_bytes()).rng());
            cases.truncate((BUDGET / bytes.max(1)).max(1));
        }
        cases
    }

    fn cluster(&self) -> Cluster<'a> {
        self.origin.restarted(&self.origin.stored()).unwrap()
    }

    fn message(&self, text: &str) -> Message {
        self.origin.public_key().message(b"", text.as_bytes()).unwrap()
    }

    /// The first holder leaves, and the newcomer takes its place.
    fn handover(&self) -> Handover {
        let from = self.committee.first_quorum();
        let holders = self.committee.holders().without(from.as_slice()[0]);
        let to = Committee::new(from.len(), holders.union(&self.newcomer.into()).unwrap()).unwrap();
        Handover { from, to }
    }

    /// The last holder has lost its share.
    fn repair(&self) -> Job {
        let lost = self.committee.holders().iter().next_back().unwrap();
        Job::Repair(self.committee.first_quorum(), lost)
    }

    /// Every operation that the scheme has.
    fn scenes(&self) -> Vec<Scene> {
        let (holders, signers) = (self.committee.holders(), self.committee.first_quorum());
        let presign = Job::ahead(self.scheme, holders, &signers, 1);
        let alone =
            if self.scheme.signs_afresh(&self.committee, &signers) { &signers } else { holders };
        let [sign_afresh, sign] =
            [alone, &signers].map(|signers| Job::Sign(signers.clone(), self.message("a message")));
        let optional = [
            (Operation::Presign, None, presign.clone()),
            (Operation::Presign, Some(presign), sign),
            (Operation::Refresh, None, Job::Refresh),
            (Operation::Reshare, None, Job::Reshare(self.handover())),
            (Operation::Repair, None, self.repair()),
        ];
        let optional =
            optional.into_iter().filter(|(operation, ..)| self.scheme.supports(*operation));
        let always = [(None, Job::Keygen(self.committee.clone())), (None, sign_afresh)];
        let all = always.into_iter().chain(optional.map(|(_, before, job)| (before, job)));
        all.map(|(before, job)| Scene { before, job }).collect()
    }

    /// The parties of `scene`, on new machines. The same arguments give the same messages.
    fn stage(
        &self,
        scene: &Scene,
        session: &str,
        reseeded: Option<PartyId>,
    ) -> (Cluster<'a>, Vec<Party<Output>>) {
        let mut cluster = self.cluster();
        if let Some(job) = &scene.before {
            cluster.run(job).unwrap();
        }
        let start = |id: PartyId| {
            let seed = 2 * u64::from(id.get()) + u64::from(reseeded == Some(id));
            let session = Session::new(SessionId::named(session), &mut seeded_rng(seed));
            cluster.party(id, session, &scene.job).unwrap()
        };
        let parties = cluster.participants(&scene.job).unwrap().iter().map(start).collect();
        (cluster, parties)
    }

    /// What all send in an undisturbed run, and in what came before it.
    fn cost(&self, scene: &Scene) -> (usize, Report) {
        let (mut cluster, parties) = self.stage(scene, SESSION, None);
        let (before, report) =
            (cluster.report().total().bytes, cluster.network().run(parties).report);
        (before + report.total().bytes, report)
    }

    /// The messages of an undisturbed run.
    fn rehearse(&self, scene: &Scene, session: &str, reseeded: Option<PartyId>) -> Vec<Packet> {
        let (mut cluster, parties) = self.stage(scene, session, reseeded);
        let mut log = Vec::new();
        cluster.network().run_under(Conditions::new().record(&mut log), parties).outputs().unwrap();
        log
    }

    /// Runs `scene`, and requires what must hold whatever `cheater` or the network does.
    fn play(
        &self,
        scene: &Scene,
        conditions: Conditions<'_>,
        cheater: Option<PartyId>,
        case: &str,
    ) -> ByParty<Option<Error>> {
        let (mut cluster, parties) = self.stage(scene, SESSION, None);
        let Outcome { mut results, .. } = cluster.network().run_under(conditions, parties);
        results.retain(|&id, _| Some(id) != cheater);

        let mut outputs = BTreeSet::new();
        for (id, result) in &results {
            match (result, &scene.job) {
                (Err(error), _) => {
                    let framed = error.culprits().iter().any(|&culprit| Some(culprit) != cheater);
                    assert!(!framed, "{case}: party {id} blames an honest party: {error}");
                    let local = matches!(error, Error::Misuse(_) | Error::Invalid(_));
                    assert!(!local, "{case}: party {id} takes it for its own mistake: {error}");
                }
                (Ok(Output::Signature(signature)), Job::Sign(_, message)) => {
                    assert!(
                        cluster.public_key().verify(message, signature),
                        "{case}: bad signature"
                    );
                    outputs.insert(signature.clone());
                }
                (Ok(Output::Key(key)), _) => drop(outputs.insert(key.package())),
                (Ok(_), _) => {}
            }
        }
        assert!(outputs.len() <= 1, "{case}: honest parties finished with different outputs");
        if matches!(scene.job, Job::Refresh | Job::Reshare(_)) {
            self.assert_key_survives(&mut cluster, cheater, case);
        }
        results.into_iter().map(|(id, result)| (id, result.err())).collect()
    }

    /// After a restart, the holders of some one epoch still all have their shares, and can sign.
    fn assert_key_survives(&self, cluster: &mut Cluster<'a>, cheater: Option<PartyId>, case: &str) {
        let mut sharings = BTreeMap::<Digest, ByParty<_>>::new();
        for id in self.committee.holders().iter().chain([self.newcomer]) {
            for share in cluster.network().shares(id) {
                sharings.entry(share.sharing).or_default().insert(id, share);
            }
        }
        let whole = sharings.values().find_map(|shares| {
            let restarted = cluster.restarted(shares).unwrap();
            let holders = restarted.key(*shares.keys().next()?)?.committee().holders().clone();
            let lost = holders.filter(|id| !shares.contains_key(&id) && Some(id) != cheater);
            lost.is_empty().then_some((
                restarted,
                shares,
                holders.filter(|id| shares.contains_key(&id)),
            ))
        });
        let (mut restarted, shares, signers) =
            whole.unwrap_or_else(|| panic!("{case}: the key is lost"));
        // Where all holders must take part, a cheater can always withhold its own share.
        if signers.len() < self.committee.threshold()
            || !self.scheme.signs_afresh(&self.committee, &signers)
            || self.working.borrow().contains(shares)
        {
            return;
        }
        self.working.borrow_mut().push(shares.clone());
        let signers = if self.is_sampled {
            Parties::new(signers.iter().take(self.committee.threshold())).unwrap()
        } else {
            signers
        };
        let message = self.message("still here");
        let signature =
            restarted.sign(&signers, &message).unwrap_or_else(|e| panic!("{case}: {e}"));
        assert!(self.origin.public_key().verify(&message, &signature), "{case}: the key changed");
    }
}

const SESSION: &str = "this session";

/// A job under test, and one that ran undisturbed before it.
struct Scene {
    before: Option<Job>,
    job: Job,
}
