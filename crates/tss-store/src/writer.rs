//! The one thread that writes. Whatever arrives during a commit shares the next.

use std::{
    collections::HashMap,
    iter,
    ops::Range,
    sync::mpsc::Receiver,
    thread,
    time::{Duration, Instant},
};

use redb::{ReadableTable, WriteTransaction};
use tss_core::{Digest, Effect, Error, Result, codec};

use crate::{
    Update,
    database::{Database, Files},
    failure::{Failure, Fallible},
    tables::{Keys, LOG, RECORDS, RETIRED, Raw, SHARES, SPENT, ShareRow, under},
};

pub(crate) type Job = (Update, Box<dyn FnOnce(Result<()>) + Send>);

/// While this many share a commit, the store is busy, and commits no oftener than [`PACE`].
const CROWD: usize = 4;
const PACE: Duration = Duration::from_millis(10);

/// The sharings that were here when each run began. A run does not outlive the process.
type Runs = HashMap<(Digest, Digest), Vec<Digest>>;

pub(crate) fn run(database: &Database, jobs: &Receiver<Job>) {
    let mut runs = Runs::new();
    while let Ok(first) = jobs.recv() {
        let (updates, waiters): (Vec<_>, Vec<_>) = iter::once(first).chain(jobs.try_iter()).unzip();
        let (started, is_crowded) = (Instant::now(), updates.len() >= CROWD);
        let committed = database.with(|files| commit(files, &database.keys, &mut runs, updates));
        let wiped = committed.and_then(|(results, erased)| match erased.is_empty() {
            true => Ok(results),
            false => database.wipe(erased).map(|()| results),
        });
        let results = wiped.unwrap_or_else(|Failure(error)| {
            database.close();
            vec![Err(error); waiters.len()]
        });
        waiters.into_iter().zip(results).for_each(|(tell, result)| tell(result));
        if is_crowded {
            thread::sleep(PACE.saturating_sub(started.elapsed()));
        }
    }
}

/// Also gives the slots of the shares that it erased.
fn commit(
    files: &Files,
    keys: &Keys,
    runs: &mut Runs,
    updates: Vec<Update>,
) -> Fallible<(Vec<Result<()>>, Vec<u32>)> {
    let transaction = files.write()?;
    let has_shares = updates.iter().any(|update| matches!(update.effect, Some(Effect::Keep(_))));
    let mut group = Group::open(&transaction, files, keys, runs)?;
    let results = updates.into_iter().map(|update| group.apply(update)).collect::<Fallible<_>>()?;
    let erased = std::mem::take(&mut group.erased);
    drop(group);
    if has_shares {
        files.salts().sync()?;
    }
    transaction.commit()?;
    Ok((results, erased))
}

type Rows<'a> = redb::Table<'a, Raw, Raw>;

struct Group<'a> {
    files: &'a Files,
    keys: &'a Keys,
    runs: &'a mut Runs,
    erased: Vec<u32>,
    shares: Rows<'a>,
    spent: Rows<'a>,
    retired: Rows<'a>,
    records: Rows<'a>,
    log: Rows<'a>,
}

impl<'a> Group<'a> {
    fn open(
        transaction: &'a WriteTransaction,
        files: &'a Files,
        keys: &'a Keys,
        runs: &'a mut Runs,
    ) -> Fallible<Self> {
        Ok(Self {
            files,
            keys,
            runs,
            erased: Vec::new(),
            shares: transaction.open_table(SHARES)?,
            spent: transaction.open_table(SPENT)?,
            retired: transaction.open_table(RETIRED)?,
            records: transaction.open_table(RECORDS)?,
            log: transaction.open_table(LOG)?,
        })
    }

