//! A node's directory.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Read},
    path::{Path, PathBuf},
    str::FromStr,
};

use tss_core::{Identity, PartyId, codec::Format, scheme::Scheme};
use tss_store::{DiskStore, Unlock, Update};
use tss_transport::public_identity;

use crate::{
    Config, Failure, Kind, Machine, Name, Result, approvals::Approvals, failure::require,
    system_rng,
};

const IDENTITY: &str = "identity";
const IDENTITY_FORMAT: Format = Format { name: "tss identity", version: 1 };
/// Above a roster of the most machines.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// A directory with one machine's `store`, its `roster.toml`, and any `policy.toml` and `nats.creds`.
#[derive(Clone, Debug)]
pub struct Home(pub PathBuf);

impl Home {
    /// Makes a machine with a fresh identity. It also writes its entry to `machine.toml`.
    pub fn create(
        &self,
        id: PartyId,
        name: Name,
        role: &str,
        address: Option<&str>,
        unlock: &dyn Unlock,
    ) -> Result<Machine> {
        let identity = Identity::random(&mut system_rng());
        let machine = Machine::new(id, name, role, address, public_identity(&identity))?;
        self.install(|path| {
            let records = vec![(IDENTITY.into(), Some(IDENTITY_FORMAT.encode(&identity.0)))];
            DiskStore::create(path, id, unlock)?.commit(Update { records, ..Update::default() })?;
            let entry = self.0.join("machine.toml");
            fs::write(&entry, machine.to_string()).map_err(|error| unwritable(&entry, error))
        })?;
        Ok(machine)
    }

    /// Makes a machine from its backup. Approvals do not come back, since they may have been used.
    pub fn restore(&self, backup: &Path, unlock: &dyn Unlock) -> Result<PartyId> {
        self.install(|path| {
            let store = DiskStore::restore(backup, path, unlock)?;
            let records = Approvals::forgetting_all(&store)?;
            store.commit(Update { records, ..Update::default() })?;
            Ok(store.owner())
        })
    }

    /// Opens the store. It fails while a node has it.
    pub fn open(&self, unlock: &dyn Unlock) -> Result<DiskStore> {
        self.require_store()?;
        Ok(DiskStore::open(&self.store(), unlock)?)
    }

    /// Reads the files, and then opens the store with what `unlock` gives.
    pub fn config<E: From<Failure>>(
        &self,
        schemes: &[&'static dyn Scheme],
        unlock: impl FnOnce() -> Result<Box<dyn Unlock>, E>,
    ) -> Result<Config, E> {
        self.require_store()?;
        let present = |name| Some(self.0.join(name)).filter(|path| path.symlink_metadata().is_ok());
        Ok(Config {
            roster: parse(&self.0.join("roster.toml"))?,
            policy: present("policy.toml")
                .map(|path| parse(&path))
                .transpose()?
                .unwrap_or_default(),
            store: self.open(&*unlock()?)?,
            schemes: schemes.into(),
            listen: None,
            broker_credentials: present("nats.creds"),
            attestation: None,
        })
    }

    /// Where a running node takes its operator's commands.
    pub fn socket(&self) -> PathBuf {
        // The store's directory is private, whatever this one is.
        self.store().join("socket")
    }

    /// Fails if there is a machine here.
    pub fn require_empty(&self) -> Result<()> {
        let is_empty = self.store().symlink_metadata().is_err();
        require(is_empty, || format!("{:?} has a store already; choose another directory", self.0))
    }

    /// Fails unless there is a machine here.
    pub fn require_store(&self) -> Result<()> {
        require(self.store().exists(), || {
            format!("{:?} has no store; `tss init` makes one", self.0)
        })
    }

    fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    /// The store gets its name only once it is whole.
    fn install<T>(&self, make: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        self.require_empty()?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let failed = |error| unwritable(&self.0, error);
        builder.recursive(true).create(&self.0).map_err(failed)?;
        let scratch = tempfile::tempdir_in(&self.0).map_err(failed)?;
        let made = make(&scratch.path().join("store"))?;
        fs::rename(scratch.path().join("store"), self.store()).map_err(failed)?;
        #[cfg(unix)]
        File::open(&self.0).and_then(|directory| directory.sync_all()).map_err(failed)?;
        Ok(made)
    }
}

pub(crate) fn identity(store: &DiskStore) -> Result<Identity> {
    let missing = || Kind::Storage.because("the store has no identity");
    Ok(Identity(IDENTITY_FORMAT.decode(&store.record(IDENTITY)?.ok_or_else(missing)?)?))
}

fn parse<T: FromStr<Err = Failure>>(path: &Path) -> Result<T> {
    let mut text = String::new();
    let read =
        File::open(path).and_then(|it| it.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
    read.map_err(|error| Kind::Usage.because(format!("cannot read {path:?}: {error}")))?;
    require(text.len() as u64 <= MAX_FILE_BYTES, || format!("{path:?} is over 16 MiB"))?;
    text.parse().map_err(|failure: Failure| failure.within(format!("{path:?}")))
}

fn unwritable(path: &Path, error: io::Error) -> Failure {
    Kind::Storage.because(format!("cannot write to {path:?}: {error}"))
}
