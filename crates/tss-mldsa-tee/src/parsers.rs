//! The parser of every message in this crate, sealed ones included, for fuzzing.

use tss_core::{
    Parties,
    codec::{Parser, check_round_trip},
};

use crate::{blame, handshake, keygen, prepare, refresh, relay, sign};

pub const PARSERS: &[Parser] = &[
    check_round_trip::<handshake::Offer>,
    check_round_trip::<handshake::Acceptance>,
    check_round_trip::<relay::Statements>,
    check_round_trip::<keygen::Parcel>,
    check_round_trip::<prepare::Outcome>,
    check_round_trip::<sign::Order>,
    check_round_trip::<sign::Request>,
    check_round_trip::<sign::Reply>,
    check_round_trip::<sign::Responses>,
    check_round_trip::<blame::Opening>,
    check_round_trip::<Parties>,
    check_round_trip::<refresh::Audit>,
];
