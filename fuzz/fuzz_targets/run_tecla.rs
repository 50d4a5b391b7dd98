//! Valid runs of TECLA, with one party's messages mutated.
#![no_main]

tss_fuzz::mutate_runs!();
