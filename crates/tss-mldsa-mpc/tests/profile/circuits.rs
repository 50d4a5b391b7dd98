//! The circuits in the clear, against FIPS 204.

use tss_mldsa::{Level, ring::Q};
use tss_mldsa_mpc::computation::{high_bits, is_short_secret};
use tss_mpc::{BITS, circuit::Clear};

/// Algorithm 36, as it is printed.
fn decompose_high(r: i32, gamma2: i32) -> i32 {
    let low = r % (2 * gamma2);
    let low = if low > gamma2 { low - 2 * gamma2 } else { low };
    if r - low == Q - 1 { 0 } else { (r - low) / (2 * gamma2) }
}

/// The inputs from q up are those that a lazy conversion gives.
#[test]
fn high_bits_agrees_on_all_of_z_q() {
    for level in Level::ALL {
        for first in (0..1 << BITS).step_by(64) {
            let raised = Vec::from_iter(first..first + 64);
            let w1 = Clear::numbers(&high_bits(&mut Clear, level, &Clear::wires(&raised, BITS)));
            for (raised, w1) in raised.into_iter().zip(w1) {
                let w = (raised as i32 - level.gamma2() + 1).rem_euclid(Q);
                assert_eq!(w1 as i32, decompose_high(w, level.gamma2()), "{level}: {w}");
            }
        }
    }
}

#[test]
fn exactly_the_short_draws_are_kept() {
    for (level, bits, kept) in
        [(Level::MlDsa44, 3, 0x1f), (Level::MlDsa65, 4, 0x1ff), (Level::MlDsa87, 3, 0x1f)]
    {
        let draws = Clear::wires(&Vec::from_iter(0..1 << bits), bits);
        assert_eq!(is_short_secret(&mut Clear, level, &draws) & ((1 << (1 << bits)) - 1), kept);
    }
}
