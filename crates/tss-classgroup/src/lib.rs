//! Class groups of imaginary quadratic orders, as binary quadratic forms on GMP's integers.
//!
//! ```
//! use tss_classgroup::{ClassGroup, Integer, Table, product};
//!
//! let group = ClassGroup::new(Integer::from(-1_009_000_087_783i64))?;
//! let g = group.prime_form(2).expect("2 splits");
//! assert!(g.pow(&349_310.into()).is_identity());
//!
//! let table = Table::new(&g, 64, 1000);
//! let power = product(&[table.power(&12_345.into(), 64)]);
//! assert_eq!(group.decode(&power.to_bytes())?, &g.pow(&12_344.into()) * &g);
//! # Ok::<(), tss_classgroup::Error>(())
//! ```
//!
//! **All arithmetic on forms takes variable time.** A power follows a schedule that depends only on
//! the bound on its exponent. Where a peer chooses the base and can time the result, blind the base.

mod accumulator;
mod compose;
mod encoding;
mod euclid;
mod form;
mod group;
mod modulus;
mod power;
mod suborder;
mod table;
mod tag;
mod words;

pub use form::Form;
pub use group::{ClassGroup, MAX_DISCRIMINANT_BITS};
pub use power::{Power, product};
pub use rug::{self, Integer};
pub use suborder::{Suborder, is_prime};
pub use table::Table;

/// Why numbers or bytes are not a group or a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No class group here has this discriminant.
    #[error("a discriminant must be negative, 0 or 1 mod 4, and at most 65,536 bits long")]
    Discriminant,
    /// No [`Suborder`] has this conductor.
    #[error("a conductor must be an odd prime q that divides an odd Δ once, with |Δ| > 4q²")]
    Conductor,
    /// There are too few or too many bytes.
    #[error("expected a form of {expected} bytes, and found {found}")]
    Length {
        /// How many there must be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// The bytes are damaged, or are for another group.
    #[error("this is not the encoding of a form of this discriminant")]
    Encoding,
    /// No c gives the group's discriminant.
    #[error("the form has another discriminant")]
    OtherDiscriminant,
    /// It is not the one form that stands for its class.
    #[error("the form is not reduced")]
    NotReduced,
    /// Its coefficients have a common factor.
    #[error("the form is not primitive")]
    NotPrimitive,
}

/// Overwrites all the memory that `number` has now. Copies that GMP made along the way may remain.
pub fn wipe(number: &mut Integer) {
    // GMP would skip leading zeros.
    number.assign_digits(&vec![u8::MAX; number.capacity() / 8], rug::integer::Order::Lsf);
}
