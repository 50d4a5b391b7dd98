//! Decompressing a public point of P-224.
//!
//! As 2⁹⁶ divides p − 1, a square root needs a logarithm in the group of that order. Bit by bit, that takes
//! thousands of squarings. Tables give six bits at a time, as in Bernstein's "Faster square roots in
//! annoying finite fields".

use std::{array, iter, sync::LazyLock};

use elliptic_curve::{hazmat::FieldArithmetic, point::AffineCoordinates};
use group::ff::PrimeField;
use p224::{AffinePoint, CompressedPoint, NistP224};

type Field = <NistP224 as FieldArithmetic>::FieldElement;

const WIDTH: usize = 6;
const DIGITS: usize = Field::S as usize / WIDTH;
const BASE: usize = 1 << WIDTH;

/// Entry n of row k is g^(n·BASE^k), where g has order 2⁹⁶.
static POWERS: LazyLock<Vec<Vec<Field>>> = LazyLock::new(|| {
    let row = |g: Field| {
        iter::successors(Some(Field::ONE), |power| Some(*power * g)).take(BASE).collect()
    };
    Vec::from_fn(DIGITS, |k| row(shift(Field::ROOT_OF_UNITY, WIDTH * k)))
});

/// The point, given that the tag is 2 or 3.
pub(super) fn decompress(bytes: &CompressedPoint) -> Option<AffinePoint> {
    let read = |bytes| Field::from_repr(bytes).into_option();
    let cubic = |x: Field| (x.square() - Field::from(3u64)) * x;
    let generator = AffinePoint::GENERATOR;
    let b = read(generator.y())?.square() - cubic(read(generator.x())?);

    let x = bytes[1..].try_into().ok()?;
    let y = vartime_root(cubic(read(x)?) + b)?;
    let y = if y.is_odd().unwrap_u8() == bytes[0] & 1 { y } else { -y };
    // This refuses what is no root.
    AffinePoint::from_coordinates(&x, &y.to_repr()).into()
}

/// A square root, if `square` has one and is not zero.
fn vartime_root(square: Field) -> Option<Field> {
    // With q = (p − 1)/2⁹⁶, this is the power (q − 1)/2 = 2¹²⁷ − 1.
    let append = |ones: Field, n| (shift(ones, n) * ones).square() * square;
    let power = [1, 3, 7, 15, 31, 63].into_iter().fold(square, append);
    // The guess squares to `square`·error. So find e with error·g^e = 1.
    let guess = power * square;
    let mut errors = iter::successors(Some(guess * power), |&error| Some(shift(error, WIDTH)));
    let errors: [Field; DIGITS] = array::from_fn(|_| errors.next().expect("there is no end"));

    let mut exponent = 0;
    for (known, row) in (0..DIGITS).rev().enumerate() {
        let rest = errors[row] * product(&POWERS[row..][..known], exponent);
        let logarithm = POWERS[DIGITS - 1].iter().position(|power| *power == rest)?;
        exponent |= (((BASE - logarithm) % BASE) as u128) << (WIDTH * known);
    }
    Some(guess * product(&POWERS, exponent / 2))
}

/// Of one entry in each of `rows`, which the digits of `exponent` pick.
fn product(rows: &[Vec<Field>], exponent: u128) -> Field {
    rows.iter().enumerate().map(|(k, row)| row[(exponent >> (WIDTH * k)) as usize % BASE]).product()
}

fn shift(x: Field, squarings: usize) -> Field {
    (0..squarings).fold(x, |x, _| x.square())
}
