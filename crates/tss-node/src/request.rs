//! What one machine asks of the others. An approval covers all of it, and nothing else.

use aws_lc_rs::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Committee, Digest, Parties, PartyId, Transcript};

use crate::Name;

/// A message up to this long travels in its request. The rest of a longer one follows approval.
pub const HEAD_BYTES: usize = 32 << 10;
/// The longest message.
pub const MAX_MESSAGE_BYTES: u64 = 1 << 40;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) name: Name,
    pub(crate) scheme: String,
    /// The key's fingerprint, unless it is still to be made.
    pub(crate) key: Option<Digest>,
    pub(crate) action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Action {
    Keygen(Committee),
    Import(Committee),
    Sign {
        context: Bytes,
        content: Content,
    },
    Refresh {
        revive: bool,
    },
    Reshare(Committee),
    /// Work ahead for `count` signatures. It signs nothing, so it needs no approval.
    Prepare {
        sharing: Digest,
        signers: Parties,
        count: u16,
    },
}

/// A message to be signed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Content {
    pub(crate) len: u64,
    pub(crate) sha256: [u8; 32],
    /// The first [`HEAD_BYTES`], or all if there are fewer.
    pub(crate) head: Bytes,
}

impl Request {
    /// The same for a request that is made again, so that an approval outlasts the requester's wait.
    pub(crate) fn id(&self, requester: PartyId) -> Digest {
        Transcript::new("request").field("request", &(requester, self)).digest()
    }
}

impl Action {
    /// What a policy can allow.
    pub(crate) const NAMES: [&str; 5] = ["sign", "keygen", "import", "refresh", "reshare"];

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Keygen(_) => "keygen",
            Self::Import(_) => "import",
            Self::Sign { .. } => "sign",
            Self::Refresh { revive: false } => "refresh",
            Self::Refresh { revive: true } => "revive",
            Self::Reshare(_) => "reshare",
            Self::Prepare { .. } => "prepare",
        }
    }

    /// Who is to get shares, unless they are those who have them now.
    pub(crate) fn new_committee(&self) -> Option<&Committee> {
        match self {
            Self::Keygen(to) | Self::Import(to) | Self::Reshare(to) => Some(to),
            _ => None,
        }
    }

    pub(crate) fn content(&self) -> Option<&Content> {
        if let Self::Sign { content, .. } = self { Some(content) } else { None }
    }

    /// Whether it works on shares that exist.
    pub(crate) fn needs_sharing(&self) -> bool {
        !matches!(self, Self::Keygen(_) | Self::Import(_))
    }

    pub(crate) fn changes_shares(&self) -> bool {
        !matches!(self, Self::Sign { .. } | Self::Prepare { .. })
    }

    /// How often it may be tried on one approval.
    pub(crate) fn attempts(&self) -> u8 {
        if let Self::Sign { .. } = self { 8 } else { 1 }
    }
}

impl Content {
    pub(crate) fn is_whole(&self) -> bool {
        self.len == self.head.len() as u64
    }

    /// Whether what an operator would see of it agrees with itself.
    pub(crate) fn is_consistent(&self) -> bool {
        self.head.len() as u64 == self.len.min(HEAD_BYTES as u64)
            && self.len <= MAX_MESSAGE_BYTES
            && (!self.is_whole() || digest(&SHA256, &self.head).as_ref() == self.sha256)
    }
}
