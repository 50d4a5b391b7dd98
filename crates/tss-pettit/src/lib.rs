//! Michaella Pettit's threshold ECDSA for an honest majority, with the repairs that keep its key secret.
//!
//! With a threshold of t + 1, up to t holders may cheat. Making a key or presignatures takes 2t + 1
//! holders. With h ≤ t more, it finishes although h stop or lie, and names them. Then any t + 1 sign with no
//! message between them.
//!
//! ```
//! use tss_core::{Committee, Parties};
//! use tss_curve::Secp256k1;
//! use tss_pettit::Pettit;
//!
//! let committee = Committee::new(2, Parties::first(3)?)?;
//! let mut cluster = tss_sim::Cluster::generate(&Pettit(Secp256k1), &committee, 1)?;
//!
//! // All three presign for two of them, who then sign.
//! let message = cluster.public_key().message(b"", b"pay 5 coins")?;
//! let signature = cluster.sign(&Parties::numbered([1, 3])?, &message)?;
//! assert!(cluster.public_key().verify(&message, &signature));
//! # Ok::<(), tss_core::Error>(())
//! ```
//!
//! On separate machines, each holder runs [`keygen`], and gives its share to a [`Signer`]. Signing is one
//! session, [`Signer::sign`], or these steps, with a requester who carries the messages:
//!
//! | Who | Step |
//! |---|---|
//! | Holders, as the [`Rule`] asks | [`Presignature::claim`] assigns it to one message, for good |
//! | Any t + 1 of them | [`Claimed::release`] gives a share, on seeing enough claims |
//! | The requester | [`Offer::combine`] gives the signature, and names whose share is wrong |
//!
//! The claims are needed since t cheaters and one honest share complete a signature. Without them, two
//! honest holders who were shown two messages would give the key away.

mod board;
mod claim;
mod keygen;
mod member;
mod presign;
mod products;
mod relay;
mod scheme;
mod sign;
mod signer;
mod vrss;

pub use board::Report;
pub use claim::{Claim, Claimed, Offer, Presignature, Rule, SignatureShare};
pub use keygen::keygen;
pub use member::{DEFAULT_STEP, MAX_HOLDERS, Member};
#[doc(hidden)]
pub use relay::Chain;
pub use scheme::Pettit;
pub use signer::Signer;
use tss_core::codec::{Parser, check_round_trip};
use tss_ecdsa::EcdsaCurve;

/// The parser of every message on the curve `C`, for fuzzing.
pub fn parsers<C: EcdsaCurve>() -> Vec<Parser> {
    vec![
        check_round_trip::<board::Direct>,
        check_round_trip::<board::Posted>,
        check_round_trip::<Option<relay::Relayed>>,
        check_round_trip::<vrss::Complaints<C>>,
        check_round_trip::<vrss::Shares<C>>,
        check_round_trip::<products::Openings<C>>,
        check_round_trip::<sign::Order<C>>,
        check_round_trip::<SignatureShare<C>>,
        |bytes| drop(vrss::Points(bytes.into()).read::<C>(1)),
    ]
}
