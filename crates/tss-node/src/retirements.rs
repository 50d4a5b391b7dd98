//! Which keys have a retired share or set-up. The store knows the pools, but not whose they are.

use std::sync::{Arc, Mutex};

use tss_core::{Digest, Error, Result};
use tss_store::DiskStore;

use crate::{keys::Record, lock};

pub(crate) struct Retirements {
    store: Arc<DiskStore>,
    /// The keys that running sessions have retired, perhaps only for the length of a check.
    pub(crate) checking: Mutex<Vec<Digest>>,
}

impl Retirements {
    pub(crate) fn new(store: Arc<DiskStore>) -> Self {
        Self { store, checking: Mutex::default() }
    }

    /// Notes the `sharing` in which something of `key` is retired, or that nothing is.
    pub(crate) fn record(key: Digest, sharing: Option<Digest>) -> Record {
        (name(key), sharing.map(|sharing| sharing.0[..].into()))
    }

    pub(crate) fn has(&self, key: Digest) -> Result<bool> {
        let checking = lock(&self.checking);
        Ok(!checking.contains(&key) && self.store.record(&name(key))?.is_some())
    }

    /// A set-up belongs to one sharing, so each other sharing would give a cheater another try.
    pub(crate) fn admit(&self, key: Digest, sharing: Digest) -> Result<()> {
        let retired_in = self.store.record(&name(key))?;
        retired_in.is_none_or(|it| *it == sharing.0).ok_or(Error::Retired)
    }
}

fn name(key: Digest) -> String {
    format!("retired/{key}")
}
