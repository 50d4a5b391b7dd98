//! Attempts that are ready, in batches. Each batch is a set-up of its own, with fresh keys, for one set of
//! signers. It lives in memory only, so no restart or backup brings an attempt back.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde::{Deserialize, Serialize};
use tss_core::{Channel, Digest, Parties, Result};
use tss_mldsa::{Level, ring::N, threshold::Share};
use tss_mpc::{Cost, Engine, Factory, Interactive};

use crate::computation::{Attempt, KeyCheck, SharedKey};

/// The memory for one key's attempts: 4 GiB, or about 70 signatures by two. Past it the oldest go.
pub const MAX_STOCK_BYTES: u64 = 4 << 30;

/// The memory of one attempt. Its tables and triples hold 118 bits for each coefficient.
pub(crate) fn attempt_bytes(level: Level, signers: &Parties) -> u64 {
    ((level.l() + level.k()) * N * 124 * (32 * signers.len() - 31)) as u64
}

/// The attempts of one turn, as the first signer names them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pick {
    pub(crate) batch: Digest,
    pub(crate) attempts: Range<u32>,
}

/// Attempts that have left the stock for good.
pub(crate) struct Taken {
    pub(crate) engine: Arc<Engine>,
    pub(crate) key: Arc<SharedKey>,
    pub(crate) attempts: Vec<Attempt<Interactive>>,
}

struct Batch {
    signers: Parties,
    engine: Arc<Engine>,
    key: Arc<SharedKey>,
    attempts: Vec<Option<Attempt<Interactive>>>,
}

impl Batch {
    fn left(&self) -> usize {
        if self.engine.is_retired() { 0 } else { self.attempts.iter().flatten().count() }
    }

    fn take(&mut self, attempts: &Range<u32>) -> Option<Taken> {
        let slots = self.attempts.get_mut(attempts.start as usize..attempts.end as usize)?;
        let attempts = slots.iter_mut().map(Option::take).collect::<Option<_>>()?;
        Some(Taken { engine: self.engine.clone(), key: self.key.clone(), attempts })
    }
}

/// The oldest batch comes first.
#[derive(Default)]
pub(crate) struct Stock(Mutex<VecDeque<Batch>>);

impl Stock {
    /// Makes a batch among the parties of `channel`.
    pub(crate) async fn replenish(
        &self,
        channel: &Channel,
        share: &Share,
        count: usize,
    ) -> Result<()> {
        let (package, signers) = (share.package(), channel.parties());
        let (level, cost) = (package.level(), Cost { parties: signers.len() });
        let mut factory = Factory::new(channel).await?;
        factory.expect(
            Attempt::<Interactive>::cost(cost, level, count) + KeyCheck::<Interactive>::cost(cost),
        );
        let attempts = Attempt::prepare(&mut factory, package.verifying_key(), count).await?;
        let check = KeyCheck::<Interactive>::prepare(&mut factory, 1).await?.remove(0);
        let masks = factory.random_numbers(level.l() * N).await?;
        let engine = factory.finish()?;
        let key = check
            .input(&engine, &channel.child("key", 0), package, masks, &share.additive(signers))
            .await?;

        // The first signer files it last, so that no other session picks it before all have it.
        let leader = signers.as_slice()[0];
        if channel.me() == leader {
            channel.receive_all::<()>("stocked", &channel.peers()).await?;
        }
        let attempts = attempts.into_iter().map(Some).collect();
        let mut batches = self.batches();
        batches.push_back(Batch { signers: signers.clone(), engine, key: Arc::new(key), attempts });
        let bytes = |batch: &Batch| batch.left() as u64 * attempt_bytes(level, &batch.signers);
        while batches.iter().map(bytes).sum::<u64>() > MAX_STOCK_BYTES {
            batches.pop_front();
        }
        if channel.me() == leader { Ok(()) } else { channel.send("stocked", leader, &()) }
    }

    /// The first signer's choice of up to `count` attempts.
    pub(crate) fn pick(&self, signers: &Parties, count: usize) -> Option<(Pick, Taken)> {
        let mut batches = self.batches();
        let batch = batches.iter_mut().find(|batch| batch.signers == *signers)?;
        let first = batch.attempts.len()
            - batch.attempts.iter().rev().take_while(|slot| slot.is_some()).count();
        let attempts = first as u32..batch.attempts.len().min(first + count) as u32;
        batch.take(&attempts).map(|taken| (Pick { batch: batch.engine.id(), attempts }, taken))
    }

    /// What the first signer picked, if it is all here.
    pub(crate) fn take(&self, signers: &Parties, pick: &Pick) -> Option<Taken> {
        let mut batches = self.batches();
        let batch = batches
            .iter_mut()
            .find(|batch| batch.engine.id() == pick.batch && batch.signers == *signers)?;
        batch.take(&pick.attempts)
    }

    pub(crate) fn discard(&self, signers: &Parties, batch: Digest) {
        self.batches().retain(|kept| kept.engine.id() != batch || kept.signers != *signers);
    }

    pub(crate) fn clear(&self) {
        self.batches().clear();
    }

    pub(crate) fn left(&self, signers: &Parties) -> usize {
        self.batches().iter().filter(|batch| batch.signers == *signers).map(Batch::left).sum()
    }

    /// Those that are neither used up nor retired.
    fn batches(&self) -> MutexGuard<'_, VecDeque<Batch>> {
        let mut batches = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        batches.retain(|batch| batch.left() > 0);
        batches
    }
}
