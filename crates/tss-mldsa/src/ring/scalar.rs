//! Public elements of Z_q: interpolation weights, challenges and roots of unity.

use std::{
    iter::Product,
    ops::{Mul, Neg, Sub},
};

use tss_core::PartyId;

use super::Q;

/// A public element of Z_q. Its arithmetic may take variable time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar(pub(super) i32);

impl Scalar {
    /// 0.
    pub const ZERO: Self = Self(0);
    /// 1.
    pub const ONE: Self = Self(1);

    /// `value` mod q.
    pub const fn new(value: i64) -> Self {
        Self(value.rem_euclid(Q as i64) as i32)
    }

    /// The inverse, or zero for zero.
    pub const fn invert(self) -> Self {
        self.pow(Q as u32 - 2)
    }

    pub(crate) const fn pow(self, mut exponent: u32) -> Self {
        let (mut result, mut square) = (Self::ONE, self);
        while exponent != 0 {
            if exponent & 1 == 1 {
                result = result.times(square);
            }
            (square, exponent) = (square.times(square), exponent >> 1);
        }
        result
    }

    const fn times(self, other: Self) -> Self {
        Self::new(self.0 as i64 * other.0 as i64)
    }

    /// The centred value and its ratio to q, as [`multiply`](crate::simd::multiply) takes them.
    pub(crate) const fn factor(self) -> (i32, i32) {
        let centred = if self.0 > Q / 2 { self.0 - Q } else { self.0 };
        (centred, ((centred as i64) << 32).div_euclid(Q as i64) as i32)
    }
}

impl From<PartyId> for Scalar {
    fn from(id: PartyId) -> Self {
        Self(id.get().into())
    }
}

impl Mul for Scalar {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.times(other)
    }
}

impl Sub for Scalar {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new((self.0 - other.0).into())
    }
}

impl Neg for Scalar {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Product for Scalar {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(Self::ONE, Mul::mul)
    }
}
