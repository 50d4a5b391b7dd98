//! The ring R_q = Z_q\[X\]/(X^256 + 1), and vectors over it.
//!
//! Coefficients are always in [0, q). Nothing records whether a value is in the NTT domain: as in
//! FIPS 204, names that end in `_hat` are. Unless a name says `vartime`, the time taken does not
//! depend on the coefficients.

mod ntt;
pub(crate) mod pack;
mod poly;
mod product;
pub(crate) mod rounding;
pub(crate) mod sample;
mod scalar;
mod stream;

pub use pack::Packed;
pub(crate) use poly::wipe;
pub use poly::{Poly, Vector};
pub use product::{Matrix, Multiplier};
pub use scalar::Scalar;
pub use stream::Term;

/// The modulus, 2^23 − 2^13 + 1.
pub const Q: i32 = 8_380_417;

/// The coefficients in a polynomial.
pub const N: usize = 256;
