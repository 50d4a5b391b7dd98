//! Running the sessions on one key one after another.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::Waker,
};

use crate::{Channel, Error, Result};

/// Sessions that wait for their turn, in the order in which they came. Clones share the line.
#[derive(Clone, Debug, Default)]
pub struct Queue(Arc<Mutex<Line>>);

#[derive(Debug, Default)]
struct Line {
    tickets: u64,
    waiting: VecDeque<(u64, Option<Waker>)>,
}

/// A place in a [`Queue`]. Dropping it lets the next session in.
#[derive(Debug)]
#[must_use]
pub struct Turn {
    queue: Queue,
    ticket: u64,
}

impl Queue {
    /// Waits until every earlier session has ended. The deadline for the peers runs meanwhile.
    ///
    /// Only one party may queue before it hears from the others, or two sessions can block each other.
    pub async fn turn(&self, channel: &Channel) -> Result<Turn> {
        let Some(driver) = channel.shared.state().driver.clone() else { return self.try_turn() };
        let (turn, step) = (self.join(Some(driver)), "an earlier session on this key");
        channel.wait_until(&channel.peers(), step, |_| turn.has_come()).await.map(|()| turn)
    }

    /// Fails unless the line is empty.
    pub fn try_turn(&self) -> Result<Turn> {
        let busy = "another session is using this key, and only a party with a waker can wait";
        Some(self.join(None)).filter(Turn::has_come).ok_or_else(|| Error::misuse(busy))
    }

    fn join(&self, driver: Option<Waker>) -> Turn {
        let mut line = self.line();
        line.tickets += 1;
        let ticket = line.tickets;
        line.waiting.push_back((ticket, driver));
        Turn { queue: self.clone(), ticket }
    }

    fn line(&self) -> MutexGuard<'_, Line> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn {
    fn has_come(&self) -> bool {
        self.queue.line().waiting[0].0 == self.ticket
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut line = self.queue.line();
        let place = line.waiting.partition_point(|(ticket, _)| *ticket < self.ticket);
        line.waiting.remove(place);
        let next = line.waiting.front().filter(|_| place == 0).and_then(|next| next.1.clone());
        drop(line);
        next.into_iter().for_each(Waker::wake);
    }
}
