//! What all threshold ECDSA schemes share. Each of their five rules has a type:
//!
//! | Rule | Kept by |
//! |---|---|
//! | A signature is verified before release, and has a low s and a recovery id | [`VerifyingKey::release`] |
//! | Signers agree on everything before a check that can retire a share | [`Child::bind`], [`Prehash::bind`] |
//! | Where an abort is an oracle, the share is retired before the peer can see it | [`Fuse`] |
//! | A presignature is durably spent before its share leaves | [`Ticket`] |
//! | A presignature signs a message, never a bare digest, under a path fixed before it | [`Hashed`], [`Child`] |
//!
//! The last is because a nonce known before the digest and the path weakens ECDSA, and allows forgery
//! if the digest can be chosen (Groth and Shoup, ePrint 2021/1330).

mod child;
mod curves;
mod digest;
mod durable;
mod key;
pub mod two_party;

pub use child::Child;
pub use curves::EcdsaCurve;
pub use digest::{Hashed, Prehash};
pub use durable::{Durable, Fuse, MAX_PRESIGNATURES, Ticket, bind_count};
pub use ecdsa::{self, RecoveryId, Signature};
pub use key::{Nonce, Signed, VerifyingKey, check_context};
