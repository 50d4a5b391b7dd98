//! Who takes part, and how many must agree.

use std::{collections::BTreeMap, fmt, iter::Copied, num::NonZeroU16, slice, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Error, Result, codec::List};

/// The most parties in one set or session.
pub const MAX_PARTIES: usize = 4096;

/// One value for each of some parties, in the order of their ids.
pub type ByParty<T> = BTreeMap<PartyId, T>;

/// A party's number, from 1 to 65535.
///
/// It is also the point at which the party's share is evaluated. Every modulus in use is larger,
/// so distinct ids stay distinct and non-zero in every field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PartyId(NonZeroU16);

impl PartyId {
    /// Refuses zero and anything above 65535.
    pub fn new(number: u64) -> Result<Self> {
        let id = u16::try_from(number).ok().and_then(NonZeroU16::new);
        id.map(Self).ok_or_else(|| Error::misuse(format!("party id {number} is not in 1 to 65535")))
    }

    /// The number.
    pub fn get(self) -> u16 {
        self.0.get()
    }
}

impl fmt::Display for PartyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for PartyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{self}")
    }
}

/// A sorted set of at most [`MAX_PARTIES`] distinct ids. Clones are cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "List<PartyId, MAX_PARTIES>")]
pub struct Parties(Arc<[PartyId]>);

impl Parties {
    /// Takes the ids in any order, and refuses one that is repeated.
    pub fn new(ids: impl IntoIterator<Item = PartyId>) -> Result<Self> {
        let mut ids: Vec<_> = ids.into_iter().take(MAX_PARTIES + 1).collect();
        if ids.len() > MAX_PARTIES {
            return Err(Error::misuse(format!("there can be at most {MAX_PARTIES} parties")));
        }
        ids.sort_unstable();
        match ids.array_windows().find(|[one, next]| one == next) {
            Some([id, _]) => Err(Error::misuse(format!("party {id} is listed twice"))),
            None => Ok(Self(ids.into())),
        }
    }

    /// The parties with these numbers.
    pub fn numbered(numbers: impl IntoIterator<Item = u64>) -> Result<Self> {
        let ids = numbers.into_iter().take(MAX_PARTIES + 1).map(PartyId::new);
        Self::new(ids.collect::<Result<Vec<_>>>()?)
    }

    /// Parties 1 to `count`.
    pub fn first(count: usize) -> Result<Self> {
        Self::numbered(1..=count as u64)
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The ids in ascending order.
    pub fn iter(&self) -> Copied<slice::Iter<'_, PartyId>> {
        self.0.iter().copied()
    }

    /// The ids in ascending order.
    pub fn as_slice(&self) -> &[PartyId] {
        &self.0
    }

    /// How many ids in the set are smaller than `id`, if it is in the set.
    pub fn position(&self, id: PartyId) -> Option<usize> {
        self.0.binary_search(&id).ok()
    }

    /// Whether `id` is in the set.
    pub fn contains(&self, id: PartyId) -> bool {
        self.position(id).is_some()
    }

    /// Whether every one of `others` is in the set.
    pub fn includes(&self, others: &Self) -> bool {
        others.iter().all(|id| self.contains(id))
    }

    /// Those for whom `keep` holds.
    pub fn filter(&self, mut keep: impl FnMut(PartyId) -> bool) -> Self {
        Self(self.iter().filter(|&id| keep(id)).collect())
    }

    /// All but `id`.
    pub fn without(&self, id: PartyId) -> Self {
        self.filter(|other| other != id)
    }

    /// These and `others`.
    pub fn union(&self, others: &Self) -> Result<Self> {
        Self::new(self.iter().chain(others.iter().filter(|&id| !self.contains(id))))
    }
}

impl From<PartyId> for Parties {
    fn from(id: PartyId) -> Self {
        Self([id].into())
    }
}

impl TryFrom<List<PartyId, MAX_PARTIES>> for Parties {
    type Error = &'static str;

    fn try_from(ids: List<PartyId, MAX_PARTIES>) -> Result<Self, Self::Error> {
        let ascending = ids.is_sorted_by(|a, b| a < b);
        ascending.then(|| Self(ids.0.into())).ok_or("party ids are repeated or out of order")
    }
}

impl<'a> IntoIterator for &'a Parties {
    type Item = PartyId;
    type IntoIter = Copied<slice::Iter<'a, PartyId>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// Prints "party 2" or "parties 2, 5".
impl fmt::Display for Parties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.iter().map(|id| id.to_string()).collect();
        match numbers.as_slice() {
            [] => f.write_str("nobody"),
            [one] => write!(f, "party {one}"),
            many => write!(f, "parties {}", many.join(", ")),
        }
    }
}

/// The holders of a key, and its threshold: the number of them needed to sign.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(u16, Parties)", into = "(u16, Parties)")]
pub struct Committee {
    threshold: u16,
    holders: Parties,
}

impl Committee {
    /// Requires 2 ≤ `threshold` ≤ the number of holders.
    pub fn new(threshold: usize, holders: Parties) -> Result<Self> {
        if threshold < 2 {
            let reason = "the threshold must be at least 2, or each share is the whole key";
            return Err(Error::misuse(reason));
        }
        if threshold > holders.len() {
            let count = holders.len();
            return Err(Error::misuse(format!(
                "the threshold ({threshold}) is more than the number of parties ({count})"
            )));
        }
        Ok(Self { threshold: threshold as u16, holders })
    }

    /// The number of holders needed to sign.
    pub fn threshold(&self) -> usize {
        self.threshold.into()
    }

    /// Everyone who holds a share.
    pub fn holders(&self) -> &Parties {
        &self.holders
    }

    /// The lowest-numbered holders who together can sign.
    pub fn first_quorum(&self) -> Parties {
        Parties(self.holders.0[..self.threshold()].into())
    }

    /// Requires that `parties` are all holders, and at least a threshold of them.
    pub fn check_quorum(&self, parties: &Parties) -> Result<()> {
        if let Some(stranger) = parties.iter().find(|&id| !self.holders.contains(id)) {
            return Err(Error::misuse(format!("party {stranger} holds no share of this key")));
        }
        if parties.len() < self.threshold() {
            let (needed, given) = (self.threshold, parties.len());
            return Err(Error::misuse(format!("this key needs {needed} holders, not {given}")));
        }
        Ok(())
    }
}

impl From<Committee> for (u16, Parties) {
    fn from(committee: Committee) -> Self {
        (committee.threshold, committee.holders)
    }
}

impl TryFrom<(u16, Parties)> for Committee {
    type Error = Error;

    fn try_from((threshold, holders): (u16, Parties)) -> Result<Self> {
        Self::new(threshold.into(), holders)
    }
}
