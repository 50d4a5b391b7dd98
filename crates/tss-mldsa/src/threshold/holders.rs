//! A committee with its members' identities.

use serde::{Deserialize, Serialize};
use tss_core::{
    Committee, Error, Parties, PartyId, PublicIdentity, Result, Roster, Session, Transcript,
    codec::{self, List},
};

/// The most holders of one ML-DSA key.
pub const MAX_HOLDERS: usize = 256;

/// The holders of a key: the threshold, their ids, and the identities by which they sign.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(Committee, List<PublicIdentity, MAX_HOLDERS>)")]
pub struct Holders {
    committee: Committee,
    identities: List<PublicIdentity, MAX_HOLDERS>,
}

impl Holders {
    /// Looks `committee` up in `roster`.
    pub fn new(committee: &Committee, roster: &Roster) -> Result<Self> {
        Self::check_size(committee)?;
        let identities = committee.holders().iter().map(|id| roster.identity(id).cloned());
        Self::try_from((committee.clone(), identities.collect::<Result<_>>()?))
    }

    /// Refuses more than [`MAX_HOLDERS`].
    pub fn check_size(committee: &Committee) -> Result<()> {
        match committee.holders().len() {
            ..=MAX_HOLDERS => Ok(()),
            count => {
                Err(Error::misuse(format!("ML-DSA allows {MAX_HOLDERS} parties, not {count}")))
            }
        }
    }

    /// The threshold and the ids.
    pub fn committee(&self) -> &Committee {
        &self.committee
    }

    /// The ids.
    pub fn ids(&self) -> &Parties {
        self.committee.holders()
    }

    /// The identity of `id`, if it is a holder.
    pub fn identity(&self, id: PartyId) -> Option<&PublicIdentity> {
        self.identities.get(self.ids().position(id)?)
    }

    /// Refuses a machine that is not listed here as `id`.
    pub fn check_member(&self, id: PartyId, identity: &PublicIdentity) -> Result<()> {
        match self.identity(id) {
            Some(listed) if listed == identity => Ok(()),
            Some(_) => Err(Error::misuse(format!("party {id} is listed with another identity"))),
            None => Err(Error::misuse(format!("party {id} is not one of the holders"))),
        }
    }

    /// Makes the parties of `session` agree on these holders, who are to receive a key.
    pub fn bind(&self, session: Session) -> Session {
        let identities =
            Transcript::new("holders").bulk("identities", &codec::encode(&self.identities));
        session
            .bind("threshold", &(self.committee.threshold() as u64))
            .bind("holders", self.ids())
            .bind("holders' identities", &identities.digest())
    }
}

impl TryFrom<(Committee, List<PublicIdentity, MAX_HOLDERS>)> for Holders {
    type Error = Error;

    fn try_from(
        (committee, identities): (Committee, List<PublicIdentity, MAX_HOLDERS>),
    ) -> Result<Self> {
        if identities.len() != committee.holders().len() {
            return Err(Error::invalid("there is not one identity for each holder"));
        }
        // One machine with two shares would count twice towards the threshold.
        if (1..identities.len()).any(|index| identities[..index].contains(&identities[index])) {
            return Err(Error::invalid("two holders have the same identity"));
        }
        Ok(Self { committee, identities })
    }
}
