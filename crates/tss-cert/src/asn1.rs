//! The outer structures of RFC 5280, and the files that hold them.

use der::{
    Any, Decode, Encode, Sequence,
    asn1::{BitString, SequenceRef},
    oid::AssociatedOid,
};
use tss_core::{Error, Result, pem};
use x509_cert::{
    AlgorithmIdentifier, SubjectPublicKeyInfo, Version, ext::Extension, name::Name,
    serial_number::SerialNumber, time::Validity,
};

/// `TBSCertificate`. The one in x509-cert can be built only around a signer that answers at once.
#[derive(Sequence)]
pub(crate) struct Body {
    #[asn1(context_specific = "0", default = "Default::default")]
    pub(crate) version: Version,
    pub(crate) serial: SerialNumber,
    pub(crate) algorithm: AlgorithmIdentifier,
    pub(crate) issuer: Name,
    pub(crate) validity: Validity,
    pub(crate) subject: Name,
    pub(crate) key: SubjectPublicKeyInfo,
    #[asn1(context_specific = "3", optional = "true")]
    pub(crate) extensions: Option<Vec<Extension>>,
}

/// A certificate or a request, whose body keeps the very bytes that are signed.
#[derive(Sequence)]
pub(crate) struct Signed {
    pub(crate) body: Any,
    pub(crate) algorithm: AlgorithmIdentifier,
    pub(crate) signature: BitString,
}

/// The DER of each item in a file, which is PEM with one of these `labels`, or DER. Errors begin
/// with `what`.
pub(crate) fn read(file: &[u8], labels: &[&str], what: &str) -> Result<Vec<Vec<u8>>> {
    // DER comes first, because a name in it may contain a PEM block.
    if <&SequenceRef>::from_der(file).is_ok() {
        return Ok(vec![file.to_vec()]);
    }
    let refuse = |reason: String| Error::invalid(format!("{what}: {reason}"));
    match pem::blocks(file, labels).map_err(|error| refuse(error.to_string()))? {
        blocks if !blocks.is_empty() => Ok(blocks.iter().map(|der| der.to_vec()).collect()),
        _ if file.trim_ascii().is_empty() => Err(refuse("the file is empty".into())),
        _ => Err(refuse("the file is neither PEM nor whole DER".into())),
    }
}

/// Decodes only what encodes to the same bytes again, so that the parser has passed over nothing.
pub(crate) fn exactly<'a, T: Decode<'a> + Encode>(der: &'a [u8]) -> Option<T> {
    T::from_der(der).ok().filter(|value| value.to_der().is_ok_and(|again| again == der))
}

pub(crate) fn extension<T: AssociatedOid + Encode>(value: T, critical: bool) -> Result<Extension> {
    let extn_value = value.to_der().and_then(der::asn1::OctetString::new).map_err(unencodable)?;
    Ok(Extension { extn_id: T::OID, critical, extn_value })
}

pub(crate) fn unencodable(error: der::Error) -> Error {
    Error::invalid(format!("the certificate cannot be encoded: {error}"))
}
