//! The certificates from the root to the enclave (§3.2.3).
//!
//! Their order is given, so there is no path to search for. AWS says to use no revocation lists.

use std::time::Duration;

use aws_lc_rs::{
    digest::{SHA256, digest},
    signature::{ECDSA_P384_SHA384_ASN1, UnparsedPublicKey},
};
use x509_parser::{
    certificate::X509Certificate,
    extensions::{KeyUsage, ParsedExtension},
    prelude::FromDer,
};

use crate::{Reason, require};

/// The SHA-256 hash of a certificate's DER.
pub(crate) type Fingerprint = [u8; 32];

const MALFORMED: Reason = "a certificate in its chain is malformed";

pub(crate) fn fingerprint(der: &[u8]) -> Fingerprint {
    let mut fingerprint = Fingerprint::default();
    fingerprint.copy_from_slice(digest(&SHA256, der).as_ref());
    fingerprint
}

/// Checks `chain`, root first, at `now` since the Unix epoch. Returns the last certificate's key.
pub(crate) fn verify(
    chain: &[Vec<u8>],
    root: &Fingerprint,
    now: Duration,
) -> Result<Vec<u8>, Reason> {
    let rooted = chain.first().is_some_and(|der| fingerprint(der) == *root);
    require(rooted, "its chain does not start at the trusted root")?;
    let chain = chain.iter().map(|der| parse(der)).collect::<Result<Vec<_>, _>>()?;
    let (leaf, issuers) = chain.split_last().ok_or(MALFORMED)?;
    for (index, (issuer, subject)) in issuers.iter().zip(&chain[1..]).enumerate() {
        check_issuer(issuer, issuers.len() - index - 1)?;
        check_link(issuer, subject)?;
    }
    check_leaf(leaf)?;
    chain.iter().try_for_each(|certificate| check_validity(certificate, now))?;
    Ok(key(leaf).to_vec())
}

pub(crate) fn parse(der: &[u8]) -> Result<X509Certificate<'_>, Reason> {
    let Ok(([], certificate)) = X509Certificate::from_der(der) else { return Err(MALFORMED) };
    let understood = certificate.iter_extensions().filter(|it| it.critical).all(|it| {
        matches!(
            it.parsed_extension(),
            ParsedExtension::BasicConstraints(_) | ParsedExtension::KeyUsage(_)
        )
    });
    require(understood, "a certificate in its chain has an unknown critical extension")?;
    Ok(certificate)
}

/// `below` counts the CAs that follow `issuer`.
fn check_issuer(issuer: &X509Certificate, below: usize) -> Result<(), Reason> {
    let constraints = issuer.basic_constraints().map_err(|_| MALFORMED)?;
    let constraints = constraints.filter(|it| it.value.ca && may(issuer, KeyUsage::key_cert_sign));
    let limit = constraints.ok_or("an issuer in its chain is not a CA")?.value.path_len_constraint;
    require(
        limit.is_none_or(|limit| below <= limit as usize),
        "its chain is longer than a CA allows",
    )
}

fn check_link(issuer: &X509Certificate, subject: &X509Certificate) -> Result<(), Reason> {
    // The algorithm is ours to fix, whatever a certificate names.
    let signed = UnparsedPublicKey::new(&ECDSA_P384_SHA384_ASN1, key(issuer))
        .verify(subject.tbs_certificate.as_ref(), &subject.signature_value.data);
    let named = subject.issuer().as_raw() == issuer.subject().as_raw();
    require(named && signed.is_ok(), "a certificate in its chain is not from the one before")
}

fn check_leaf(leaf: &X509Certificate) -> Result<(), Reason> {
    let constraints = leaf.basic_constraints().map_err(|_| MALFORMED)?;
    let is_end =
        constraints.is_none_or(|it| !it.value.ca && it.value.path_len_constraint.is_none());
    let signs = may(leaf, KeyUsage::digital_signature);
    require(is_end && signs, "its certificate is not for signing documents")
}

fn check_validity(certificate: &X509Certificate, now: Duration) -> Result<(), Reason> {
    let (validity, now) =
        (certificate.validity(), i64::try_from(now.as_secs()).unwrap_or(i64::MAX));
    require(validity.not_before.timestamp() <= now, "a certificate in its chain is not yet valid")?;
    require(now <= validity.not_after.timestamp(), "a certificate in its chain has expired")
}

fn may(certificate: &X509Certificate, usage: fn(&KeyUsage) -> bool) -> bool {
    matches!(certificate.key_usage(), Ok(Some(it)) if usage(it.value))
}

fn key<'a>(certificate: &'a X509Certificate) -> &'a [u8] {
    &certificate.public_key().subject_public_key.data
}
