//! Why a request failed, in a form that can cross to another process.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tss_core::{Claim, Error, Parties};

use crate::printable;

/// A result whose error is a [`Failure`].
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The most of a peer's words that we repeat.
const MAX_QUOTED_CHARS: usize = 400;

/// Why a node did not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// What a program should make of it.
    pub kind: Kind,
    /// The cause, for people.
    pub message: String,
    /// Whom the next attempt should do without.
    pub(crate) suspects: Parties,
    /// Whether it only repeats that another party gave up.
    pub(crate) is_hearsay: bool,
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The request or a file is wrong, and trying again will not help.
    Usage,
    /// An operator or a policy said no.
    Denied,
    /// Too few machines were up or had approved in time.
    Unavailable,
    /// A check of the protocol failed.
    Fault,
    /// The share or set-up is retired.
    Retired,
    /// A store failed.
    Storage,
    /// No node is running in that directory.
    NoNode,
}

impl Kind {
    /// A failure of this kind.
    pub fn because(self, message: impl Display) -> Failure {
        let (message, suspects) = (message.to_string(), Parties::default());
        Failure { kind: self, message, suspects, is_hearsay: false }
    }
}

impl Failure {
    /// The same, with `context` before its message.
    pub(crate) fn within(self, context: impl Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// Makes a peer's failure safe to show.
    pub(crate) fn quoted(self) -> Self {
        let message: String = self.message.chars().take(MAX_QUOTED_CHARS).collect();
        let kind = if self.kind == Kind::NoNode { Kind::Unavailable } else { self.kind };
        Self { kind, message: printable(&message), ..self }
    }
}

/// Fails with [`Kind::Usage`] unless `holds`.
pub(crate) fn require<M: Display>(holds: bool, otherwise: impl FnOnce() -> M) -> Result<()> {
    if holds { Ok(()) } else { Err(Kind::Usage.because(otherwise())) }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (kind, suspects) = match &error {
            Error::Misuse(_) | Error::Invalid(_) => (Kind::Usage, Parties::default()),
            Error::Storage(_) => (Kind::Storage, Parties::default()),
            Error::Retired => (Kind::Retired, Parties::default()),
            Error::Timeout { awaited, .. } => (Kind::Unavailable, awaited.clone()),
            Error::Fault { culprits, .. } => (Kind::Fault, culprits.clone()),
            Error::Mismatch { peer, .. } | Error::Untrusted { peer, .. } => {
                (Kind::Fault, (*peer).into())
            }
            Error::Aborted { peer, claim } => match claim {
                Claim::Retired => (Kind::Retired, (*peer).into()),
                Claim::Local | Claim::Timeout(_) | Claim::Aborted(_) => {
                    (Kind::Unavailable, (*peer).into())
                }
                _ => (Kind::Fault, (*peer).into()),
            },
            _ => (Kind::Fault, Parties::default()),
        };
        let is_hearsay = matches!(error, Error::Aborted { .. });
        Self { kind, message: error.to_string(), suspects, is_hearsay }
    }
}
