//! The faults of other libraries, in every suite.

macro_rules! suites {
    ($($module:ident: $suite:ident),*) => {$(
        mod $module {
            tss_sim::conformance!(tss_frost::Frost(tss_frost::$suite));
        }
    )*};
}

suites!(ed25519: Ed25519, ed448: Ed448, ristretto255: Ristretto255, p256: P256, secp256k1: Secp256k1, taproot: Taproot);

/// With three signers, a cheater can tell two stories while signing.
mod three_signers {
    tss_sim::conformance!(tss_frost::Frost(tss_frost::Ristretto255), 3 of 4);
}
