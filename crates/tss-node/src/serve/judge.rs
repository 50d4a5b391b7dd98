//! Whether to take part. No session starts without [`Grounds`].

use tss_store::Update;

use super::Case;
use crate::{
    Event, Kind, Result, Summary, commit,
    policy::{Rule, consult},
    request::Action,
    wire::{Answer, Wire},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Grounds {
    /// This node's own operator asked.
    Own,
    Policy,
    Operator,
    /// Work ahead signs nothing.
    Harmless,
}

impl Grounds {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Own => "asked here",
            Self::Policy => "approved by the policy",
            Self::Operator => "approved by the operator",
            Self::Harmless => "needs no approval",
        }
    }
}

pub(super) async fn judge(case: &Case, wire: &Wire) -> Result<Grounds> {
    let Case { node, requester, request, .. } = case;
    if let Action::Prepare { .. } = request.action {
        return Ok(Grounds::Harmless);
    }
    if *requester == node.me {
        return Ok(Grounds::Own);
    }
    if let Some(rule) = rule(case) {
        let Some(command) = &rule.command else { return Ok(Grounds::Policy) };
        let _turn = node.quotas[requester].commands.acquire().await;
        match consult(command, &Summary::new(&node.roster, *requester, request)).await {
            Some(true) => return Ok(Grounds::Policy),
            Some(false) => {
                let log = case.audit().record(Event::Denied, "by the policy".into());
                commit(&node.store, Update { log, ..Update::default() }).await?;
                return Err(Kind::Denied.because("its policy denied the request"));
            }
            None => {}
        }
    }
    loop {
        let mut watcher = node.approvals.submit(*requester, request).await?;
        if watcher.borrow().decision.is_none() {
            wire.send(&Answer::Pending).await?;
        }
        // If another line used or withdrew the request, this one asks anew.
        let decided = watcher.wait_for(|waiting| waiting.decision.is_some()).await;
        match decided.ok().and_then(|waiting| waiting.decision) {
            Some(true) => return Ok(Grounds::Operator),
            Some(false) => {
                node.approvals.remove(*requester, case.id).await?;
                return Err(Kind::Denied.because("its operator denied the request"));
            }
            None => {}
        }
    }
}

pub(super) fn needs_operator(case: &Case) -> bool {
    !matches!(case.request.action, Action::Prepare { .. }) && rule(case).is_none()
}

fn rule(case: &Case) -> Option<&Rule> {
    if case.would_end_retirement() != Ok(false) {
        return None;
    }
    case.node.policy.rule_for(&case.node.roster.machine(case.requester)?.name, &case.request)
}
