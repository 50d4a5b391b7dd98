//! The faults of other libraries. The code is the same on every curve, and this one is the fastest.

tss_sim::conformance!(tss_ecdsa::two_party::PairScheme(tss_tecla::Tecla(tss_curve::NistP224)), 2 of 2);
