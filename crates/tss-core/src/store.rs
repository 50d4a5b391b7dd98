//! What must be durable before a protocol goes on.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::{Bytes, Digest, Error, Result};

/// A change to one party's durable state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Keep this share, beside any other of the same key. Two refreshes that race can leave two
    /// shares of one epoch, and either may be the one that the other holders have.
    Keep(StoredShare),
    /// Note which shares of `key` are here as a refresh or reshare begins.
    Begin {
        /// The key's id.
        key: Digest,
        /// A random name for this run.
        run: Digest,
    },
    /// Erase every share of `key` below `epoch`, and those of `epoch` that were here when `run`
    /// began: failed runs left them. Two runs cannot both begin after the other's `Keep`, so
    /// runs that race never erase each other.
    Finish {
        /// The key's id.
        key: Digest,
        /// The name that `Begin` gave.
        run: Digest,
        /// An epoch that all its holders have stored.
        epoch: u64,
    },
    /// Mark single-use items as used. **Must fail if any of them is marked already**, and with
    /// [`Error::Retired`] if their pool is retired. With no items it only checks the latter.
    Spend {
        /// The batch or set-up that the items belong to.
        pool: Digest,
        /// Their numbers within it.
        items: Range<u32>,
    },
    /// Refuse every later use of this pool. **Must fail with [`Error::Retired`] if it is retired
    /// already.**
    ///
    /// A check whose outcome is an oracle runs between this and `Revive`. So neither a crash, a
    /// full disk nor a parallel session gives a cheater a second try.
    Retire {
        /// The share or set-up.
        pool: Digest,
    },
    /// Undo any `Retire`, because the check has passed or a reviving refresh has finished.
    Revive {
        /// The share or set-up.
        pool: Digest,
    },
}

/// One party's share of one key in one epoch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredShare {
    /// The key's id, which stays the same in every epoch.
    pub key: Digest,
    /// Zero for a new key; each refresh and reshare raises it.
    pub epoch: u64,
    /// The hash of the public data that all holders of this sharing have in common.
    pub sharing: Digest,
    /// The secret share, in its scheme's stored format.
    pub bytes: Bytes,
}

/// One party's durable state.
pub trait Store: Send + Sync {
    /// Applies `effect` whole or not at all, and returns only once it would survive a crash.
    fn apply(&self, effect: Effect) -> Result<()>;
}

/// A [`Store`] for tests and demonstrations. **Its shares are lost when the process ends.**
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<Contents>);

#[derive(Debug, Default)]
struct Contents {
    shares: BTreeMap<(Digest, u64, Digest), StoredShare>,
    runs: BTreeMap<(Digest, Digest), Vec<Digest>>,
    spent: BTreeMap<Digest, Vec<Range<u32>>>,
    retired: BTreeSet<Digest>,
}

impl MemoryStore {
    /// Every share in the store, by key and then by rising epoch.
    pub fn shares(&self) -> Vec<StoredShare> {
        self.contents().shares.values().cloned().collect()
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn apply(&self, effect: Effect) -> Result<()> {
        let mut contents = self.contents();
        match effect {
            Effect::Keep(share) => {
                contents.shares.insert((share.key, share.epoch, share.sharing), share);
            }
            Effect::Begin { key, run } => {
                let present = contents.shares.values().filter(|share| share.key == key);
                let present = present.map(|share| share.sharing).collect();
                contents.runs.insert((key, run), present);
            }
            Effect::Finish { key, run, epoch } => {
                let earlier = contents.runs.remove(&(key, run)).unwrap_or_default();
                let is_old = |share: &StoredShare| {
                    share.epoch < epoch || share.epoch == epoch && earlier.contains(&share.sharing)
                };
                contents.shares.retain(|_, share| share.key != key || !is_old(share));
            }
            Effect::Spend { pool, items } => {
                if contents.retired.contains(&pool) {
                    return Err(Error::Retired);
                }
                let spent = contents.spent.entry(pool).or_default();
                if spent.iter().any(|old| old.start < items.end && items.start < old.end) {
                    return Err(Error::Storage("single-use material was spent before".into()));
                }
                match spent.last_mut() {
                    _ if items.is_empty() => {}
                    Some(last) if last.end == items.start => last.end = items.end,
                    _ => spent.push(items),
                }
            }
            Effect::Retire { pool } => {
                contents.retired.insert(pool).ok_or(Error::Retired)?;
            }
            Effect::Revive { pool } => drop(contents.retired.remove(&pool)),
        }
        Ok(())
    }
}
