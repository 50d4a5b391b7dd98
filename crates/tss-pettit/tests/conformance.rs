//! The faults that other threshold libraries shipped.

tss_sim::conformance!(tss_pettit::Pettit(tss_curve::Secp256k1));
