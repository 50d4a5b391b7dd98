//! The parser of each layer of the evidence, for fuzzing.

use tss_core::codec::Parser;

use crate::{chain, cose::Envelope, document::Document};

pub const PARSERS: &[Parser] = &[
    |bytes| drop(Envelope::parse(bytes)),
    |bytes| drop(Document::parse(bytes)),
    |bytes| drop(chain::parse(bytes)),
];
