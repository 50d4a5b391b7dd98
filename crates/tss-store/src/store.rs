//! The store, as its users see it.

use std::{
    fmt,
    path::Path,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use redb::ReadableTable;
use tss_core::{Bytes, Digest, Effect, Error, PartyId, Result, Store, StoredShare, codec};

use crate::{
    Unlock,
    database::{Database, Files},
    failure::{Failure, Fallible},
    tables::{ALL, Header, Keys, LOG, META, RECORDS, RETIRED, SHARES, Table, under},
    writer::{self, Job},
};

/// One party's durable state. Updates from many threads share their commits.
pub struct DiskStore {
    pub(crate) database: Arc<Database>,
    writer: Option<(mpsc::Sender<Job>, JoinHandle<()>)>,
}

/// Changes that are applied together or not at all.
#[derive(Debug, Default)]
pub struct Update {
    /// If the store refuses it, nothing else is applied.
    pub effect: Option<Effect>,
    /// Your own note on the share that the effect keeps. It lasts as long as the share.
    pub label: Bytes,
    /// A key whose shares are all to go.
    pub erase: Option<Digest>,
    /// Your own values, or `None` to remove one. Their names are not encrypted.
    pub records: Vec<(String, Option<Bytes>)>,
    /// An entry for the end of the log.
    pub log: Option<Bytes>,
}

/// What is known of a share without opening it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labelled {
    /// As in [`StoredShare`].
    pub key: Digest,
    /// As in [`StoredShare`].
    pub epoch: u64,
    /// As in [`StoredShare`].
    pub sharing: Digest,
    /// See [`Update::label`].
    pub label: Bytes,
}

impl DiskStore {
    /// Makes an empty store for `owner`, in a directory that must not exist yet.
    pub fn create(path: &Path, owner: PartyId, unlock: &dyn Unlock) -> Result<Self> {
        let header = Header::encode(&Keys::random(owner), unlock)?;
        let fill = |transaction: &redb::WriteTransaction| {
            ALL.into_iter().try_for_each(|table| transaction.open_table(table).map(drop))?;
            transaction.open_table(META)?.insert(Header::NAME, &*header)?;
            Ok(Vec::new())
        };
        Database::create(path, fill, |_| Ok(()))?;
        Self::open(path, unlock)
    }

    /// Opens a store, and checks all of it. It fails if another process has it open.
    pub fn open(path: &Path, unlock: &dyn Unlock) -> Result<Self> {
        let database = Arc::new(Database::open(path, unlock)?);
        let ((jobs, queue), shared) = (mpsc::channel(), database.clone());
        let thread = thread::Builder::new().name("store".into());
        let thread = thread.spawn(move || writer::run(&shared, &queue)).map_err(Failure::from)?;
        Ok(Self { database, writer: Some((jobs, thread)) })
    }

    /// The party whose shares these are.
    pub fn owner(&self) -> PartyId {
        self.database.keys.owner
    }

    /// Returns once `update` would survive a crash.
    pub fn commit(&self, update: Update) -> Result<()> {
        let (tell, told) = mpsc::sync_channel(1);
        self.submit(update, move |result| drop(tell.send(result)));
        told.recv().unwrap_or_else(|_| Err(Error::Storage("its writer has stopped".into())))
    }

    /// As [`DiskStore::commit`], but returns at once. `done` is called on the store's own thread.
    pub fn submit(&self, update: Update, done: impl FnOnce(Result<()>) + Send + 'static) {
        if let Some((jobs, _)) = &self.writer {
            // If the writer has stopped, `done` is dropped, which tells its caller.
            jobs.send((update, Box::new(done))).ok();
        }
    }

    /// Every share of `key`, by rising epoch.
    pub fn shares(&self, key: Digest) -> Result<Vec<StoredShare>> {
        self.rows(SHARES, &key.0, |keys, files, name, row| {
            keys.open_share(name, row, &files.salts())
        })
    }

    /// The shares of one key, or of all, by key and then by rising epoch.
    pub fn labels(&self, key: Option<Digest>) -> Result<Vec<Labelled>> {
        let prefix = key.as_ref().map_or(&[][..], |key| &key.0);
        self.rows(SHARES, prefix, |keys, _, name, row| keys.open_label(name, row))
    }

    /// Whether `pool` is retired.
    pub fn is_retired(&self, pool: Digest) -> Result<bool> {
        Ok(!self.rows(RETIRED, &pool.0, |_, _, _, _| Ok(()))?.is_empty())
    }

    /// The record `name`.
    pub fn record(&self, name: &str) -> Result<Option<Bytes>> {
        let (keys, name) = (&self.database.keys, name.as_bytes());
        Ok(self.database.with(|files| {
            let records = files.read()?.open_table(RECORDS)?;
            records.get(name)?.map(|row| keys.open(RECORDS, name, row.value())).transpose()
        })?)
    }

    /// The records whose names start with `prefix`, by the rest of their names.
    pub fn records(&self, prefix: &str) -> Result<Vec<(String, Bytes)>> {
        self.rows(RECORDS, prefix.as_bytes(), |keys, _, name, row| {
            let rest = String::from_utf8_lossy(&name[prefix.len()..]).into();
            Ok((rest, keys.open(RECORDS, name, row)?))
        })
    }

    /// Up to `count` entries of the log, from the number `first`. They are numbered from 1.
    pub fn log(&self, first: u64, count: usize) -> Result<Vec<(u64, Bytes)>> {
        Ok(self.database.with(|files| {
            let log = files.read()?.open_table(LOG)?;
            let rows = log.range(&first.to_be_bytes()[..]..)?.take(count).map(|row| {
                let (name, entry) = row?;
                let entry = self.database.keys.open(LOG, name.value(), entry.value())?;
                Ok((u64::from_be_bytes(codec::decode(name.value())?), entry))
            });
            rows.collect()
        })?)
    }

    fn rows<T>(
        &self,
        table: Table,
        prefix: &[u8],
        read: impl Fn(&Keys, &Files, &[u8], &[u8]) -> Fallible<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.database.with(|files| {
            under(&files.read()?.open_table(table)?, prefix, |name, row| {
                read(&self.database.keys, files, name, row).map(|row| rows.push(row))
            })
        })?;
        Ok(rows)
    }
}

impl Store for DiskStore {
    fn apply(&self, effect: Effect) -> Result<()> {
        match effect {
            Effect::Spend { pool, items } if items.is_empty() => {
                if self.is_retired(pool)? {
                    Err(Error::Retired)
                } else {
                    Ok(())
                }
            }
            effect => self.commit(Update { effect: Some(effect), ..Update::default() }),
        }
    }
}

/// Waits for what was submitted.
impl Drop for DiskStore {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.writer.take() {
            drop(jobs);
            thread.join().ok();
        }
    }
}

impl fmt::Debug for DiskStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DiskStore(of party {})", self.owner())
    }
}
