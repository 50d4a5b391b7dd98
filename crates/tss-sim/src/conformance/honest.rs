//! Runs in which nobody cheats, though the network or the settings may be awkward.

use std::assert_matches;

use tss_core::{
    ByParty, Error, Parties, Party, PartyId, Session, SessionId, scheme::Operation, seeded_rng,
};

use super::Suite;
use crate::{Cluster, Conditions, Job, Network, Output, Packet};

impl Suite<'_> {
    /// Signing depends neither on which holders sign nor on contiguous ids.
    pub fn every_subset_signs_and_no_smaller_one(&self) {
        let (holders, mut cluster) = (self.committee.holders(), self.cluster());
        for subset in 1..1u32 << holders.len() {
            let signers = holders.filter(|id| subset >> holders.position(id).unwrap() & 1 == 1);
            let message = self.message(&signers.to_string());
            let signed = cluster.sign(&signers, &message);
            if signers.len() < self.committee.threshold() {
                assert_matches!(signed, Err(Error::Misuse(_)), "{signers} must be refused");
            } else {
                let signature = signed.unwrap();
                assert!(cluster.public_key().verify(&message, &signature), "{signers}");
                assert!(!cluster.public_key().verify(&self.message("another"), &signature));
            }
        }
    }

    /// Messages come in any order, each twice, among an outsider's copies.
    pub fn order_repeats_and_outsiders_change_nothing(&self) {
        let outsider = PartyId::new(50_000).unwrap();
        for scene in self.scenes() {
            for seed in 0..if self.is_sampled { 1 } else { 3 } {
                let noise = |packet: Packet| {
                    let forged = Packet { from: outsider, ..packet.with_payload(b"noise") };
                    vec![forged, packet.clone(), packet]
                };
                let errors =
                    self.play(&scene, Conditions::new().shuffle(seed).tamper(noise), None, "noise");
                assert!(errors.values().all(Option::is_none), "{:?}: {errors:?}", scene.job);
            }
        }
    }

    /// One holder has another message, or other signers. Nobody is blamed, and the key works on.
    pub fn other_settings_are_a_mismatch(&self) {
        let (signers, message) = (self.committee.first_quorum(), self.message("this"));
        let job = Job::Sign(signers.clone(), message.clone());
        let mut others = vec![Job::Sign(signers.clone(), self.message("that"))];
        if signers != *self.committee.holders() {
            others.push(Job::Sign(self.committee.holders().clone(), message.clone()));
        }
        let mut cluster = self.cluster();
        for other in others {
            let parties = with_odd_one(&cluster, &job, &cluster, &other);
            assert_mismatch(cluster.network(), parties, None);
            cluster.sign(&signers, &message).unwrap();
        }
    }

    /// The error says which of the two it is.
    pub fn shares_of_other_keys_and_epochs_are_a_mismatch(&self) {
        let job = Job::Sign(self.committee.first_quorum(), self.message("this"));
        let mut changes = vec![(Job::Keygen(self.committee.clone()), "key")];
        if self.scheme.supports(Operation::Refresh) {
            changes.push((Job::Refresh, "epoch"));
        }
        for (change, term) in changes {
            let mut changed = self.cluster();
            changed.run(&change).unwrap();
            let parties = with_odd_one(&changed, &job, &self.cluster(), &job);
            assert_mismatch(changed.network(), parties, Some(term));
        }
    }
}

/// The parties of `job`, of whom the first holder comes from `odd` and runs `odd_job`.
fn with_odd_one(
    cluster: &Cluster<'_>,
    job: &Job,
    odd: &Cluster<'_>,
    odd_job: &Job,
) -> Vec<Party<Output>> {
    let participants: Parties = cluster.participants(job).unwrap();
    let first = participants.iter().find(|&id| !cluster.helpers().contains(id));
    let mut rng = seeded_rng(2);
    let start = |id| {
        let (cluster, job) = if Some(id) == first { (odd, odd_job) } else { (cluster, job) };
        cluster.party(id, Session::new(SessionId::named("mismatch"), &mut rng), job).unwrap()
    };
    participants.iter().map(start).collect()
}

fn assert_mismatch(network: &mut Network, parties: Vec<Party<Output>>, expected: Option<&str>) {
    let results = network.run(parties).results.into_iter();
    let errors: ByParty<_> =
        results.map(|(id, result)| (id, result.err().expect("none signs"))).collect();
    let is_expected = |error: &Error| match error {
        Error::Mismatch { term, .. } => expected.is_none_or(|expected| expected == *term),
        _ => false,
    };
    assert!(errors.values().any(is_expected), "{errors:?}");
    assert!(
        errors.values().all(|error| is_expected(error) || matches!(error, Error::Aborted { .. })),
        "{errors:?}"
    );
}
