//! Storing, refreshing and moving a key.

use std::assert_matches;

use tss_core::{Error, scheme::Operation};

use super::Suite;
use crate::{Conditions, Job};

impl Suite<'_> {
    /// A share that is cut, altered or another holder's does not load.
    pub fn stored_shares_open_and_damage_is_refused(&self) {
        let stored = self.origin.stored();
        assert_eq!(stored.len(), self.committee.holders().len(), "each holder stored its share");
        for (&id, share) in &stored {
            let load = |id, bytes: &[u8]| self.scheme.load(&self.origin.seat(id), bytes);
            assert_eq!(
                load(id, &share.bytes).unwrap().package(),
                self.origin.key(id).unwrap().package()
            );
            let other = self.committee.holders().iter().find(|&other| other != id).unwrap();
            assert!(load(other, &share.bytes).is_err(), "party {other} loaded party {id}'s share");

            for at in (0..share.bytes.len()).step_by(share.bytes.len().div_ceil(64)) {
                let mut altered = share.bytes.clone();
                altered[at] ^= 1;
                assert_matches!(
                    load(id, &altered).err(),
                    Some(Error::Invalid(_)),
                    "altered at {at}"
                );
                assert_matches!(
                    load(id, &share.bytes[..at]).err(),
                    Some(Error::Invalid(_)),
                    "cut at {at}"
                );
            }
        }
    }

    /// What is made ahead serves once, so no backup may hold it.
    pub fn a_restored_share_brings_back_nothing_made_ahead(&self) {
        let (mut cluster, signers) = (self.cluster(), self.committee.first_quorum());
        let made = cluster.run(&Job::ahead(self.scheme, self.committee.holders(), &signers, 1));
        assert_eq!(made.is_ok(), self.scheme.supports(Operation::Presign), "{made:?}");
        assert_eq!(cluster.stored(), self.origin.stored());
        let restored = cluster.restarted(&cluster.stored()).unwrap();
        assert!(signers.iter().all(|id| restored.key(id).unwrap().presigned(&signers) == 0));
    }

    /// Each change raises the epoch, keeps the public key, and leaves each holder one share.
    pub fn new_epochs_keep_the_key_and_erase_old_shares(&self) {
        let changes = [
            (Operation::Refresh, Job::Refresh),
            (Operation::Reshare, Job::Reshare(self.handover())),
        ];
        let (mut cluster, mut epoch) = (self.cluster(), 0);
        for (operation, job) in changes {
            let changed = cluster.run(&job);
            assert_eq!(
                changed.is_ok(),
                self.scheme.supports(operation),
                "{operation:?}: {changed:?}"
            );
            epoch += u64::from(changed.is_ok());

            let holder = self.committee.holders().iter().next_back().unwrap();
            let committee = cluster.key(holder).unwrap().committee().clone();
            for id in self.committee.holders().iter().chain([self.newcomer]) {
                let epochs: Vec<_> = cluster.network().shares(id).iter().map(|s| s.epoch).collect();
                let expected = Vec::from_iter(committee.holders().contains(id).then_some(epoch));
                assert_eq!(epochs, expected, "the store of party {id} after {operation:?}");
            }
            let message = self.message("after");
            let signature = cluster.sign(committee.holders(), &message).unwrap();
            assert!(self.origin.public_key().verify(&message, &signature));
        }
    }

    /// A holder who has nothing left stores exactly what it had.
    pub fn a_repair_gives_back_the_same_share(&self) {
        let mut stored = self.origin.stored();
        let (id, share) = stored.pop_last().unwrap();
        let mut cluster = self.origin.restarted(&stored).unwrap();
        let repaired = cluster.run(&self.repair());
        assert_eq!(repaired.is_ok(), self.scheme.supports(Operation::Repair), "{repaired:?}");
        assert_eq!(cluster.network().shares(id), Vec::from_iter(repaired.ok().map(|_| share)));
    }

    /// Any one party dies before any one of its steps.
    pub fn a_crash_at_any_step_keeps_the_key(&self) {
        for scene in self.scenes() {
            let (bytes, report) = self.cost(&scene);
            let steps = report.parties.into_iter().flat_map(|(id, usage)| {
                (0..=usage.messages + usage.effects).map(move |step| (id, step))
            });
            for (id, step) in self.sample("crash", bytes, steps.collect()) {
                let case = format!("{:?}: party {id} crashes at step {step}", scene.job);
                let errors = self.play(&scene, Conditions::new().crash(id, step), None, &case);
                assert_matches!(errors[&id], Some(Error::Storage(_)), "{case}: {errors:?}");
            }
        }
    }
}
