//! TECLA: ECDSA by two parties, either of whom may cheat, from encryption in class groups.
//!
//! The key is x₁·x₂. The *first* party, who has the lower id, has a CL key, and the second has x₁
//! encrypted under it. To sign, the second party turns that into an encrypted signature, which the
//! first decrypts and verifies.
//!
//! ```
//! use tss_core::{Parties, Result, Session, SessionId, system_rng};
//! use tss_curve::Secp256k1;
//! use tss_ecdsa::Hashed;
//! use tss_tecla::setup;
//!
//! let (pair, mut network) = (Parties::first(2)?, tss_sim::Network::new());
//! let session = |name| Session::new(SessionId::named(name), &mut system_rng());
//!
//! let parties = pair.iter().map(|me| setup::<Secp256k1>(session("set-up"), me, &pair));
//! let setups = network.run(parties.collect::<Result<Vec<_>>>()?).outputs()?;
//! let parties = setups.iter().map(|(&me, setup)| setup.keygen(session("key 1"), me));
//! let shares = network.run(parties.collect::<Result<Vec<_>>>()?).outputs()?;
//!
//! let (path, message) = ("m/0/7".parse()?, Hashed::new(b"pay 5 coins"));
//! let parties = shares.values().map(|share| share.derive(&path)?.sign(session("pay"), &message));
//! let (_, signed) = network.run(parties.collect::<Result<Vec<_>>>()?).outputs()?.pop_first().unwrap();
//! assert!(signed.to_der().len() <= 71);
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! **A bad encrypted signature retires the first party's share**, since each such failure can tell
//! the second party a bit of it. So does a crash while the first party checks one. Signing then fails
//! with [`Error::Retired`](tss_core::Error::Retired) until a [refresh](two_party::Share::refresh)
//! that is [`reviving`](tss_core::Session::reviving).
//!
//! Sessions on one [`Share`] run one after another. Load it once, and clone it.

mod backend;
mod setup;

pub use backend::{Encrypted, EncryptedShare, Tecla};
pub use setup::{Setup, TeclaCurve, setup};
use tss_core::codec::{Parser, check_round_trip};
use tss_ecdsa::two_party;

/// One party's share.
pub type Share<C> = two_party::Share<Tecla<C>>;
/// What signs under a key or one of its descendants.
pub type Signer<C> = two_party::Signer<Tecla<C>>;
/// All but one composition of a signature, done ahead.
pub type Presignature<C> = two_party::Presignature<Tecla<C>>;

/// The parser of every message and stored value on the curve `C`, for fuzzing. Forms have their own.
pub fn parsers<C: TeclaCurve>() -> Vec<Parser> {
    let own: [Parser; 2] =
        [check_round_trip::<EncryptedShare>, |bytes| drop(Setup::<C>::from_bytes(bytes))];
    [own.as_slice(), &two_party::parsers::<Tecla<C>>()].concat()
}
