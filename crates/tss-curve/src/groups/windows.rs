//! Multiplication by signed windows, for the groups whose crates have no tables or sums.

use std::{
    iter,
    ops::{Add, Neg},
};

use group::{Group, ff::PrimeField};
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

use super::Curve;
use crate::scalar::to_little_endian;

const WIDTH: usize = 5;
const MULTIPLES: usize = 1 << (WIDTH - 1);

pub(super) fn window_count(bits: u32, width: usize) -> usize {
    // One more bit takes the last carry.
    (bits as usize + 1).div_ceil(width)
}

/// Digits above −2^(`width` − 1) and up to 2^(`width` − 1), least significant first.
#[inline(always)]
pub(super) fn digits<C: Curve>(scalar: &C::Scalar, width: usize) -> Zeroizing<Vec<i8>> {
    let (bytes, mut carry) = (to_little_endian::<C>(scalar), 0);
    let byte = |index: usize| i32::from(bytes.get(index).copied().unwrap_or(0));
    let digit = |window: usize| {
        let (index, shift) = (window * width / 8, window * width % 8);
        let value = ((byte(index) | byte(index + 1) << 8) >> shift & ((1 << width) - 1)) + carry;
        carry = (value + (1 << (width - 1)) - 1) >> width;
        (value - (carry << width)) as i8
    };
    Zeroizing::new(Vec::from_fn(window_count(C::Scalar::NUM_BITS, width), digit))
}

/// The multiples of one point for every window, so that a product needs no doubling.
pub struct BaseTable<G: group::Curve>(Vec<G::Affine>);

impl<G> BaseTable<G>
where
    G: group::Curve<Affine: ConditionallySelectable + Default> + ConditionallySelectable,
{
    pub(super) fn new(mut base: G) -> Self {
        let mut points = Vec::new();
        for _ in 0..window_count(G::Scalar::NUM_BITS, WIDTH) {
            points.extend(
                iter::successors(Some(base), |multiple| Some(*multiple + base)).take(MULTIPLES),
            );
            base = points[points.len() - 1].double();
        }
        let mut table = vec![G::Affine::default(); points.len()];
        G::batch_normalize(&points, &mut table);
        Self(table)
    }

    pub(super) fn mul<C: Curve<Point = G>>(&self, scalar: &C::Scalar) -> G {
        // The sum changes sign in place of the term, since Ed448's crate inverts to negate an affine point.
        let flip =
            |sum: G, sign: i8| G::conditional_select(&sum, &-sum, Choice::from(sign as u8 & 1));
        let (mut sum, mut last_sign) = (G::identity(), 0);
        for (row, &digit) in self.0.chunks(MULTIPLES).zip(digits::<C>(scalar, WIDTH).iter()) {
            let sign = digit >> 7;
            let size = ((digit ^ sign) - sign) as u8;
            // The default is the identity.
            let mut term = G::Affine::default();
            for (multiple, point) in (1..).zip(row) {
                term.conditional_assign(point, size.ct_eq(&multiple));
            }
            (sum, last_sign) = (flip(sum, sign ^ last_sign), sign);
            // In that crate, `sum + term` never returns.
            sum += term;
        }
        flip(sum, last_sign)
    }

    pub(super) fn vartime_mul<C: Curve<Point = G>>(&self, scalar: &C::Scalar) -> G {
        let digits = digits::<C>(scalar, WIDTH);
        let rows = self.0.chunks(MULTIPLES).zip(digits.iter());
        rows.fold(G::identity(), |sum, (row, &digit)| add_multiple(sum, row, digit))
    }
}

fn add_multiple<S: Add<P, Output = S>, P: Copy + Neg<Output = P>>(
    sum: S,
    multiples: &[P],
    digit: i8,
) -> S {
    match digit {
        0 => sum,
        1.. => sum + multiples[digit as usize - 1],
        _ => sum + -multiples[-digit as usize - 1],
    }
}

pub(super) fn vartime_sum<C: Curve>(terms: &[(C::Point, C::Scalar)]) -> C::Point {
    straus::<C, _>(terms.iter().map(|(point, scalar)| (*point, scalar)), Group::identity(), |sum| {
        sum.double()
    })
}

/// Straus's method: all terms share one chain of doublings.
pub(super) fn straus<'a, C: Curve, P: Copy + Add<Output = P> + Neg<Output = P>>(
    terms: impl Iterator<Item = (P, &'a C::Scalar)>,
    identity: P,
    double: impl Fn(P) -> P,
) -> P {
    let multiples = |point: P| {
        let mut all = vec![point];
        (2..=MULTIPLES).for_each(|k| {
            all.push(if k % 2 == 0 { double(all[k / 2 - 1]) } else { all[k - 2] + point })
        });
        all
    };
    let terms =
        Vec::from_iter(terms.map(|(point, scalar)| (multiples(point), digits::<C>(scalar, WIDTH))));
    (0..window_count(C::Scalar::NUM_BITS, WIDTH)).rev().fold(identity, |sum, window| {
        let shifted = (0..WIDTH).fold(sum, |sum, _| double(sum));
        terms
            .iter()
            .fold(shifted, |sum, (multiples, digits)| add_multiple(sum, multiples, digits[window]))
    })
}
