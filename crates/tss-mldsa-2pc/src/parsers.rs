//! The parser of every message and file of this crate's own, for fuzzing.

use tss_core::codec::{Parser, check_round_trip};

use crate::{Request, Response, finish::Holding, pads::Parcel, request::Choice, session::Order};

/// All of them.
pub const PARSERS: &[Parser] = &[
    check_round_trip::<Order>,
    check_round_trip::<Option<Response>>,
    check_round_trip::<Parcel>,
    check_round_trip::<crate::pads::Stored>,
    check_round_trip::<Option<Choice>>,
    check_round_trip::<Holding>,
    |bytes| {
        assert!(Request::from_bytes(bytes).ok().is_none_or(|request| request.to_bytes() == bytes))
    },
    |bytes| {
        assert!(
            Response::from_bytes(bytes).ok().is_none_or(|response| response.to_bytes() == bytes)
        )
    },
];
