//! Names as people read them. No value can pose as a further part of a name.

use std::net::IpAddr;

use der::{
    Any, Encode, Tag,
    asn1::ObjectIdentifier,
    oid::db::{rfc3280::EMAIL_ADDRESS, rfc4519},
};
use x509_cert::{attr::AttributeTypeAndValue, ext::pkix::name::GeneralName, name::Name};

use crate::text::{decode, escape};

/// An attribute that has a short name.
pub(crate) struct Known {
    pub(crate) name: &'static str,
    pub(crate) oid: ObjectIdentifier,
    pub(crate) tag: Tag,
    /// In characters, from RFC 5280's appendix A where that has a bound.
    pub(crate) longest: usize,
}

pub(crate) const KNOWN: &[Known] = &[
    known("CN", rfc4519::CN, Tag::Utf8String, 64),
    known("O", rfc4519::O, Tag::Utf8String, 64),
    known("OU", rfc4519::OU, Tag::Utf8String, 64),
    known("C", rfc4519::C, Tag::PrintableString, 2),
    known("ST", rfc4519::ST, Tag::Utf8String, 128),
    known("L", rfc4519::L, Tag::Utf8String, 128),
    known("street", rfc4519::STREET, Tag::Utf8String, 128),
    known("postalCode", rfc4519::POSTAL_CODE, Tag::Utf8String, 40),
    known("DC", rfc4519::DC, Tag::Ia5String, 63),
    known("UID", rfc4519::UID, Tag::Utf8String, 256),
    known("GN", rfc4519::GIVEN_NAME, Tag::Utf8String, 32768),
    known("SN", rfc4519::SN, Tag::Utf8String, 32768),
    known("title", rfc4519::TITLE, Tag::Utf8String, 64),
    known("serialNumber", rfc4519::SERIAL_NUMBER, Tag::PrintableString, 64),
    known("emailAddress", EMAIL_ADDRESS, Tag::Ia5String, 255),
];

const fn known(name: &'static str, oid: ObjectIdentifier, tag: Tag, longest: usize) -> Known {
    Known { name, oid, tag, longest }
}

/// In RFC 4514's order, which is the reverse of the encoding's.
pub(crate) fn distinguished(name: &Name) -> String {
    let parts = name.iter_rdn().map(|part| Vec::from_iter(part.iter().map(attribute)).join("+"));
    let mut parts = Vec::from_iter(parts);
    parts.reverse();
    if parts.is_empty() { "(empty)".into() } else { parts.join(", ") }
}

pub(crate) fn attribute(AttributeTypeAndValue { oid, value }: &AttributeTypeAndValue) -> String {
    match KNOWN.iter().find(|known| known.oid == *oid) {
        Some(known) => format!("{}={}", known.name, text_or_der(value)),
        None => format!("{oid}={}", text_or_der(value)),
    }
}

pub(crate) fn alternative(name: &GeneralName) -> String {
    match name {
        GeneralName::DnsName(text) => format!("DNS:{}", escape(text.as_str(), " ")),
        GeneralName::Rfc822Name(text) => format!("email:{}", escape(text.as_str(), " ")),
        GeneralName::UniformResourceIdentifier(text) => {
            format!("URI:{}", escape(text.as_str(), " "))
        }
        GeneralName::IpAddress(address) => {
            let bytes = address.as_bytes();
            let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            match v4.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)) {
                Ok(address) => format!("IP:{address}"),
                Err(_) => format!("IP:#{}", hex::encode(bytes)),
            }
        }
        GeneralName::DirectoryName(name) => format!("directory:{}", distinguished(name)),
        GeneralName::RegisteredId(oid) => format!("registered:{oid}"),
        GeneralName::OtherName(other) => {
            format!("other:{}={}", other.type_id, text_or_der(&other.value))
        }
        GeneralName::EdiPartyName(party) => format!("EDI:{}", der(party)),
    }
}

/// Whether verifiers match the two: they ignore string types, case and spare spaces.
pub(crate) fn are_alike(a: &Name, b: &Name) -> bool {
    let fold = |text: String| Vec::from_iter(text.split_whitespace().map(str::to_lowercase));
    let folded = |name: &Name| {
        Vec::from_iter(name.iter().map(|part| (part.oid, decode(&part.value).map(fold))))
    };
    folded(a) == folded(b)
}

fn text_or_der(value: &Any) -> String {
    match decode(value).map(|text| escape(&text, ",+\";<>")) {
        Some(text) if text.starts_with('#') => format!("\\{text}"),
        Some(text) => text,
        None => der(value),
    }
}

fn der(value: &impl Encode) -> String {
    format!("#{}", hex::encode(value.to_der().unwrap_or_default()))
}
