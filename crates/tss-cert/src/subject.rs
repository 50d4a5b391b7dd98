//! A subject as a person types it (RFC 4514).
//!
//! The parser in x509-cert keeps spaces around commas, takes bytes that are not text, and gives no
//! reason when it fails.

use der::{
    Any, Decode, Encode, Tag,
    asn1::{ObjectIdentifier, PrintableStringRef},
    oid::db::rfc4519,
};
use tss_core::{Error, Result};
use x509_cert::{
    attr::AttributeTypeAndValue,
    name::{Name, RdnSequence},
};

use crate::{
    asn1::unencodable,
    names::KNOWN,
    text::{decode, escape, is_control},
};

pub(crate) fn parse(subject: &str) -> Result<Name> {
    check_controls(subject)?;
    if subject.trim().is_empty() {
        return Err(refuse("is empty"));
    }
    let parts = if subject.contains('=') {
        let part = |part| split(part, '+').map(parse_attribute).collect();
        split(subject, ',').map(part).collect::<Result<Vec<Vec<_>>>>()?
    } else {
        vec![vec![attribute(rfc4519::CN, subject.trim())?]]
    };
    let mut sequence = RdnSequence::default();
    for part in parts.into_iter().rev() {
        sequence.push(part.try_into().map_err(|_| refuse("repeats an attribute around a +"))?);
    }
    sequence.to_der().and_then(|der| Name::from_der(&der)).map_err(unencodable)
}

/// Splits at each `separator` that no backslash escapes.
fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut start, mut is_escaped) = (0, false);
    text.char_indices().chain([(text.len(), separator)]).filter_map(move |(index, c)| {
        let is_end = c == separator && !is_escaped || index == text.len();
        is_escaped = c == '\\' && !is_escaped;
        is_end.then(|| &text[std::mem::replace(&mut start, index + 1)..index])
    })
}

fn parse_attribute(text: &str) -> Result<AttributeTypeAndValue> {
    let Some((name, value)) = text.split_once('=') else {
        let text = escape(text.trim(), "\"");
        return Err(refuse(&format!(
            r#"has a part, "{text}", that is not NAME=value: inside a value, write \, and \+"#
        )));
    };
    let name = name.trim();
    let known = KNOWN.iter().find(|known| known.name.eq_ignore_ascii_case(name));
    let oid = known.map(|known| known.oid).or_else(|| dotted(name)).ok_or_else(|| {
        let names = Vec::from_iter(KNOWN.iter().map(|known| known.name)).join(", ");
        refuse(&format!(
            r#"has an unknown attribute, "{}": write it as "CN=Name, O=Company", with {names} or an OID"#,
            escape(name, "\"")
        ))
    })?;
    let value = match value.trim_start().strip_prefix('#') {
        Some(digits) => hex::decode(digits.trim_end())
            .ok()
            .and_then(|der| decode(&Any::from_der(&der).ok()?))
            .ok_or_else(|| refuse(r"has a # that is not followed by a DER string: write \#"))?,
        None => unescape(value.trim_start())?,
    };
    attribute(oid, &value)
}

/// The library reads some malformed OIDs as others.
fn dotted(text: &str) -> Option<ObjectIdentifier> {
    let is_plain = text.split('.').all(|arc| arc.parse::<u32>().is_ok());
    is_plain.then(|| ObjectIdentifier::new(text).ok())?.filter(|oid| oid.to_string() == text)
}

/// Also drops the spaces at the end that are not escaped.
fn unescape(value: &str) -> Result<String> {
    let (mut bytes, mut kept, mut chars) = (Vec::new(), 0, value.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => bytes.push(match chars.next() {
                Some(c) if r##" "#+,;<=>\"##.contains(c) => c as u8,
                high => {
                    let digit = |c: Option<char>| c?.to_digit(16);
                    let pair = digit(high).zip(digit(chars.next()));
                    let (high, low) = pair.ok_or_else(|| refuse(r"has a stray \: write \\"))?;
                    (high << 4 | low) as u8
                }
            }),
            '"' | ';' | '<' | '>' => return Err(refuse(&format!(r"has a bare {c}: write \{c}"))),
            _ => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
        if !c.is_whitespace() {
            kept = bytes.len();
        }
    }
    bytes.truncate(kept);
    String::from_utf8(bytes).map_err(|_| refuse("has escaped bytes that are not UTF-8"))
}

fn attribute(oid: ObjectIdentifier, text: &str) -> Result<AttributeTypeAndValue> {
    check_controls(text)?;
    let (name, tag, longest) = match KNOWN.iter().find(|known| known.oid == oid) {
        Some(known) => (known.name.into(), known.tag, known.longest),
        None => (oid.to_string(), Tag::Utf8String, usize::MAX),
    };
    let is_country = text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_uppercase());
    let problem = match tag {
        _ if text.trim().is_empty() => "is empty".into(),
        _ if oid == rfc4519::C && !is_country => "is not two capital letters, such as FR".into(),
        _ if text.chars().count() > longest => format!("is longer than {longest} characters"),
        Tag::Ia5String if !text.is_ascii() => "is not ASCII".into(),
        Tag::PrintableString if PrintableStringRef::new(text).is_err() => {
            "has more than ASCII letters, digits, spaces and '()+,-./:=?".into()
        }
        _ => {
            let value = Any::new(tag, text.as_bytes()).map_err(unencodable)?;
            return Ok(AttributeTypeAndValue { oid, value });
        }
    };
    Err(refuse(&format!("has a value for {name} that {problem}")))
}

fn check_controls(text: &str) -> Result<()> {
    match text.chars().find(|&c| is_control(c)) {
        Some(c) => Err(refuse(&format!("has a control character, U+{:04X}", u32::from(c)))),
        None => Ok(()),
    }
}

fn refuse(reason: &str) -> Error {
    Error::misuse(format!("the subject {reason}"))
}
