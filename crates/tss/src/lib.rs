//! Threshold signatures: no single machine stores the key, and the signatures are ordinary ones.
//!
//! This crate re-exports all of `tss-core`, and one module for each feature:
//!
//! | Feature | Module | What it is | Default |
//! |---|---|---|---|
//! | `curve` | `curve` | Elliptic-curve keys: sharing, key generation, refresh, repair, BIP-32 | yes |
//! | `frost` | `frost` | FROST in six suites | yes |
//! | `frost-card` | `frost_card` | A FROST signer for smart cards, its driver and an emulator | no |
//! | `pcsc` | `frost_card` | Card readers; on Linux it links libpcsclite | no |
//! | `mldsa` | `mldsa` | ML-DSA keys, verification and shares | yes |
//! | `mldsa-tee` | `mldsa_tee` | Threshold ML-DSA with a coordinator in an enclave | yes |
//! | `mpc` | `mpc` | Multi-party computation on bits and mod q | no |
//! | `mldsa-mpc` | `mldsa_mpc` | Threshold ML-DSA with no trusted party | no |
//! | `garble` | `garble` | Authenticated garbling for two parties | no |
//! | `mldsa-2pc` | `mldsa_2pc` | Threshold ML-DSA whose signers answer once | no |
//! | `ecdsa` | `ecdsa` | ECDSA keys, digests and signatures | no |
//! | `cl` | `cl`, `classgroup` | Class groups and CL encryption. Links GMP | no |
//! | `tecla` | `tecla` | Two-party ECDSA from class groups. Links GMP | no |
//! | `ot` | `ot` | Oblivious transfer | no |
//! | `dkls` | `dkls` | ECDSA from oblivious transfer: DKLs23 for any threshold, and DKLs18 | no |
//! | `lindell` | `lindell` | Lindell17, which a patent application describes. Links GMP | no |
//! | `pettit` | `pettit` | Robust ECDSA for an honest majority | no |
//! | `transport` | `transport` | TLS links on tokio | yes |
//! | `store` | `store` | Encrypted, durable storage | no |
//! | `nats` | `nats` | Links and letters through an untrusted NATS broker | no |
//! | `nitro` | `nitro` | AWS Nitro attestation, and vsock | no |
//! | `cert` | `cert` | X.509 certificates that a threshold key signs | no |
//! | `node` | `node` | The signing service, with the four above | no |
//! | `sim` | `sim` | An in-memory network for tests and measurements | no |
//!
//! ```
//! # #[cfg(all(feature = "sim", feature = "mldsa-tee"))] {
//! use tss::{Committee, Parties, sim::Cluster};
//!
//! let scheme = tss::find_scheme("ml-dsa-65-tee")?;
//! let mut cluster = Cluster::generate(scheme, &Committee::new(3, Parties::first(5)?)?, 1)?;
//! let message = cluster.public_key().message(b"", b"pay 5 coins")?;
//! let signature = cluster.sign(&Parties::numbered([1, 3, 4])?, &message)?;
//! assert!(cluster.public_key().verify(&message, &signature));
//! # }
//! # Ok::<(), tss::Error>(())
//! ```

#[cfg(feature = "cert")]
pub use tss_cert as cert;
#[cfg(feature = "cl")]
pub use tss_cl as cl;
#[cfg(feature = "cl")]
pub use tss_classgroup as classgroup;
use tss_core::scheme::Scheme;
pub use tss_core::*;
#[cfg(feature = "curve")]
pub use tss_curve as curve;
#[cfg(feature = "dkls")]
pub use tss_dkls as dkls;
#[cfg(feature = "ecdsa")]
pub use tss_ecdsa as ecdsa;
#[cfg(feature = "frost")]
pub use tss_frost as frost;
#[cfg(feature = "frost-card")]
pub use tss_frost_card as frost_card;
#[cfg(feature = "garble")]
pub use tss_garble as garble;
#[cfg(feature = "lindell")]
pub use tss_lindell as lindell;
#[cfg(feature = "mldsa")]
pub use tss_mldsa as mldsa;
#[cfg(feature = "mldsa-2pc")]
pub use tss_mldsa_2pc as mldsa_2pc;
#[cfg(feature = "mldsa-mpc")]
pub use tss_mldsa_mpc as mldsa_mpc;
#[cfg(feature = "mldsa-tee")]
pub use tss_mldsa_tee as mldsa_tee;
#[cfg(feature = "mpc")]
pub use tss_mpc as mpc;
#[cfg(feature = "nats")]
pub use tss_nats as nats;
#[cfg(feature = "nitro")]
pub use tss_nitro as nitro;
#[cfg(feature = "node")]
pub use tss_node as node;
#[cfg(feature = "ot")]
pub use tss_ot as ot;
#[cfg(feature = "pettit")]
pub use tss_pettit as pettit;
#[cfg(feature = "sim")]
pub use tss_sim as sim;
#[cfg(feature = "store")]
pub use tss_store as store;
#[cfg(feature = "tecla")]
pub use tss_tecla as tecla;
#[cfg(feature = "transport")]
pub use tss_transport as transport;

