//! Who takes part, given who has approved.

use std::cmp::Reverse;

use tss_core::{ByParty, Committee, Parties, PartyId};

use super::{Lead, canvass::Stance, lessons::Lessons};
use crate::{keys::Sharing, request::Action};

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Choice {
    pub(super) sharing: Option<Sharing>,
    /// The holders who use their shares.
    pub(super) team: Parties,
    pub(super) parties: Parties,
    /// Whether someone who has yet to answer would make a better team.
    pub(super) could_improve: bool,
}

impl Lead<'_> {
    /// Those who must take part, whichever shares are used.
    pub(super) fn required(&self) -> Parties {
        let (action, none) = (&self.request.action, Parties::default());
        let holders = match action {
            Action::Prepare { signers, .. } => signers,
            _ => action.new_committee().map_or(&none, Committee::holders),
        };
        self.served.helpers(action).union(holders).expect("all are in the roster")
    }

    /// Uses the newest sharing that enough of those who approved have.
    pub(super) fn choose(&self, stances: &ByParty<Stance>, lessons: &Lessons) -> Option<Choice> {
        let required = self.required();
        if !required.iter().all(|id| matches!(stances.get(&id), Some(Stance::Approved { .. }))) {
            return None;
        }
        if !self.request.action.needs_sharing() {
            let team = Parties::default();
            return Some(Choice { sharing: None, team, parties: required, could_improve: false });
        }
        let mut sharings: Vec<_> = stances.values().flat_map(Stance::sharings).collect();
        sharings.sort_by_key(|sharing| (Reverse(sharing.epoch), sharing.digest));
        sharings.dedup();
        sharings.into_iter().find_map(|sharing| {
            let has = |id| stances.get(&id).is_some_and(|it| it.sharings().contains(sharing));
            let may_have = |id| has(id) || matches!(stances.get(&id), Some(Stance::Asked));
            let holders = sharing.committee.holders();
            let team = self.team(sharing, &holders.filter(has), lessons)?;
            let best = self.team(sharing, &holders.filter(may_have), lessons);
            Some(Choice {
                sharing: Some(sharing.clone()),
                parties: team.union(&required).ok()?,
                could_improve: best.as_ref() != Some(&team),
                team,
            })
        })
    }

    /// Whether the request could still succeed on `committee`, if all who `may` did approve.
    pub(super) fn is_possible(&self, committee: &Committee, may: impl Fn(PartyId) -> bool) -> bool {
        let needed = match self.request.action {
            Action::Refresh { .. } => committee.holders().len(),
            _ => committee.threshold(),
        };
        committee.holders().filter(may).len() >= needed
    }

    fn team(&self, sharing: &Sharing, ready: &Parties, lessons: &Lessons) -> Option<Parties> {
        let (committee, scheme) = (&sharing.committee, self.served.scheme());
        if !self.is_possible(committee, |id| ready.contains(id)) {
            return None;
        }
        match &self.request.action {
            Action::Sign { .. } => {
                // The same signers each time find what was presigned for them.
                let mut order: Vec<_> = ready.iter().collect();
                order.sort_by_key(|&id| lessons.strikes(id));
                let first = |count| Parties::new(order[..count].iter().copied()).ok();
                let mut teams = (committee.threshold()..=order.len()).filter_map(first);
                let afresh = teams.find(|team| scheme.signs_afresh(committee, team));
                let team = afresh.or_else(|| first(committee.threshold()));
                team.filter(|team| !lessons.is_hopeless(sharing, team))
            }
            Action::Prepare { sharing: wanted, signers, .. } => {
                let team = scheme.presigners(ready, signers);
                let is_enough = ready.includes(signers) && scheme.signs_afresh(committee, team);
                (is_enough && *wanted == sharing.digest).then(|| team.clone())
            }
            _ => Some(ready.clone()),
        }
    }
}
