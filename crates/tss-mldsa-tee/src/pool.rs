//! The batches of pads that each party keeps, in memory only.
//!
//! A host can roll back or clone whatever its enclave seals, so the enclave seals nothing. A
//! signer's pads are useless without that one running enclave, so it stores none either.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use serde::{Deserialize, Serialize};
use tss_core::{Digest, Parties, Rng, Seed, codec::List};
use tss_mldsa::threshold::{Evaluations, MaskSeeds, Pads, SpentPads};

use crate::{
    blame::Record,
    link::{Link, Links},
};

/// The most unspent pads that the coordinator keeps for one key, enough for about 2,300 signatures.
pub const MAX_PADS: usize = 16_384;

/// The most batches that it keeps for one key. The oldest make room.
const MAX_BATCHES: usize = 4096;

pub(crate) struct EnclaveBatch {
    pub(crate) pads: Pads,
    pub(crate) links: Links,
    pub(crate) record: Record,
}

struct Entry {
    serial: u64,
    /// Those who still have the batch.
    holders: Parties,
    batch: Arc<EnclaveBatch>,
}

pub(crate) struct SignerBatch {
    pub(crate) pads: Pads,
    pub(crate) link: Link,
    /// Kept for blame.
    pub(crate) evaluations: Evaluations,
    pub(crate) seeds: MaskSeeds,
}

/// The enclave's word that a batch is in its pool, and which earlier ones still are. A signer never
/// sees the pads that others spend, so it could not tell by itself when to drop a batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Admission {
    /// Differs after each restart.
    pool: Digest,
    serial: u64,
    live: List<u64, MAX_BATCHES>,
}

#[derive(Default)]
pub(crate) struct EnclavePool(Mutex<EnclaveBatches>);

#[derive(Default)]
struct EnclaveBatches {
    id: Option<Digest>,
    admitted: u64,
    /// Oldest first.
    batches: Vec<Entry>,
}

impl EnclavePool {
    pub(crate) fn admit(&self, batch: Arc<EnclaveBatch>, rng: &mut Rng) -> Admission {
        let mut pool = lock(&self.0);
        // A session that still holds an empty batch may yet need the signers' side of it.
        pool.batches
            .retain(|old| old.batch.pads.remaining() > 0 || Arc::strong_count(&old.batch) > 1);
        let mut room = MAX_PADS - batch.pads.remaining();
        let fits = |old: &&Entry| {
            room.checked_sub(old.batch.pads.remaining()).inspect(|&left| room = left).is_some()
        };
        let kept = pool.batches.iter().rev().take(MAX_BATCHES - 1).take_while(fits).count();
        let dropped = pool.batches.len() - kept;
        pool.batches.drain(..dropped);

        let (serial, live) =
            (pool.admitted, pool.batches.iter().map(|entry| entry.serial).collect());
        pool.admitted += 1;
        pool.batches.push(Entry {
            serial,
            holders: batch.record.dkg.dealings.dealers().clone(),
            batch,
        });
        let id = *pool.id.get_or_insert_with(|| Digest(*Seed::random(rng).expose()));
        Admission { pool: id, serial, live }
    }

    /// Up to `count` pads from the oldest batch that `signers` all have.
    pub(crate) fn draw(
        &self,
        signers: &Parties,
        count: usize,
    ) -> Option<(Arc<EnclaveBatch>, SpentPads)> {
        let pool = lock(&self.0);
        let mut usable = pool.batches.iter().filter(|entry| entry.holders.includes(signers));
        usable.find_map(|Entry { batch, .. }| Some((batch.clone(), batch.pads.take_next(count)?)))
    }

    pub(crate) fn remaining(&self, signers: &Parties) -> usize {
        let pool = lock(&self.0);
        let usable = pool.batches.iter().filter(|entry| entry.holders.includes(signers));
        usable.map(|entry| entry.batch.pads.remaining()).sum()
    }

    pub(crate) fn discard(&self, batch: Digest) {
        lock(&self.0).batches.retain(|entry| entry.batch.pads.batch() != batch);
    }

    /// Notes that `restarted` have lost all their pads. Other quorums keep theirs.
    pub(crate) fn forget(&self, restarted: &Parties, threshold: usize) {
        lock(&self.0).batches.retain_mut(|entry| {
            entry.holders = entry.holders.filter(|id| !restarted.contains(id));
            entry.holders.len() >= threshold
        });
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).batches.clear();
    }
}

#[derive(Default)]
pub(crate) struct SignerPool {
    /// With the enclave's pool and serial number.
    admitted: Mutex<Vec<(Digest, u64, Arc<SignerBatch>)>>,
    /// Those too that a session still holds.
    known: Mutex<Vec<Weak<SignerBatch>>>,
}

impl SignerPool {
    /// Another session's request for `batch` may overtake the enclave's word that it is admitted.
    pub(crate) fn expect(&self, batch: &Arc<SignerBatch>) {
        let mut known = lock(&self.known);
        known.retain(|earlier| earlier.strong_count() > 0);
        known.push(Arc::downgrade(batch));
    }

    pub(crate) fn admit(
        &self,
        batch: Arc<SignerBatch>,
        Admission { pool, serial, live }: Admission,
    ) {
        let mut batches = lock(&self.admitted);
        batches.retain(|(its_pool, its_serial, _)| {
            *its_pool == pool && (*its_serial > serial || live.binary_search(its_serial).is_ok())
        });
        batches.push((pool, serial, batch));
    }

    pub(crate) fn find(&self, id: Digest) -> Option<Arc<SignerBatch>> {
        lock(&self.known).iter().filter_map(Weak::upgrade).find(|batch| batch.pads.batch() == id)
    }

    /// An upper bound, since others may have spent some of them.
    pub(crate) fn remaining(&self) -> usize {
        lock(&self.admitted).iter().map(|(.., batch)| batch.pads.remaining()).sum()
    }

    pub(crate) fn discard(&self, id: Digest) {
        lock(&self.admitted).retain(|(.., batch)| batch.pads.batch() != id);
    }

    pub(crate) fn clear(&self) {
        lock(&self.admitted).clear();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
