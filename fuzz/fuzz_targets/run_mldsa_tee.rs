//! Valid runs of ML-DSA with an enclave, with one party's messages mutated.
#![no_main]

tss_fuzz::mutate_runs!();
