//! Valid runs of garbled ML-DSA, with one party's messages mutated.
#![no_main]

tss_fuzz::mutate_runs!();
