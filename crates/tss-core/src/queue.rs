//! Running the sessions on one key one after another.

use std::{
    collections::VecDeque,
    future::poll_fn,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Poll, Waker},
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
        let driver = channel.shared.state().driver.clone();
        let can_wait = driver.is_some();
        let turn = self.join(driver);
        poll_fn(|context| {
            if self.line().waiting[0].0 == turn.ticket {
                return Poll::Ready(Ok(()));
            }
            if !can_wait {
                return Poll::Ready(Err(Error::misuse(
                    "another session is using this key: let it end, or give this party a waker",
                )));
            }
            let (mut state, peers) = (channel.shared.state(), channel.peers());
            let step = "an earlier session on this key";
            if let Some((_, error)) = state.mailbox.failure(step, |peer| peers.contains(peer)) {
                return Poll::Ready(Err(error));
            }
            state.waiting.extend(&peers);
            state.suspend(context)
        })
        .await?;
        Ok(turn)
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
