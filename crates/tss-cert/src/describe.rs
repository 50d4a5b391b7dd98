//! What an operator must know before approving a signature on a certificate.

use aws_lc_rs::digest::{SHA256, digest};
use der::{
    DecodeOwned, Encode,
    asn1::ObjectIdentifier,
    oid::{AssociatedOid, db::rfc5280::*},
};
use x509_cert::ext::{
    Extension,
    pkix::{
        AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages,
        SubjectAltName, SubjectKeyIdentifier,
    },
};

use crate::{
    algorithm,
    asn1::{Body, exactly},
    ber::resembles_certificate,
    names,
    text::mixes_alphabets,
};

type Line = (&'static str, String);

/// Labelled lines that say what signing `message` would certify, if it is a to-be-signed
/// certificate. They are safe to print, whoever chose the message.
///
/// The labels are `subject`, `issuer`, `valid from`, `valid until`, `CA`, `alternative name` (for
/// each), `key usage`, `purposes`, `key`, `key SHA-256` (of the SPKI), `serial`, `other extension`
/// (for each) and `warning`. A message that a lenient verifier might take for a certificate, but
/// that cannot be shown in full, gets a `warning` alone.
pub fn describe(message: &[u8]) -> Option<Vec<(&'static str, String)>> {
    let Some(body) = exactly::<Body>(message) else {
        let warning = "this looks like a certificate or revocation list, but is unusual or \
                       malformed and cannot be shown: signing it could create a CA";
        return resembles_certificate(message).then(|| vec![("warning", warning.into())]);
    };
    let mut rest = body.extensions.unwrap_or_default();
    let (subject, issuer) =
        (names::distinguished(&body.subject), names::distinguished(&body.issuer));
    let ca = take(&mut rest, "unclear, so assume YES", constraints);
    let ca = ca.unwrap_or("not stated, so some verifiers may take it for one".into());
    let mut lines = vec![
        ("subject", subject.clone()),
        ("issuer", issuer),
        ("valid from", body.validity.not_before.to_string()),
        ("valid until", body.validity.not_after.to_string()),
        ("CA", ca.clone()),
    ];

    let unclear = "unclear, so assume any";
    let alternatives = match remove::<SubjectAltName>(&mut rest) {
        Some(names) => names.0.iter().map(names::alternative).collect(),
        None if has::<SubjectAltName>(&rest) => vec![unclear.into()],
        None => Vec::new(),
    };
    lines.extend(alternatives.into_iter().map(|name| ("alternative name", name)));
    lines.extend([
        ("key usage", take(&mut rest, unclear, usages).unwrap_or("any".into())),
        ("purposes", take(&mut rest, unclear, purposes).unwrap_or("any".into())),
        ("key", algorithm::name(&body.key)),
        ("key SHA-256", hex::encode(digest(&SHA256, &body.key.to_der().unwrap_or_default()))),
        ("serial", hex::encode(body.serial.as_bytes())),
    ]);
    // These only help a verifier to find the issuer, and grant nothing.
    remove::<SubjectKeyIdentifier>(&mut rest);
    remove::<AuthorityKeyIdentifier>(&mut rest);
    lines.extend(rest.iter().map(other));

    if mixes_alphabets(&subject) {
        lines.push(("warning", "the subject mixes alphabets whose letters look alike".into()));
    }
    // Padding could scroll the first lines off a screen.
    if lines.iter().map(|(_, text)| 1 + text.len() / 64).sum::<usize>() > 22 {
        lines.push(("warning", format!("this is long, so read it from the top; CA: {ca}")));
    }
    Some(lines)
}

/// Removes the extension `T`, if it is there once and is exact. Verifiers differ on any other.
fn remove<T: AssociatedOid + DecodeOwned + Encode>(extensions: &mut Vec<Extension>) -> Option<T> {
    let mut found = extensions.iter().filter(|extension| extension.extn_id == T::OID);
    let only = found.next().filter(|_| found.next().is_none())?;
    let value = exactly(only.extn_value.as_bytes())?;
    extensions.retain(|extension| extension.extn_id != T::OID);
    Some(value)
}

fn has<T: AssociatedOid>(extensions: &[Extension]) -> bool {
    extensions.iter().any(|extension| extension.extn_id == T::OID)
}

/// What the extension `T` says, if it is there.
fn take<T: AssociatedOid + DecodeOwned + Encode>(
    extensions: &mut Vec<Extension>,
    unclear: &str,
    show: fn(T) -> String,
) -> Option<String> {
    let text = remove(extensions).map(show);
    let is_there = text.is_some() || has::<T>(extensions);
    is_there.then(|| text.filter(|text| !text.is_empty()).unwrap_or(unclear.into()))
}

fn constraints(constraints: BasicConstraints) -> String {
    match (constraints.ca, constraints.path_len_constraint) {
        (false, _) => "no".into(),
        (true, None) => "YES, it can issue certificates, also to other CAs".into(),
        (true, Some(length)) => format!("YES, it can issue certificates (path length {length})"),
    }
}

fn usages(usage: KeyUsage) -> String {
    let name = |usage| match usage {
        KeyUsages::DigitalSignature => "digital signature",
        KeyUsages::NonRepudiation => "non-repudiation",
        KeyUsages::KeyEncipherment => "key encipherment",
        KeyUsages::DataEncipherment => "data encipherment",
        KeyUsages::KeyAgreement => "key agreement",
        KeyUsages::KeyCertSign => "certificate signing",
        KeyUsages::CRLSign => "CRL signing",
        KeyUsages::EncipherOnly => "encipher only",
        KeyUsages::DecipherOnly => "decipher only",
    };
    Vec::from_iter(usage.0.into_iter().map(name)).join(", ")
}

fn purposes(purposes: ExtendedKeyUsage) -> String {
    let name = |oid: ObjectIdentifier| match oid {
        ID_KP_SERVER_AUTH => "TLS server".into(),
        ID_KP_CLIENT_AUTH => "TLS client".into(),
        ID_KP_CODE_SIGNING => "code signing".into(),
        ID_KP_EMAIL_PROTECTION => "email".into(),
        ID_KP_TIME_STAMPING => "time stamping".into(),
        ID_KP_OCSP_SIGNING => "OCSP signing for the issuer".into(),
        ANY_EXTENDED_KEY_USAGE => "any".into(),
        other => other.to_string(),
    };
    Vec::from_iter(purposes.0.into_iter().map(name)).join(", ")
}

fn other(Extension { extn_id, critical, extn_value }: &Extension) -> Line {
    let critical = if *critical { " (critical)" } else { "" };
    ("other extension", format!("{extn_id}{critical} #{}", hex::encode(extn_value.as_bytes())))
}
