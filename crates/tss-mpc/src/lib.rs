//! Multi-party computation on bits and on numbers mod q = 2^23 − 2^13 + 1, with no dealer.
//!
//! All parties but one may cheat. They can stop a computation, and cannot alter it or learn more
//! than it opens. Cut-and-choose fails with a chance of 2^-40 for each batch; a tag mod q is forged
//! with 2^-80, and one on a bit with 2^-127. The links must be private.
//!
//! A [`Factory`] agrees on fresh keys by ML-KEM, and makes shared [`Bits`], [`Numbers`], [`Triples`]
//! and edaBits from oblivious transfer. It then turns into an [`Engine`], which takes secrets and
//! opens results. No method returns a value whose tags have not verified.
//!
//! ```
//! use tss_core::{Parties, Session, SessionId, seeded_rng};
//! use tss_mpc::{Factory, Interactive, MODULUS};
//!
//! // Is the sum of two secret numbers smaller in size than 100?
//! let everyone = Parties::first(2)?;
//! let party = |(me, secret): (_, u32)| {
//!     let session = Session::new(SessionId::named("sum"), &mut seeded_rng(secret.into())); // Not secret!
//!     session.start("sum", me, &everyone, move |channel| async move {
//!         let mut factory = Factory::new(&channel.child("prepare", 0)).await?;
//!         let masks = factory.random_numbers(1).await?;
//!         let check = factory.range_checks::<Interactive>(&[1]).await?.remove(0);
//!
//!         let engine = factory.finish()?;
//!         let sum = engine.input(&channel, masks, &[secret]).await?;
//!         check.all_within(&engine, &channel, &sum, &[100]).await
//!     })
//! };
//! let parties = everyone.iter().zip([1000, MODULUS - 1099]).map(party);
//! let answers = tss_sim::Network::new().run(parties.collect::<Result<Vec<_>, _>>()?).outputs()?;
//! assert!(answers.values().all(|&is_small| is_small));
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! Everything lives in memory only, and serves once. A label serves once on a channel, so give each
//! call that takes none a [`child`](tss_core::Channel::child) of its own.

#[cfg(target_endian = "big")]
compile_error!("tss-mpc hashes and sends words as they lie in memory, which must be little-endian");

mod buffer;
pub mod circuit;
mod engine;
mod evaluator;
mod factory;
mod field;
mod hash;
mod modular;
#[doc(hidden)]
pub mod parsers;
mod range;
mod shares;
mod zero_test;

pub use buffer::Buffer;
pub use engine::{Engine, Opening, Triples, bits_from_bytes, bits_to_bytes};
pub use evaluator::{Evaluator, Interactive};
pub use factory::{Cost, Factory, MAX_LANES};
pub use hash::TweakableHash;
pub use modular::{BITS, MODULUS};
pub use range::RangeCheck;
pub use shares::{Bits, Lane, Mac, Numbers};
