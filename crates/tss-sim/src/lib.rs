//! Runs any protocol in memory, for tests and measurements.
//!
//! Each party still computes from its own state and its messages alone. A [`Network`] carries the
//! bytes under chosen [`Conditions`], and meters them. A [`Cluster`] runs a whole
//! [`Scheme`](tss_core::scheme::Scheme) on one, and [`conformance!`] attacks it.
//!
//! All randomness here is seeded, so **keys made in a simulation are not secret**.
//!
//! ```
//! use std::time::Duration;
//! use tss_core::{Broadcast, Parties, Session, SessionId, seeded_rng};
//! use tss_sim::{Conditions, Network};
//!
//! let (everyone, mut rng) = (Parties::first(3)?, seeded_rng(1));
//! let parties = everyone.iter().map(|me| {
//!     let session = Session::new(SessionId::named("example"), &mut rng);
//!     session.start("toss", me, &everyone, |channel| async move { channel.toss_coin().await })
//! });
//! let conditions = Conditions::new().latency(Duration::from_millis(20));
//! let outcome = Network::new().run_under(conditions, parties.collect::<Result<Vec<_>, _>>()?);
//!
//! assert_eq!(outcome.report.rounds, 4);
//! assert!(outcome.report.elapsed >= Duration::from_millis(80));
//! # Ok::<(), tss_core::Error>(())
//! ```

mod cluster;
mod conditions;
pub mod conformance;
mod edits;
mod network;
mod report;

pub use cluster::{Cluster, Job, Output};
pub use conditions::{Conditions, Packet};
pub use network::Network;
pub use report::{Outcome, Report, Usage};

/// For this workspace's tests: a public vector from `TSS_VECTORS`, or else from `../shared/vectors`.
#[doc(hidden)]
pub fn public_vector(name: &str) -> String {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/vectors");
    let root = std::env::var_os("TSS_VECTORS").unwrap_or(beside.into());
    let path = std::path::Path::new(&root).join(name);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
