//! Computing for a suborder in its maximal order, whose numbers are a fifth shorter.
//!
//! An element of Cl(q²Δ) is held as a form x of discriminant Δ and a tag τ mod q, and means
//! lift(x)·f^−τ. Each change of x's basis adds a fraction to τ. If q ever divides x's first
//! coefficient, τ's denominator becomes zero and stays so.

use std::mem;

use rug::{Assign, Integer};

use crate::{compose::dot, modulus::Modulus};

#[derive(Clone)]
pub(crate) struct Tag<'a> {
    modulus: &'a Modulus,
    /// Numerator and denominator, of either sign and not fully reduced.
    pub(crate) fraction: [Integer; 2],
    /// The denominator of the next term.
    divisor: Integer,
    product: Integer,
    words: Vec<u64>,
}

impl<'a> Tag<'a> {
    pub(crate) fn zero(modulus: &'a Modulus) -> Self {
        let (divisor, product, words) = Default::default();
        Self { modulus, fraction: [0.into(), 1.into()], divisor, product, words }
    }

    /// The new first coefficient is the value at (r, y) of a form that began with (a, b).
    pub(crate) fn moved(&mut self, [a, b]: [&Integer; 2], [r, y]: [&Integer; 2]) {
        self.product.assign(r << 1);
        dot(&mut self.divisor, [a, &self.product], [b, y]);
        self.add_over_divisor(y);
    }

    pub(crate) fn add(&mut self, [numerator, denominator]: [&Integer; 2]) {
        self.divisor.assign(denominator);
        self.add_over_divisor(numerator);
    }

    pub(crate) fn double(&mut self) {
        self.fraction[0] <<= 1;
    }

    /// Makes both parts of the fraction shorter than q.
    pub(crate) fn reduce(&mut self) {
        self.fraction.iter_mut().for_each(|part| *part %= &self.modulus.value);
    }

    fn add_over_divisor(&mut self, dividend: &Integer) {
        let Self { modulus, fraction: [numerator, denominator], divisor, product, words } = self;
        modulus.fold(divisor, words);
        dot(product, [numerator, divisor], [denominator, dividend]);
        mem::swap(numerator, product);
        modulus.fold(numerator, words);
        product.assign(&*denominator * &*divisor);
        mem::swap(denominator, product);
        modulus.fold(denominator, words);
    }
}
