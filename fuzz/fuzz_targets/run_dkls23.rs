//! Valid runs of DKLs23, with one party's messages mutated.
#![no_main]

tss_fuzz::mutate_runs!();