/// Every scheme that the enabled features provide.
pub static SCHEMES: &[&dyn Scheme] = &[
    #[cfg(feature = "mldsa-tee")]
    &mldsa_tee::MlDsaTee(mldsa::Level::MlDsa44),
    #[cfg(feature = "mldsa-tee")]
    &mldsa_tee::MlDsaTee(mldsa::Level::MlDsa65),
    #[cfg(feature = "mldsa-tee")]
    &mldsa_tee::MlDsaTee(mldsa::Level::MlDsa87),
    #[cfg(feature = "mldsa-mpc")]
    &mldsa_mpc::MlDsaMpc(mldsa::Level::MlDsa44),
    #[cfg(feature = "mldsa-mpc")]
    &mldsa_mpc::MlDsaMpc(mldsa::Level::MlDsa65),
    #[cfg(feature = "mldsa-mpc")]
    &mldsa_mpc::MlDsaMpc(mldsa::Level::MlDsa87),
    #[cfg(feature = "mldsa-2pc")]
    &mldsa_2pc::MlDsa2pc(mldsa::Level::MlDsa44),
    #[cfg(feature = "mldsa-2pc")]
    &mldsa_2pc::MlDsa2pc(mldsa::Level::MlDsa65),
    #[cfg(feature = "mldsa-2pc")]
    &mldsa_2pc::MlDsa2pc(mldsa::Level::MlDsa87),
    #[cfg(feature = "frost")]
    &frost::Frost(frost::Ed25519),
    #[cfg(feature = "frost")]
    &frost::Frost(frost::Ed448),
    #[cfg(feature = "frost")]
    &frost::Frost(frost::Ristretto255),
    #[cfg(feature = "frost")]
    &frost::Frost(frost::P256),
    #[cfg(feature = "frost")]
    &frost::Frost(frost::Secp256k1),
    #[cfg(feature = "frost")]
    &frost::Frost(frost::Taproot),
    #[cfg(feature = "tecla")]
    &ecdsa::two_party::PairScheme(tecla::Tecla(curve::Secp256k1)),
    #[cfg(feature = "tecla")]
    &ecdsa::two_party::PairScheme(tecla::Tecla(curve::NistP224)),
    #[cfg(feature = "tecla")]
    &ecdsa::two_party::PairScheme(tecla::Tecla(curve::NistP256)),
    #[cfg(feature = "tecla")]
    &ecdsa::two_party::PairScheme(tecla::Tecla(curve::NistP384)),
    #[cfg(feature = "tecla")]
    &ecdsa::two_party::PairScheme(tecla::Tecla(curve::NistP521)),
    #[cfg(feature = "dkls")]
    &ecdsa::two_party::PairScheme(dkls::Dkls18(curve::Secp256k1)),
    #[cfg(feature = "dkls")]
    &ecdsa::two_party::PairScheme(dkls::Dkls18(curve::NistP224)),
    #[cfg(feature = "dkls")]
    &ecdsa::two_party::PairScheme(dkls::Dkls18(curve::NistP256)),
    #[cfg(feature = "dkls")]
    &ecdsa::two_party::PairScheme(dkls::Dkls18(curve::NistP384)),
    #[cfg(feature = "dkls")]
    &ecdsa::two_party::PairScheme(dkls::Dkls18(curve::NistP521)),
    #[cfg(feature = "dkls")]
    &dkls::Dkls23(curve::Secp256k1),
    #[cfg(feature = "dkls")]
    &dkls::Dkls23(curve::NistP224),
    #[cfg(feature = "dkls")]
    &dkls::Dkls23(curve::NistP256),
    #[cfg(feature = "dkls")]
    &dkls::Dkls23(curve::NistP384),
    #[cfg(feature = "dkls")]
    &dkls::Dkls23(curve::NistP521),
    #[cfg(feature = "lindell")]
    &ecdsa::two_party::PairScheme(lindell::Lindell17(curve::Secp256k1)),
    #[cfg(feature = "lindell")]
    &ecdsa::two_party::PairScheme(lindell::Lindell17(curve::NistP224)),
    #[cfg(feature = "lindell")]
    &ecdsa::two_party::PairScheme(lindell::Lindell17(curve::NistP256)),
    #[cfg(feature = "lindell")]
    &ecdsa::two_party::PairScheme(lindell::Lindell17(curve::NistP384)),
    #[cfg(feature = "lindell")]
    &ecdsa::two_party::PairScheme(lindell::Lindell17(curve::NistP521)),
    #[cfg(feature = "pettit")]
    &pettit::Pettit(curve::Secp256k1),
    #[cfg(feature = "pettit")]
    &pettit::Pettit(curve::NistP224),
    #[cfg(feature = "pettit")]
    &pettit::Pettit(curve::NistP256),
    #[cfg(feature = "pettit")]
    &pettit::Pettit(curve::NistP384),
    #[cfg(feature = "pettit")]
    &pettit::Pettit(curve::NistP521),
];

/// The scheme called `name`, in any letter case.
pub fn find_scheme(name: &str) -> Result<&'static dyn Scheme> {
    let found = SCHEMES.iter().find(|scheme| scheme.name().eq_ignore_ascii_case(name.trim()));
    found.copied().ok_or_else(|| {
        let names: Vec<_> = SCHEMES.iter().map(|scheme| scheme.name()).collect();
        Error::misuse(format!("there is no scheme {name:?}; choose from {}", names.join(", ")))
    })
}
