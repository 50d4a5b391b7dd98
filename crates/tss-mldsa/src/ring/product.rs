//! Products in the NTT domain (FIPS 204, algorithms 45 to 48).

use super::{Poly, Q, Scalar, Vector, sample};
use crate::{
    Level,
    simd::{
        centre, load, multiply, multiply_high, offsets, ratio, reduce, splat, store, with_simd,
    },
};

/// Polynomials in the NTT domain, made ready to multiply many others.
#[derive(Debug)]
struct Factors {
    /// Centred, unlike every other [`Vector`].
    values: Vector,
    ratios: Vector,
}

impl Factors {
    fn new(mut values: Vector) -> Self {
        let mut ratios = Vector::zero(values.len());
        with_simd!(simd => for (Poly(values), Poly(ratios)) in values.iter_mut().zip(&mut *ratios) {
            for at in offsets(simd) {
                let value = centre(simd, load(simd, values, at));
                store(value, values, at);
                store(ratio(simd, value), ratios, at);
            }
        });
        Self { values, ratios }
    }
}

/// One polynomial in the NTT domain, by which whole vectors are multiplied.
#[derive(Debug)]
pub struct Multiplier(Factors);

impl Multiplier {
    /// Prepares `poly_hat`.
    pub fn new(poly_hat: &Poly) -> Self {
        Self(Factors::new(std::slice::from_ref(poly_hat).into()))
    }

    /// Its inverse, unless it has none. It must be public.
    pub fn invert_vartime(&self) -> Option<Self> {
        let values = self.0.values[0].0.map(|value| Scalar::new(value.into()));
        let inverse = Poly(values.map(|value| value.invert().0));
        (!values.contains(&Scalar::ZERO)).then(|| Self::new(&inverse))
    }

    /// This times `vector_hat`.
    pub fn times(&self, vector_hat: &[Poly]) -> Vector {
        let mut product = Vector::zero(vector_hat.len());
        self.add_times(vector_hat, &mut product);
        product
    }

    /// Adds this times `vector_hat` to `sum_hat`.
    pub fn add_times(&self, vector_hat: &[Poly], sum_hat: &mut [Poly]) {
        assert_eq!(vector_hat.len(), sum_hat.len(), "the lengths differ");
        let (Poly(values), Poly(ratios)) = (&self.0.values[0], &self.0.ratios[0]);
        with_simd!(simd => for (Poly(sum), Poly(a)) in sum_hat.iter_mut().zip(vector_hat) {
            for at in offsets(simd) {
                let (value, ratio) = (load(simd, values, at), load(simd, ratios, at));
                let product = multiply(simd, load(simd, a, at), value, ratio);
                store(reduce(simd, load(simd, sum, at) + product), sum, at);
            }
        });
    }
}

/// The public matrix Â.
#[derive(Debug)]
pub struct Matrix {
    /// Row after row.
    pub(crate) entries: Vector,
    pub(crate) columns: usize,
}

impl Matrix {
    /// ExpandA.
    pub fn expand(level: Level, rho: &[u8; 32]) -> Self {
        sample::expand_a(level, rho, None)
    }

    /// Â·`vector_hat`.
    pub fn times(&self, vector_hat: Vector) -> Vector {
        assert_eq!(vector_hat.len(), self.columns, "the lengths differ");
        let Factors { values, ratios } = &Factors::new(vector_hat);
        let mut product = Vector::zero(self.entries.len() / self.columns);
        let rows = self.entries.chunks_exact(self.columns);
        with_simd!(simd => for (Poly(product), row) in product.iter_mut().zip(rows) {
            for at in offsets(simd) {
                // The halves of `multiply` are summed apart, so that q enters once for the row.
                let (mut low, mut quotient) = (splat(simd, 0), splat(simd, 0));
                for ((Poly(a), Poly(value)), Poly(ratio)) in row.iter().zip(&**values).zip(&**ratios) {
                    let a = load(simd, a, at);
                    low += a * load(simd, value, at);
                    quotient += multiply_high(simd, a, load(simd, ratio, at));
                }
                store(reduce(simd, low - quotient * Q), product, at);
            }
        });
        product
    }
}
