//! Computing for a suborder in its maximal order, whose numbers are a fifth shorter.
//!
//! An element of Cl(q²Δ) is held as a form x of discriminant Δ and a tag τ mod q, and means
//! lift(x)·f^−τ. Each change of x's basis adds a fraction to τ. If q ever divides x's first
//! coefficient, τ's denominator becomes zero and stays so.

use rug::{Assign, Integer};

use crate::compose::dot;

#[derive(Clone)]
pub(crate) struct Tag<'a> {
    conductor: &'a Integer,
    /// Numerator and denominator, of either sign.
    pub(crate) fraction: [Integer; 2],
    spare: [Integer; 2],
}

impl<'a> Tag<'a> {
    pub(crate) fn zero(conductor: &'a Integer) -> Self {
        Self { conductor, fraction: [0.into(), 1.into()], spare: Default::default() }
    }

    /// The new first coefficient is the value at (r, y) of a form that began with (a, b).
    pub(crate) fn moved(&mut self, [a, b]: [&Integer; 2], [r, y]: [&Integer; 2]) {
        let [product, denominator] = &mut self.spare;
        product.assign(r << 1);
        dot(denominator, [a, product], [b, y]);
        *denominator %= self.conductor;
        add(&mut self.fraction, [y, denominator], product, self.conductor);
    }

    pub(crate) fn add(&mut self, fraction: [&Integer; 2]) {
        let [product, denominator] = &mut self.spare;
        denominator.assign(fraction[1] % self.conductor);
        add(&mut self.fraction, [fraction[0], denominator], product, self.conductor);
    }

    pub(crate) fn double(&mut self) {
        self.fraction[0] <<= 1;
    }
}

fn add(sum: &mut [Integer; 2], term: [&Integer; 2], product: &mut Integer, modulus: &Integer) {
    let [numerator, denominator] = sum;
    dot(product, [numerator, term[1]], [denominator, term[0]]);
    numerator.assign(&*product % modulus);
    product.assign(&*denominator * term[1]);
    denominator.assign(&*product % modulus);
}
