//! What a run produced, and what it cost.

use std::time::Duration;

use tss_core::{ByParty, Error, Result};

/// How a run ended for each party.
#[derive(Debug)]
pub struct Outcome<T> {
    /// Each party's output or error. A party that crashed has an [`Error::Storage`].
    pub results: ByParty<Result<T>>,
    /// The cost.
    pub report: Report,
}

impl<T> Outcome<T> {
    /// Every party's output, or an error: a first-hand one rather than news of another's failure.
    pub fn outputs(self) -> Result<ByParty<T>> {
        let errors = self.results.values().filter_map(|result| result.as_ref().err());
        if let Some(error) = Error::first_hand(errors.cloned()) {
            return Err(error);
        }
        self.results.into_iter().map(|(id, result)| Ok((id, result?))).collect()
    }
}

/// The cost of a run.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// What each party used.
    pub parties: ByParty<Usage>,
    /// The one-way trips that had to follow one another. A request and its answer are two.
    pub rounds: usize,
    /// How long it would take with a machine for each party, latency included.
    pub elapsed: Duration,
}

impl Report {
    /// What all parties used together.
    pub fn total(&self) -> Usage {
        self.parties.values().copied().sum()
    }
}

/// What one party, or several, used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// CPU time on the thread that runs the network. To count work that a protocol hands to rayon,
    /// run the network inside a pool of one thread.
    pub cpu: Duration,
    /// Bytes sent, headers included.
    pub bytes: usize,
    /// Messages sent.
    pub messages: usize,
    /// Effects that the store applied.
    pub effects: usize,
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            cpu: a.cpu + b.cpu,
            bytes: a.bytes + b.bytes,
            messages: a.messages + b.messages,
            effects: a.effects + b.effects,
        })
    }
}
