//! What an operator asks a node to get done, and what comes of it.

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Digest};

use crate::{KeyInfo, Name};

/// A piece of work on a key. Asking for it is this node's approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// The name of the key.
    pub key: Name,
    /// What to do.
    pub job: Job,
    /// How long to wait for others to be up and to approve.
    pub wait: Duration,
}

/// See [`Task::job`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    /// Make the key.
    Keygen {
        /// The name of its scheme.
        scheme: String,
        /// Who is to hold it.
        shape: Shape,
    },
    /// Split a key that exists already.
    Import {
        /// The name of its scheme.
        scheme: String,
        /// Who is to hold it.
        shape: Shape,
        /// The contents of its private key file.
        file: Bytes,
    },
    /// Sign.
    Sign {
        /// ML-DSA's context string.
        context: Bytes,
        /// The message.
        body: Body,
    },
    /// Replace every share. All holders take part.
    Refresh {
        /// Also bring a retired share back. No policy approves this: each operator must.
        revive: bool,
    },
    /// Move the key to other holders, or to another threshold.
    Reshare(Shape),
}

/// A committee, by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shape {
    /// By default a majority, or half where the scheme allows no more; in a reshare, what it is now.
    pub threshold: Option<u16>,
    /// With none, every holder in the roster; in a reshare, those who hold the key now.
    pub holders: Vec<Name>,
}

/// A message to sign.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Body {
    /// In memory.
    Bytes(Bytes),
    /// In a regular file, which the node reads a piece at a time and more than once.
    File(PathBuf),
}

/// What came of a [`Task`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The key, as it is now.
    pub key: KeyInfo,
    /// Its holders' names.
    pub holders: Vec<String>,
    /// The signature, which this node has verified.
    pub signature: Option<Bytes>,
    /// Who took part.
    pub parties: Vec<String>,
    /// Old holders who took no part in a reshare, and so may still have their old shares.
    pub left_out: Vec<String>,
}

/// What a [`Task`] is doing meanwhile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum News {
    /// It waits for these machines, each for the reason given.
    Waiting {
        /// The id that their operators see.
        request: Digest,
        /// Their names, and the reasons.
        machines: Vec<(String, String)>,
    },
    /// Long work is under way.
    Working {
        /// What it is.
        task: String,
        /// The steps that it has taken.
        done: u64,
        /// The steps that it expects to take.
        expected: u64,
    },
}

/// Takes a task's [`News`].
pub type Observer<'a> = &'a (dyn Fn(News) + Sync);
