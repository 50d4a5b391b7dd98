//! Telling the user how far long work has come.

use std::{fmt, sync::Arc};

/// How far a party has come with work that can take seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What it is doing, such as `searching for a prime`.
    pub task: &'static str,
    /// The steps that it has taken.
    pub done: u64,
    /// The steps that it expects to take. A search may end sooner or later.
    pub expected: u64,
}

#[derive(Clone)]
pub(crate) struct Observer(pub(crate) Arc<dyn Fn(Progress) + Send + Sync>);

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer")
    }
}
