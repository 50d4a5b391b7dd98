//! Runs tss protocols between machines, on tokio.
//!
//! A [`Mesh`] keeps one TLS 1.3 link to each peer that it needs, and any number of sessions share
//! it. Both ends prove an identity that the roster pins, and the key exchange is X25519MLKEM768, so a
//! recording stays secret against a quantum computer. There is no plaintext mode.
//!
//! ```
//! use std::sync::Arc;
//! use tokio::net::TcpListener;
//! use tss_core::{Broadcast, Identity, MemoryStore, Parties, Roster, Seat, Session, SessionId};
//! use tss_transport::{Addresses, Limits, Mesh, public_identity};
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let rng = &mut tss_core::seeded_rng(1);
//!
//! let everyone = Parties::first(2)?;
//! let (mut roster, mut addresses, mut machines) = (Roster::default(), Addresses::new(), vec![]);
//! for id in &everyone {
//!     let (identity, listener) = (Identity::random(rng), TcpListener::bind("127.0.0.1:0").await?);
//!     roster.identities.insert(id, public_identity(&identity));
//!     addresses.insert(id, listener.local_addr()?.to_string());
//!     machines.push((id, identity, listener));
//! }
//!
//! let (roster, mut tasks) = (Arc::new(roster), tokio::task::JoinSet::new());
//! for (id, identity, listener) in machines {
//!     let seat = Seat { id, identity, roster: roster.clone() };
//!     let mesh = Mesh::start(&seat, listener, &addresses, Limits::default())?;
//!     let party = Session::new(SessionId::named("example"), rng)
//!         .start("toss", id, &everyone, |channel| async move { channel.toss_coin().await })?;
//!     tasks.spawn(async move {
//!         let coin = mesh.run(party, Arc::new(MemoryStore::default())).await?;
//!         mesh.close().await.map(|()| coin)
//!     });
//! }
//! let coins = tasks.join_all().await;
//! assert_eq!(coins[0].clone()?, coins[1].clone()?);
//! # Ok(()) }
//! ```

mod carrier;
mod connection;
#[doc(hidden)]
pub mod frame;
mod limits;
mod line;
mod link;
mod listener;
mod mesh;
mod router;
mod session;
mod tls;

pub use carrier::{Addresses, Carrier, Opening, Pipe, Tcp};
pub use limits::Limits;
pub use line::{Line, MAX_LINES};
pub use mesh::Mesh;
pub use tls::public_identity;
