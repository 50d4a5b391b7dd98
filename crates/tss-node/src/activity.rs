//! What is running on a node now.

use std::{collections::HashSet, time::Duration};

use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::{Kind, Name, Result};

/// A change whose requester has just hung up takes a moment to end.
const WAIT_FOR_CHANGE: Duration = Duration::from_secs(2);
/// How long nothing must have run for the node to count as idle.
const LULL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Activity {
    /// Work ahead does not count.
    sessions: watch::Sender<usize>,
    changing: watch::Sender<HashSet<String>>,
}

pub(crate) struct Running<'a>(&'a Activity);

pub(crate) struct Changing<'a>(&'a Activity, String);

impl Activity {
    pub(crate) fn begin(&self) -> Running<'_> {
        self.sessions.send_modify(|count| *count += 1);
        Running(self)
    }

    pub(crate) fn sessions(&self) -> usize {
        *self.sessions.borrow()
    }

    pub(crate) async fn busy(&self) {
        drop(self.sessions.subscribe().wait_for(|&count| count > 0).await);
    }

    pub(crate) async fn idle(&self) {
        let mut sessions = self.sessions.subscribe();
        loop {
            sessions.mark_unchanged();
            sleep(LULL).await;
            if self.sessions() == 0 && sessions.has_changed().is_ok_and(|changed| !changed) {
                return;
            }
        }
    }

    /// The sole right to change the shares that go by `name`.
    pub(crate) async fn change(&self, name: &Name) -> Result<Changing<'_>> {
        let (folded, mut changes) = (name.folded(), self.changing.subscribe());
        let turn = async {
            while !self.changing.send_if_modified(|names| names.insert(folded.clone())) {
                changes.changed().await.ok();
            }
        };
        let busy = |_| Kind::Unavailable.because(format!("another change to {name} is running"));
        timeout(WAIT_FOR_CHANGE, turn).await.map_err(busy)?;
        Ok(Changing(self, folded))
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.sessions.send_modify(|count| *count -= 1);
    }
}

impl Drop for Changing<'_> {
    fn drop(&mut self) {
        self.0.changing.send_modify(|names| _ = names.remove(&self.1));
    }
}
