//! The store as one session sees it: it reaches only the shares of the key that was approved.

use std::sync::{Arc, Mutex};

use tss_core::{Digest, Effect, Error, Result, Store, StoredShare};
use tss_store::Update;

use super::Case;
use crate::{
    KeyInfo,
    keys::{Entry, Sharing},
    lock,
    retirements::Retirements,
};

pub(crate) struct Effects {
    case: Arc<Case>,
    /// The sharing that it works on.
    sharing: Option<Digest>,
    /// The pools that it has retired.
    retired: Mutex<Vec<Digest>>,
}

impl Effects {
    pub(crate) fn new(case: &Arc<Case>, sharing: Option<Digest>) -> Arc<Self> {
        Arc::new(Self { case: case.clone(), sharing, retired: Mutex::default() })
    }

    fn apply_noting(&self, effect: Effect, key: Digest, retired_in: Option<Digest>) -> Result<()> {
        let records = vec![Retirements::record(key, retired_in)];
        self.case.node.store.commit(Update { effect: Some(effect), records, ..Update::default() })
    }

    fn key(&self) -> Result<Digest> {
        let request = &self.case.request;
        let key = request.key.filter(|_| request.action.changes_shares());
        key.ok_or(Error::misuse("this session may replace no shares"))
    }

    fn keep(&self, bytes: tss_core::Bytes) -> Result<()> {
        let Case { node, request, served, .. } = &*self.case;
        let key = served.scheme().load(&served.seat, &bytes)?;
        let (info, sharing) = (KeyInfo::of(request, &*key), Sharing::of(&*key));
        let fingerprint = info.fingerprint();
        if request.key.is_some() && self.key()? != fingerprint {
            return Err(Error::invalid("the new share is of another key than the approved one"));
        }
        if request.action.new_committee().is_some_and(|to| *to != info.committee) {
            return Err(Error::invalid("the new share has other holders than the approved ones"));
        }
        let (label, entry) = (info.to_label(), Entry { info, is_confirmed: false });
        let is_new = node.store.record(&entry.record_name())?.is_none();
        let Sharing { epoch, digest: sharing, .. } = sharing;
        node.store.commit(Update {
            effect: Some(Effect::Keep(StoredShare { key: fingerprint, epoch, sharing, bytes })),
            label,
            records: Vec::from_iter(is_new.then(|| entry.record())),
            ..Update::default()
        })
    }
}

impl Store for Effects {
    fn apply(&self, effect: Effect) -> Result<()> {
        let Case { node, request, .. } = &*self.case;
        match effect {
            Effect::Keep(share) => self.keep(share.bytes),
            Effect::Begin { run, .. } => node.store.apply(Effect::Begin { key: self.key()?, run }),
            Effect::Finish { run, epoch, .. } => {
                let key = self.key()?;
                node.store.apply(Effect::Finish { key, run, epoch })?;
                let kept = node.store.labels(Some(key))?;
                node.cache.purge(key, |sharing| kept.iter().any(|share| share.sharing == sharing));
                Ok(())
            }
            Effect::Retire { pool } => {
                let key = request.key.ok_or(Error::misuse("a new key has nothing to retire"))?;
                lock(&node.retirements.checking).push(key);
                lock(&self.retired).push(pool);
                self.apply_noting(effect, key, self.sharing)
            }
            Effect::Revive { pool } => match request.key {
                Some(key) if lock(&self.retired).contains(&pool) => {
                    self.apply_noting(effect, key, None)
                }
                _ => node.store.apply(effect),
            },
            Effect::Spend { .. } => node.store.apply(effect),
        }
    }
}

impl Drop for Effects {
    fn drop(&mut self) {
        for _ in lock(&self.retired).drain(..) {
            let mut checking = lock(&self.case.node.retirements.checking);
            let place = checking.iter().position(|&key| Some(key) == self.case.request.key);
            place.map(|place| checking.swap_remove(place));
        }
    }
}
