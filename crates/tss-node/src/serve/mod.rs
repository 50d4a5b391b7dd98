//! A node's side of what others ask of it.

mod effects;
mod judge;
mod loading;
mod message;
mod perform;
mod vet;

use std::sync::Arc;

use tokio::sync::Semaphore;
use tss_core::PartyId;

pub(crate) use self::{effects::Effects, vet::Case};
use crate::{
    Kind, Node, PATIENCE, Result,
    wire::{Answer, MAX_LISTED, Order, Topic, Wire, unexpected},
    within,
};

/// How much of each kind of work one machine can cause here without an approval, at once.
pub(crate) struct Quota {
    lookups: Semaphore,
    commands: Semaphore,
    preparations: Semaphore,
}

pub(crate) const MAX_PREPARATIONS: usize = 32;

impl Default for Quota {
    fn default() -> Self {
        let [lookups, commands, preparations] = [4, 8, 2 * MAX_PREPARATIONS].map(Semaphore::new);
        Self { lookups, commands, preparations }
    }
}

pub(crate) fn spawn(node: &Arc<Node>, wire: Wire) {
    let serving = node.clone();
    node.spawn(async move {
        let answer = match answer(&serving, &wire).await {
            Ok(Some(answer)) => answer,
            Ok(None) => return,
            Err(failure) => Answer::Failed(failure),
        };
        within(PATIENCE, wire.send(&answer)).await.ok();
    });
}

/// The last answer on `wire`, if it needs one.
async fn answer(node: &Arc<Node>, wire: &Wire) -> Result<Option<Answer>> {
    let topic = Topic::decode(&wire.bytes().await?, node.roster.digest)?;
    if let Topic::Ask(request) = topic {
        return attend(&Case::vet(node, wire.peer, request)?, wire).await;
    }
    let _turn = node.quotas[&wire.peer].lookups.acquire().await;
    Ok(Some(match topic {
        _ if !wire.is_open() => return Ok(None),
        Topic::Hello => Answer::Finished,
        Topic::Find(name) => {
            let mut entries = node.keys.entries(Some(&name))?;
            entries.sort_by_key(|entry| !entry.is_confirmed);
            Answer::Known(entries.into_iter().take(MAX_LISTED).collect())
        }
        Topic::Locate(key) => {
            Answer::Held(node.keys.sharings(key)?.into_iter().take(MAX_LISTED).collect())
        }
        Topic::Package { key, sharing } => {
            Answer::Package(loading::own(node, key, sharing).await?.get().key.package().into())
        }
        Topic::Ask(_) | Topic::Withdraw(_) => return Err(unexpected()),
    }))
}

/// Waits for approval and then for the start, and runs the session.
async fn attend(case: &Arc<Case>, wire: &Wire) -> Result<Option<Answer>> {
    let (node, ticket) = (&case.node, crate::random_digest());
    let approved = async {
        let grounds = judge::judge(case, wire).await?;
        let sharings = case.sharings()?.into_iter().take(MAX_LISTED).collect();
        wire.send(&Answer::Approved { ticket, sharings }).await.map(|()| grounds)
    };
    let started = async {
        let order = wire.receive();
        tokio::pin!(order);
        tokio::select! {
            biased;
            grounds = approved => Ok((Some(grounds?), order.await?)),
            order = &mut order => Ok((None, order?)),
        }
    };
    match node.unless_stopping(started).await? {
        (_, Order::Done) => node.approvals.remove(wire.peer, case.id).await.map(|()| None),
        (Some(grounds), Order::Start(plan, share)) if plan.tickets.contains(&ticket) => {
            // Boxed, so that a request that only waits is small.
            Box::pin(perform::perform(case, wire, grounds, plan, share)).await.map(Some)
        }
        _ => Err(unexpected()),
    }
}

/// Takes a letter, which is how a request reaches an operator while the requester is away.
pub(crate) async fn read_letter(node: &Arc<Node>, from: PartyId, bytes: &[u8]) -> Result<()> {
    match Topic::decode(bytes, node.roster.digest)? {
        Topic::Withdraw(id) => node.approvals.remove(from, id).await,
        Topic::Ask(request) => match Case::vet(node, from, request)? {
            case if judge::needs_operator(&case) => {
                node.approvals.submit(from, &case.request).await.map(drop)
            }
            _ => Ok(()),
        },
        _ => Err(Kind::Fault.because("the letter is no request")),
    }
}
