//! The circuits that are ML-DSA's own.

use tss_mldsa::{Level, ring::Q};
use tss_mpc::circuit::{Gates, add, all, constant, is_less};

/// HighBits(w) (FIPS 204, algorithm 37), from the 23 bits of w + γ2 − 1 mod q, to which q may be added.
///
/// That is the quotient by 2γ2, except that the top step wraps round to zero. The odd part of 2γ2
/// divides 1023, and ⌊v/1023⌋ = ⌊(v + ⌊v/1024⌋ + 1)/1024⌋.
pub fn high_bits<G: Gates>(g: &mut G, level: Level, raised: &[G::Bit]) -> Vec<G::Bit> {
    let (step, zero, one) = (2 * level.gamma2(), g.constant(false), g.constant(true));
    let shift = step.trailing_zeros() as usize;
    let factor = 1023 / (step >> shift);
    let scaled = (0..10).filter(|bit| factor >> bit & 1 == 1).fold(Vec::new(), |sum, bit| {
        add(g, &sum, &[&vec![zero; bit], &raised[shift..]].concat(), zero)
    });
    let quotient = &add(g, &scaled, &scaled[10..], one)[10..];

    // No smaller quotient has all the bits of the top one.
    let is_in_top = |bit: usize| ((Q - 1) / step) >> bit & 1 == 1;
    let is_top = all(g, (0..quotient.len()).filter(|&bit| is_in_top(bit)).map(|bit| quotient[bit]));
    (0..level.w1_bits())
        .map(|bit| g.xor(quotient[bit], if is_in_top(bit) { is_top } else { zero }))
        .collect()
}

/// Whether these random bits are at most 2η, so that η minus them is a coefficient of a secret.
pub fn is_short_secret<G: Gates>(g: &mut G, level: Level, bits: &[G::Bit]) -> G::Bit {
    let bound = constant(g, 2 * level.eta() as u32 + 1, bits.len());
    is_less(g, bits, &bound)
}
