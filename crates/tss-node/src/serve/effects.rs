//! The store as one session sees it: it reaches only the shares of the key that was approved.

use std::sync::{Arc, Mutex};

use tss_core::{Digest, Effect, Error, Result, Store, StoredShare};
use tss_store::Update;

use super::Case;
use crate::{
    KeyInfo, commit,
    keys::{Entry, Sharing, retirement},
    lock,
    request::Action,
};

pub(crate) struct Effects {
    case: Arc<Case>,
    /// What this session has retired, and not revived.
    guarded: Mutex<Vec<Digest>>,
}

impl Effects {
    pub(crate) fn new(case: &Arc<Case>) -> Arc<Self> {
        Arc::new(Self { case: case.clone(), guarded: Mutex::default() })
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
                node.store.apply(effect).inspect(|()| lock(&self.guarded).push(pool))
            }
            // Else a cheater whose refreshes a policy approves could learn a share bit by bit.
            Effect::Revive { pool }
                if !lock(&self.guarded).contains(&pool)
                    && !matches!(request.action, Action::Refresh { revive: true }) =>
            {
                node.store.apply(Effect::Spend { pool, items: 0..0 })
            }
            Effect::Revive { pool } => {
                node.store.apply(effect).inspect(|()| lock(&self.guarded).retain(|&it| it != pool))
            }
            Effect::Spend { .. } => node.store.apply(effect),
        }
    }
}

impl Drop for Effects {
    fn drop(&mut self) {
        if let Some(key) = self.case.request.key.filter(|_| !lock(&self.guarded).is_empty()) {
            let records = vec![retirement(key, true)];
            drop(commit(&self.case.node.store, Update { records, ..Update::default() }));
        }
    }
}
