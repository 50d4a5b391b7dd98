//! Asking everyone whom a request concerns, until enough have approved.

use std::{pin::Pin, sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::time::{Instant, sleep, sleep_until};
use tss_core::{ByParty, Bytes, Committee, Digest, Parties, PartyId};

use super::{Lead, choice::Choice, find::locate, lessons::Lessons};
use crate::{
    Failure, HOLDER, Kind, News, Result,
    keys::Sharing,
    letters,
    request::Action,
    wire::{Answer, Order, Topic, Wire, unexpected},
};

/// How long a workable team waits for a better one.
const GRACE: Duration = Duration::from_millis(300);
/// Under load the usual signers answer last, and others would all make set-ups of their own at once.
const GRACE_UNDER_LOAD: Duration = Duration::from_secs(3);
/// How long a request waits before it says for whom, and writes to those who are away.
const QUIET: Duration = Duration::from_millis(500);
const PAUSE: Duration = Duration::from_millis(50);

pub(super) enum Stance {
    Absent,
    Asked,
    Pending,
    Approved { ticket: Digest, sharings: Vec<Sharing> },
    Refused(Failure),
}

impl Stance {
    pub(super) fn sharings(&self) -> &[Sharing] {
        if let Self::Approved { sharings, .. } = self { sharings } else { &[] }
    }
}

enum Heard {
    Opened(Wire),
    Said(Result<Answer>),
}

type Listening<'a> = Pin<Box<dyn Future<Output = (PartyId, Heard)> + Send + Sync + 'a>>;

pub(super) struct Canvass<'a> {
    lead: &'a Lead<'a>,
    ask: Bytes,
    pub(super) stances: ByParty<Stance>,
    pub(super) wires: ByParty<Arc<Wire>>,
    listening: FuturesUnordered<Listening<'a>>,
    /// Each committee that somebody takes to hold the key.
    committees: Vec<Committee>,
    /// Those whose operators may have the request on their lists.
    listed: Vec<PartyId>,
    written_to: Vec<PartyId>,
}

impl<'a> Canvass<'a> {
    pub(super) fn new(lead: &'a Lead<'a>) -> Self {
        let ask = Topic::Ask(lead.request.clone()).encode(lead.node.roster.digest);
        let (stances, wires, listening, committees, listed, written_to) = Default::default();
        let mut canvass =
            Self { lead, ask, stances, wires, listening, committees, listed, written_to };
        canvass.invite(&lead.required());
        canvass.consider(&lead.committee);
        canvass
    }

    pub(super) async fn gather(&mut self, lessons: &Lessons) -> Result<Choice> {
        let (lead, began) = (self.lead, Instant::now());
        let quiet_until = began + QUIET;
        let (deadline, mut workable_since) = (lead.deadline.max(quiet_until), None);
        let (mut told, mut next_search) = (None, None);
        loop {
            self.ask_again_after_cuts();
            let (now, mut alarm) = (Instant::now(), deadline);
            if let Some(choice) = lead.choose(&self.stances, lessons) {
                let grace = if lead.node.is_loaded() { GRACE_UNDER_LOAD } else { GRACE };
                alarm = alarm.min(*workable_since.get_or_insert(now) + grace);
                if !choice.could_improve || now >= alarm {
                    return Ok(choice);
                }
            } else if self.may_have_moved() && next_search.is_none_or(|due| now >= due) {
                next_search = Some(now + QUIET.max(now - began));
                self.search().await;
                continue;
            } else if let Some(failure) = self.refusal() {
                self.conclude().await;
                return Err(failure);
            } else if now < quiet_until {
                alarm = quiet_until;
            } else {
                self.write_to_absent();
                let (request, machines) = (lead.request.id(lead.node.me), self.awaited());
                if now >= deadline {
                    let reasons = machines.iter().map(|(name, why)| format!("{name} ({why})"));
                    let reason = format!("timed out waiting for {}", crate::text::list(reasons));
                    return Err(Kind::Unavailable.because(reason));
                }
                if told.replace(machines.clone()).as_ref() != Some(&machines) {
                    (lead.observe)(News::Waiting { request, machines });
                }
                alarm = alarm.min(next_search.filter(|&due| due > now).unwrap_or(alarm));
            }
            let next = async {
                tokio::select! {
                    biased;
                    Some(heard) = self.listening.next() => Ok(Some(heard)),
                    () = sleep_until(alarm) => Ok(None),
                }
            };
            if let Some((peer, heard)) = lead.node.unless_stopping(next).await? {
                self.hear(peer, heard);
            }
        }
    }

    /// Takes the request off the operators' lists.
    pub(super) async fn conclude(&mut self) {
        for wire in self.wires.values() {
            // This never waits for a peer whose link is full.
            let said = futures_util::FutureExt::now_or_never(wire.send(&Order::Done));
            self.listed.retain(|&peer| peer != wire.peer || said != Some(Ok(())));
        }
        let Lead { node, request, .. } = self.lead;
        for &peer in self.listed.iter().chain(&self.written_to) {
            letters::post(node, peer, &Topic::Withdraw(request.id(node.me)));
        }
    }

