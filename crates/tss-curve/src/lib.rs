//! Elliptic-curve groups, secret sharing, and the life cycle of a threshold key: what FROST and the
//! ECDSA schemes have in common.
//!
//! A key is a [`Share`] for each holder and one public [`Package`]. It comes from [`keygen`], or
//! from [`split`] or [`split_file`] if it exists already. [`Share::refresh`], [`Share::reshare`]
//! and [`Share::repair`] keep it alive, and [`bip32`] derives children from it.
//!
//! ```
//! use tss_core::{Committee, Parties, Session, SessionId, system_rng};
//! use tss_curve::{Secp256k1, keygen};
//!
//! let (committee, mut rng) = (Committee::new(2, Parties::first(3)?)?, system_rng());
//! let parties = committee.holders().iter().map(|me| {
//!     keygen::<Secp256k1>(Session::new(SessionId::named("key 1"), &mut rng), me, &committee)
//! });
//! let shares = tss_sim::Network::new().run(parties.collect::<Result<Vec<_>, _>>()?).outputs()?;
//!
//! let share = shares.values().next().unwrap();
//! let child = share.derive(&"m/0/7".parse()?)?;
//! assert!(child.package().xpub()?.to_string().starts_with("xpub"));
//! # Ok::<(), tss_core::Error>(())
//! ```

pub mod bip32;
mod element;
mod groups;
mod import;
mod key_file;
mod package;
pub mod pedersen;
mod proof;
pub mod protocols;
mod scalar;
mod shamir;
mod share;

pub use element::{DecodeError, Element};
pub use group::{
    Group,
    ff::{Field, PrimeField},
};
pub use groups::{
    Curve, Ed448, Ed25519, Encoding, Multiplier, NistP224, NistP256, NistP384, NistP521,
    Ristretto255, Secp256k1,
};
pub use import::split_file;
pub use package::Package;
pub use proof::Proof;
pub use protocols::keygen;
pub use scalar::{PublicScalar, Secret, hash_to_scalar, reduce_big_endian, reduce_little_endian};
pub use shamir::{Feldman, Polynomial, evaluate, lagrange, mul_by_id};
pub use share::{Share, split};

use tss_core::codec::{Parser, check_round_trip};

/// The parser of every message and stored value on the curve `C`, for fuzzing.
pub fn parsers<C: Curve>() -> Vec<Parser> {
    let own: [Parser; 4] = [
        check_round_trip::<Element<C>>,
        check_round_trip::<Secret<C>>,
        check_round_trip::<Package<C>>,
        check_round_trip::<Share<C>>,
    ];
    [own.as_slice(), &protocols::parsers::<C>()].concat()
}
