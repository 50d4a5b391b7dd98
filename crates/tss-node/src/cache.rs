//! The keys that are in memory, with their pools.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, atomic::AtomicUsize},
};

use tokio::sync::OnceCell;
use tss_core::{Digest, scheme::Key};

use crate::{Result, keys::Sharing, lock};

/// Past this, by their schemes' estimates, the keys that were unused for longest go.
const BUDGET_BYTES: usize = 192 << 20;

pub(crate) struct Loaded {
    pub(crate) key: Box<dyn Key>,
    pub(crate) sharing: Sharing,
    /// How often it has signed since it was loaded.
    pub(crate) uses: AtomicUsize,
}

/// A key in use is never dropped: the sessions of a second copy would not wait for the first's.
#[derive(Clone, Default)]
pub(crate) struct Lease(Arc<OnceCell<Loaded>>);

impl Lease {
    pub(crate) async fn fill(self, load: impl Future<Output = Result<Loaded>>) -> Result<Self> {
        self.0.get_or_try_init(|| load).await?;
        Ok(self)
    }

    pub(crate) fn get(&self) -> &Loaded {
        self.0.get().expect("a lease is filled before it is used")
    }
}

#[derive(Default)]
pub(crate) struct Cache(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    by_sharing: HashMap<(Digest, Digest), Slot>,
    bytes: usize,
    clock: u64,
}

struct Slot {
    lease: Lease,
    bytes: usize,
    last_used: u64,
}

impl Cache {
    /// The place of one sharing of `key`, which may be empty still.
    pub(crate) fn lease(&self, key: Digest, sharing: Digest, bytes: usize) -> Lease {
        let slots = &mut *lock(&self.0);
        let slot = slots.by_sharing.entry((key, sharing)).or_insert_with(|| {
            slots.bytes += bytes;
            Slot { lease: Lease::default(), bytes, last_used: 0 }
        });
        slots.clock += 1;
        slot.last_used = slots.clock;
        let lease = slot.lease.clone();
        slots.shrink();
        lease
    }

    /// The sharing, if it is in memory.
    pub(crate) fn touch(&self, key: Digest, sharing: Digest) -> Option<Lease> {
        let slots = &mut *lock(&self.0);
        let slot = slots.by_sharing.get_mut(&(key, sharing))?;
        slots.clock += 1;
        slot.last_used = slots.clock;
        slot.lease.0.initialized().then(|| slot.lease.clone())
    }

    /// Drops the sharings of `key` that are not kept.
    pub(crate) fn purge(&self, key: Digest, is_kept: impl Fn(Digest) -> bool) {
        let slots = &mut *lock(&self.0);
        let gone = slots.by_sharing.extract_if(|&(of, digest), _| of == key && !is_kept(digest));
        slots.bytes -= gone.map(|(_, slot)| slot.bytes).sum::<usize>();
    }
}

impl Slots {
    fn shrink(&mut self) {
        if self.bytes <= BUDGET_BYTES {
            return;
        }
        let idle = self.by_sharing.iter().filter(|(_, slot)| Arc::strong_count(&slot.lease.0) == 1);
        let mut idle: Vec<_> = idle.map(|(&name, slot)| (slot.last_used, name)).collect();
        idle.sort_unstable();
        // Going an eighth below the budget makes this search rare.
        for (_, name) in idle {
            if self.bytes > BUDGET_BYTES / 8 * 7 {
                self.bytes -= self.by_sharing.remove(&name).map_or(0, |slot| slot.bytes);
            }
        }
    }
}
