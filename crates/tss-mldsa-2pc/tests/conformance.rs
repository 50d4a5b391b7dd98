//! The faults that other threshold libraries shipped.

tss_sim::conformance!(tss_mldsa_2pc::MlDsa2pc(tss_mldsa::Level::MlDsa44), 2 of 3, slow);
