//! FROST: two-round threshold Schnorr signatures, as RFC 9591 defines them, and for BIP-340.
//!
//! Keys come from [`tss_curve`]. There are three ways to sign with them:
//!
//! - The typed steps below, for any way of moving bytes. Their encodings are the RFC's.
//! - [`sign`], a session among the signers alone that takes two one-way trips.
//! - [`Roast`], a session that finishes whenever a threshold of honest signers answer.
//!
//! ```
//! use tss_core::{ByParty, Committee, Parties, system_rng};
//! use tss_curve::{Secret, split};
//! use tss_frost::{CommitmentList, Ed25519, Signer};
//!
//! let committee = Committee::new(2, Parties::first(3)?)?;
//! let rng = &mut system_rng();
//! let shares = split(&Secret::random(rng), None, &committee, rng)?;
//! let signers: Vec<_> = shares.into_values().take(2).map(Signer::<Ed25519>::new).collect();
//!
//! // Round one, before the message is known.
//! let nonces: Vec<_> = signers.iter().map(|signer| signer.commit(rng)).collect();
//! let list: CommitmentList<_> =
//!     signers.iter().zip(&nonces).map(|(signer, n)| (signer.id(), *n.commitment())).collect();
//!
//! // Round two uses the nonces up.
//! let mut shares = ByParty::new();
//! for (signer, nonces) in signers.iter().zip(nonces) {
//!     shares.insert(signer.id(), signer.sign(nonces, list.clone(), b"pay 5 coins")?);
//! }
//!
//! let group = signers[0].group();
//! let signature = group.round(list, b"pay 5 coins")?.aggregate(&shares)?;
//! group.verifying_key().verify(b"pay 5 coins", &signature)?;
//! # Ok::<(), tss_core::Error>(())
//! ```

mod commitment;
mod cosigner;
mod roast;
mod round;
mod scheme;
mod session;
mod signature;
mod signer;
mod suite;
mod taproot;

pub use commitment::{Commitment, CommitmentList};
pub use cosigner::{Cosigner, Pledge};
pub use roast::{Roast, Signed};
pub use round::{Group, Round, SignatureShare};
pub use scheme::{Frost, MAX_MESSAGE_BYTES};
pub use session::sign;
pub use signature::{Signature, VerifyingKey};
pub use signer::{Nonces, Signer};
pub use suite::{Ed448, Ed25519, P256, Ristretto255, Secp256k1, Suite};
pub use taproot::Taproot;
use tss_core::codec::{Parser, check_round_trip};

/// The parser of every message and encoding in the suite `S`, for fuzzing.
pub fn parsers<S: Suite>() -> Vec<Parser> {
    vec![
        check_round_trip::<Commitment<S>>,
        check_round_trip::<session::Response<S>>,
        check_round_trip::<roast::Answer<S>>,
        check_round_trip::<roast::Batch<S>>,
        check_round_trip::<Signature<S>>,
        |bytes| {
            assert!(
                CommitmentList::<S>::from_bytes(bytes)
                    .ok()
                    .is_none_or(|list| list.to_bytes() == bytes)
            )
        },
        |bytes| drop(VerifyingKey::<S>::from_file_contents(bytes)),
    ]
}

/// Serde for a type with `to_bytes` and `from_bytes`.
macro_rules! serde_as_bytes {
    ($type:ident) => {
        impl<S: Suite> serde::Serialize for $type<S> {
            fn serialize<W: serde::Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
                serializer.serialize_bytes(&self.to_bytes())
            }
        }

        impl<'de, S: Suite> serde::Deserialize<'de> for $type<S> {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let bytes = serde::Deserialize::deserialize(deserializer)?;
                Self::from_bytes(bytes).map_err(serde::de::Error::custom)
            }
        }
    };
}
use serde_as_bytes;
