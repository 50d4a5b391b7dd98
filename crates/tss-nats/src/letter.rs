//! A letter that has arrived.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, SystemTime},
};

use tss_core::{Bytes, Digest, Effect, Error, PartyId};

use crate::reader::{Place, Reader};

/// The longest letter.
pub const MAX_LETTER_BYTES: usize = 17 << 20;
/// The longest that a letter lives.
pub const MAX_LETTER_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

/// A letter that its sender signed for this machine. Until it is acknowledged or expires, each new
/// [`Mailbox`](crate::Mailbox) delivers it once more.
pub struct Letter {
    /// Who sent it.
    pub from: PartyId,
    /// What it says.
    pub bytes: Bytes,
    pub(crate) expires: u64,
    pub(crate) pool: Digest,
    pub(crate) place: Place,
    pub(crate) reader: Arc<Reader>,
}

impl Letter {
    /// Notes in the store that the letter is never to be delivered again, and then deletes it from
    /// the broker. If the store fails that is logged, and the letter stays unacknowledged.
    pub async fn acknowledge(self) {
        match self.reader.apply(Effect::Retire { pool: self.pool }).await {
            Ok(()) | Err(Error::Retired) => self.reader.forget(self.pool, &self.place).await,
            Err(error) => tracing::error!(from = %self.from, %error, "cannot acknowledge a letter"),
        }
    }
}

impl fmt::Debug for Letter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Letter")
            .field("from", &self.from)
            .field("bytes", &self.bytes)
            .finish_non_exhaustive()
    }
}

/// `time` in milliseconds since 1970.
pub(crate) fn millis(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub(crate) fn has_passed(expires: u64) -> bool {
    expires <= millis(SystemTime::now())
}
