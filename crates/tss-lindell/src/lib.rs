//! Lindell17: ECDSA by two parties, either of whom may cheat, from Paillier encryption.
//!
//! Yehuda Lindell, *Fast Secure Two-Party ECDSA Signing* (ePrint 2017/552). **A patent application,
//! US20180359097A1, describes it.** The modulus has 3,072 bits, so security is 128 bits at most.
//!
//! ```
//! use tss_core::{Parties, Result, Session, SessionId, system_rng};
//! use tss_curve::NistP256;
//! use tss_ecdsa::Hashed;
//!
//! let (pair, mut network) = (Parties::first(2)?, tss_sim::Network::new());
//! let session = |name| Session::new(SessionId::named(name), &mut system_rng());
//!
//! let parties = pair.iter().map(|me| tss_lindell::keygen::<NistP256>(session("key 1"), me, &pair));
//! let shares = network.run(parties.collect::<Result<Vec<_>>>()?).outputs()?;
//! let message = Hashed::new(b"pay 5 coins");
//! let parties = shares.values().map(|share| share.signer().sign(session("pay"), &message));
//! network.run(parties.collect::<Result<Vec<_>>>()?).outputs()?;
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! **A bad encrypted signature retires the first party's share**, since each such failure can tell
//! the second party a bit of it (CVE-2023-33242). Sessions on one share run one after another.

mod backend;
mod modulus;
mod paillier;
mod range;
#[cfg(test)]
mod tests;

pub use backend::{Encrypted, Lindell17};
pub use paillier::SecretKey;
use tss_core::{
    Parties, Party, PartyId, Result, Session,
    codec::{Parser, check_round_trip},
};
use tss_ecdsa::{EcdsaCurve, two_party};

/// One party's share.
pub type Share<C> = two_party::Share<Lindell17<C>>;
/// What signs under a key or one of its descendants.
pub type Signer<C> = two_party::Signer<Lindell17<C>>;
/// The second party's work for one signature, done ahead.
pub type Presignature<C> = two_party::Presignature<Lindell17<C>>;

/// Makes a key that neither party ever holds. It takes seconds.
///
/// After an error, keep any share that the store was given: the peer may have finished.
pub fn keygen<C: EcdsaCurve>(
    session: Session,
    me: PartyId,
    pair: &Parties,
) -> Result<Party<Share<C>>> {
    two_party::keygen(session, me, pair, Some(()))
}

/// The parser of every message and stored value on the curve `C`, for fuzzing.
pub fn parsers<C: EcdsaCurve>() -> Vec<Parser> {
    let own: [Parser; 3] = [
        check_round_trip::<backend::EncryptedShare>,
        check_round_trip::<range::Commitments<C>>,
        check_round_trip::<range::Responses>,
    ];
    [own.as_slice(), &two_party::parsers::<Lindell17<C>>()].concat()
}
