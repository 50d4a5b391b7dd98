//! The two open files of a store.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError, RwLock},
};

use redb::{ReadTransaction, ReadableDatabase, WriteTransaction, backends::FileBackend};

use crate::{
    Unlock,
    failure::{Failure, Fallible},
    private,
    salts::Salts,
    tables::{Header, Keys, META, SHARES, ShareRow, under},
};

const DATABASE: &str = "store.redb";
const SALTS: &str = "salts";
const LOCK: &str = "lock";

const CACHE_BYTES: usize = 16 << 20;

pub(crate) struct Database {
    path: PathBuf,
    pub(crate) keys: Keys,
    /// Empty after an I/O error, until the files open again. Wiping a salt takes the write lock, so
    /// that no reader finds a share without its salt.
    files: RwLock<Option<Files>>,
    _lock: File,
}

pub(crate) struct Files {
    tables: redb::Database,
    salts: Mutex<Salts>,
}

impl Database {
    /// Makes the directory whole or not at all. `fill` writes the tables, and gives the salts.
    pub(crate) fn create(
        path: &Path,
        fill: impl FnOnce(&WriteTransaction) -> Fallible<Vec<u8>>,
        check: impl FnOnce(&Path) -> Fallible<()>,
    ) -> Fallible<()> {
        if path.exists() {
            return Err(Failure::new(format!("{path:?} exists already")));
        }
        let draft = tempfile::tempdir_in(private::parent(path))?;
        private::restrict(draft.path())?;
        let salts = write_new(private::new_file(&draft.path().join(DATABASE))?, fill)?;
        let mut file = private::new_file(&draft.path().join(SALTS))?;
        file.write_all(&salts).and_then(|()| file.sync_all())?;
        check(draft.path())?;
        private::sync_parent(&draft.path().join(SALTS))?;
        fs::rename(draft.path(), path)?;
        Ok(private::sync_parent(path)?)
    }

    pub(crate) fn open(path: &Path, unlock: &dyn Unlock) -> Fallible<Self> {
        if !path.is_dir() {
            return Err(Failure::new(format!("there is none at {path:?}")));
        }
        let lock = File::create(path.join(LOCK))?;
        lock.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => {
                Failure::new(format!("another process has {path:?} open"))
            }
            fs::TryLockError::Error(error) => error.into(),
        })?;
        let files = Files::open(path)?;
        ["", DATABASE, SALTS, LOCK].iter().try_for_each(|it| private::restrict(&path.join(it)))?;
        let keys = Header::read(&files.read()?.open_table(META)?)?.unlock(unlock)?;
        files.check(&keys)?;
        Ok(Self { path: path.into(), keys, files: RwLock::new(Some(files)), _lock: lock })
    }

    pub(crate) fn with<T>(&self, work: impl FnOnce(&Files) -> Fallible<T>) -> Fallible<T> {
        loop {
            if let Some(files) = &*self.files.read().unwrap_or_else(PoisonError::into_inner) {
                return work(files);
            }
            let mut files = self.files.write().unwrap_or_else(PoisonError::into_inner);
            if files.is_none() {
                let reopened = Files::open(&self.path)?;
                reopened.check(&self.keys)?;
                *files = Some(reopened);
            }
        }
    }

    /// After an I/O error redb refuses all work until it is opened again.
    pub(crate) fn close(&self) {
        *self.files.write().unwrap_or_else(PoisonError::into_inner) = None;
    }

    pub(crate) fn wipe(&self, slots: Vec<u32>) -> Fallible<()> {
        let files = self.files.write().unwrap_or_else(PoisonError::into_inner);
        Ok(files.as_ref().map_or(Ok(()), |files| files.salts().wipe(slots))?)
    }
}

impl Files {
    fn open(path: &Path) -> Fallible<Self> {
        if let Some(name) = [DATABASE, SALTS].iter().find(|name| !path.join(name).is_file()) {
            return Err(Failure::damaged(format!("its file {name} is missing")));
        }
        let salts = Salts::read(File::options().read(true).write(true).open(path.join(SALTS))?)?;
        Ok(Self { tables: builder().open(path.join(DATABASE))?, salts: Mutex::new(salts) })
    }

    /// Requires that every share decrypts. Only then does it wipe the salts that a crash left over.
    fn check(&self, keys: &Keys) -> Fallible<()> {
        let mut salts = self.salts();
        let mut unused = BTreeSet::from_iter(0..salts.all().len() as u32);
        under(&self.read()?.open_table(SHARES)?, &[], |name, value| {
            unused.remove(&ShareRow::parse(value)?.slot);
            keys.open_share(name, value, &salts).map(drop)
        })?;
        Ok(salts.wipe(unused)?)
    }

    pub(crate) fn read(&self) -> Fallible<ReadTransaction> {
        Ok(self.tables.begin_read()?)
    }

    pub(crate) fn write(&self) -> Fallible<WriteTransaction> {
        begin_write(&self.tables)
    }

    pub(crate) fn salts(&self) -> MutexGuard<'_, Salts> {
        self.salts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
    builder
}

/// Makes a database in an empty file.
pub(crate) fn write_new<T>(
    file: File,
    fill: impl FnOnce(&WriteTransaction) -> Fallible<T>,
) -> Fallible<T> {
    let mut tables = builder().create_with_backend(FileBackend::new(file))?;
    let transaction = begin_write(&tables)?;
    let output = fill(&transaction)?;
    transaction.commit()?;
    tables.compact(redb::CompactionMode::Balanced).map_err(redb::Error::from)?;
    Ok(tables.close().map(|()| output)?)
}

fn begin_write(tables: &redb::Database) -> Fallible<WriteTransaction> {
    let mut transaction = tables.begin_write()?;
    // With one phase, damage to the last commit would pass for a crash, and be rolled back unseen.
    transaction.set_two_phase_commit(true);
    Ok(transaction)
}
