//! Links and sealed letters through an untrusted NATS broker, for tss.
//!
//! A [`Broker`] carries a mesh's TLS links between machines that cannot dial each other. Its
//! [`Mailbox`] leaves signed and sealed letters in JetStream for a machine that is offline. The
//! broker sees who sends how much to whom, and can delay or drop it. It can neither read nor forge.
//!
//! ```no_run
//! use std::{sync::Arc, time::{Duration, SystemTime}};
//! use tss_core::{PartyId, Result, Seat, Store};
//! use tss_nats::{Broker, Options};
//! use tss_transport::{Limits, Mesh};
//!
//! # async fn example(seat: Seat, store: Arc<dyn Store>, peer: PartyId) -> Result<()> {
//! let options = Options { url: "nats://127.0.0.1:4222".into(), credentials: None };
//! let broker = Broker::connect(&seat, &options).await?;
//! let mailbox = broker.mailbox(store);
//! let mesh = Mesh::over(&seat, &[Arc::new(broker)], Limits::default())?;
//!
//! mailbox.send(peer, b"please sign", SystemTime::now() + Duration::from_secs(3600)).await?;
//! let answer = mailbox.receive().await;
//! println!("{} bytes from party {}", answer.bytes.len(), answer.from);
//! answer.acknowledge().await;
//! # mesh.close().await }
//! ```

mod broker;
mod connection;
mod depot;
mod dial;
mod frame;
mod letter;
mod mailbox;
mod options;
#[doc(hidden)]
pub mod parsers;
mod pipe;
mod reader;
mod seal;
mod subject;

pub use broker::Broker;
pub use letter::{Letter, MAX_LETTER_AGE, MAX_LETTER_BYTES};
pub use mailbox::Mailbox;
pub use options::Options;
