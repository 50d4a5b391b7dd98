//! What the demo and its processes tell each other, as lines of JSON on their standard streams.
//! No secret passes here: each process makes its own identity and keeps its own share.

use std::{ffi::OsString, time::Duration};

use serde::{Deserialize, Serialize};
use tss::{Committee, Parties, PartyId, SessionId};

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Make an identity, and listen.
    Introduce,
    Connect {
        scheme: String,
        id: PartyId,
        helpers: Parties,
        machines: Vec<(PartyId, Machine)>,
    },
    Keygen(SessionId, Committee),
    Presign(SessionId, Parties, Parties, usize),
    /// Read the file, and approve what is in it.
    Read {
        file: OsString,
        context: Vec<u8>,
    },
    Sign(SessionId, Parties),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Machine {
    pub(super) address: String,
    #[serde(with = "hex")]
    pub(super) identity: Vec<u8>,
}

pub(super) type Answer = Result<Report, Failure>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) machine: Option<Machine>,
    /// The public key, or the signature.
    #[serde(with = "hex")]
    pub(super) output: Vec<u8>,
    pub(super) cpu: Duration,
    pub(super) messages: u64,
    pub(super) bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    pub(super) reason: String,
    /// It only heard that another party had failed.
    pub(super) is_second_hand: bool,
}
