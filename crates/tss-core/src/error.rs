//! One error type for every scheme.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Parties, PartyId};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Only [`Error::Fault`] holds anyone guilty.
///
/// No variant carries text that a peer chose.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The caller asked for something that cannot be done.
    #[error("{0}")]
    Misuse(String),

    /// A key, share or signature that the caller supplied does not parse or verify.
    #[error("{0}")]
    Invalid(String),

    /// A peer started the session with other settings. Honest parties can do that.
    #[error("party {peer} disagrees on the {term}")]
    Mismatch {
        /// Who differs from us.
        peer: PartyId,
        /// The first setting that differs.
        term: &'static str,
    },

    /// A peer did not prove what our policy asks of it, such as that it runs in an enclave.
    #[error("party {peer} is not trusted: {reason}")]
    Untrusted {
        /// Whose evidence was refused.
        peer: PartyId,
        /// The policy's reason.
        reason: String,
    },

    /// These parties broke the protocol.
    #[error("{culprits} broke the protocol: {reason}")]
    Fault {
        /// Never an honest party.
        culprits: Parties,
        /// The check that failed.
        reason: &'static str,
    },

    /// Somebody broke the protocol, and nothing shows who.
    #[error("the protocol failed, and nobody can be named: {0}")]
    Unattributed(&'static str),

    /// The deadline passed. The network can cause that, so it is no proof of guilt.
    #[error("timed out waiting for {awaited} ({step})")]
    Timeout {
        /// Whose messages were missing.
        awaited: Parties,
        /// What was awaited.
        step: String,
    },

    /// A peer whom we needed gave up.
    #[error("party {peer} stopped, and says that {claim}")]
    Aborted {
        /// Who gave up.
        peer: PartyId,
        /// Its reason, which may be a lie.
        claim: Claim,
    },

    /// A check failed whose outcome tells a cheating peer something of a secret, or the machine
    /// stopped during such a check. Find out which before you
    /// [revive](crate::Session::reviving) it: each failure leaks a little.
    #[error("this share or set-up is retired, and stays so until it is revived")]
    Retired,

    /// The store refused or failed to apply an effect.
    #[error("the store failed: {0}")]
    Storage(String),
}

impl Error {
    /// An [`Error::Misuse`].
    pub fn misuse(reason: impl Into<String>) -> Self {
        Self::Misuse(reason.into())
    }

    /// An [`Error::Invalid`].
    pub fn invalid(reason: impl Into<String>) -> Self {
        Self::Invalid(reason.into())
    }

    /// An [`Error::Fault`].
    pub fn fault(culprits: impl Into<Parties>, reason: &'static str) -> Self {
        Self::Fault { culprits: culprits.into(), reason }
    }

    /// The [`Error::Fault`] of a message that has the wrong size or does not parse.
    pub fn malformed(sender: PartyId) -> Self {
        Self::fault(sender, "it sent a malformed message")
    }

    /// Fails with an [`Error::Fault`], unless there are no `culprits`.
    pub fn blame(culprits: Parties, reason: &'static str) -> Result<()> {
        if culprits.is_empty() { Ok(()) } else { Err(Self::fault(culprits, reason)) }
    }

    /// The one of `errors` that says most: a fault before any other, and a peer's word last.
    pub fn first_hand(errors: impl IntoIterator<Item = Self>) -> Option<Self> {
        errors.into_iter().min_by_key(|error| match error {
            Self::Fault { .. } => 0,
            Self::Aborted { .. } => 2,
            _ => 1,
        })
    }

    /// The parties shown to have cheated, if any.
    pub fn culprits(&self) -> &[PartyId] {
        match self {
            Self::Fault { culprits, .. } => culprits.as_slice(),
            _ => &[],
        }
    }

    /// What we tell our peers about this error.
    pub(crate) fn claim(&self) -> Claim {
        match self {
            Self::Mismatch { peer, .. } | Self::Untrusted { peer, .. } => Claim::Mismatch(*peer),
            Self::Fault { culprits, .. } => Claim::Fault(culprits.clone()),
            Self::Unattributed(_) => Claim::Unattributed,
            Self::Timeout { awaited, .. } => Claim::Timeout(awaited.clone()),
            Self::Aborted { peer, .. } => Claim::Aborted(*peer),
            Self::Misuse(_) | Self::Invalid(_) | Self::Storage(_) => Claim::Local,
            Self::Retired => Claim::Retired,
        }
    }
}

/// The reason that a peer gives for leaving a session. It is the peer's word, not evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Claim {
    /// It had a problem of its own.
    Local,
    /// This party has other settings than it has.
    Mismatch(PartyId),
    /// These parties cheated.
    Fault(Parties),
    /// A check failed that names nobody.
    Unattributed,
    /// These parties did not answer in time.
    Timeout(Parties),
    /// This party left first.
    Aborted(PartyId),
    /// Its share or set-up is retired.
    Retired,
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("it had a problem of its own"),
            Self::Mismatch(peer) => write!(f, "party {peer} has other settings"),
            Self::Fault(culprits) => write!(f, "{culprits} cheated"),
            Self::Unattributed => f.write_str("a check failed"),
            Self::Timeout(awaited) => write!(f, "{awaited} did not answer"),
            Self::Aborted(peer) => write!(f, "party {peer} stopped first"),
            Self::Retired => f.write_str("its share or set-up is retired"),
        }
    }
}
