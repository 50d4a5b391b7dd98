//! TECLA's messages and stored values. The first byte picks the curve.
#![no_main]

use tss::{curve::*, tecla::parsers};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let curves = [
        parsers::<Secp256k1>,
        parsers::<NistP224>,
        parsers::<NistP256>,
        parsers::<NistP384>,
        parsers::<NistP521>,
    ];
    let Some((&curve, bytes)) = bytes.split_first() else { return };
    curves[usize::from(curve) % curves.len()]().iter().for_each(|parse| parse(bytes));
});
