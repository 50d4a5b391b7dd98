//! Points, scalars, dealings, shares and packages. The first byte picks the curve.
#![no_main]

use tss::curve::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let curves = [
        parsers::<Secp256k1>,
        parsers::<NistP224>,
        parsers::<NistP256>,
        parsers::<NistP384>,
        parsers::<NistP521>,
        parsers::<Ed25519>,
        parsers::<Ristretto255>,
        parsers::<Ed448>,
    ];
    let Some((&curve, bytes)) = bytes.split_first() else { return };
    curves[usize::from(curve) % curves.len()]().iter().for_each(|parse| parse(bytes));
});
