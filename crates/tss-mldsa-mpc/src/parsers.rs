//! The parser of every message of this crate's own, for fuzzing.

use tss_core::codec::{Parser, check_round_trip};

use crate::computation::Pick;

/// All of them.
pub const PARSERS: &[Parser] =
    &[check_round_trip::<Option<Pick>>, check_round_trip::<(Pick, bool)>];
