//! Valid runs of ML-DSA by MPC, with one party's messages mutated.
#![no_main]

tss_fuzz::mutate_runs!();
