//! One machine, and how many of them it takes.

use std::{sync::Arc, time::Duration};

use tss_core::{Committee, Error, Identity, Parties, PartyId, Result, Roster, Seat};

/// The most holders of a key. A robust round costs each of them N² signatures' worth of bytes.
pub const MAX_HOLDERS: usize = 64;

/// What an honest holder is assumed to need at most, to compute a round and deliver it. All must start
/// within three of these. A silent party costs one wait, of one more step for each round so far.
pub const DEFAULT_STEP: Duration = Duration::from_secs(10);

/// One machine, with the identities by which all sign when something goes wrong.
#[derive(Clone, Debug)]
pub struct Member {
    pub(crate) id: PartyId,
    pub(crate) identity: Identity,
    pub(crate) roster: Arc<Roster>,
    pub(crate) step: Duration,
}

impl Member {
    /// That of `seat`.
    pub fn new(seat: &Seat) -> Self {
        Self {
            id: seat.id,
            identity: seat.identity.clone(),
            roster: seat.roster.clone(),
            step: DEFAULT_STEP,
        }
    }

    /// With another step than [`DEFAULT_STEP`]. All must choose alike.
    pub fn step(self, step: Duration) -> Self {
        Self { step, ..self }
    }

    /// Refuses `parties` who are too few or too many for `committee`, or not in the roster.
    pub(crate) fn check(&self, committee: &Committee, parties: &Parties) -> Result<()> {
        check_size(committee.threshold(), parties.len())?;
        committee.check_quorum(parties)?;
        parties.iter().try_for_each(|id| self.roster.identity(id).map(drop))
    }
}

pub(crate) fn check_size(threshold: usize, count: usize) -> Result<()> {
    match 2 * threshold - 1 {
        _ if count > MAX_HOLDERS => {
            Err(Error::misuse(format!("Pettit's scheme allows {MAX_HOLDERS} parties, not {count}")))
        }
        needed if count < needed => Err(Error::misuse(format!(
            "Pettit's scheme multiplies shares, so a threshold of {threshold} takes {needed} parties, not {count}"
        ))),
        _ => Ok(()),
    }
}

/// Enough to multiply, and so many that any two such sets share an honest holder.
pub(crate) fn quorum(threshold: usize, parties: usize) -> usize {
    (2 * threshold - 1).max(majority(threshold, parties))
}

/// More than (N + t)/2.
pub(crate) fn majority(threshold: usize, parties: usize) -> usize {
    (parties + threshold - 1) / 2 + 1
}
