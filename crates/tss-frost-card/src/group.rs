//! Points: by the coprocessor where it can, and else by field arithmetic.

use crypto_bigint::{CtEq, U256};

use crate::{
    Coprocessor, Curve, Fault, Point, Status,
    field::{Field, Number, to_bytes},
};

/// A curve on a coprocessor. Scalars may be secret, and points are public.
///
/// An operation whose result is the identity fails. FROST meets one only by negligible chance, even
/// under a cheating host, because each partial sum holds a binding factor.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a> {
    pub(crate) chip: &'a dyn Coprocessor,
    pub(crate) curve: Curve,
}

impl<'a> Group<'a> {
    pub(crate) fn scalars(&self) -> Field<'a> {
        Field { chip: self.chip, modulus: &self.curve.parameters().q }
    }

    pub(crate) fn coordinates(&self) -> Field<'a> {
        Field { chip: self.chip, modulus: &self.curve.parameters().p }
    }

    /// Reads either SEC1 form, and checks that the point is on the curve. The cofactors are 1.
    pub(crate) fn decode(&self, bytes: &[u8]) -> Result<Point, Status> {
        let field = self.coordinates();
        let read = |bytes| field.decode(bytes).ok_or(Status::BAD_POINT);
        let (tag, rest) = bytes.split_first().ok_or(Status::BAD_POINT)?;
        let (x, y) = match (tag, rest.as_chunks()) {
            (2 | 3, ([x], [])) => (read(x)?, None),
            (4, ([x, y], [])) => (read(x)?, Some(read(y)?)),
            _ => return Err(Status::BAD_POINT),
        };
        let y_squared = self.y_squared(&x)?;
        let y = match y {
            Some(y) => y,
            None => {
                let root = field.root(&y_squared)?;
                if root.is_odd().to_bool() == (*tag == 3) { root } else { field.negate(&root) }
            }
        };
        if field.square(&y)? == y_squared { Ok(Point::new(&x, &y)) } else { Err(Status::BAD_POINT) }
    }

    pub(crate) fn multiply_generator(&self, scalar: &U256) -> Result<Point, Fault> {
        self.multiply(scalar, &self.curve.generator())
    }

    pub(crate) fn multiply(&self, scalar: &U256, point: &Point) -> Result<Point, Fault> {
        if self.chip.features().ecdh_xy {
            self.chip.ecdh_xy(self.curve, &to_bytes(scalar), point)
        } else {
            self.multiply_from_x(scalar, point)
        }
    }

    /// `scalar·point + addend`.
    pub(crate) fn multiply_add(
        &self,
        scalar: &U256,
        point: &Point,
        addend: &Point,
    ) -> Result<Point, Fault> {
        if self.chip.features().generic_mapping {
            self.chip.generic_mapping(self.curve, &to_bytes(scalar), point, addend)
        } else {
            self.add(&self.multiply(scalar, point)?, addend)
        }
    }

    pub(crate) fn add(&self, first: &Point, second: &Point) -> Result<Point, Fault> {
        if self.chip.features().generic_mapping {
            return self.chip.generic_mapping(self.curve, &to_bytes(&U256::ONE), first, second);
        }
        let field = self.coordinates();
        let ((x1, y1), (x2, y2)) = (first.coordinates(), second.coordinates());
        let slope = if x1 != x2 {
            field.divide(&field.subtract(&y2, &y1), &field.subtract(&x2, &x1))?
        } else if y1 == y2 {
            let square = field.square(&x1)?;
            let tripled = field.add(&square, &field.add(&square, &square));
            field.divide(&field.add(&tripled, &self.curve.parameters().a), &field.add(&y1, &y1))?
        } else {
            return Err(Fault);
        };
        let slope_squared = field.square(&slope)?;
        let x3 = field.subtract(&slope_squared, &field.add(&x1, &x2));
        let rise = field.multiply(&slope, &field.subtract(&x1, &x3))?;
        Ok(Point::new(&x3, &field.subtract(&rise, &y1)))
    }

    /// kP on a card whose ECDH gives only x. A second ECDH fixes y, sign and all: the addition law
    /// for P = (x₁, y₁), kP = (x₂, y₂) and (k + 1)P = (x₃, ·) gives
    /// 2y₁y₂ = (x₁x₂ + a)(x₁ + x₂) + 2b − x₃(x₁ − x₂)².
    fn multiply_from_x(&self, scalar: &U256, point: &Point) -> Result<Point, Fault> {
        let (field, curve) = (self.coordinates(), self.curve.parameters());
        let (x1, y1) = point.coordinates();
        let next = self.scalars().add(scalar, &U256::ONE);
        // This branch tells only whether k is −1, which the result tells as well.
        if next.ct_eq(&U256::ZERO).to_bool() {
            return Ok(Point::new(&x1, &field.negate(&y1)));
        }
        let x_of = |scalar| {
            self.chip.ecdh_x(self.curve, &to_bytes(scalar), point).map(|x| U256::from_be_slice(&x))
        };
        let (x2, x3) = (x_of(scalar)?, x_of(&next)?);
        let product = field.multiply(&x1, &x2)?;
        let first = field.multiply(&field.add(&product, &curve.a), &field.add(&x1, &x2))?;
        let gap_squared = field.square(&field.subtract(&x1, &x2))?;
        let last = field.multiply(&x3, &gap_squared)?;
        let sum = field.subtract(&field.add(&first, &field.add(&curve.b, &curve.b)), &last);
        let y2 = field.divide(&sum, &field.add(&y1, &y1))?;
        Ok(Point::new(&x2, &y2))
    }

    /// (x² + a)x + b.
    fn y_squared(&self, x: &U256) -> Result<Number, Fault> {
        let (field, curve) = (self.coordinates(), self.curve.parameters());
        let square = field.square(x)?;
        let cubic = field.multiply(&field.add(&square, &curve.a), x)?;
        Ok(field.add(&cubic, &curve.b))
    }
}
