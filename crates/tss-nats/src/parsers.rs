//! The parsers of all that comes from the broker, for fuzzing.

use std::sync::LazyLock;

use bytes::Bytes;
use hpke::Deserializable;
use tss_core::{
    Identity, PublicIdentity,
    codec::{self, Parser, check_round_trip},
};

use crate::{
    frame::{Dial, Frame},
    options::parse_urls,
    seal::{Head, Keys, PublicKey, verify_key},
    subject::{Name, Route},
};

/// Every parser in this crate.
pub const PARSERS: &[Parser] = &[dial, frame, check_round_trip::<Head>, letter, key, urls];

static MACHINE: LazyLock<(Keys, PublicIdentity)> = LazyLock::new(|| {
    let identity = Identity([0; 32].into());
    (Keys::derive(&identity), tss_transport::public_identity(&identity))
});

fn dial(bytes: &[u8]) {
    assert!(Dial::parse(bytes).is_none_or(|dial| dial.encode() == bytes));
}

fn frame(bytes: &[u8]) {
    let parsed = Frame::parse(&Bytes::copy_from_slice(bytes));
    assert!(parsed.is_none_or(|(sequence, frame)| frame.encode(sequence) == bytes));
}

/// Takes the input as a signed head, and then as one whose signature was good.
fn letter(bytes: &[u8]) {
    let (keys, identity) = &*MACHINE;
    let route = Route { to: Name::of(identity), from: Name::of(identity) };
    assert!(Head::verify(route, identity, bytes).is_none(), "a forgery");
    if let Ok(head) = codec::decode::<Head>(bytes) {
        keys.open(route, &head, &head.inline);
    }
}

fn key(bytes: &[u8]) {
    assert!(verify_key(&MACHINE.1, bytes).is_none(), "a forgery");
    PublicKey::from_bytes(bytes).ok();
}

fn urls(bytes: &[u8]) {
    let Ok((servers, _)) = parse_urls(&String::from_utf8_lossy(bytes)) else { return };
    assert!(servers.iter().all(|server| server.username().or(server.password()).is_none()));
}
