//! What every tss scheme stands on. This crate has no I/O, no clock and no runtime.
//!
//! A protocol is written as an `async fn` over a [`Channel`], and published as a [`Party`]: a
//! [`StateMachine`] that any network can drive.
//!
//! ```
//! use tss_core::{Broadcast, Parties, Session, SessionId, StateMachine, Step, seeded_rng};
//!
//! let everyone = Parties::first(3)?;
//! let mut parties = Vec::new();
//! for me in &everyone {
//!     let session = Session::new(SessionId::named("example"), &mut seeded_rng(me.get().into()));
//!     parties.push(session.start("sum", me, &everyone, |channel| async move {
//!         let numbers = channel.broadcast("number", &u32::from(me.get())).await?;
//!         Ok(numbers.values().fold(0u32, |sum, number| sum.wrapping_add(*number)))
//!     })?);
//! }
//!
//! let mut sums = Vec::new();
//! while let Some(mut party) = parties.pop() {
//!     match party.poll()? {
//!         Step::Send(to, bytes) => {
//!             let peer = parties.iter_mut().find(|peer| peer.id() == to).expect("it waits for us");
//!             peer.handle(party.id(), &bytes)?;
//!             parties.push(party);
//!         }
//!         Step::Wait => parties.insert(0, party),
//!         Step::Done(sum) => sums.push(sum),
//!         Step::Persist(_) => unreachable!("this protocol stores nothing"),
//!     }
//! }
//! assert_eq!(sums, [6, 6, 6]);
//! # Ok::<(), tss_core::Error>(())
//! ```

pub mod attestation;
mod broadcast;
mod channel;
pub mod codec;
mod envelope;
mod error;
mod id;
mod machine;
mod mailbox;
mod party;
pub mod pem;
mod progress;
mod queue;
mod roster;
pub mod scheme;
mod secret;
mod session;
mod store;
mod succession;
pub mod text;
mod transcript;

pub use broadcast::Broadcast;
pub use channel::{Channel, Window};
pub use envelope::{Envelope, MAX_MESSAGE_BYTES};
pub use error::{Claim, Error, Result};
pub use id::{ByParty, Committee, MAX_PARTIES, Parties, PartyId};
pub use machine::{StateMachine, Step, Wait};
pub use mailbox::MAX_BUFFERED_BYTES;
pub use party::Party;
pub use progress::Progress;
pub use queue::{Queue, Turn};
pub use rand_core;
pub use roster::{Identity, PublicIdentity, Roster, Seat};
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub use secret::system_rng;
pub use secret::{Bytes, Rng, Seed, seeded_rng};
pub use session::{Session, SessionId};
pub use store::{Effect, MemoryStore, Store, StoredShare};
pub use succession::Succession;
pub use transcript::{Digest, Transcript};
