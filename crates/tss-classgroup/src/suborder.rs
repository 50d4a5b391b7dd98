//! The order of prime conductor q inside an order whose discriminant q divides.

use rug::{Integer, integer::IsPrime, ops::RemRounding};

use crate::{ClassGroup, Error, Form, compose::Coefficients, modulus::Modulus};

/// Cl(q²Δ), which maps onto Cl(Δ). The kernel F has order q, and logarithms in it are easy.
///
/// Powers of its forms are computed in Cl(Δ), which is faster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suborder(ClassGroup);

pub(crate) struct Conductor {
    pub(crate) prime: Modulus,
    pub(crate) maximal: ClassGroup,
}

impl Suborder {
    /// `conductor` must be an odd prime q that divides Δ once, with Δ odd and |Δ| > 4q².
    pub fn new(maximal: ClassGroup, conductor: Integer) -> Result<Self, Error> {
        let (delta, square) = (maximal.discriminant(), conductor.clone().square());
        let fits = conductor > 2 && delta.is_odd() && *delta < square.clone() * -4i32;
        let divides_once = delta.is_divisible(&conductor) && !delta.is_divisible(&square);
        if !fits || !divides_once || !is_prime(&conductor) {
            return Err(Error::Conductor);
        }
        let discriminant = square * delta;
        let conductor = Conductor { prime: Modulus::new(conductor), maximal };
        ClassGroup::with_conductor(discriminant, Some(conductor)).map(Self)
    }

    /// Cl(q²Δ).
    pub fn group(&self) -> &ClassGroup {
        &self.0
    }

    /// Cl(Δ).
    pub fn maximal(&self) -> &ClassGroup {
        &self.parts().maximal
    }

    /// q.
    pub fn conductor(&self) -> &Integer {
        &self.parts().prime.value
    }

    /// f^`exponent`, where f = (q², q, ·) generates F.
    pub fn kernel_power(&self, exponent: &Integer) -> Form {
        self.parts().kernel_power(&self.0, exponent)
    }

    /// The logarithm of `form` to the base f, if it lies in F.
    pub fn kernel_log(&self, form: &Form) -> Option<Integer> {
        let q = self.conductor();
        let is_in_kernel = *form.a() == q.clone().square() && form.b().is_divisible(q);
        match form.group() == &self.0 {
            true if form.is_identity() => Some(0.into()),
            true if is_in_kernel => Some(self.parts().invert(form.b().clone().div_exact(q))),
            _ => None,
        }
    }

    /// The image in Cl(Δ) of a form of Cl(q²Δ).
    pub fn project(&self, form: &Form) -> Form {
        assert!(form.group() == &self.0, "the form is of another group");
        Form::reduced(self.maximal(), self.parts().project(form))
    }

    /// One of the q forms whose image is `form`. Its q-th power is the same for all of them.
    pub fn lift(&self, form: &Form) -> Form {
        assert!(form.group() == self.maximal(), "the form is of another group");
        self.parts().lift(&self.0, &form.coefficients)
    }

    /// The Legendre symbol mod q of the numbers that `form` represents, in either group.
    /// It is 1 for every square.
    pub fn character(&self, form: &Form) -> i32 {
        self.parts().coprime(&form.coefficients).0.legendre(self.conductor())
    }

    fn parts(&self) -> &Conductor {
        self.0.0.conductor.as_ref().expect("it was made with one")
    }
}

impl Conductor {
    pub(crate) fn kernel_power(&self, group: &ClassGroup, exponent: &Integer) -> Form {
        let (q, inverse) = (&self.prime.value, self.invert(exponent.clone()));
        if inverse == 0 {
            return group.identity();
        }
        let odd = Integer::from(inverse.is_even()) * q;
        Form::reduced(group, group.complete(q.clone().square(), (inverse - odd) * q))
    }

    /// Zero for zero. Plaintexts pass through here, so it takes constant time.
    pub(crate) fn invert(&self, number: Integer) -> Integer {
        number
            .rem_euc(&self.prime.value)
            .secure_pow_mod(&(self.prime.value.clone() - 2u32), &self.prime.value)
    }

    /// The image, not yet reduced.
    pub(crate) fn project(&self, form: &Form) -> Coefficients {
        let (a, b) = self.coprime(&form.coefficients);
        let modulus = a.clone() << 1;
        let inverse = self.prime.value.clone().invert(&modulus).expect("q is odd and prime to a");
        self.maximal.complete(a.clone(), b * inverse % modulus)
    }

    pub(crate) fn lift(&self, group: &ClassGroup, form: &Coefficients) -> Form {
        let (a, b) = self.coprime(form);
        Form::reduced(group, group.complete(a.clone(), b * &self.prime.value))
    }

    /// (a, b) of an equivalent form whose a is prime to q.
    fn coprime<'a>(&self, Coefficients { a, b, c }: &'a Coefficients) -> (&'a Integer, Integer) {
        if a.is_divisible(&self.prime.value) { (c, -b.clone()) } else { (a, b.clone()) }
    }
}

/// Baillie–PSW, which GMP runs alone at this count.
pub fn is_prime(number: &Integer) -> bool {
    number.is_probably_prime(24) != IsPrime::No
}
