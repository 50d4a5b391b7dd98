//! The eight groups, behind one trait.

mod buckets;
mod ed25519_subgroup;
mod ed448_subgroup;
mod edwards;
mod jacobian;
mod p224_root;
mod weierstrass;
mod windows;

use std::{fmt::Debug, sync::Arc};

pub use edwards::{Ed448, Ed25519, Ristretto255};
use group::{Group, GroupEncoding, ff::PrimeField};
pub use k256::Secp256k1;
pub use p224::NistP224;
pub use p256::NistP256;
pub use p384::NistP384;
pub use p521::NistP521;
use pkcs8::AlgorithmIdentifierRef;
use rayon::prelude::*;
pub(crate) use weierstrass::EC_PUBLIC_KEY;
use zeroize::Zeroize;

use crate::{DecodeError, Secret};

/// A point's standard encoding: compressed SEC1, or that of RFC 8032 or RFC 9496.
pub type Encoding<C> = <<C as Curve>::Point as GroupEncoding>::Repr;

/// See [`Curve::multiplier`].
pub type Multiplier<C> = Arc<dyn Fn(&<C as Curve>::Scalar) -> <C as Curve>::Point + Send + Sync>;

/// A group of prime order. Everything is constant time unless its name says `vartime`, except for
/// decoding, whose input is public.
pub trait Curve: Copy + Debug + Eq + Send + Sync + 'static {
    /// An integer modulo the group's order.
    type Scalar: PrimeField + Zeroize;

    /// A point to compute with. One from outside arrives as an [`Element`](crate::Element).
    type Point: Group<Scalar = Self::Scalar> + GroupEncoding;

    /// Its usual name.
    const NAME: &'static str;

    /// The byte order of its scalars.
    const IS_BIG_ENDIAN: bool;

    /// How SPKI names its public keys, if it does.
    fn algorithm() -> Option<AlgorithmIdentifierRef<'static>>;

    /// The scalar of an RFC 8032 private key, on a curve whose keys are seeds of this length.
    fn expand_seed(_seed: &[u8]) -> Option<Secret<Self>> {
        None
    }

    /// `scalar`·G, from a table.
    fn mul_base(scalar: &Self::Scalar) -> Self::Point;

    /// Multiplies `point` by many scalars, where it can from a table.
    fn multiplier(point: Self::Point) -> Multiplier<Self> {
        Arc::new(move |scalar| point * scalar)
    }

    /// Σ scalar·point on this thread. [`Curve::vartime_multiscalar`] spreads it over all.
    fn vartime_sum(terms: &[(Self::Point, Self::Scalar)]) -> Self::Point;

    /// `a`·G + `b`·`point`.
    fn vartime_mul_base_add(
        a: &Self::Scalar,
        b: &Self::Scalar,
        point: &Self::Point,
    ) -> Self::Point {
        Self::mul_base(a) + Self::vartime_sum(&[(*point, *b)])
    }

    /// Σ scalar·point.
    fn vartime_multiscalar(terms: &[(Self::Point, Self::Scalar)]) -> Self::Point {
        const TERMS_PER_THREAD: usize = 64;
        if terms.len() < 2 * TERMS_PER_THREAD {
            return Self::vartime_sum(terms);
        }
        let share = terms.len().div_ceil(rayon::current_num_threads()).max(TERMS_PER_THREAD);
        terms.par_chunks(share).map(Self::vartime_sum).sum()
    }

    /// The inverse of a public scalar, unless it is zero.
    fn vartime_invert(scalar: &Self::Scalar) -> Option<Self::Scalar> {
        group::ff::Field::invert(scalar).into()
    }

    /// Encodes many points, where it can with one inversion.
    fn encode(points: &[Self::Point]) -> Vec<Encoding<Self>>;

    /// Accepts only the canonical encoding of a point in the prime-order group, and not the
    /// identity.
    fn decode(bytes: &Encoding<Self>) -> Result<Self::Point, DecodeError>;

    /// Uncompressed SEC1, on a curve that has such a form.
    fn uncompressed(point: &Self::Point) -> Option<Vec<u8>> {
        Self::uncompressed_all(std::slice::from_ref(point))
    }

    /// That of each point in turn, with one inversion.
    fn uncompressed_all(_points: &[Self::Point]) -> Option<Vec<u8>> {
        None
    }

    /// Reads what [`Curve::uncompressed`] wrote.
    fn from_uncompressed(_bytes: &[u8]) -> Option<Self::Point> {
        None
    }
}
