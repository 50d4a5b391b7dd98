//! The requests that wait for the operator, and the decisions that have not been used yet.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tss_core::{Bytes, Digest, PartyId, codec::Format};
use tss_store::{DiskStore, Update};

use crate::{Kind, Result, commit, keys::Record, lock, request::Request};

/// How long a request, and any decision on it, is kept.
pub const REQUEST_LIFETIME: Duration = Duration::from_secs(3 * 24 * 3600);
/// The most requests of one machine that wait for the operator.
pub const MAX_PENDING: usize = 256;

const RECORDS: &str = "pending/";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub(crate) requester: PartyId,
    pub(crate) request: Request,
    pub(crate) since: SystemTime,
    pub(crate) decision: Option<bool>,
    attempts: u8,
}

impl Waiting {
    pub(crate) const FORMAT: Format = Format { name: "tss pending request", version: 1 };

    fn has_expired(&self) -> bool {
        self.since.elapsed().is_ok_and(|age| age > REQUEST_LIFETIME)
    }
}

type Table = HashMap<Digest, watch::Sender<Waiting>>;

/// Changes are submitted to the store while the table is locked, so both see one order.
pub(crate) struct Approvals {
    store: Arc<DiskStore>,
    table: Mutex<Table>,
}

impl Approvals {
    /// An approval was for the machine that had the id under that `roster`, so another drops it.
    pub(crate) fn load(store: Arc<DiskStore>, roster: Digest) -> Result<Self> {
        const ROSTER: &str = "roster";
        if store.record(ROSTER)?.is_none_or(|known| *known != roster.0) {
            let mut records = Self::forgetting_all(&store)?;
            records.push((ROSTER.into(), Some(roster.0[..].into())));
            store.commit(Update { records, ..Update::default() })?;
        }
        let entries = store.records(RECORDS)?.into_iter().map(|(_, record)| {
            let waiting: Waiting = Waiting::FORMAT.decode(&record)?;
            Ok((waiting.request.id(waiting.requester), watch::Sender::new(waiting)))
        });
        Ok(Self { table: Mutex::new(entries.collect::<Result<_>>()?), store })
    }

    pub(crate) fn forgetting_all(store: &DiskStore) -> Result<Vec<Record>> {
        let records = store.records(RECORDS)?.into_iter();
        Ok(records.map(|(id, _)| (format!("{RECORDS}{id}"), None)).collect())
    }

    /// Adds a request, unless it is here. What it returns closes when the request is removed.
    pub(crate) async fn submit(
        &self,
        requester: PartyId,
        request: &Request,
    ) -> Result<watch::Receiver<Waiting>> {
        let id = request.id(requester);
        let (stored, watcher) = {
            let mut table = self.table();
            if let Some(entry) = table.get(&id) {
                return Ok(entry.subscribe());
            }
            let theirs = table.values().filter(|entry| entry.borrow().requester == requester);
            if theirs.count() >= MAX_PENDING {
                let reason =
                    format!("{MAX_PENDING} of your requests wait for its operator already");
                return Err(Kind::Unavailable.because(reason));
            }
            let (request, since) = (request.clone(), SystemTime::now());
            let waiting = Waiting { requester, request, since, decision: None, attempts: 0 };
            let stored = self.write(id, Some(&waiting), None);
            (stored, table.entry(id).or_insert(watch::Sender::new(waiting)).subscribe())
        };
        let (action, key) = (request.action.name(), &request.name);
        tracing::info!(request = %format_args!("{id:.16}"), action, %key, "waits for approval");
        stored.await.map(|()| watcher)
    }

    pub(crate) fn get(&self, id: Digest) -> Option<Waiting> {
        self.table().get(&id).map(|entry| entry.borrow().clone())
    }

    /// Oldest first.
    pub(crate) fn all(&self) -> Vec<Waiting> {
        let mut all: Vec<_> = self.table().values().map(|entry| entry.borrow().clone()).collect();
        all.sort_by_key(|waiting| waiting.since);
        all
    }

    /// A denial holds at once, and an approval only once it is durable.
    pub(crate) async fn decide(&self, id: Digest, approve: bool, log: Option<Bytes>) -> Result<()> {
        let (stored, before) = {
            let table = self.table();
            let entry = table.get(&id).ok_or_else(|| Kind::Usage.because("the request is gone"))?;
            if !approve {
                entry.send_modify(|waiting| waiting.decision = Some(false));
            }
            let waiting = Waiting { decision: Some(approve), ..entry.borrow().clone() };
            (self.write(id, Some(&waiting), log), entry.borrow().decision)
        };
        stored.await?;
        if let Some(entry) = self.table().get(&id).filter(|it| it.borrow().decision == before) {
            entry.send_modify(|waiting| waiting.decision = Some(approve));
        }
        Ok(())
    }

    /// Counts an attempt against its approval, in one commit with `log`.
    pub(crate) async fn spend(&self, id: Digest, log: Option<Bytes>) -> Result<()> {
        let stored = {
            let mut table = self.table();
            let entry = table.get(&id).filter(|entry| entry.borrow().decision == Some(true));
            let entry = entry.ok_or_else(|| Kind::Unavailable.because("its approval is gone"))?;
            entry.send_modify(|waiting| waiting.attempts += 1);
            let waiting = entry.borrow().clone();
            let is_usable = waiting.attempts < waiting.request.action.attempts();
            if !is_usable {
                table.remove(&id);
            }
            self.write(id, is_usable.then_some(&waiting), log)
        };
        stored.await
    }

    /// Removes the request `id`, if `requester` made it.
    pub(crate) async fn remove(&self, requester: PartyId, id: Digest) -> Result<()> {
        let stored = {
            let mut table = lock(&self.table);
            if table.get(&id).is_none_or(|entry| entry.borrow().requester != requester) {
                return Ok(());
            }
            table.remove(&id);
            self.write(id, None, None)
        };
        stored.await
    }

    pub(crate) fn count(&self) -> usize {
        self.table().values().filter(|entry| entry.borrow().decision.is_none()).count()
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        let mut table = lock(&self.table);
        for (id, _) in table.extract_if(|_, entry| entry.borrow().has_expired()) {
            drop(self.write(id, None, None));
        }
        table
    }

    fn write(
        &self,
        id: Digest,
        waiting: Option<&Waiting>,
        log: Option<Bytes>,
    ) -> impl Future<Output = Result<()>> + use<> {
        let value = waiting.map(|waiting| Waiting::FORMAT.encode(waiting));
        let records = vec![(format!("{RECORDS}{id}"), value)];
        commit(&self.store, Update { records, log, ..Update::default() })
    }
}
