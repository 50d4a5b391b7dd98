//! Modular arithmetic on the RSA engine. The processor itself only adds, shifts and divides.

use crypto_bigint::{CtLt, CtSelect, NonZero, U256, U768, Uint};
use zeroize::{Zeroize, Zeroizing};

use crate::{Coprocessor, Fault, coprocessor::LONG_MODULUS};

/// A residue. Any may be secret, so all are wiped.
pub(crate) type Number = Zeroizing<U256>;

const TWO: U256 = U256::from_u8(2);

pub(crate) fn to_bytes(number: &U256) -> Zeroizing<[u8; 32]> {
    Zeroizing::new(number.to_be_bytes().into())
}

/// The integers modulo a 256-bit prime. Operands are reduced, and no branch depends on them.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub(crate) chip: &'a dyn Coprocessor,
    pub(crate) modulus: &'a NonZero<U256>,
}

impl Field<'_> {
    /// Reads a number, unless it is the modulus or more.
    pub(crate) fn decode(&self, bytes: &[u8; 32]) -> Option<Number> {
        let number = Number::new(U256::from_be_slice(bytes));
        number.ct_lt(self.modulus).to_bool().then_some(number)
    }

    pub(crate) fn reduce<const LIMBS: usize>(&self, wide: &Uint<LIMBS>) -> Number {
        wide.rem(self.modulus).into()
    }

    pub(crate) fn add(&self, a: &U256, b: &U256) -> Number {
        a.add_mod(b, self.modulus).into()
    }

    pub(crate) fn subtract(&self, a: &U256, b: &U256) -> Number {
        a.sub_mod(b, self.modulus).into()
    }

    pub(crate) fn negate(&self, a: &U256) -> Number {
        self.subtract(&U256::ZERO, a)
    }

    pub(crate) fn square(&self, a: &U256) -> Result<Number, Fault> {
        self.power(a, &TWO)
    }

    /// A product from two squarings.
    pub(crate) fn multiply(&self, a: &U256, b: &U256) -> Result<Number, Fault> {
        if self.chip.features().short_moduli {
            // ab = c² − (c − b)², for c = (a + b)/2.
            let c = self.halve(&self.add(a, b));
            let (first, second) = (self.square(&c)?, self.square(&self.subtract(&c, b))?);
            return Ok(self.subtract(&first, &second));
        }
        // 4ab = (a + b)² − (a − b)² over the integers, since the long modulus exceeds both squares.
        let long = self.long_modulus();
        let (a, b) = (widen(a), widen(b));
        let first = self.rsa(&Zeroizing::new(a.add_mod(&b, &long)), &TWO, &long)?;
        let second = self.rsa(&Zeroizing::new(a.sub_mod(&b, &long)), &TWO, &long)?;
        Ok(self.reduce(&Zeroizing::new(first.wrapping_sub(&second).shr(2))))
    }

    /// a/b, by Fermat's little theorem. It is zero if b is.
    pub(crate) fn divide(&self, a: &U256, b: &U256) -> Result<Number, Fault> {
        let inverse = self.power(b, &self.modulus.wrapping_sub(&TWO))?;
        self.multiply(a, &inverse)
    }

    /// A square root of `a`, if it has one and the modulus is 3 modulo 4.
    pub(crate) fn root(&self, a: &U256) -> Result<Number, Fault> {
        self.power(a, &self.modulus.shr(2).wrapping_add(&U256::ONE))
    }

    fn halve(&self, a: &U256) -> Number {
        let one_half = self.modulus.shr(1).wrapping_add(&U256::ONE);
        a.shr(1).wrapping_add(&U256::ZERO.ct_select(&one_half, a.is_odd())).into()
    }

    fn power(&self, base: &U256, exponent: &U256) -> Result<Number, Fault> {
        if self.chip.features().short_moduli {
            return self.rsa(base, exponent, self.modulus);
        }
        let unreduced = self.rsa(&widen(base), exponent, &self.long_modulus())?;
        Ok(self.reduce(&unreduced))
    }

    /// (2⁵¹² + 1)·m: odd, long enough for an old RSA engine, and a multiple of the modulus m.
    fn long_modulus(&self) -> NonZero<U768> {
        let modulus: U768 = self.modulus.resize();
        NonZero::<U768>::new_unwrap(modulus.shl(512) | modulus)
    }

    fn rsa<const LIMBS: usize>(
        &self,
        base: &Uint<LIMBS>,
        exponent: &U256,
        modulus: &Uint<LIMBS>,
    ) -> Result<Zeroizing<Uint<LIMBS>>, Fault> {
        let mut bytes = base.to_be_bytes();
        let outcome = self.chip.rsa(bytes.as_mut(), &to_bytes(exponent), &modulus.to_be_bytes());
        let power = Zeroizing::new(Uint::from_be_slice(&bytes));
        bytes.as_mut().zeroize();
        outcome.map(|()| power)
    }
}

fn widen(number: &U256) -> Zeroizing<U768> {
    const { assert!(U768::BYTES == LONG_MODULUS) };
    Zeroizing::new(number.resize())
}
