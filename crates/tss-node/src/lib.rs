//! A signing service for tss keys, with approvals and an audit record. It knows no scheme.
//!
//! Each machine runs a [`Node`] on its own encrypted store. Any node can ask for a [`Task`]. The
//! others take part only once their operator or their [`Policy`] has approved it.
//!
//! ```
//! use std::time::Duration;
//! use tss_core::{PartyId, scheme::Scheme};
//! use tss_node::{Body, HOLDER, Home, Job, Node, Shape, Task};
//! use tss_store::{Passphrase, Unlock};
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let directory = tempfile::tempdir()?;
//! # let free_address = || std::net::TcpListener::bind("127.0.0.1:0")?.local_addr();
//!
//! let schemes: [&dyn Scheme; 1] = [&tss_frost::Frost(tss_frost::Ed25519)];
//! let unlock = || Passphrase::new("one for each machine").map(|it| Box::new(it) as Box<dyn Unlock>);
//! let homes = ["alice", "bob"].map(|name| (name, Home(directory.path().join(name))));
//! let mut roster = String::new();
//! for (id, (name, home)) in (1..).zip(&homes) {
//!     let address = free_address()?.to_string();
//!     let machine = home.create(PartyId::new(id)?, name.parse()?, HOLDER, Some(&address), &*unlock()?)?;
//!     roster += &machine.to_string();
//! }
//! let mut nodes = Vec::new();
//! for (_, home) in &homes {
//!     std::fs::write(home.0.join("roster.toml"), &roster)?;
//!     let mut config = home.config(&schemes, || Ok::<_, tss_node::Failure>(unlock()?))?;
//!     config.policy = "[[allow]]\nkeys = ['*']\nrequesters = ['alice']\nactions = ['keygen', 'sign']".parse()?;
//!     nodes.push(Node::start(config).await?);
//! }
//!
//! let (key, wait) = ("treasury".parse::<tss_node::Name>()?, Duration::from_secs(60));
//! let job = Job::Keygen { scheme: "frost-ed25519".into(), shape: Shape::default() };
//! nodes[0].submit(Task { key: key.clone(), job, wait }, &|_| {}).await?;
//! let job = Job::Sign { context: Default::default(), body: Body::Bytes(b"pay 5"[..].into()) };
//! let report = nodes[0].submit(Task { key, job, wait }, &|_| {}).await?;
//! assert_eq!(report.signature.unwrap().len(), 64);
//! # Ok(()) }
//! ```

mod activity;
mod approvals;
mod audit;
mod cache;
#[cfg(unix)]
mod control;
mod failure;
mod home;
mod keys;
mod lead;
mod letters;
mod node;
mod operator;
#[doc(hidden)]
pub mod parsers;
mod policy;
mod refill;
mod request;
mod retirements;
mod roster;
mod runtime;
mod schemes;
mod serve;
mod summary;
mod task;
#[cfg(test)]
mod tests;
mod text;
mod wire;

pub use approvals::{MAX_PENDING, REQUEST_LIFETIME};
pub use audit::{AuditEntry, Event};
#[cfg(unix)]
pub use control::{Client, Server};
pub use failure::{Failure, Kind, Result};
pub use home::Home;
pub use keys::KeyInfo;
pub use node::{Config, MAX_REQUESTS, Node};
pub use operator::{ID_DIGITS, Listed, Pending, Status};
pub use policy::Policy;
pub use request::{HEAD_BYTES, MAX_MESSAGE_BYTES};
pub use roster::{HOLDER, Machine, REQUESTER, Roster, Trust};
use runtime::{PATIENCE, blocking, commit, lock, random_digest, within};
pub use schemes::check_role;
pub use summary::{Message, Summary};
pub use task::{Body, Job, News, Observer, Report, Shape, Task};
pub use text::{Name, printable};
use tss_core::system_rng;
