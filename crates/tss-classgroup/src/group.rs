//! The class group of one discriminant.

use std::{fmt, sync::Arc};

use rug::Integer;

use crate::{Error, Form, compose::Coefficients, suborder::Conductor};

/// The longest discriminant, in bits.
pub const MAX_DISCRIMINANT_BITS: u32 = 1 << 16;

/// The classes of primitive, positive definite forms of one discriminant. Clones are cheap.
#[derive(Clone)]
pub struct ClassGroup(pub(crate) Arc<Order>);

pub(crate) struct Order {
    discriminant: Integer,
    /// The most bits that a reduced form's first coefficient has.
    pub(crate) coefficient_bits: u32,
    pub(crate) conductor: Option<Conductor>,
}

impl ClassGroup {
    /// The discriminant must be negative, and 0 or 1 mod 4.
    pub fn new(discriminant: Integer) -> Result<Self, Error> {
        Self::with_conductor(discriminant, None)
    }

    /// b² − 4ac, for all its forms.
    pub fn discriminant(&self) -> &Integer {
        &self.0.discriminant
    }

    /// The principal form.
    pub fn identity(&self) -> Form {
        Form::reduced(self, self.complete(1.into(), self.discriminant().mod_u(2).into()))
    }

    /// Checks a form that came from outside: it must be of this group, primitive and reduced.
    pub fn form(&self, a: Integer, b: Integer) -> Result<Form, Error> {
        let is_short = a.significant_bits() <= self.0.coefficient_bits;
        if !(is_short && b <= a && *b.as_neg() < a) {
            return Err(Error::NotReduced);
        }
        let form = self.class_of(a.clone(), b.clone())?;
        if (form.a(), form.b()) == (&a, &b) { Ok(form) } else { Err(Error::NotReduced) }
    }

    /// Reduces the form (a, b, ·), which must be of this group, primitive and positive.
    pub fn class_of(&self, a: Integer, b: Integer) -> Result<Form, Error> {
        let divisor = a.clone() << 2;
        if a <= 0 || !(b.clone().square() - self.discriminant()).is_divisible(&divisor) {
            return Err(Error::OtherDiscriminant);
        }
        let form = self.complete(a, b);
        if form.a.clone().gcd(&form.b).gcd(&form.c) != 1 {
            return Err(Error::NotPrimitive);
        }
        Ok(Form::reduced(self, form))
    }

    /// The class of (l, b, ·) with the least b ≥ 0, if the small prime l splits.
    pub fn prime_form(&self, prime: u16) -> Option<Form> {
        let l = u64::from(prime);
        let splits = l > 1 && self.discriminant().kronecker(&l.into()) == 1;
        let residue = splits.then(|| self.discriminant().mod_u(4 * u32::from(prime)))?;
        let b = (0..=l).find(|b| b * b % (4 * l) == u64::from(residue))?;
        Some(Form::reduced(self, self.complete(l.into(), b.into())))
    }

    pub(crate) fn with_conductor(
        discriminant: Integer,
        conductor: Option<Conductor>,
    ) -> Result<Self, Error> {
        let is_short = discriminant.significant_bits() <= MAX_DISCRIMINANT_BITS;
        if !is_short || discriminant >= 0 || discriminant.mod_u(4) > 1 {
            return Err(Error::Discriminant);
        }
        let coefficient_bits = (discriminant.clone() / -3i32).sqrt().significant_bits();
        Ok(Self(Arc::new(Order { discriminant, coefficient_bits, conductor })))
    }

    pub(crate) fn conductor(&self) -> Option<&Integer> {
        self.0.conductor.as_ref().map(|conductor| &conductor.prime.value)
    }

    /// Adds c. 4a divides b² − Δ.
    pub(crate) fn complete(&self, a: Integer, b: Integer) -> Coefficients {
        let c = (b.clone().square() - self.discriminant()).div_exact(&a) >> 2;
        Coefficients { a, b, c }
    }

    /// Where a partial Euclid stops: near the fourth root of |Δ|.
    pub(crate) fn quarter_bits(&self) -> u32 {
        self.0.coefficient_bits / 2
    }
}

impl PartialEq for ClassGroup {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.discriminant() == other.discriminant()
    }
}

impl Eq for ClassGroup {}

impl fmt::Debug for ClassGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ClassGroup({} bits)", self.discriminant().significant_bits())
    }
}
