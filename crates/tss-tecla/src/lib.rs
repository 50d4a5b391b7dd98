//! TECLA: ECDSA by two parties, either of whom may cheat, from encryption in class groups.
//!
//! The key is x₁·x₂. The *first* party, who has the lower id, has a CL key, and the second has x₁
//! encrypted under it. To sign, the second party turns that into an encrypted signature, which the
//! first decrypts and verifies.
//!
//! ```
//! use tss_core::{Parties, Result, Session, SessionId, rand_core::UnwrapErr};
//! use tss_curve::Secp256k1;
//! use tss_ecdsa::Hashed;
//! use tss_tecla::setup;
//!
//! let (pair, mut network) = (Parties::first(2)?, tss_sim::Network::new());
//! let session = |name| Session::new(SessionId::named(name), &mut UnwrapErr(getrandom::SysRng));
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
//! with [`Error::Retired`](tss_core::Error::Retired) until a [refresh](Share::refresh).
//!
//! Sessions on one [`Share`] run one after another. Load it once, and clone it.

mod keygen;
mod package;
mod presignature;
mod scheme;
mod setup;
mod share;
mod signer;

pub use keygen::EncryptedShare;
pub use package::Package;
pub use presignature::{MAX_PRESIGNATURES, Presignature};
pub use scheme::Tecla;
pub use setup::{Setup, TeclaCurve, setup};
pub use share::Share;
pub use signer::Signer;
use tss_core::codec::{Parser, check_round_trip};

/// The parser of every message and stored value on the curve `C`, for fuzzing. Forms have their own.
pub fn parsers<C: TeclaCurve>() -> Vec<Parser> {
    let own: [Parser; 6] = [
        check_round_trip::<EncryptedShare>,
        check_round_trip::<presignature::Halves>,
        check_round_trip::<scheme::Choice>,
        |bytes| drop(Setup::<C>::from_bytes(bytes)),
        |bytes| drop(Package::<C>::decode(bytes)),
        |bytes| drop(Share::<C>::from_bytes(bytes)),
    ];
    [own.as_slice(), &tss_ecdsa::exchange::parsers::<C>()].concat()
}
