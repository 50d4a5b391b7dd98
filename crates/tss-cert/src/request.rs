//! Certificate requests (RFC 2986).

use der::{Decode, Encode, oid::AssociatedOid};
use tss_core::{Error, Result};
use x509_cert::{
    SubjectPublicKeyInfo,
    ext::{
        Extension,
        pkix::{SubjectAltName, name::GeneralName},
    },
    name::Name,
    request::{CertReqInfo, ExtensionReq},
};

use crate::{
    algorithm,
    asn1::{Signed, read},
    names,
    text::{decode, is_control},
};

/// All that a certificate takes from a request.
pub(crate) struct Request {
    pub(crate) subject: Name,
    pub(crate) key: SubjectPublicKeyInfo,
    pub(crate) alternatives: Vec<GeneralName>,
}

impl Request {
    /// Requires a valid signature and sound names.
    pub(crate) fn read(file: &[u8]) -> Result<Self> {
        let blocks =
            read(file, &["CERTIFICATE REQUEST", "NEW CERTIFICATE REQUEST"], "the request")?;
        let [der] = &blocks[..] else {
            return Err(Error::invalid("the file has more than one request"));
        };
        let signed = Signed::from_der(der).map_err(malformed)?;
        let body = signed.body.to_der().map_err(malformed)?;
        let request = Self::from_body(&body)?;
        algorithm::verify(&request.key, &signed.algorithm, &body, &signed.signature)?;
        Ok(request)
    }

    /// Reads the part that is signed.
    pub(crate) fn from_body(body: &[u8]) -> Result<Self> {
        let info = CertReqInfo::from_der(body).map_err(malformed)?;
        let alternatives = alternatives(&info)?;
        if info.subject.is_empty() && alternatives.is_empty() {
            return Err(Error::invalid("the request has no subject and no alternative name"));
        }
        check_name(&info.subject, "subject")?;
        alternatives.iter().try_for_each(check_alternative)?;
        Ok(Self { subject: info.subject, key: info.public_key, alternatives })
    }
}

fn alternatives(info: &CertReqInfo) -> Result<Vec<GeneralName>> {
    let mut wanted = Vec::<Extension>::new();
    let attributes = info.attributes.iter().filter(|attribute| attribute.oid == ExtensionReq::OID);
    for value in attributes.flat_map(|attribute| attribute.values.iter()) {
        wanted.append(&mut value.decode_as().map_err(malformed)?);
    }
    wanted.retain(|extension| extension.extn_id == SubjectAltName::OID);
    match &wanted[..] {
        [] => Ok(Vec::new()),
        [names] => Vec::from_der(names.extn_value.as_bytes()).map_err(|_| {
            Error::invalid(
                "the request's alternative names are malformed, or not ASCII: \
                 write an accented domain in its xn-- form",
            )
        }),
        _ => Err(Error::invalid("the request has more than one list of alternative names")),
    }
}

fn check_name(name: &Name, what: &str) -> Result<()> {
    let refuse = |reason| Err(Error::invalid(format!("the request's {what} {reason}")));
    if name.iter_rdn().any(|part| part.is_empty()) {
        return refuse("has an empty part".into());
    }
    for attribute in name.iter() {
        let problem = match decode(&attribute.value) {
            None => "a value that is not text",
            Some(text) if text.trim().is_empty() => "an empty value",
            // That is what becomes of UTF-8 when it is read as Latin-1.
            Some(text) if text.contains(|c| ('\u{80}'..='\u{9f}').contains(&c)) => {
                "a control character (for accented letters, `openssl req` needs -utf8)"
            }
            Some(text) if text.contains(is_control) => "a control character",
            Some(_) => continue,
        };
        return refuse(format!("has {problem}: {}", names::attribute(attribute)));
    }
    Ok(())
}

fn check_alternative(name: &GeneralName) -> Result<()> {
    let is_sound = match name {
        GeneralName::DnsName(text)
        | GeneralName::Rfc822Name(text)
        | GeneralName::UniformResourceIdentifier(text) => {
            !text.is_empty() && text.as_bytes().iter().all(u8::is_ascii_graphic)
        }
        GeneralName::IpAddress(address) => matches!(address.as_bytes().len(), 4 | 16),
        GeneralName::DirectoryName(name) => {
            check_name(name, "alternative name")?;
            !name.is_empty()
        }
        GeneralName::OtherName(other) => {
            decode(&other.value).is_none_or(|t| !t.contains(is_control))
        }
        GeneralName::RegisteredId(_) => true,
        GeneralName::EdiPartyName(_) => false,
    };
    is_sound.ok_or_else(|| {
        let name = names::alternative(name);
        Error::invalid(format!(
            "the request has an alternative name that is empty, is of no usual form, \
             or has a space or control character: {name}"
        ))
    })
}

fn malformed(error: der::Error) -> Error {
    Error::invalid(format!("the request is not well-formed PKCS#10: {error}"))
}