    fn hear(&mut self, peer: PartyId, heard: Heard) {
        let stance = match heard {
            Heard::Opened(wire) => {
                self.wires.insert(peer, wire.into());
                self.listen(peer);
                Stance::Asked
            }
            Heard::Said(Ok(Answer::Pending)) => {
                self.listed.retain(|&other| other != peer);
                self.listed.push(peer);
                self.listen(peer);
                Stance::Pending
            }
            Heard::Said(Ok(Answer::Approved { ticket, sharings })) => {
                // An honest holder's shares differ in their committees only after a reshare.
                sharings.iter().rev().take(4).for_each(|sharing| self.consider(&sharing.committee));
                Stance::Approved { ticket, sharings: sharings.0 }
            }
            Heard::Said(Ok(Answer::Failed(failure))) => Stance::Refused(failure.quoted()),
            Heard::Said(Err(failure)) if failure.kind == Kind::Unavailable => {
                return self.dial(peer, PAUSE);
            }
            Heard::Said(_) => Stance::Refused(unexpected()),
        };
        self.stances.insert(peer, stance);
    }

    /// Whether too few of the holders whom we know of are up and have a share.
    fn may_have_moved(&self) -> bool {
        let is_there =
            |id| !matches!(self.stances.get(&id), None | Some(Stance::Absent | Stance::Refused(_)));
        let is_lacking = |committee| !self.lead.is_possible(committee, is_there);
        self.lead.request.action.needs_sharing() && self.committees.iter().all(is_lacking)
    }

    /// A reshare may have happened without us, or been cut short before anyone noted it.
    async fn search(&mut self) {
        let Lead { node, request, .. } = self.lead;
        let others = node.roster.with_role(HOLDER).filter(|id| !self.stances.contains_key(&id));
        let Some(key) = request.key else { return };
        locate(node, key, &others).await.iter().for_each(|committee| self.consider(committee));
    }

    fn consider(&mut self, committee: &Committee) {
        if self.lead.request.action.needs_sharing() && !self.committees.contains(committee) {
            self.committees.push(committee.clone());
            self.invite(committee.holders());
        }
    }

    fn invite(&mut self, parties: &Parties) {
        for peer in parties {
            if !self.stances.contains_key(&peer) && self.lead.node.roster.machine(peer).is_some() {
                self.dial(peer, Duration::ZERO);
            }
        }
    }

    fn dial(&mut self, peer: PartyId, pause: Duration) {
        let (node, ask) = (self.lead.node, self.ask.clone());
        let is_up = pause.is_zero() && node.trouble(peer).is_none();
        self.stances.insert(peer, if is_up { Stance::Asked } else { Stance::Absent });
        self.wires.remove(&peer);
        self.listening.push(Box::pin(async move {
            if !is_up {
                sleep(pause).await;
                node.mesh.connected(peer).await.ok();
            }
            match Wire::open(node, peer, ask).await {
                Ok(wire) => (peer, Heard::Opened(wire)),
                Err(failure) => (peer, Heard::Said(Err(failure))),
            }
        }));
    }

    fn listen(&mut self, peer: PartyId) {
        let wire = self.wires[&peer].clone();
        self.listening.push(Box::pin(async move { (peer, Heard::Said(wire.receive().await)) }));
    }

    fn ask_again_after_cuts(&mut self) {
        let is_approved = |peer| matches!(self.stances[peer], Stance::Approved { .. });
        let cut = self.wires.iter().filter(|&(peer, wire)| is_approved(peer) && !wire.is_open());
        for peer in Vec::from_iter(cut.map(|(&peer, _)| peer)) {
            self.dial(peer, PAUSE);
        }
    }

    fn write_to_absent(&mut self) {
        let Lead { node, request, .. } = self.lead;
        for (&peer, stance) in &self.stances {
            let needs_approval = !matches!(request.action, Action::Prepare { .. });
            if matches!(stance, Stance::Absent)
                && needs_approval
                && !self.written_to.contains(&peer)
            {
                letters::post(node, peer, &Topic::Ask(request.clone()));
                self.written_to.push(peer);
            }
        }
    }

    /// Why waiting is of no use, if it is not.
    fn refusal(&self) -> Option<Failure> {
        let (lead, required) = (self.lead, self.lead.required());
        let may = |id| !matches!(self.stances.get(&id), None | Some(Stance::Refused(_)));
        let is_possible = self.committees.is_empty()
            || self.committees.iter().any(|committee| lead.is_possible(committee, may))
            // Who has not answered yet may know of a newer committee.
            || self.stances.values().any(|stance| matches!(stance, Stance::Asked));
        let is_undecided =
            |it: &Stance| !matches!(it, Stance::Approved { .. } | Stance::Refused(_));
        let has_required = required.iter().all(may);
        if has_required && is_possible && self.stances.values().any(is_undecided) {
            return None;
        }
        let refusals = self.stances.iter().filter_map(|(&id, stance)| match stance {
            Stance::Refused(failure) if has_required || required.contains(id) => {
                Some((id, failure))
            }
            _ => None,
        });
        Some(match refusals.min_by_key(|(_, failure)| failure.kind != Kind::Denied) {
            Some((id, failure)) => failure.clone().within(lead.node.roster.name_of(id)),
            None => Kind::Usage.because(
                "too few machines in the roster have shares of one epoch; \
                 a holder who lost its share gets one from a reshare",
            ),
        })
    }

    fn awaited(&self) -> Vec<(String, String)> {
        let node = self.lead.node;
        let reasons = self.stances.iter().filter_map(|(&id, stance)| {
            let reason = match stance {
                Stance::Absent | Stance::Asked => {
                    node.trouble(id).unwrap_or_else(|| "it has not answered".into())
                }
                Stance::Pending => "its operator has not approved yet".into(),
                Stance::Refused(failure) => failure.to_string(),
                Stance::Approved { .. } => return None,
            };
            Some((node.roster.name_of(id), reason))
        });
        reasons.collect()
    }
}
