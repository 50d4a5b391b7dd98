//! Threshold ECDSA from oblivious transfer, after Doerner, Kondi, Lee and shelat.
//!
//! - [`dkls23`] (ePrint 2023/765) serves any threshold, in three rounds. Its keys are those of
//!   [`tss_curve`].
//! - [`dkls18`] (ePrint 2018/499) serves two parties, in two messages. **Its authors deprecate it.**
//!
//! ```
//! use tss_core::{Committee, Parties, Result, Session, SessionId, system_rng};
//! use tss_curve::{Secp256k1, keygen};
//! use tss_dkls::dkls23::Signer;
//! use tss_ecdsa::Hashed;
//!
//! let (committee, mut network) = (Committee::new(2, Parties::first(3)?)?, tss_sim::Network::new());
//! let session = |name| Session::new(SessionId::named(name), &mut system_rng());
//! let parties = committee.holders().iter().map(|me| keygen::<Secp256k1>(session("key 1"), me, &committee));
//! let shares = network.run(parties.collect::<Result<Vec<_>>>()?).outputs()?;
//!
//! // Keep each signer: it holds the set-ups for oblivious transfer.
//! let signers: Vec<_> = shares.into_values().take(2).map(Signer::new).collect();
//! let (two, message) = (Parties::first(2)?, Hashed::new(b"pay 5 coins"));
//! let parties = signers.iter().map(|signer| signer.sign(session("pay"), &two, &message));
//! network.run(parties.collect::<Result<Vec<_>>>()?).outputs()?;
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! Security is 128 bits on every curve but P-224, which has 112, and statistical security is 80 bits.
//! **A peer who fails a check is retired**: sessions with it fail with
//! [`Error::Retired`](tss_core::Error::Retired) until a refresh that is [`reviving`](tss_core::Session::reviving).

pub mod dkls18;
pub mod dkls23;
mod multiply;

pub use dkls18::Dkls18;
pub use dkls23::Dkls23;
pub use multiply::Product;
use tss_core::codec::{Parser, check_round_trip};
use tss_ecdsa::{EcdsaCurve, two_party};

/// The parser of every message and stored value on the curve `C`, for fuzzing.
pub fn parsers<C: EcdsaCurve>() -> Vec<Parser> {
    let own: [Parser; 5] = [
        check_round_trip::<dkls18::Request<C>>,
        check_round_trip::<dkls18::Response<C>>,
        check_round_trip::<dkls23::Batch<dkls23::Round1>>,
        check_round_trip::<dkls23::Batch<dkls23::Round2<C>>>,
        check_round_trip::<dkls23::PartialSignature<C>>,
    ];
    [own.as_slice(), &two_party::parsers::<Dkls18<C>>()].concat()
}
