//! X.509 certificates that a tss threshold key signs.
//!
//! A [`Draft`] is a certificate that lacks only its signature. The key's holders sign
//! [`Draft::to_be_signed`] as they would any message, under the empty context, and [`describe`]
//! shows each of them what it is approving.
//!
//! ```
//! use tss_cert::{Draft, describe};
//! use tss_core::{Committee, Parties, system_rng};
//! use tss_frost::{Ed25519, Frost};
//!
//! let committee = Committee::new(2, Parties::first(3)?)?;
//! let mut cluster = tss_sim::Cluster::generate(&Frost(Ed25519), &committee, 1)?;
//!
//! let rng = &mut system_rng();
//! let draft = Draft::authority(cluster.public_key(), "CN=Zoë's CA, O=Example", 3650, rng)?;
//! let lines = describe(draft.to_be_signed()).unwrap();
//! assert!(lines.contains(&("subject", "CN=Zoë's CA, O=Example".into())));
//!
//! let message = cluster.public_key().message(b"", draft.to_be_signed())?;
//! let signature = cluster.sign(&Parties::first(2)?, &message)?;
//! let pem = draft.finish(cluster.public_key(), &signature)?;
//! assert!(pem.starts_with("-----BEGIN CERTIFICATE-----"));
//! # Ok::<(), tss_core::Error>(())
//! ```

mod algorithm;
mod asn1;
mod authority;
mod ber;
mod describe;
mod draft;
mod lifetime;
mod names;
#[doc(hidden)]
pub mod parsers;
mod profile;
mod request;
mod subject;
mod text;

pub use describe::describe;
pub use draft::Draft;
pub use profile::Profile;
