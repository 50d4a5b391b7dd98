//! The issuer: a threshold key, and the certificate that makes it a CA.

use aws_lc_rs::digest::{SHA256, digest};
use der::{
    Decode,
    asn1::{ObjectIdentifier, OctetString},
};
use tss_core::{Error, Result, pem, scheme::PublicKey};
use x509_cert::{
    AlgorithmIdentifier, Certificate, SubjectPublicKeyInfo,
    ext::pkix::{BasicConstraints, KeyUsage, SubjectKeyIdentifier},
    name::Name,
    time::Validity,
};

use crate::asn1::{read, unencodable};

const WHAT: &str = "the authority's certificate";

/// A threshold key as X.509 knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signer {
    pub(crate) key: SubjectPublicKeyInfo,
    pub(crate) algorithm: AlgorithmIdentifier,
}

impl Signer {
    pub(crate) fn new(key: &dyn PublicKey) -> Result<Self> {
        let known = || {
            let oid = ObjectIdentifier::new(key.signature_oid()?).ok()?;
            let der = pem::contents(key.to_pem()?.as_bytes(), "PUBLIC KEY").ok()??;
            let algorithm = AlgorithmIdentifier { oid, parameters: None };
            Some(Self { key: SubjectPublicKeyInfo::from_der(&der).ok()?, algorithm })
        };
        known().ok_or(Error::misuse(
            "X.509 does not know this scheme's signatures: use ML-DSA, ECDSA, Ed25519 or Ed448",
        ))
    }
}

/// What a new certificate takes from its issuer's.
pub(crate) struct Authority {
    pub(crate) name: Name,
    pub(crate) key_id: OctetString,
    pub(crate) validity: Validity,
    pub(crate) path_length: Option<u8>,
}

impl Authority {
    /// Requires a CA's certificate for `key`. Of a chain, it takes the first for that key.
    pub(crate) fn read(file: &[u8], key: &SubjectPublicKeyInfo) -> Result<Self> {
        let refuse = |reason: &str| Error::invalid(format!("{WHAT} {reason}"));
        let malformed = |error: der::Error| refuse(&format!("is not well-formed X.509: {error}"));
        let blocks = read(file, &["CERTIFICATE"], WHAT)?;
        let chain = blocks.iter().map(|der| Certificate::from_der(der).map_err(malformed));
        let chain = chain.collect::<Result<Vec<_>>>()?;
        let mut bodies = chain.iter().map(Certificate::tbs_certificate);
        let body = bodies.find(|body| body.subject_public_key_info() == key);
        let body = body.ok_or_else(|| refuse("is for another key"))?;

        let constraints = body.get_extension::<BasicConstraints>().map_err(malformed)?;
        let Some((_, BasicConstraints { ca: true, path_len_constraint })) = constraints else {
            return Err(refuse("is not a CA's: its basic constraints do not say CA:TRUE"));
        };
        let usage = body.get_extension::<KeyUsage>().map_err(malformed)?;
        if usage.is_some_and(|(_, usage)| !usage.key_cert_sign()) {
            return Err(refuse("has a key usage that does not allow signing certificates"));
        }
        if body.subject().is_empty() {
            return Err(refuse("has an empty subject"));
        }
        let stated_id = body.get_extension::<SubjectKeyIdentifier>().map_err(malformed)?;
        Ok(Self {
            name: body.subject().clone(),
            key_id: stated_id.map_or_else(|| key_id(key), |(_, id)| Ok(id.0))?,
            validity: *body.validity(),
            path_length: path_len_constraint,
        })
    }
}

/// The first 160 bits of the key's SHA-256 (RFC 7093, method 1).
pub(crate) fn key_id(key: &SubjectPublicKeyInfo) -> Result<OctetString> {
    let hash = digest(&SHA256, key.subject_public_key.raw_bytes());
    OctetString::new(&hash.as_ref()[..20]).map_err(unencodable)
}
