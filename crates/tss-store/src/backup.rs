//! A backup is a copy of the database at one moment, with the salts inside, under the same lock.

use std::path::Path;

use redb::{ReadTransaction, ReadableDatabase, WriteTransaction};
use tss_core::{Result, Seed};

use crate::{
    DiskStore, Unlock,
    database::{self, Database},
    failure::{Failure, Fallible},
    private,
    tables::{ALL, META, Raw, under},
};

const SALTS: Raw = b"salts";

impl DiskStore {
    /// Writes everything to a new, private file, while the store goes on working.
    pub fn backup(&self, path: &Path) -> Result<()> {
        let write = || -> Fallible<()> {
            let draft = tempfile::NamedTempFile::new_in(private::parent(path))?;
            // No salt is wiped while the files are borrowed, so these fit the snapshot.
            let (snapshot, salts) = self.database.with(|files| {
                let snapshot = files.read()?;
                Ok((
                    snapshot,
                    Vec::from_iter(files.salts().all().iter().flat_map(Seed::expose).copied()),
                ))
            })?;
            database::write_new(draft.reopen()?, |to| {
                copy(&snapshot, to)?;
                Ok(to.open_table(META)?.insert(SALTS, &*salts).map(drop)?)
            })?;
            draft.persist_noclobber(path).map_err(|failed| failed.error)?;
            Ok(private::sync_parent(path)?)
        };
        write().map_err(|failure| failure.while_trying(format!("write {path:?}")).into())
    }

    /// Makes a store from a backup, in a directory that must not exist yet.
    pub fn restore(backup: &Path, path: &Path, unlock: &dyn Unlock) -> Result<Self> {
        let fill = |to: &WriteTransaction| {
            let source = database::builder().open_read_only(backup).map_err(|error| {
                let error = redb::Error::from(error);
                Failure::new(format!("{backup:?} cannot be read as a backup: {error}"))
            })?;
            copy(&source.begin_read()?, to)?;
            let mut meta = to.open_table(META)?;
            let is_none = || Failure::new(format!("{backup:?} is not a backup"));
            Ok(meta.remove(SALTS)?.ok_or_else(is_none)?.value().to_vec())
        };
        Database::create(path, fill, |draft| Database::open(draft, unlock).map(drop))?;
        Self::open(path, unlock)
    }
}

fn copy(from: &ReadTransaction, to: &WriteTransaction) -> Fallible<()> {
    ALL.into_iter().try_for_each(|table| {
        let mut rows = to.open_table(table)?;
        under(&from.open_table(table)?, &[], |name, value| {
            Ok(rows.insert(name, value).map(drop)?)
        })
    })
}
