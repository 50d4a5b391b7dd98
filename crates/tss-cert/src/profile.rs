//! What a certificate lets its subject do.

use der::oid::db::{
    rfc5280::{ID_KP_CLIENT_AUTH, ID_KP_CODE_SIGNING, ID_KP_SERVER_AUTH},
    rfc5912::RSA_ENCRYPTION,
};
use tss_core::Result;
use x509_cert::{
    SubjectPublicKeyInfo,
    ext::{
        Extension,
        pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages},
    },
};

use crate::asn1::extension;

/// What a certificate is for. The signer chooses this, and never the request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    /// A TLS server and client.
    #[default]
    Tls,
    /// A TLS server.
    Server,
    /// A TLS client.
    Client,
    /// A signer of code.
    CodeSigning,
    /// An intermediate CA with path length 0, which can certify no further CA.
    Authority,
}

impl Profile {
    /// The constraints and usages for a subject with this `key`.
    pub(crate) fn rights(self, key: &SubjectPublicKeyInfo) -> Result<Vec<Extension>> {
        let purposes = match self {
            Self::Tls => vec![ID_KP_SERVER_AUTH, ID_KP_CLIENT_AUTH],
            Self::Server => vec![ID_KP_SERVER_AUTH],
            Self::Client => vec![ID_KP_CLIENT_AUTH],
            Self::CodeSigning => vec![ID_KP_CODE_SIGNING],
            Self::Authority => return authority_rights(Some(0)),
        };
        let mut usage = KeyUsage(KeyUsages::DigitalSignature.into());
        // A TLS 1.2 client may encrypt to a server's RSA key. No other key here can decrypt.
        if key.algorithm.oid == RSA_ENCRYPTION && purposes.contains(&ID_KP_SERVER_AUTH) {
            usage.0 |= KeyUsages::KeyEncipherment;
        }
        Ok(vec![
            extension(BasicConstraints { ca: false, path_len_constraint: None }, true)?,
            extension(usage, true)?,
            extension(ExtendedKeyUsage(purposes), false)?,
        ])
    }
}

/// The constraints and usages of a CA.
pub(crate) fn authority_rights(path_len_constraint: Option<u8>) -> Result<Vec<Extension>> {
    Ok(vec![
        extension(BasicConstraints { ca: true, path_len_constraint }, true)?,
        extension(KeyUsage(KeyUsages::KeyCertSign | KeyUsages::CRLSign), true)?,
    ])
}
