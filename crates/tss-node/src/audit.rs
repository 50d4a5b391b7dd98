//! The audit record. A node writes that it joins a session before its first message leaves.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Digest, PartyId, codec::Format};

use crate::{Name, Result, Roster, request::Request};

/// One entry of the audit record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditEntry {
    /// When, by this node's clock.
    pub time: SystemTime,
    /// What happened.
    pub event: Event,
    /// The id of the request.
    pub request: Digest,
    /// Who asked.
    pub requester: String,
    /// What for: `sign`, `keygen`, `import`, `refresh`, `revive`, `reshare` or `erase`.
    pub action: String,
    /// The name of the key.
    pub key: Name,
    /// Its fingerprint, once it has one.
    pub fingerprint: Option<Digest>,
    /// The length and the SHA-256 of any message.
    pub message: Option<(u64, [u8; 32])>,
    /// Who approved and who took part, or why it failed.
    pub note: String,
}

/// See [`AuditEntry::event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// The operator approved.
    Approved,
    /// The operator or the policy said no.
    Denied,
    /// This node took part. **A signature may exist, whatever follows.**
    Joined,
    /// The session succeeded here.
    Finished,
    /// The session failed here.
    Failed,
}

impl AuditEntry {
    const FORMAT: Format = Format { name: "tss audit entry", version: 1 };

    pub(crate) fn new(roster: &Roster, requester: PartyId, request: &Request, id: Digest) -> Self {
        Self {
            time: SystemTime::UNIX_EPOCH,
            event: Event::Joined,
            request: id,
            requester: roster.name_of(requester),
            action: request.action.name().into(),
            key: request.name.clone(),
            fingerprint: request.key,
            message: request.action.content().map(|content| (content.len, content.sha256)),
            note: String::new(),
        }
    }

    /// Logs `event`, and encodes it for the store.
    pub(crate) fn record(&self, event: Event, note: String) -> Option<Bytes> {
        let Self { requester, action, key, request, .. } = self;
        let request = format_args!("{request:.16}");
        match event {
            Event::Joined => tracing::debug!(%request, requester, action, %key, note, "joined"),
            Event::Failed => tracing::warn!(%request, requester, action, %key, note, "failed"),
            _ => tracing::info!(%request, requester, action, %key, "{}", event.name()),
        }
        Some(Self::FORMAT.encode(&Self { time: SystemTime::now(), event, note, ..self.clone() }))
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        Ok(Self::FORMAT.decode(bytes)?)
    }
}

impl Event {
    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Denied => "denied",
            Self::Joined => "joined",
            Self::Finished => "finished",
            Self::Failed => "failed",
        }
    }
}
