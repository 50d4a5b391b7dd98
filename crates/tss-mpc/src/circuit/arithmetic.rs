//! Circuits on numbers and polynomials, with as few ANDs as we know how.

use super::Gates;
use crate::modular::{BITS, LOW_BITS, MODULUS};

/// The low `bits` of a public number.
pub fn constant<G: Gates>(g: &mut G, number: u32, bits: usize) -> Vec<G::Bit> {
    Vec::from_fn(bits, |bit| g.constant(number >> bit & 1 == 1))
}

/// Whether all `bits` are set.
pub fn all<G: Gates>(g: &mut G, bits: impl IntoIterator<Item = G::Bit>) -> G::Bit {
    let one = g.constant(true);
    bits.into_iter().fold(one, |product, bit| g.and(product, bit))
}

/// a + b + `carry`, with one bit more than the longer. Each bit costs one AND.
pub fn add<G: Gates>(g: &mut G, a: &[G::Bit], b: &[G::Bit], mut carry: G::Bit) -> Vec<G::Bit> {
    let zero = g.constant(false);
    let mut sum = Vec::from_iter((0..a.len().max(b.len())).map(|bit| {
        let [a, b] = [a, b].map(|number| number.get(bit).copied().unwrap_or(zero));
        let (a_carry, b_carry) = (g.xor(a, carry), g.xor(b, carry));
        let flip = g.and(a_carry, b_carry);
        carry = g.xor(carry, flip);
        g.xor(a_carry, b)
    }));
    sum.push(carry);
    sum
}

/// Whether a < b, for two of one length.
pub fn is_less<G: Gates>(g: &mut G, a: &[G::Bit], b: &[G::Bit]) -> G::Bit {
    let (not_a, zero) = (complement(g, a), g.constant(false));
    add(g, b, &not_a, zero)[a.len()]
}

/// a − b mod q, for a and b below q, in 45 ANDs.
pub fn subtract<G: Gates>(g: &mut G, a: &[G::Bit], b: &[G::Bit]) -> Vec<G::Bit> {
    let (not_b, one, zero) = (complement(g, b), g.constant(true), g.constant(false));
    let difference = add(g, a, &not_b, one);
    let borrow = g.not(difference[BITS]);
    let modulus = Vec::from_fn(BITS, |bit| [zero, borrow][(MODULUS >> bit & 1) as usize]);
    add(g, &difference[..BITS], &modulus, zero)[..BITS].to_vec()
}

/// A number of 23 bits that is congruent to a − b − 1, for any a and b below q, in 32 ANDs.
///
/// The high bits alone decide whether q is added. So a residue below 2^13 may come out with q to spare.
pub fn subtract_lazily<G: Gates>(g: &mut G, a: &[G::Bit], b: &[G::Bit]) -> Vec<G::Bit> {
    let (not_b, zero) = (complement(g, b), g.constant(false));
    let high = add(g, &a[LOW_BITS..], &not_b[LOW_BITS..], zero);
    let wraps = g.not(high[BITS - LOW_BITS]);
    // Modulo 2^23, adding q adds one to the low part and takes one from the high part.
    let mut bits = add(g, &a[..LOW_BITS], &not_b[..LOW_BITS], wraps);
    let carry = bits.pop().expect("a sum has a carry");
    let mut flip = g.xor(carry, wraps);
    for &bit in &high[..BITS - LOW_BITS] {
        bits.push(g.xor(bit, flip));
        let ripples = g.xor(bit, wraps);
        flip = g.and(flip, ripples);
    }
    bits
}

/// The product of two polynomials over GF(2) with 2^k coefficients each, by Karatsuba's 3^k ANDs in
/// one layer. Its top coefficient is zero.
pub fn multiply_polynomials<G: Gates>(g: &mut G, a: &[G::Bit], b: &[G::Bit]) -> Vec<G::Bit> {
    if let ([a], [b]) = (a, b) {
        return vec![g.and(*a, *b), g.constant(false)];
    }
    let half = a.len() / 2;
    let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|factor| factor.split_at(half));
    let (low, high) =
        (multiply_polynomials(g, a_low, b_low), multiply_polynomials(g, a_high, b_high));
    let (a_sum, b_sum) = (xor(g, a_low, a_high), xor(g, b_low, b_high));
    let (middle, ends) = (multiply_polynomials(g, &a_sum, &b_sum), xor(g, &low, &high));
    let (mut product, middle) = ([low, high].concat(), xor(g, &middle, &ends));
    let overlap = xor(g, &product[half..], &middle);
    product[half..3 * half].copy_from_slice(&overlap);
    product
}

fn xor<G: Gates>(g: &mut G, a: &[G::Bit], b: &[G::Bit]) -> Vec<G::Bit> {
    a.iter().zip(b).map(|(&a, &b)| g.xor(a, b)).collect()
}

fn complement<G: Gates>(g: &mut G, number: &[G::Bit]) -> Vec<G::Bit> {
    number.iter().map(|&bit| g.not(bit)).collect()
}
