//! Whether a point of edwards25519 has prime order, in three field powers.
//!
//! Multiplying by the order takes four times as long. The idea of halving is Pornin's (ePrint
//! 2022/1164), and that of a pairing is Koshelev's (ePrint 2022/037).
//!
//! Take the point as (u, v) on the Montgomery curve E: v² = u³ + Au² + u, whose 2-torsion is cyclic
//! of order 8. It has prime order just when it lies in 8E.
//!
//! 1. The 2-isogeny from E′: Y² = X(X − A − 2)(X − A + 2) has the image 2E. So the point lies in 2E
//!    just when w = √u and r = √(u² + Au + 1) exist, and it then comes from X = A + 2u + 2r,
//!    Y = 2wX.
//! 2. Modulo the isogeny's kernel, the 2-torsion of E′ is cyclic of order 4. As 4 divides p − 1, the
//!    Tate pairing with a point T of order 4 sees all of it. T is chosen so that the kernel pairs
//!    to 1. Then 2T = (A + 2, 0), the tangent at T is ℓ = Y − λ(X − A − 2), and the point lies in
//!    8E just when ℓ²/(X − A − 2) is a fourth power.

use std::{
    array,
    ops::{Add, Mul, Sub},
};

use fiat_crypto::curve25519_64::*;

const A: Field = Field::small(486_662);
const ONE: Field = Field::small(1);
const TWO: Field = Field::small(2);
const SQRT_MINUS_ONE: Field = Field::from_limbs([
    0x61b274a0ea0b0,
    0xd5a5fc8f189d,
    0x7ef5e9cbd0c60,
    0x78595a6804c9e,
    0x2b8324804fc1d,
]);
const LAMBDA: Field = Field::from_limbs([
    0x248ef9c884413,
    0xe509526c7d34,
    0x7d29bbd8d6847,
    0x157e10fd3bd6b,
    0x6be4f497f9a9c,
]);

/// Whether the point with this encoding has prime order. Its sign does not matter.
pub(super) fn contains(encoding: &[u8; 32]) -> bool {
    let y = Field::from_bytes(encoding);
    // Here u, w, r and X stand for their numerators over z.
    let (u, z) = (ONE + y, ONE - y);
    let uz = u * z;
    let squares = [uz, u * u + A * uz + z * z];
    let powers = pow_p_minus_5_over_8(squares);
    let [Some(w), Some(r)] = array::from_fn(|i| square_root(squares[i], powers[i])) else {
        return false;
    };
    let x = A * z + TWO * (u + r);
    let vertical = x - (A + TWO) * z;
    let tangent = TWO * w * x - LAMBDA * z * vertical;
    // Fourth powers clear the denominators.
    let value = (tangent * vertical).square() * vertical * z;
    let [power] = pow_p_minus_5_over_8([value]);
    power.square() * value == ONE
}

/// RFC 8032, section 5.1.3.
fn square_root(square: Field, power: Field) -> Option<Field> {
    let root = power * square;
    [root, root * SQRT_MINUS_ONE].into_iter().find(|root| root.square() == square)
}

/// Raises to 2²⁵² − 3. Several at once keep the multiplier busy.
fn pow_p_minus_5_over_8<const N: usize>(x: [Field; N]) -> [Field; N] {
    // `ones_n` has an exponent of n one bits.
    let append = |mut high: [Field; N], bits: usize, low: [Field; N]| -> [Field; N] {
        for _ in 0..bits {
            high.iter_mut().for_each(|lane| *lane = lane.square());
        }
        array::from_fn(|lane| high[lane] * low[lane])
    };
    let ones_2 = append(x, 1, x);
    let ones_5 = append(append(ones_2, 2, ones_2), 1, x);
    let ones_10 = append(ones_5, 5, ones_5);
    let ones_20 = append(ones_10, 10, ones_10);
    let ones_50 = append(append(ones_20, 20, ones_20), 10, ones_10);
    let ones_100 = append(ones_50, 50, ones_50);
    let ones_250 = append(append(ones_100, 100, ones_100), 50, ones_50);
    append(ones_250, 2, x)
}

/// An integer modulo p = 2²⁵⁵ − 19. curve25519-dalek keeps its own type private.
#[derive(Clone, Copy)]
struct Field(fiat_25519_tight_field_element);

impl Field {
    const fn from_limbs(limbs: [u64; 5]) -> Self {
        Self(fiat_25519_tight_field_element(limbs))
    }

    const fn small(number: u64) -> Self {
        Self::from_limbs([number, 0, 0, 0, 0])
    }

    /// Ignores the top bit.
    fn from_bytes(bytes: &[u8; 32]) -> Self {
        let mut bytes = *bytes;
        bytes[31] &= 0x7f;
        Self::from(|out| fiat_25519_from_bytes(out, &bytes))
    }

    #[inline(always)]
    fn from(write: impl FnOnce(&mut fiat_25519_tight_field_element)) -> Self {
        let mut out = Self::small(0);
        write(&mut out.0);
        out
    }

    fn carried(write: impl FnOnce(&mut fiat_25519_loose_field_element)) -> Self {
        let mut loose = Self::small(0).loose();
        write(&mut loose);
        Self::from(|out| fiat_25519_carry(out, &loose))
    }

    #[inline(always)]
    fn loose(self) -> fiat_25519_loose_field_element {
        fiat_25519_loose_field_element(self.0.0)
    }

    #[inline(always)]
    fn square(self) -> Self {
        Self::from(|out| fiat_25519_carry_square(out, &self.loose()))
    }
}

impl Add for Field {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::carried(|out| fiat_25519_add(out, &self.0, &other.0))
    }
}

impl Sub for Field {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::carried(|out| fiat_25519_sub(out, &self.0, &other.0))
    }
}

impl Mul for Field {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::from(|out| fiat_25519_carry_mul(out, &self.loose(), &other.loose()))
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        let mut difference = [0; 32];
        fiat_25519_to_bytes(&mut difference, &(*self - *other).0);
        difference == [0; 32]
    }
}
