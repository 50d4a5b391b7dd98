//! Starting the chosen parties, and judging what they report.

use std::time::Duration;

use futures_util::{StreamExt, future::try_join_all, stream::FuturesUnordered};
use tokio::time::{Instant, timeout_at};
use tss_core::{ByParty, PartyId};

use super::{
    Lead,
    canvass::{Canvass, Stance},
    choice::Choice,
};
use crate::{
    Failure, Kind, News, PATIENCE, Result, printable,
    request::Action,
    wire::{Answer, Order, Plan, Wire, unexpected},
    within,
};

/// Each party has deadlines of its own. This one is for when none of them keeps its word.
const LONGEST: Duration = Duration::from_secs(3600);
/// How long the others get once one party has failed, or has a signature.
const LINGER: Duration = Duration::from_secs(1);
const BRIEFLY: Duration = Duration::from_millis(50);

type Failures = ByParty<Failure>;

impl Lead<'_> {
    pub(super) async fn attempt(
        &self,
        canvass: &Canvass<'_>,
        choice: &Choice,
    ) -> Result<Answer, Failures> {
        let tickets = choice.parties.iter().filter_map(|id| match canvass.stances[&id] {
            Stance::Approved { ticket, .. } => Some(ticket),
            _ => None,
        });
        let (sharing, team) = (choice.sharing.clone(), choice.team.clone());
        let plan = Plan { sharing, team, tickets: tickets.collect() };
        let wires = || choice.parties.iter().map(|id| &*canvass.wires[&id]);
        let blame = |wire: &Wire| {
            let peer = wire.peer;
            move |failure| Failures::from([(peer, failure)])
        };
        let plan = &plan;
        let starts =
            wires().map(|wire| async move { self.start(wire, plan).await.map_err(blame(wire)) });
        try_join_all(starts).await?;

        let mut outcomes: FuturesUnordered<_> =
            wires().map(|wire| async { (wire.peer, self.outcome(wire).await) }).collect();
        let (mut answers, mut failures) = (ByParty::new(), Failures::new());
        let mut deadline = Instant::now() + LONGEST;
        while let Ok(Some((party, outcome))) = timeout_at(deadline, outcomes.next()).await {
            let rest = match &outcome {
                Ok(Answer::Signature(_)) => LINGER,
                Ok(_) => PATIENCE,
                Err(failure) if failure.is_hearsay => LINGER,
                Err(_) => BRIEFLY,
            };
            deadline = deadline.min(Instant::now() + rest);
            match outcome {
                Ok(answer) => drop(answers.insert(party, answer)),
                Err(failure) => drop(failures.insert(party, failure)),
            }
        }
        if let Some(answer) = self.accept(choice, &mut answers, &mut failures).await {
            return Ok(answer);
        }
        if failures.is_empty() {
            let silent = choice.parties.filter(|id| !answers.contains_key(&id));
            let failure = Kind::Unavailable.because("it did not finish");
            failures.extend(silent.iter().map(|id| (id, failure.clone())));
        }
        Err(failures)
    }

    async fn start(&self, wire: &Wire, plan: &Plan) -> Result<()> {
        let share = self.shares.get(&wire.peer).cloned().unwrap_or_default();
        within(PATIENCE, wire.send(&Order::Start(plan.clone(), share))).await?;
        let content = self.request.action.content().filter(|content| !content.is_whole());
        let Some(mut pieces) = content.zip(self.body.as_ref()).map(|(it, body)| body.rest(it))
        else {
            return Ok(());
        };
        loop {
            let Answer::More = within(PATIENCE, wire.answer()).await? else {
                return Err(unexpected());
            };
            let Some(piece) = pieces.next().await? else { return Ok(()) };
            within(PATIENCE, wire.send(&Order::Piece(piece))).await?;
        }
    }

    async fn outcome(&self, wire: &Wire) -> Result<Answer> {
        if self.request.action.content().is_some_and(|content| !content.is_whole()) {
            wire.send(&Order::Go).await?;
        }
        loop {
            match wire.answer().await? {
                Answer::Progress { task, done, expected } => {
                    let task = format!("{:.80}", printable(&task));
                    (self.observe)(News::Working { task, done, expected });
                }
                answer => return Ok(answer),
            }
        }
    }

    /// One valid signature is enough. New shares need the same word from all.
    async fn accept(
        &self,
        choice: &Choice,
        answers: &mut ByParty<Answer>,
        failures: &mut Failures,
    ) -> Option<Answer> {
        let mut refute = |party: PartyId, failure| drop(failures.insert(party, failure));
        if let Action::Sign { .. } = self.request.action {
            // Every scheme verifies a signature before it gives it out.
            if let Some(own) = answers.remove(&self.node.me) {
                return Some(own);
            }
            while let Some((party, answer)) = answers.pop_first() {
                match self.verify(&answer).await {
                    Ok(()) => return Some(answer),
                    Err(failure) => refute(party, failure),
                }
            }
            return None;
        }
        if answers.len() < choice.parties.len() {
            return None;
        }
        let Some(to) = self.request.action.new_committee().or_else(|| {
            let old = choice.sharing.as_ref().filter(|_| self.request.action.changes_shares());
            old.map(|old| &old.committee)
        }) else {
            return Some(Answer::Finished);
        };
        let first = to.holders().as_slice()[0];
        let is_asked_for = |answer: &Answer| match (answer, &answers[&first]) {
            (Answer::Key(key), Answer::Key(first)) => {
                (key, &key.name, &key.scheme) == (first, &self.request.name, &self.request.scheme)
                    && self.request.key.is_none_or(|asked| asked == key.fingerprint())
                    && key.committee == *to
            }
            _ => false,
        };
        match to.holders().iter().find(|id| !is_asked_for(&answers[id])) {
            None => return answers.remove(&first),
            Some(id) => refute(id, Kind::Fault.because("the holders report different keys")),
        }
        None
    }

    async fn verify(&self, answer: &Answer) -> Result<()> {
        let (
            Answer::Signature(signature),
            Action::Sign { context, content },
            Some(key),
            Some(body),
        ) = (answer, &self.request.action, &self.key, &self.body)
        else {
            return Err(unexpected());
        };
        let key = self.served.scheme().public_key(&key.public_key)?;
        let (mut hasher, mut pieces) = (key.hasher(context)?, body.rest(content));
        hasher.reserve(content.len)?;
        hasher.update(&content.head)?;
        while let Some(piece) = pieces.next().await? {
            hasher.update(&piece)?;
        }
        let invalid = || Kind::Fault.because("its signature is not valid");
        key.verify(&hasher.finish(), signature).ok_or_else(invalid)
    }
}
