//! The parser of every message, for fuzzing.

use tss_core::codec::{Parser, check_round_trip};

use crate::{
    engine::{Opened, read_words},
    factory::{Announcements, Part, Request},
    modular,
};

/// All of them.
pub const PARSERS: &[Parser] = &[
    check_round_trip::<Opened>,
    check_round_trip::<Request>,
    check_round_trip::<Part>,
    check_round_trip::<Announcements>,
    |bytes| {
        let numbers = modular::unpack(bytes, bytes.len() / 3);
        assert!(numbers.is_none_or(|numbers| *modular::pack(&numbers) == *bytes));
    },
    |bytes| {
        let words = read_words(bytes, bytes.len() / 8);
        assert!(words.is_none_or(|words| bytemuck::cast_slice::<_, u8>(&words) == bytes));
    },
];
