//! The parser of every input to this crate, for fuzzing.

use der::Decode;
use tss_core::codec::Parser;
use x509_cert::Certificate;

use crate::{asn1, authority::Authority, describe, request::Request, subject, text::is_control};

/// Each must return on any input.
pub const PARSERS: &[Parser] = &[
    |bytes| drop(Request::read(bytes)),
    |bytes| drop(Request::from_body(bytes)),
    |bytes| drop(subject::parse(&String::from_utf8_lossy(bytes))),
    authority,
    description,
];

/// Reads it for its own key, to get past that check.
fn authority(file: &[u8]) {
    let blocks = asn1::read(file, &["CERTIFICATE"], "").unwrap_or_default();
    if let Some(Ok(own)) = blocks.first().map(|der| Certificate::from_der(der)) {
        drop(Authority::read(file, own.tbs_certificate().subject_public_key_info()));
    }
}

fn description(message: &[u8]) {
    for (_, text) in describe(message).unwrap_or_default() {
        assert!(!text.contains(is_control), "a description has a control character");
    }
}
