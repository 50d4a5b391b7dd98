//! The parser of every message in this crate, for fuzzing.

use tss_core::{
    Bytes, Digest, Seed,
    codec::{Parser, check_round_trip},
};

use super::{Evaluation, ShareSecret, Sharing, dealing::Commitments, kem};
use crate::ring::Packed;

pub const PARSERS: &[Parser] = &[
    check_round_trip::<Evaluation>,
    check_round_trip::<Commitments>,
    check_round_trip::<kem::PublicKey>,
    check_round_trip::<kem::Ciphertext>,
    check_round_trip::<Seed>,
    check_round_trip::<Bytes>,
    check_round_trip::<Option<(Digest, Packed)>>,
    check_round_trip::<(Sharing, ShareSecret)>,
    check_round_trip::<super::transfer::Statement>,
    |bytes| {
        let packed = Packed(bytes.into());
        let vector = packed.unpack(bytes.len() / Packed::POLY_LEN);
        assert!(vector.is_none_or(|vector| Packed::new(&vector) == packed));
    },
];
