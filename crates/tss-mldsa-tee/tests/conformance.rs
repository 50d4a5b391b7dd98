//! The tests that every scheme passes.

tss_sim::conformance!(tss_mldsa_tee::MlDsaTee(tss_mldsa::Level::MlDsa44));
