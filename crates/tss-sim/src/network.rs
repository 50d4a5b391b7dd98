//! The loop that drives all parties.

use std::{mem, time::Duration};

use cpu_time::ThreadTime;
use rand::RngExt;
use tss_core::{
    ByParty, Error, MemoryStore, PartyId, Result, StateMachine, Step, Store, StoredShare,
};

use crate::{Conditions, Outcome, Packet, Report, Usage};

/// An in-memory network, with a store for each party that lasts from run to run.
#[derive(Debug, Default)]
pub struct Network {
    stores: ByParty<MemoryStore>,
}

impl Network {
    /// A network whose stores are empty.
    pub fn new() -> Self {
        Self::default()
    }

    /// The store of `party`.
    pub fn store(&mut self, party: PartyId) -> &MemoryStore {
        self.stores.entry(party).or_default()
    }

    /// The shares that `party` has stored.
    pub fn shares(&self, party: PartyId) -> Vec<StoredShare> {
        self.stores.get(&party).map(MemoryStore::shares).unwrap_or_default()
    }

    /// Runs `parties` to the end on a perfect network.
    pub fn run<M: StateMachine>(
        &mut self,
        parties: impl IntoIterator<Item = M>,
    ) -> Outcome<M::Output> {
        self.run_under(Conditions::new(), parties)
    }

    /// Runs `parties` to the end. When nothing is on its way, the deadline passes for the party
    /// that has waited longest.
    pub fn run_under<M: StateMachine>(
        &mut self,
        mut conditions: Conditions<'_>,
        parties: impl IntoIterator<Item = M>,
    ) -> Outcome<M::Output> {
        let mut nodes: ByParty<_> = parties.into_iter().map(|m| (m.id(), Node::new(m))).collect();
        let (mut in_flight, mut rounds) = (Vec::new(), 0);
        loop {
            for (&id, node) in
                nodes.iter_mut().filter(|(_, node)| node.is_due && node.result.is_none())
            {
                let crash = conditions.crash.filter(|crash| crash.0 == id).map(|crash| crash.1);
                let sent = node.run(self.store(id), crash, rounds);
                let arrival = node.clock + conditions.latency;
                match &mut conditions.tamper {
                    Some(tamper) => {
                        in_flight.extend(sent.into_iter().flat_map(tamper).map(|p| (arrival, p)))
                    }
                    None => in_flight.extend(sent.into_iter().map(|packet| (arrival, packet))),
                }
            }

            if in_flight.is_empty() {
                let waiting = nodes.values_mut().filter(|node| node.result.is_none());
                let Some(node) = waiting.min_by_key(|node| node.waiting_since) else { break };
                let awaited = node.machine.waiting_for();
                assert!(!awaited.is_empty(), "party {} waits for nobody", node.machine.id());
                node.machine.give_up_on(&awaited);
                node.is_due = true;
                continue;
            }
            rounds += 1;
            let arriving = match &mut conditions.shuffle {
                Some(rng) => vec![in_flight.swap_remove(rng.random_range(0..in_flight.len()))],
                None => mem::take(&mut in_flight),
            };
            for (arrival, packet) in arriving {
                if let Some(node) = nodes.get_mut(&packet.to).filter(|node| node.result.is_none()) {
                    (node.is_due, node.clock) = (true, node.clock.max(arrival));
                    node.inbox.push(packet);
                }
            }
        }

        let parties = nodes.iter().map(|(&id, node)| (id, node.usage)).collect();
        let elapsed = nodes.values().map(|node| node.clock).max().unwrap_or_default();
        let results = nodes.into_iter().filter_map(|(id, node)| Some((id, node.result?))).collect();
        Outcome { results, report: Report { parties, rounds, elapsed } }
    }
}

struct Node<M: StateMachine> {
    machine: M,
    inbox: Vec<Packet>,
    is_due: bool,
    result: Option<Result<M::Output>>,
    usage: Usage,
    clock: Duration,
    /// The round in which it last sent something.
    waiting_since: usize,
}

impl<M: StateMachine> Node<M> {
    fn new(machine: M) -> Self {
        let (usage, clock) = Default::default();
        Self {
            machine,
            inbox: Vec::new(),
            is_due: true,
            result: None,
            usage,
            clock,
            waiting_since: 0,
        }
    }

    /// Runs until the party waits or ends, and returns what it sent.
    fn run(&mut self, store: &dyn Store, crash: Option<usize>, round: usize) -> Vec<Packet> {
        let (start, mut sent) = (ThreadTime::now(), Vec::new());
        self.result = self.advance(store, crash, &mut sent).transpose();
        let cpu = start.elapsed();
        self.usage.cpu += cpu;
        self.clock += cpu;
        self.is_due = false;
        if !sent.is_empty() {
            self.waiting_since = round;
        }
        sent
    }

    fn advance(
        &mut self,
        store: &dyn Store,
        crash: Option<usize>,
        sent: &mut Vec<Packet>,
    ) -> Result<Option<M::Output>> {
        for packet in self.inbox.drain(..) {
            self.machine.handle(packet.from, &packet.bytes)?;
        }
        loop {
            if crash == Some(self.usage.messages + self.usage.effects) {
                return Err(Error::Storage("the party crashed".into()));
            }
            match self.machine.poll()? {
                Step::Send(to, bytes) => {
                    self.usage.messages += 1;
                    self.usage.bytes += bytes.len();
                    sent.push(Packet { from: self.machine.id(), to, bytes });
                }
                Step::Persist(effect) => {
                    self.usage.effects += 1;
                    match store.apply(effect) {
                        Ok(()) => self.machine.persisted(),
                        Err(error) => self.machine.refused(error),
                    }
                }
                Step::Wait => return Ok(None),
                Step::Done(output) => return Ok(Some(output)),
            }
        }
    }
}
