//! The messages and stored values of every ECDSA scheme. The first byte picks the curve.
#![no_main]

use tss::{codec::Parser, curve::*, dkls, lindell, pettit, tecla};

fn parsers<C: tecla::TeclaCurve>() -> Vec<Parser> {
    [tecla::parsers::<C>(), dkls::parsers::<C>(), lindell::parsers::<C>(), pettit::parsers::<C>()]
        .concat()
}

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
