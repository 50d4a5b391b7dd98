//! The batches of pads that each party keeps, in memory only.
//!
//! A host can roll back or clone whatever its enclave seals, so the enclave seals nothing. A
//! signer's pads are useless without that one running enclave, so it stores none either.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use tss_core::{Digest, Parties, PartyId, Rng, Seed, codec::List};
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

impl EnclaveBatch {
    fn serves(&self, signers: &Parties) -> bool {
        self.record.dkg.dealings.dealers().includes(signers)
    }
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
    batches: Vec<(u64, Arc<EnclaveBatch>)>,
}

impl EnclavePool {
    pub(crate) fn admit(&self, batch: Arc<EnclaveBatch>, rng: &mut Rng) -> Admission {
        let mut pool = lock(&self.0);
        // A session that still holds an empty batch may yet need the signers' side of it.
        pool.batches.retain(|(_, old)| old.pads.remaining() > 0 || Arc::strong_count(old) > 1);
        let mut room = MAX_PADS - batch.pads.remaining();
        let fits = |(_, old): &&(u64, Arc<EnclaveBatch>)| {
            room.checked_sub(old.pads.remaining()).inspect(|&left| room = left).is_some()
        };
        let kept = pool.batches.iter().rev().take(MAX_BATCHES - 1).take_while(fits).count();
        let dropped = pool.batches.len() - kept;
        pool.batches.drain(..dropped);

        let (serial, live) =
            (pool.admitted, pool.batches.iter().map(|(serial, _)| *serial).collect());
        pool.admitted += 1;
        pool.batches.push((serial, batch));
        let id = *pool.id.get_or_insert_with(|| Digest(*Seed::random(rng).expose()));
        Admission { pool: id, serial, live }
    }

    /// Up to `count` pads from the oldest batch that `signers` are all in.
    pub(crate) fn draw(
        &self,
        signers: &Parties,
        count: usize,
    ) -> Option<(Arc<EnclaveBatch>, SpentPads)> {
        let pool = lock(&self.0);
        let mut usable = pool.batches.iter().filter(|(_, batch)| batch.serves(signers));
        usable.find_map(|(_, batch)| Some((batch.clone(), batch.pads.take_next(count)?)))
    }

    pub(crate) fn remaining(&self, signers: &Parties) -> usize {
        let pool = lock(&self.0);
        let usable = pool.batches.iter().filter(|(_, batch)| batch.serves(signers));
        usable.map(|(_, batch)| batch.pads.remaining()).sum()
    }

    pub(crate) fn discard(&self, batch: Digest) {
        lock(&self.0).batches.retain(|(_, kept)| kept.pads.batch() != batch);
    }

    /// Drops all the batches of a signer who has restarted.
    pub(crate) fn discard_all_of(&self, signer: PartyId) {
        lock(&self.0).batches.retain(|(_, batch)| !batch.serves(&signer.into()));
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).batches.clear();
    }
}

#[derive(Default)]
pub(crate) struct SignerPool(Mutex<Vec<(Digest, u64, Arc<SignerBatch>)>>);

impl SignerPool {
    pub(crate) fn admit(
        &self,
        batch: Arc<SignerBatch>,
        Admission { pool, serial, live }: Admission,
    ) {
        let mut batches = lock(&self.0);
        batches.retain(|(its_pool, its_serial, _)| {
            *its_pool == pool && (*its_serial > serial || live.binary_search(its_serial).is_ok())
        });
        batches.push((pool, serial, batch));
    }

    pub(crate) fn find(&self, id: Digest) -> Option<Arc<SignerBatch>> {
        let batches = lock(&self.0);
        batches.iter().map(|(.., batch)| batch).find(|batch| batch.pads.batch() == id).cloned()
    }

    /// An upper bound, since others may have spent some of them.
    pub(crate) fn remaining(&self) -> usize {
        lock(&self.0).iter().map(|(.., batch)| batch.pads.remaining()).sum()
    }

    pub(crate) fn discard(&self, id: Digest) {
        lock(&self.0).retain(|(.., batch)| batch.pads.batch() != id);
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
