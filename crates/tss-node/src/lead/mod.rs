//! A node's side of its own requests: it gathers approvals, picks the parties, and starts them.

mod attempt;
mod body;
mod canvass;
mod choice;
mod draft;
mod find;
mod lessons;
mod throttle;

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, timeout_at};
use tss_core::{ByParty, Bytes, Committee, Parties};

use self::{canvass::Canvass, choice::Choice, lessons::Lessons};
pub(crate) use self::{find::find, lessons::Suspects, throttle::Throttle};
use crate::{
    Body, Failure, KeyInfo, Kind, Node, Observer, PATIENCE, Report, Result, Task, commit,
    request::{Action, Request},
    schemes::Served,
    wire::{Answer, unexpected},
};

/// How long work ahead waits for the holders, none of whom has to approve it.
const PREPARATION_WAIT: Duration = Duration::from_secs(5);

/// A request, and what its requester knows besides.
pub(crate) struct Lead<'a> {
    node: &'a Arc<Node>,
    served: Arc<Served>,
    request: Request,
    /// Whom to ask first.
    committee: Committee,
    /// The key, unless it is new.
    key: Option<KeyInfo>,
    body: Option<Arc<Body>>,
    /// The shares of an imported key.
    shares: ByParty<Bytes>,
    deadline: Instant,
    observe: Observer<'a>,
}

pub(crate) async fn lead(node: &Arc<Node>, task: Task, observe: Observer<'_>) -> Result<Report> {
    let lead = Lead::draft(node, task, observe).await?;
    let (choice, answer) = lead.pursue().await?;
    let (key, signature) = match (answer, &lead.key, &choice.sharing) {
        (Answer::Key(info), ..) => (info, None),
        (Answer::Signature(signature), Some(key), Some(used)) => {
            let (committee, epoch) = (used.committee.clone(), used.epoch);
            (KeyInfo { committee, epoch, ..key.clone() }, Some(signature))
        }
        _ => return Err(unexpected()),
    };
    if lead.key.as_ref() != Some(&key) {
        remember(node, key.clone()).await?;
    }
    let left_out = match (&lead.request.action, &choice.sharing) {
        (Action::Reshare(_), Some(old)) => {
            old.committee.holders().filter(|id| !choice.parties.contains(id))
        }
        _ => Parties::default(),
    };
    let [holders, parties, left_out] =
        [key.committee.holders(), &choice.parties, &left_out].map(|ids| node.roster.names(ids));
    Ok(Report { key, holders, signature, parties, left_out })
}

/// Has the holders work ahead, as `request` says.
pub(crate) async fn prepare(
    node: &Arc<Node>,
    request: Request,
    committee: Committee,
) -> Result<()> {
    let _turn = node.preparations.acquire().await;
    let lead = Lead {
        node,
        served: node.schemes.get(&request.scheme)?.clone(),
        request,
        committee,
        key: None,
        body: None,
        shares: ByParty::new(),
        deadline: Instant::now() + PREPARATION_WAIT,
        observe: &|_| {},
    };
    let mut canvass = Canvass::new(&lead);
    let choice = canvass.gather(&Lessons::default()).await?;
    let outcome = lead.attempt(&canvass, &choice).await;
    outcome.map(drop).map_err(|failures| lead.explain(failures))
}

async fn remember(node: &Node, key: KeyInfo) -> Result<()> {
    let Some(record) = node.keys.confirmation(key)? else { return Ok(()) };
    commit(&node.store, tss_store::Update { records: vec![record], ..Default::default() }).await
}

impl Lead<'_> {
    /// Signing is tried again without those who may have spoilt it. All else is tried once.
    async fn pursue(&self) -> Result<(Choice, Answer)> {
        let (mut lessons, mut earlier) = (Lessons::recall(self.node), None::<Failure>);
        for _ in 0..self.request.action.attempts() {
            let mut canvass = Canvass::new(self);
            let choice =
                canvass.gather(&lessons).await.map_err(|failure| match earlier.take() {
                    Some(earlier) if failure.kind == Kind::Usage => earlier,
                    Some(earlier) => earlier.kind.because(format!("{earlier}; then {failure}")),
                    None => failure,
                })?;
            let latest = self.deadline.max(Instant::now() + PATIENCE);
            let busy = |_| Kind::Unavailable.because("timed out behind other sessions");
            let turn = timeout_at(latest, self.served.throttle.enter()).await.map_err(busy)?;

            let failures = match self.stock_up(&choice).await {
                Err(failure)
                    if failure.kind == Kind::Unavailable && Instant::now() > self.deadline =>
                {
                    return Err(failure);
                }
                Err(failure) => ByParty::from([(self.node.me, failure)]),
                Ok(()) => match self.attempt(&canvass, &choice).await {
                    Ok(answer) => {
                        turn.succeed();
                        canvass.conclude().await;
                        return Ok((choice, answer));
                    }
                    Err(failures) => failures,
                },
            };
            lessons.learn(self.node, &choice, &failures);
            let failure = earlier.insert(self.explain(failures));
            tracing::info!(key = %self.request.name, %failure, "an attempt failed");
        }
        Err(earlier.unwrap_or_else(unexpected))
    }

    /// In some schemes, few signers need more holders to presign for them.
    async fn stock_up(&self, choice: &Choice) -> Result<()> {
        let (Action::Sign { .. }, Some(sharing)) = (&self.request.action, &choice.sharing) else {
            return Ok(());
        };
        if self.served.scheme().signs_afresh(&sharing.committee, &choice.team) {
            return Ok(());
        }
        let (signers, count) = (choice.team.clone(), 1);
        let action = Action::Prepare { sharing: sharing.digest, signers, count };
        let request = Request { action, ..self.request.clone() };
        let prepared = prepare(self.node, request, sharing.committee.clone()).await;
        prepared.map_err(|failure| failure.within("more holders must be up to presign"))
    }

    /// The failure that says most.
    fn explain(&self, failures: ByParty<Failure>) -> Failure {
        let rank = |failure: &Failure| (failure.is_hearsay, failure.kind == Kind::Unavailable);
        match failures.into_iter().min_by_key(|(_, failure)| rank(failure)) {
            Some((party, failure)) => failure.within(self.node.roster.name_of(party)),
            None => unexpected(),
        }
    }
}
