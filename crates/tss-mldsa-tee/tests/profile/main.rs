//! The profile as its users see it. Cheating parties are in `src/tests`.

mod scheme;
mod signing;

mod conformance {
    tss_sim::conformance!(tss_mldsa_tee::MlDsaTee(tss_mldsa::Level::MlDsa44));
}
