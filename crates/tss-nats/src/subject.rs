//! Names on the broker.
//!
//! A subject is `tss.<kind>.<recipient>.<sender>`, so a broker's permissions can confine each
//! machine to reading what is for it and to writing under its own name.

use std::fmt;

use tss_core::{Digest, PublicIdentity, Transcript};

/// A hash of a machine's identity. Unlike its id, it is the same in every roster.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Name(Digest);

impl Name {
    pub(crate) fn of(identity: &PublicIdentity) -> Self {
        Self(Transcript::new("NATS name").bytes("identity", identity.as_bytes()).digest())
    }

    /// Where it publishes the key that letters to it are sealed with.
    pub(crate) fn key(self) -> String {
        format!("tss.key.{self}")
    }

    /// The prefix under which JetStream answers it.
    pub(crate) fn replies(self) -> String {
        format!("tss.reply.{self}")
    }

    /// The stream that holds its letters.
    pub(crate) fn stream(self) -> String {
        format!("TSS_{self}")
    }

    /// The subjects of that stream.
    pub(crate) fn stored(self) -> Vec<String> {
        vec![format!("tss.letter.{self}.*"), format!("tss.part.{self}.*")]
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.32}", self.0)
    }
}

/// One direction between two machines.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Route {
    pub(crate) to: Name,
    pub(crate) from: Name,
}

impl Route {
    pub(crate) fn back(self) -> Self {
        Self { to: self.from, from: self.to }
    }

    /// Requests for a pipe.
    pub(crate) fn dial(self) -> String {
        self.subject("dial")
    }

    /// The frames of one pipe.
    pub(crate) fn pipe(self, id: u128) -> String {
        format!("{}.{id:032x}", self.subject("pipe"))
    }

    /// The signed heads of letters.
    pub(crate) fn letter(self) -> String {
        self.subject("letter")
    }

    /// The pieces of long letters.
    pub(crate) fn part(self) -> String {
        self.subject("part")
    }

    /// Word that a letter was stored.
    pub(crate) fn bell(self) -> String {
        self.subject("bell")
    }

    fn subject(self, kind: &str) -> String {
        format!("tss.{kind}.{}.{}", self.to, self.from)
    }
}
