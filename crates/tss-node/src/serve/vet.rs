//! The checks on a request before anyone is asked to approve it, and on the plan that follows.

use std::sync::Arc;

use tss_core::{Digest, Error, Parties, PartyId, scheme::Operation};

use crate::{
    AuditEntry, HOLDER, KeyInfo, Node, Result,
    failure::require,
    keys::Sharing,
    request::{Action, Request},
    schemes::Served,
    wire::{Plan, unexpected},
};

/// A request that this node could take part in.
pub(crate) struct Case {
    pub(crate) node: Arc<Node>,
    pub(crate) requester: PartyId,
    pub(crate) request: Request,
    pub(crate) id: Digest,
    pub(crate) served: Arc<Served>,
    /// The key, if it was confirmed here when the request came.
    pub(crate) known: Option<KeyInfo>,
}

impl Case {
    pub(crate) fn vet(node: &Arc<Node>, requester: PartyId, request: Request) -> Result<Arc<Self>> {
        let served = node.schemes.get(&request.scheme)?.clone();
        Self::check_form(node, &served, &request)?;
        let (id, name) = (request.id(requester), request.name.clone());
        let mut case = Self { node: node.clone(), requester, request, id, served, known: None };
        if !case.is_helper() {
            case.known = case.check_name()?;
            let action = &case.request.action;
            let has_part = action.new_committee().is_some_and(|to| to.holders().contains(node.me))
                || action.needs_sharing() && !case.sharings()?.is_empty();
            require(has_part, || format!("it has no share of {name}"))?;
            case.check_retirement()?;
        }
        Ok(case.into())
    }

    /// What needs no state to check, and so the requester checks too.
    pub(crate) fn check_form(node: &Node, served: &Served, request: &Request) -> Result<()> {
        let (scheme, action) = (served.scheme(), &request.action);
        let is_keygen = matches!(action, Action::Keygen(_));
        if request.scheme != scheme.name() || request.key.is_none() != is_keygen {
            return Err(unexpected());
        }
        if let Some(committee) = action.new_committee() {
            for id in committee.holders() {
                let can_hold = node.roster.machine(id).is_some_and(|it| it.role == HOLDER);
                require(can_hold, || format!("{} cannot hold a share", node.roster.name_of(id)))?;
            }
        }
        let needs = |operation| match scheme.supports(operation) {
            true => Ok(()),
            false => Err(Operation::unsupported(operation)),
        };
        match action {
            Action::Keygen(to) | Action::Import(to) => scheme.check_committee(to)?,
            Action::Reshare(to) => needs(Operation::Reshare).and(scheme.check_committee(to))?,
            Action::Refresh { .. } => needs(Operation::Refresh)?,
            Action::Prepare { count, .. } if usize::from(*count) > scheme.presign_batch() => {
                return Err(unexpected());
            }
            Action::Prepare { .. } => needs(Operation::Presign)?,
            Action::Sign { context, content } => {
                scheme.check_context(context)?;
                scheme.check_length(content.len)?;
                require(content.is_consistent(), || "the message is not as its request says")?;
            }
        }
        Ok(())
    }

    /// An operator approves a key by its name, so the name must mean no other key here.
    pub(crate) fn check_name(&self) -> Result<Option<KeyInfo>> {
        let Request { name, scheme, key, action } = &self.request;
        let entries = self.node.keys.entries(Some(name))?;
        let is_meant = |info: &KeyInfo| Some(info.fingerprint()) == *key && info.scheme == *scheme;
        if let Some(entry) = entries.iter().find(|entry| entry.is_confirmed) {
            require(action.needs_sharing(), || format!("it has a key named {name} already"))?;
            require(is_meant(&entry.info), || format!("it has another key named {name}"))?;
            return Ok(Some(entry.info.clone()));
        }
        // Or a policy for one name would cover the shares of any key.
        let is_borrowed =
            !self.sharings()?.is_empty() && !entries.iter().any(|it| is_meant(&it.info));
        require(!is_borrowed, || format!("it has that key under another name than {name}"))?;
        Ok(None)
    }

    /// Everyone in the session that `plan` describes.
    pub(crate) fn check_plan(&self, plan: &Plan) -> Result<Parties> {
        let (action, team) = (&self.request.action, &plan.team);
        let is_sound = match (action, &plan.sharing) {
            (Action::Keygen(_) | Action::Import(_), None) => team.is_empty(),
            (Action::Sign { .. } | Action::Reshare(_), Some(old)) => {
                old.committee.check_quorum(team).is_ok()
            }
            (Action::Refresh { .. }, Some(old)) => old.committee.holders() == team,
            (Action::Prepare { sharing, signers, .. }, Some(old)) => {
                old.committee.check_quorum(team).is_ok()
                    && old.committee.check_quorum(signers).is_ok()
                    && old.digest == *sharing
                    && team.includes(signers)
            }
            _ => false,
        };
        let mut parties = team.union(&self.served.helpers(action))?;
        if let Some(committee) = action.new_committee() {
            parties = parties.union(committee.holders())?;
        }
        (is_sound && parties.contains(self.node.me)).then_some(parties).ok_or_else(unexpected)
    }

    pub(crate) fn is_helper(&self) -> bool {
        self.served.helpers(&self.request.action).contains(self.node.me)
    }

    /// New shares end a retirement, and that is the operator's to decide.
    pub(crate) fn would_end_retirement(&self) -> Result<bool> {
        let key = self.request.key.filter(|_| self.request.action.changes_shares());
        Ok(key.map_or(Ok(false), |key| self.node.retirements.has(key))?)
    }

    pub(crate) fn check_retirement(&self) -> Result<()> {
        let is_plain = matches!(self.request.action, Action::Refresh { revive: false });
        if is_plain && self.would_end_retirement()? { Err(Error::Retired.into()) } else { Ok(()) }
    }

    pub(crate) fn sharings(&self) -> Result<Vec<Sharing>> {
        self.request.key.map_or(Ok(Vec::new()), |key| self.node.keys.sharings(key))
    }

    pub(crate) fn audit(&self) -> AuditEntry {
        AuditEntry::new(&self.node.roster, self.requester, &self.request, self.id)
    }
}
