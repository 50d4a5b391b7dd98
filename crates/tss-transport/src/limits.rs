//! How long a mesh waits, and how much it holds.

use std::time::Duration;

use tss_core::{Error, MAX_BUFFERED_BYTES, Result};

/// The deadlines and caps of a [`Mesh`](crate::Mesh).
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How long a session waits for any one step. The default is 30 seconds.
    pub timeout: Duration,
    /// How long messages are held for a session that has not started here. The default is 10 minutes.
    pub early_hold: Duration,
    /// The most unread bytes held for one peer, over all sessions. At the cap the mesh stops reading
    /// from that peer alone. The default is 128 MiB, and the least is 64 MiB.
    pub bytes_per_peer: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            early_hold: Duration::from_secs(600),
            bytes_per_peer: 2 * MAX_BUFFERED_BYTES,
        }
    }
}

impl Limits {
    pub(crate) fn check(&self) -> Result<()> {
        let allowed = MAX_BUFFERED_BYTES..=tokio::sync::Semaphore::MAX_PERMITS;
        let refused = || Error::misuse(format!("the cap per peer must be in {allowed:?} bytes"));
        allowed.contains(&self.bytes_per_peer).ok_or_else(refused)
    }
}

/// What holding a message of `len` bytes counts for, so that empty ones are not free.
pub(crate) fn cost(len: usize) -> u32 {
    (len + 1024) as u32
}
