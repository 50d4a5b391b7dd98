//! What failed attempts show about whom to pick.

use std::{sync::Mutex, time::Duration};

use tokio::time::Instant;
use tss_core::{ByParty, Digest, Parties, PartyId};

use super::choice::Choice;
use crate::{Failure, Kind, Node, keys::Sharing, lock};

/// How long later requests prefer others to a party that may have spoilt an attempt.
const MEMORY: Duration = Duration::from_secs(600);

/// When each party last may have spoilt an attempt.
pub(crate) type Suspects = Mutex<ByParty<Instant>>;

/// The lessons of one request.
#[derive(Default)]
pub(super) struct Lessons {
    strikes: ByParty<u32>,
    /// The teams, each with its sharing, that failed by more than a lost link.
    hopeless: Vec<(Digest, Parties)>,
}

impl Lessons {
    pub(super) fn recall(node: &Node) -> Self {
        let mut suspects = lock(&node.suspects);
        suspects.retain(|_, since| since.elapsed() < MEMORY);
        Self { strikes: suspects.keys().map(|&id| (id, 1)).collect(), hopeless: Vec::new() }
    }

    /// Accuser and accused may each be the liar, and a cheater may get others to accuse each other.
    /// But it is in every team that fails, so that counts most.
    pub(super) fn learn(&mut self, node: &Node, choice: &Choice, failures: &ByParty<Failure>) {
        let is_implicated = |id| {
            failures.iter().filter(|(_, failure)| !failure.is_hearsay).any(|(&party, failure)| {
                failure.suspects.contains(id) || party == id && id != node.me
            })
        };
        for id in &choice.team {
            *self.strikes.entry(id).or_default() += 2 + u32::from(is_implicated(id));
            if is_implicated(id) {
                lock(&node.suspects).insert(id, Instant::now());
            }
        }
        if failures.values().any(|failure| failure.kind != Kind::Unavailable) {
            self.hopeless
                .extend(choice.sharing.as_ref().map(|it| (it.digest, choice.team.clone())));
        }
    }

    pub(super) fn strikes(&self, id: PartyId) -> u32 {
        self.strikes.get(&id).copied().unwrap_or(0)
    }

    pub(super) fn is_hopeless(&self, sharing: &Sharing, team: &Parties) -> bool {
        self.hopeless.iter().any(|(digest, failed)| *digest == sharing.digest && failed == team)
    }
}
