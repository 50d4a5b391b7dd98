//! Attempts that are ready, in batches. Each batch is a set-up of its own, with fresh keys, for one set of
//! parties. It lives in memory only, so no restart or backup brings an attempt back.

use std::{
    collections::VecDeque,
    fmt,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde::{Deserialize, Serialize};
use tss_core::{Channel, Digest, Error, Parties, Result};
use tss_mldsa::{ring::N, threshold::Package};
use tss_mpc::{Cost, Engine, Evaluator, Factory};

use super::{Attempt, KeyCheck};

/// The memory for one key's attempts: 4 GiB, or 50 to 70 signatures between two. Past it the oldest go.
pub const MAX_STOCK_BYTES: u64 = 4 << 30;

/// How one profile makes and keeps its attempts.
pub trait Supply: Sized + Sync {
    /// What evaluates the comparisons.
    type Evaluator: Evaluator;

    /// What gives an attempt the key.
    type Key: Send;

    /// The shared bits that an attempt keeps for each coefficient, or their like in memory.
    const BITS: usize;

    /// The key's public data.
    fn package(&self) -> &Package;

    /// Where the attempts are.
    fn stock(&self) -> &Stock<Self>;

    /// The key checks in a batch of so many `attempts`.
    fn key_checks(attempts: usize) -> usize;

    /// One for each of so many `attempts`.
    fn keys(
        &self,
        engine: &Engine,
        channel: &Channel,
        checks: Vec<KeyCheck<Self::Evaluator>>,
        attempts: usize,
    ) -> impl Future<Output = Result<Vec<Self::Key>>> + Send;
}

/// The attempts of one turn, as the first party names them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pick {
    pub(super) batch: Digest,
    pub(super) attempts: Range<u32>,
}

type Item<S> = (Attempt<<S as Supply>::Evaluator>, <S as Supply>::Key);

/// Attempts that have left the stock for good.
pub(super) type Taken<S> = (Arc<Engine>, Vec<Item<S>>);

struct Batch<S: Supply> {
    parties: Parties,
    engine: Arc<Engine>,
    items: Vec<Option<Item<S>>>,
}

impl<S: Supply> Batch<S> {
    fn left(&self) -> usize {
        if self.engine.is_retired() { 0 } else { self.items.iter().flatten().count() }
    }

    fn take(&mut self, attempts: &Range<u32>) -> Option<Taken<S>> {
        let slots = self.items.get_mut(attempts.start as usize..attempts.end as usize)?;
        Some((self.engine.clone(), slots.iter_mut().map(Option::take).collect::<Option<_>>()?))
    }
}

/// One party's batches for one key, the oldest first. Sessions may use it at once.
pub struct Stock<S: Supply>(Mutex<VecDeque<Batch<S>>>);

impl<S: Supply> Stock<S> {
    /// Refuses a batch of no attempts, or of more than `parties` can keep.
    pub fn check_size(package: &Package, parties: &Parties, attempts: usize) -> Result<()> {
        let most = MAX_STOCK_BYTES / Self::attempt_bytes(package, parties);
        let refused = || {
            Error::misuse(format!("these parties can keep 1 to {most} attempts, not {attempts}"))
        };
        (1..=most).contains(&(attempts as u64)).ok_or_else(refused)
    }

    /// Makes a batch among the parties of `channel`.
    pub async fn replenish(supply: &S, channel: &Channel, count: usize) -> Result<()> {
        let (package, parties, checks) =
            (supply.package(), channel.parties(), S::key_checks(count));
        let (level, cost) = (package.level(), Cost { parties: parties.len() });
        let mut factory = Factory::new(channel).await?;
        factory.expect(
            Attempt::<S::Evaluator>::cost(cost, level, count)
                + checks * KeyCheck::<S::Evaluator>::cost(cost),
        );
        let attempts = Attempt::prepare(&mut factory, package.verifying_key(), count).await?;
        let checks = KeyCheck::prepare(&mut factory, level, checks).await?;
        let engine = factory.finish()?;
        let keys = supply.keys(&engine, &channel.child("key", 0), checks, count).await?;

        // The first party files it last, so that no other session picks it before all have it.
        let leader = parties.as_slice()[0];
        if channel.me() == leader {
            channel.receive_all::<()>("stocked", &channel.peers()).await?;
        }
        let (items, mut batches) =
            (attempts.into_iter().zip(keys).map(Some).collect(), supply.stock().batches());
        batches.push_back(Batch { parties: parties.clone(), engine, items });
        let bytes =
            |batch: &Batch<S>| batch.left() as u64 * Self::attempt_bytes(package, &batch.parties);
        while batches.iter().map(bytes).sum::<u64>() > MAX_STOCK_BYTES {
            batches.pop_front();
        }
        if channel.me() == leader { Ok(()) } else { channel.send("stocked", leader, &()) }
    }

    /// How many attempts are here for `parties`.
    pub fn left(&self, parties: &Parties) -> usize {
        self.batches().iter().filter(|batch| batch.parties == *parties).map(Batch::left).sum()
    }

    /// Erases them all.
    pub fn clear(&self) {
        self.batches().clear();
    }

    /// The first party's choice of up to `count` attempts.
    pub(super) fn pick(&self, parties: &Parties, count: usize) -> Option<(Pick, Taken<S>)> {
        let mut batches = self.batches();
        let batch = batches.iter_mut().find(|batch| batch.parties == *parties)?;
        let first =
            batch.items.len() - batch.items.iter().rev().take_while(|slot| slot.is_some()).count();
        let attempts = first as u32..batch.items.len().min(first + count) as u32;
        batch.take(&attempts).map(|taken| (Pick { batch: batch.engine.id(), attempts }, taken))
    }

    /// What the first party picked, if it is all here.
    pub(super) fn take(&self, parties: &Parties, pick: &Pick) -> Option<Taken<S>> {
        let is_picked =
            |batch: &&mut Batch<S>| batch.engine.id() == pick.batch && batch.parties == *parties;
        self.batches().iter_mut().find(is_picked)?.take(&pick.attempts)
    }

    pub(super) fn discard(&self, parties: &Parties, batch: Digest) {
        self.batches().retain(|kept| kept.engine.id() != batch || kept.parties != *parties);
    }

    fn attempt_bytes(package: &Package, parties: &Parties) -> u64 {
        ((package.level().l() + package.level().k()) * N * S::BITS * (32 * parties.len() - 31))
            as u64
    }

    /// Those that are neither used up nor retired.
    fn batches(&self) -> MutexGuard<'_, VecDeque<Batch<S>>> {
        let mut batches = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        batches.retain(|batch| batch.left() > 0);
        batches
    }
}

impl<S: Supply> Default for Stock<S> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<S: Supply> fmt::Debug for Stock<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stock({} batches)", self.batches().len())
    }
}