    /// The inner error refuses this update alone, before any of it is written.
    fn apply(&mut self, update: Update) -> Fallible<Result<()>> {
        if let Some(effect) = update.effect
            && let Some(refusal) = self.effect(effect, &update.label)?
        {
            return Ok(Err(refusal));
        }
        if let Some(key) = update.erase {
            self.erase(key, |_, _| true)?;
        }
        for (name, value) in update.records {
            let name = name.as_bytes();
            match value {
                Some(value) => {
                    self.records.insert(name, &*self.keys.seal(RECORDS, name, &value))?
                }
                None => self.records.remove(name)?,
            };
        }
        if let Some(entry) = update.log {
            let last = self.log.last()?.map(|(name, _)| codec::decode(name.value())).transpose()?;
            let name = (last.map_or(0, u64::from_be_bytes) + 1).to_be_bytes();
            self.log.insert(&name[..], &*self.keys.seal(LOG, &name, &entry))?;
        }
        Ok(Ok(()))
    }

    fn effect(&mut self, effect: Effect, label: &[u8]) -> Fallible<Option<Error>> {
        match effect {
            Effect::Keep(share) => {
                let row = self.keys.seal_share(&share, label, &mut self.files.salts())?;
                if let Some(old) = self.shares.insert(&*ShareRow::name(&share), &*row)? {
                    self.erased.push(ShareRow::parse(old.value())?.slot);
                }
            }
            Effect::Begin { key, run } => {
                let present = self.names(key)?.into_iter().map(|(_, _, sharing)| sharing).collect();
                self.runs.insert((key, run), present);
            }
            Effect::Finish { key, run, epoch: new } => {
                let earlier = self.runs.remove(&(key, run)).unwrap_or_default();
                self.erase(key, |epoch, it| epoch < new || epoch == new && earlier.contains(&it))?;
            }
            Effect::Spend { pool, .. } | Effect::Retire { pool }
                if self.retired.get(&pool.0[..])?.is_some() =>
            {
                return Ok(Some(Error::Retired));
            }
            Effect::Spend { pool, items } => return self.spend(pool, items),
            Effect::Retire { pool } => drop(self.retired.insert(&pool.0[..], &[][..])?),
            Effect::Revive { pool } => drop(self.retired.remove(&pool.0[..])?),
        }
        Ok(None)
    }

    /// Runs that touch are joined, so that a batch ends as one row.
    fn spend(&mut self, pool: Digest, mut items: Range<u32>) -> Fallible<Option<Error>> {
        if items.is_empty() {
            return Ok(None);
        }
        let name = |start: u32| [&pool.0[..], &start.to_be_bytes()].concat();
        let number = |bytes: &[u8]| codec::decode(bytes).map(u32::from_be_bytes);
        if let Some(before) = self.spent.range(&*name(0)..&*name(items.end))?.next_back() {
            let (start, end) = before?;
            let before = number(&start.value()[pool.0.len()..])?..number(end.value())?;
            if before.end > items.start {
                return Ok(Some(Error::Storage("single-use material was spent before".into())));
            } else if before.end == items.start {
                items.start = before.start;
            }
        }
        if let Some(after) = self.spent.remove(&*name(items.end))? {
            items.end = number(after.value())?;
        }
        self.spent.insert(&*name(items.start), &items.end.to_be_bytes()[..])?;
        Ok(None)
    }

    fn erase(&mut self, key: Digest, is_old: impl Fn(u64, Digest) -> bool) -> Fallible<()> {
        for (name, epoch, sharing) in self.names(key)? {
            if is_old(epoch, sharing)
                && let Some(old) = self.shares.remove(&*name)?
            {
                self.erased.push(ShareRow::parse(old.value())?.slot);
            }
        }
        Ok(())
    }

    fn names(&self, key: Digest) -> Fallible<Vec<(Vec<u8>, u64, Digest)>> {
        let mut names = Vec::new();
        under(&self.shares, &key.0, |name, _| {
            let (_, epoch, sharing) = ShareRow::parse_name(name)?;
            names.push((name.to_vec(), epoch, sharing));
            Ok(())
        })?;
        Ok(names)
    }
}
