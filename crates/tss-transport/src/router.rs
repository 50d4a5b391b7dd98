//! Sorts arriving messages by session or line, and holds those that come before their session starts.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::{
    sync::{OwnedSemaphorePermit, mpsc},
    time::Instant,
};
use tss_core::{Bytes, Error, PartyId, Result, SessionId};

use crate::{Limits, Line, line::LineId, link::Link};

pub(crate) struct Inbound {
    pub(crate) from: PartyId,
    pub(crate) bytes: Bytes,
    /// Its share of the sender's cap, which is all that bounds the queues here.
    pub(crate) quota: OwnedSemaphorePermit,
}

pub(crate) struct Router {
    slots: Mutex<HashMap<SessionId, Slot>>,
    opened_lines: mpsc::UnboundedSender<Line>,
}

enum Slot {
    Early(Vec<(Instant, Inbound)>),
    Running(mpsc::UnboundedSender<Inbound>),
    /// Remembered for a while, so that stragglers are dropped and not held.
    Ended(Instant),
}

impl Router {
    pub(crate) fn new(opened_lines: mpsc::UnboundedSender<Line>) -> Self {
        Self { slots: Mutex::default(), opened_lines }
    }

    pub(crate) fn deliver(
        &self,
        link: &Arc<Link>,
        session: SessionId,
        inbound: Inbound,
    ) -> io::Result<()> {
        if let Some(address) = LineId::parse(session) {
            let opened = Line::deliver(link, address, inbound)?;
            opened.into_iter().for_each(|line| drop(self.opened_lines.send(line)));
            return Ok(());
        }
        match self.slots().entry(session).or_insert_with(|| Slot::Early(Vec::new())) {
            Slot::Early(held) => held.push((Instant::now(), inbound)),
            Slot::Running(queue) => drop(queue.send(inbound)),
            Slot::Ended(_) => {}
        }
        Ok(())
    }

    pub(crate) fn start(&self, session: SessionId) -> Result<mpsc::UnboundedReceiver<Inbound>> {
        let mut slots = self.slots();
        if let Some(Slot::Running(_) | Slot::Ended(_)) = slots.get(&session) {
            return Err(Error::misuse(format!("session {session:.16}… has been started before")));
        }
        let (queue, inbox) = mpsc::unbounded_channel();
        if let Some(Slot::Early(held)) = slots.insert(session, Slot::Running(queue.clone())) {
            held.into_iter().for_each(|(_, inbound)| drop(queue.send(inbound)));
        }
        Ok(inbox)
    }

    pub(crate) fn end(&self, session: SessionId) {
        self.slots().insert(session, Slot::Ended(Instant::now()));
    }

    pub(crate) fn expire(&self, limits: &Limits) {
        self.slots().retain(|_, slot| match slot {
            Slot::Early(held) => {
                held.retain(|(since, _)| since.elapsed() < limits.early_hold);
                !held.is_empty()
            }
            Slot::Running(_) => true,
            Slot::Ended(since) => since.elapsed() < limits.timeout.saturating_mul(2),
        });
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<SessionId, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
