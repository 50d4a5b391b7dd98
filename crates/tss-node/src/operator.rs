//! What an operator does on one node alone.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration, time::SystemTime};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use tss_core::Digest;
use tss_store::Update;

use crate::{
    AuditEntry, Event, KeyInfo, Kind, Name, Node, Result, Summary, blocking, commit,
    failure::require,
    lead,
    request::{Action, Request},
    retirements::Retirements,
    text::fold,
    wire::{Topic, Wire},
    within,
};

/// Fewer digits of an id could be matched by a request that was made to look like another.
pub const ID_DIGITS: usize = 32;

/// A request that needs this node's operator.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pending {
    /// What it asks.
    pub summary: Summary,
    /// When it came.
    pub since: SystemTime,
    /// Whether it is approved, and waits to be used.
    pub is_approved: bool,
}

/// A key that a node knows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    /// Its name.
    pub name: Name,
    /// The name of its scheme.
    pub scheme: String,
    /// See [`KeyInfo::fingerprint`].
    pub fingerprint: Digest,
    /// How many holders must sign.
    pub threshold: usize,
    /// Their names.
    pub holders: Vec<String>,
    /// See [`KeyInfo::epoch`].
    pub epoch: u64,
    /// The shares that this node has. More than one are left by a change that was cut short.
    pub shares: usize,
    /// Whether this node saw its generation finish, or has used it since.
    pub is_confirmed: bool,
    /// Whether a failed check here has retired the share or a set-up.
    pub is_retired: bool,
}

/// Who is up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    /// This machine's name.
    pub name: String,
    /// See [`Roster::fingerprint`](crate::Roster::fingerprint).
    pub roster: Digest,
    /// Each machine's name and role, and why this one cannot work with it, if it cannot.
    pub machines: Vec<(String, String, Option<String>)>,
    /// If there is a broker: this machine's name there, and whether it is connected.
    pub broker: Option<(String, bool)>,
    /// The sessions that are running.
    pub sessions: usize,
    /// The requests that wait for the operator.
    pub pending: usize,
}

impl Node {
    /// The requests that wait for a decision or for its use, oldest first.
    pub fn pending(&self) -> Vec<Pending> {
        let open = self.approvals.all().into_iter().filter(|it| it.decision != Some(false));
        let pending = open.map(|waiting| Pending {
            summary: Summary::new(&self.roster, waiting.requester, &waiting.request),
            since: waiting.since,
            is_approved: waiting.decision.is_some(),
        });
        pending.collect()
    }

    /// Approves or denies the request `id`. Denying also takes back an approval that is unused.
    pub async fn decide(&self, id: Digest, approve: bool) -> Result<()> {
        let unknown = || Kind::Usage.because(format!("no request {id:.16} is pending"));
        let waiting = self.approvals.get(id).ok_or_else(unknown)?;
        let event = if approve { Event::Approved } else { Event::Denied };
        let entry = AuditEntry::new(&self.roster, waiting.requester, &waiting.request, id);
        self.approvals.decide(id, approve, entry.record(event, "by the operator".into())).await
    }

    /// Every key that this node holds or has used, by name.
    pub async fn keys(self: &Arc<Self>) -> Result<Vec<Listed>> {
        let node = self.clone();
        blocking(move || {
            let mut shares = HashMap::<_, usize>::new();
            node.store.labels(None)?.iter().for_each(|it| *shares.entry(it.key).or_default() += 1);
            let listed = node.keys.entries(None)?.into_iter().map(|entry| {
                let fingerprint = entry.info.fingerprint();
                Ok(Listed {
                    is_retired: node.retirements.has(fingerprint)?,
                    fingerprint,
                    threshold: entry.info.committee.threshold(),
                    holders: node.roster.names(entry.info.committee.holders()),
                    epoch: entry.info.epoch,
                    shares: shares.get(&fingerprint).copied().unwrap_or(0),
                    is_confirmed: entry.is_confirmed,
                    name: entry.info.name,
                    scheme: entry.info.scheme,
                })
            });
            listed.collect()
        })
        .await
    }

    /// The key called `name`. A node that has not met it asks the others, once.
    pub async fn key(self: &Arc<Self>, name: &Name) -> Result<KeyInfo> {
        self.unless_stopping(lead::find(self, name)).await
    }

    /// Forgets a key and destroys this node's shares of it. `fingerprint` is the start of the key's.
    pub async fn erase(&self, name: &Name, fingerprint: &str) -> Result<()> {
        let (_turn, digits) = (self.activity.change(name).await?, fold(fingerprint));
        require(digits.len() >= ID_DIGITS, || {
            format!("give {ID_DIGITS} digits of the fingerprint")
        })?;
        let mut entries = self.keys.entries(Some(name))?.into_iter();
        let entry = entries.find(|it| it.info.fingerprint().to_string().starts_with(&digits));
        let missing = || Kind::Usage.because(format!("no key named {name} has that fingerprint"));
        let entry = entry.ok_or_else(missing)?;

        let (key, scheme) = (entry.info.fingerprint(), entry.info.scheme.clone());
        let action = Action::Refresh { revive: false };
        let request = Request { name: entry.info.name.clone(), scheme, key: Some(key), action };
        let mut audit = AuditEntry::new(&self.roster, self.me, &request, key);
        audit.action = "erase".into();
        let (records, log) = (
            vec![(entry.record_name(), None), Retirements::record(key, None)],
            audit.record(Event::Finished, String::new()),
        );
        commit(&self.store, Update { erase: Some(key), records, log, ..Update::default() }).await?;
        self.cache.purge(key, |_| false);
        Ok(())
    }

    /// Up to `count` entries of the audit record, from the number `first`. They are numbered from 1.
    pub async fn audit(&self, first: u64, count: usize) -> Result<Vec<(u64, AuditEntry)>> {
        // The end of a signing session is written without waiting.
        commit(&self.store, Update::default()).await.ok();
        let entries = self.store.log(first, count)?.into_iter();
        entries.map(|(number, entry)| Ok((number, AuditEntry::decode(&entry)?))).collect()
    }

    /// Writes the store to a new, private file, which the store's own passphrase or key opens.
    pub async fn backup(&self, path: PathBuf) -> Result<()> {
        let store = self.store.clone();
        blocking(move || Ok(store.backup(&path)?)).await
    }

    /// Asks every machine whether it is up and has the same roster.
    pub async fn status(self: &Arc<Self>) -> Status {
        let machines = self.roster.machines().map(|machine| async move {
            let hello =
                within(Duration::from_secs(5), Wire::query(self, machine.id, &Topic::Hello));
            let trouble = hello.await.err().map(|failure| failure.message);
            (machine.name.to_string(), machine.role.clone(), trouble)
        });
        Status {
            name: self.roster.name_of(self.me),
            roster: self.roster.fingerprint(),
            machines: join_all(machines).await,
            broker: self.broker.as_ref().map(|broker| (broker.name(), broker.is_connected())),
            sessions: self.activity.sessions(),
            pending: self.approvals.count(),
        }
    }
}
