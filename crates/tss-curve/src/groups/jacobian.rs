//! Sums of public points on the NIST curves, in Jacobian coordinates.
//!
//! With a = −3, doubling takes half the work of the complete formulas that secrets need.

use std::ops::{Add, Neg};

use elliptic_curve::{
    AffinePoint, ProjectivePoint, hazmat::FieldArithmetic, ops::Invert, point::AffineCoordinates,
};
use group::{
    Curve as _, CurveAffine, Group,
    ff::{Field, PrimeField},
};

use super::{Curve, windows::straus};

/// (x/z², y/z³), or the identity if z is zero.
#[derive(Clone, Copy)]
struct Jacobian<F> {
    x: F,
    y: F,
    z: F,
}

pub(super) fn vartime_sum<C>(
    terms: &[(ProjectivePoint<C>, <C as Curve>::Scalar)],
) -> ProjectivePoint<C>
where
    C: Curve + FieldArithmetic,
{
    let mut affine = vec![AffinePoint::<C>::default(); terms.len()];
    ProjectivePoint::<C>::batch_normalize(
        &Vec::from_iter(terms.iter().map(|term| term.0)),
        &mut affine,
    );
    let convert = |point: &AffinePoint<C>| {
        let [x, y] = [point.x(), point.y()]
            .map(|bytes| C::FieldElement::from_repr(bytes).expect("it is reduced"));
        Jacobian { x, y, z: u64::from(!bool::from(point.is_identity())).into() }
    };
    let terms = affine.iter().map(convert).zip(terms.iter().map(|term| &term.1));
    let Jacobian { x, y, z } = straus::<C, _>(terms, Jacobian::IDENTITY, Jacobian::double);

    let Some(inverse) = z.invert_vartime().into_option() else { return Group::identity() };
    let [x, y] = [x, y * inverse].map(|coordinate| (coordinate * inverse.square()).to_repr());
    AffinePoint::<C>::from_coordinates(&x, &y).expect("a sum is on the curve").to_curve()
}

impl<F: Field> Jacobian<F> {
    const IDENTITY: Self = Self { x: F::ONE, y: F::ONE, z: F::ZERO };

    fn double(self) -> Self {
        let Self { x, y, z } = self;
        let (zz, two_yy) = (z.square(), y.square().double());
        let third = (x - zz) * (x + zz);
        let (slope, s) = (third.double() + third, (x * two_yy).double());
        let x = slope.square() - s.double();
        Self { x, y: slope * (s - x) - two_yy.square().double(), z: (y * z).double() }
    }
}

impl<F: Field> Add for Jacobian<F> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.z.is_zero_vartime() || other.z.is_zero_vartime() {
            return if self.z.is_zero_vartime() { other } else { self };
        }
        let scale = |point: &Self, z: F| {
            let zz = z.square();
            (point.x * zz, point.y * zz * z)
        };
        let ((x1, y1), (x2, y2)) = (scale(&self, other.z), scale(&other, self.z));
        let (run, rise) = (x2 - x1, y2 - y1);
        if run.is_zero_vartime() && rise.is_zero_vartime() {
            return self.double();
        }
        let square = run.square();
        let (cube, s) = (square * run, x1 * square);
        let x = rise.square() - cube - s.double();
        Self { x, y: rise * (s - x) - y1 * cube, z: self.z * other.z * run }
    }
}

impl<F: Field> Neg for Jacobian<F> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { y: -self.y, ..self }
    }
}
