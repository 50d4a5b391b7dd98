//! What the fuzzers and their seeds have in common.

use tss::{
    Committee, Parties,
    scheme::Scheme,
    sim::{Cluster, conformance::Suite},
};

/// The targets that mutate a protocol's runs, each with its quickest scheme.
pub const PROTOCOLS: [(&str, &str); 9] = [
    ("run_mldsa_tee", "ml-dsa-44-tee"),
    ("run_mldsa_mpc", "ml-dsa-44-mpc"),
    ("run_mldsa_2pc", "ml-dsa-44-2pc"),
    ("run_frost", "frost-ed25519"),
    ("run_dkls23", "dkls23-secp256k1"),
    ("run_dkls18", "dkls18-secp256k1"),
    ("run_tecla", "tecla-p224"),
    ("run_lindell17", "lindell17-secp256k1"),
    ("run_pettit", "pettit-secp256k1"),
];

/// 2 of 3, or 2 of 2.
pub fn committee(scheme: &dyn Scheme) -> Committee {
    Committee::new(2, Parties::first(scheme.default_shape().1.min(3)).unwrap()).unwrap()
}

/// Machines for that committee, with no key yet.
pub fn cluster(scheme: &dyn Scheme) -> Cluster<'_> {
    Cluster::new(scheme, committee(scheme).holders(), 1).unwrap()
}

/// The suite of one of the [`PROTOCOLS`].
pub fn suite(target: &str) -> Suite<'static> {
    let (_, name) = PROTOCOLS.iter().find(|(known, _)| *known == target).unwrap();
    let scheme = tss::find_scheme(name).unwrap();
    Suite::new(scheme, 2, committee(scheme).holders().len()).sampled()
}

/// Declares the target of the one of the [`PROTOCOLS`] that its file is named for.
#[macro_export]
macro_rules! mutate_runs {
    () => {
        thread_local! {
            static SUITE: tss::sim::conformance::Suite<'static> = $crate::suite(env!("CARGO_BIN_NAME"));
        }
        libfuzzer_sys::fuzz_target!(|script: &[u8]| SUITE.with(|suite| suite.mutate(script)));
    };
}
