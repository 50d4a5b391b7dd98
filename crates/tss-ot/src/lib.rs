//! Oblivious transfer that is secure against a cheating peer, at 128 bits. The check on a batch of n
//! OTs misses a cheat with a chance of n/2¹³⁵ for each challenge.
//!
//! 128 [base OTs](BaseOt) give one party a [`Receiver`] and the other a [`Sender`] with a secret Δ.
//! Roy's SoftSpokenOT (ePrint 2022/192) then makes any number of correlated OTs from them, for four
//! bytes each: the sender gets a row w, and the receiver w ⊕ choice·Δ. [`Pads`] hashes those to
//! random OTs. [`Links`] makes and keeps the set-ups of a session's parties.
//!
//! ```
//! use tss_core::{Transcript, seeded_rng};
//! use tss_ot::{Receiver, Ristretto, Sender, Setup};
//!
//! let (session, rng) = (Transcript::new("example"), &mut seeded_rng(1)); // Not secret!
//! let (setup, request) = Setup::<Ristretto>::request(&session, &Sender::random_key(rng), rng);
//! let (seeds, reply) = Setup::<Ristretto>::respond(&session, 32, &request, rng).unwrap();
//! let (receiver, sender) = (Receiver::new(seeds), Sender::new(setup.finish(&reply).unwrap()));
//!
//! let (extension, chosen) = receiver.choose(&session, &[0b10], rng);
//! let rows = sender.accept(&session, 8, &extension).unwrap();
//! assert_eq!([chosen[0], chosen[1]], [rows[0], rows[1] ^ sender.delta()]);
//! ```
//!
//! **A failed check tells the receiver a few bits of Δ.** The sender then refuses all further work,
//! and [`Pairing::retire`] makes that last.

mod base;
mod cipher;
mod columns;
mod extension;
mod links;
mod pads;
mod setup;
mod transpose;
mod tree;

pub use base::{BaseOt, MlKem, Ristretto};
pub use cipher::Aes;
pub use extension::{
    Check, Corrections, Extension, MAX_BATCH, Receiver, Refusal, Rows, Sender, Unchecked, Unproved,
};
pub use links::{Link, Links, Pairing};
pub use pads::Pads;
pub use setup::{AllSeeds, PuncturedSeeds, Reply, Setup};
pub use tree::Tree;
use tss_core::{
    Transcript,
    codec::{Parser, check_round_trip},
    seeded_rng,
};

/// 128 bits: a seed, a key or a block of a column.
pub type Block = [u8; 16];

/// The parser of every message, for fuzzing.
pub const PARSERS: [Parser; 4] = [
    check_round_trip::<Reply>,
    check_round_trip::<Extension>,
    respond::<Ristretto>,
    respond::<MlKem>,
];

/// Takes the input, repeated or cut, as a request for one base OT.
fn respond<B: BaseOt>(bytes: &[u8]) {
    let request = Vec::from_iter(bytes.iter().copied().cycle().take(B::REQUEST_BYTES));
    B::respond(&Transcript::new("fuzz"), &request, &mut seeded_rng(1));
}
