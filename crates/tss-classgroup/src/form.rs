//! A class, held as its one reduced form.

use std::{fmt, ops::Mul};

use rug::{Integer, ops::NegAssign};
use zeroize::Zeroize;

use crate::{
    ClassGroup, Table,
    compose::{Coefficients, Workspace},
    product, wipe,
};

/// The reduced form aX² + bXY + cY² of a class: −a < b ≤ a ≤ c, and b ≥ 0 if a = c.
///
/// `&x * &y` composes. Mixing forms of two groups panics.
#[derive(Clone, PartialEq, Eq)]
pub struct Form {
    group: ClassGroup,
    pub(crate) coefficients: Coefficients,
}

impl Form {
    /// The first coefficient.
    pub fn a(&self) -> &Integer {
        &self.coefficients.a
    }

    /// The second coefficient.
    pub fn b(&self) -> &Integer {
        &self.coefficients.b
    }

    /// The third coefficient.
    pub fn c(&self) -> &Integer {
        &self.coefficients.c
    }

    /// Its group.
    pub fn group(&self) -> &ClassGroup {
        &self.group
    }

    /// Whether it is the principal form.
    pub fn is_identity(&self) -> bool {
        *self.a() == 1
    }

    /// Its inverse, which costs next to nothing.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let mut coefficients = self.coefficients.clone();
        coefficients.b.neg_assign();
        Self::reduced(&self.group, coefficients)
    }

    /// Squares it in place, with NUDUPL.
    pub fn square_mut(&mut self) {
        let quarter = self.group.quarter_bits();
        Workspace::with(|work| work.square(&mut self.coefficients, quarter, &mut None));
    }

    /// Composes it with `other` in place, with NUCOMP.
    pub fn compose_mut(&mut self, other: &Self) {
        assert!(self.group == other.group, "the forms are of different groups");
        let (other, quarter) = ([other.a(), other.b()], self.group.quarter_bits());
        Workspace::with(|work| work.compose(&mut self.coefficients, other, quarter, &mut None));
    }

    /// Raises it to a power of either sign. The time shows the exponent's length, which
    /// [`Table::power`] hides.
    #[must_use]
    pub fn pow(&self, exponent: &Integer) -> Self {
        let bits = exponent.significant_bits();
        product(&[Table::new(self, bits, 1).power(exponent, bits)])
    }

    pub(crate) fn reduced(group: &ClassGroup, mut coefficients: Coefficients) -> Self {
        Workspace::with(|work| work.reduce(&mut coefficients, &mut None));
        Self { group: group.clone(), coefficients }
    }
}

impl Mul for &Form {
    type Output = Form;

    fn mul(self, other: Self) -> Form {
        let mut product = self.clone();
        product.compose_mut(other);
        product
    }
}

/// Leaves the identity.
impl Zeroize for Form {
    fn zeroize(&mut self) {
        let Coefficients { a, b, c } = &mut self.coefficients;
        [a, b, c].into_iter().for_each(wipe);
        *self = self.group.identity();
    }
}

impl fmt::Debug for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.a(), self.b(), self.c())
    }
}
