//! What must reach the store before a secret is used.

use std::sync::atomic::{AtomicBool, Ordering};

use tss_core::{Channel, Digest, Effect, Error, Result, Session, Store};

/// The most presignatures that one session makes, and that a scheme's key keeps.
pub const MAX_PRESIGNATURES: usize = 4096;

/// Makes the number of presignatures a term of `session`, unless it is too large.
pub fn bind_count(session: Session, count: usize) -> Result<Session> {
    if count > MAX_PRESIGNATURES {
        return Err(Error::misuse(format!(
            "at most {MAX_PRESIGNATURES} presignatures can be made ahead"
        )));
    }
    Ok(session.bind("count", &(count as u64)))
}

/// A way to the store, so that a step is written once for sessions and for typed calls.
pub trait Durable: Sync {
    /// Ends once `effect` would survive a crash. With a [`Store`] it is ready at once.
    fn apply(&self, effect: Effect) -> impl Future<Output = Result<()>> + Send;
}

impl Durable for Channel {
    async fn apply(&self, effect: Effect) -> Result<()> {
        self.persist(effect).await;
        Ok(())
    }
}

impl Durable for &dyn Store {
    async fn apply(&self, effect: Effect) -> Result<()> {
        Store::apply(*self, effect)
    }
}

/// Guards a share or set-up whose failed checks tell the peer a secret bit each. It blows once.
#[derive(Debug)]
pub struct Fuse {
    pool: Digest,
    is_blown: AtomicBool,
}

impl Fuse {
    /// `pool` names what it guards in the store. Where a peer knows how the epochs of a share are
    /// related, one pool must serve them all, and a refresh calls [`Fuse::mend`].
    pub fn new(pool: Digest) -> Self {
        Self { pool, is_blown: AtomicBool::new(false) }
    }

    /// Fails with [`Error::Retired`] if it has blown, here or before a restart.
    pub async fn require_whole(&self, store: &impl Durable) -> Result<()> {
        if self.is_blown.load(Ordering::SeqCst) {
            return Err(Error::Retired);
        }
        store.apply(Effect::Spend { pool: self.pool, items: 0..0 }).await
    }

    /// Blows, runs `check`, and is whole again only if that passed. So a crash during the check
    /// counts as a failure. Calls must take turns.
    pub async fn guard<T>(
        &self,
        store: &impl Durable,
        check: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        store.apply(Effect::Retire { pool: self.pool }).await?;
        if self.is_blown.swap(true, Ordering::SeqCst) {
            return Err(Error::Retired);
        }
        let output = check()?;
        self.is_blown.store(false, Ordering::SeqCst);
        store.apply(Effect::Revive { pool: self.pool }).await?;
        Ok(output)
    }

    /// Makes it whole in the store. Only a reviving refresh that has finished may call this.
    pub async fn mend(&self, store: &impl Durable) -> Result<()> {
        store.apply(Effect::Revive { pool: self.pool }).await
    }
}

/// The right to use one presignature once. It cannot be cloned or stored.
#[derive(Debug)]
#[must_use]
pub struct Ticket {
    batch: Digest,
    index: u32,
}

impl Ticket {
    /// One for each presignature of a batch. `batch` must hash the key, the epoch, the holders and
    /// all the batch's nonces.
    pub fn issue(batch: Digest) -> impl Iterator<Item = Self> {
        (0..u32::MAX).map(move |index| Self { batch, index })
    }

    /// Its name, which is the same for all holders.
    pub fn id(&self) -> (Digest, u32) {
        (self.batch, self.index)
    }

    /// Call this before anything that depends on the presignature leaves.
    pub async fn spend(self, store: &impl Durable) -> Result<()> {
        store.apply(Effect::Spend { pool: self.batch, items: self.index..self.index + 1 }).await
    }
}
