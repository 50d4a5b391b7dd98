//! Getting past wrong responses.
//!
//! Right ones lie on one polynomial of degree below T, and the pad hides its constant. So both parties can
//! see which sets agree, and each tries the largest first. Only the key check shows which is right. Two
//! cheaters can make an honest signer seem the odd one out, so this names nobody.

use std::collections::BTreeSet;

use itertools::Itertools;
use tss_core::{ByParty, Digest, Transcript};
use tss_mldsa::{
    ring::{Packed, Vector},
    threshold::shamir,
};

/// The sets that one look goes through: enough to leave any three of 36 out.
const MAX_SETS: usize = 8000;

/// The key checks for one request. Beyond the first 64, or T + 2, they are kept for sets with a response to spare.
const MAX_CHECKS: usize = 512;

pub(crate) struct Search {
    threshold: usize,
    tried: BTreeSet<Digest>,
}

impl Search {
    pub(crate) fn new(threshold: usize) -> Self {
        Self { threshold, tried: BTreeSet::new() }
    }

    pub(crate) fn has_failed(&self) -> bool {
        !self.tried.is_empty()
    }

    /// The next value of u + c·s1 to try.
    pub(crate) fn next(&mut self, responses: &ByParty<&Vector>) -> Option<Vector> {
        let budget = (self.threshold + 2).max(MAX_CHECKS / 8);
        let smallest = self.threshold + usize::from(self.tried.len() >= budget);
        let sets =
            (smallest..=responses.len()).rev().flat_map(|size| responses.iter().combinations(size));
        sets.take(if self.tried.len() < MAX_CHECKS { MAX_SETS } else { 0 }).find_map(|set| {
            let set = set.into_iter().map(|(&id, &z_hat)| (id, z_hat.clone())).collect();
            let z_hat = shamir::is_consistent(None, &set, self.threshold)
                .then(|| shamir::reconstruct(&set))?;
            self.tried
                .insert(Transcript::new("tried").bulk("z", &Packed::new(&z_hat).0).digest())
                .then_some(z_hat)
        })
    }
}
