//! The parsers of files and of peers' messages, for fuzzing.

use tss_core::{
    Digest,
    codec::{self, Parser, check_round_trip},
};

use crate::{
    Policy, Roster, printable,
    wire::{Answer, Order, Topic},
};

pub const PARSERS: &[Parser] = &[
    |bytes| drop(String::from_utf8_lossy(bytes).parse::<Roster>()),
    |bytes| drop(String::from_utf8_lossy(bytes).parse::<Policy>()),
    |bytes| drop(Topic::decode(bytes, Digest([0; 32]))),
    check_round_trip::<Topic>,
    check_round_trip::<Order>,
    check_round_trip::<Answer>,
    |bytes| {
        if let Ok(message) = codec::decode::<crate::Message>(bytes)
            && message.len >= message.head.len() as u64
        {
            assert!(message.lines().iter().all(|(_, line)| !line.contains(char::is_control)));
        }
    },
    |bytes| assert!(!printable(&String::from_utf8_lossy(bytes)).contains(char::is_control)),
];
