//! Encrypted, durable storage for one party's shares, on [redb](https://docs.rs/redb).
//!
//! A [`DiskStore`] is a directory that only its owner can read, and that one process opens at a time.
//! Shares are sealed under a random store key, and bound to their key, party and epoch. An [`Unlock`]
//! guards that key: a [`Passphrase`], a [`KeyFile`], or your own hook to a KMS.
//!
//! ```
//! use tss_core::{Digest, Effect, PartyId, Store, StoredShare};
//! use tss_store::{DiskStore, Passphrase};
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("store");
//!
//! let passphrase = Passphrase::new("correct horse battery staple")?;
//! let store = DiskStore::create(&path, PartyId::new(1)?, &passphrase)?;
//!
//! // A protocol does this through the `Store` trait.
//! let (key, sharing) = (Digest([1; 32]), Digest([2; 32]));
//! let share = StoredShare { key, epoch: 0, sharing, bytes: vec![7; 32].into() };
//! store.apply(Effect::Keep(share.clone()))?;
//! drop(store);
//!
//! assert_eq!(DiskStore::open(&path, &passphrase)?.shares(key)?, [share]);
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! Presignatures, pads, and OT and MAC set-ups never reach the store, only the marks that they are
//! spent. So no restart or backup brings one back.

mod backup;
mod cipher;
mod database;
mod failure;
mod private;
mod salts;
mod store;
mod tables;
mod unlock;
mod writer;

pub use store::{DiskStore, Labelled, Update};
pub use unlock::{KeyFile, Passphrase, Unlock};
