//! What the card's hardware computes: only algorithms of the public Java Card API.

use crate::{Curve, Point};

/// The length in bytes of the RSA moduli that every card accepts.
pub(crate) const LONG_MODULUS: usize = 96;

/// A card's cryptographic engines. Numbers are big-endian, and scalars are in `1..q`.
///
/// Each call must take time independent of the scalars, bases and hashed bytes that it is given.
pub trait Coprocessor {
    /// Which of the optional algorithms it has. The applet calls no others.
    fn features(&self) -> Features;

    /// `RandomData`: fills `bytes` with secret randomness.
    fn random(&self, bytes: &mut [u8]) -> Result<(), Fault>;

    /// `ALG_SHA_256` of the parts, joined.
    fn sha256(&self, parts: &mut dyn Iterator<Item = &[u8]>) -> [u8; 32];

    /// `ALG_RSA_NOPAD`: raises `base` to a public `exponent` in place. The modulus is odd, larger
    /// than the base, and as long: 96 bytes, or 32 with [`Features::short_moduli`].
    fn rsa(&self, base: &mut [u8], exponent: &[u8; 32], modulus: &[u8]) -> Result<(), Fault>;

    /// `ALG_EC_SVDP_DH_PLAIN`: the x coordinate of `scalar·point`.
    fn ecdh_x(&self, curve: Curve, scalar: &[u8; 32], point: &Point) -> Result<[u8; 32], Fault>;

    /// `ALG_EC_SVDP_DH_PLAIN_XY`: `scalar·point`.
    fn ecdh_xy(&self, curve: Curve, scalar: &[u8; 32], point: &Point) -> Result<Point, Fault>;

    /// `ALG_EC_PACE_GM`: `scalar·point + addend`, which fails if that is the identity.
    fn generic_mapping(
        &self,
        curve: Curve,
        scalar: &[u8; 32],
        point: &Point,
        addend: &Point,
    ) -> Result<Point, Fault>;
}

/// The algorithms that only some cards have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// RSA works modulo a 256-bit number, so that its results need no reduction.
    pub short_moduli: bool,
    /// [`Coprocessor::ecdh_xy`] works.
    pub ecdh_xy: bool,
    /// [`Coprocessor::generic_mapping`] works.
    pub generic_mapping: bool,
}

impl Features {
    /// NXP's J3R200, which has everything.
    pub const J3R200: Self = Self { short_moduli: true, ecdh_xy: true, generic_mapping: true };
    /// NXP's J3H145. It is slower than the J3R200, and is modelled with the same algorithms.
    pub const J3H145: Self = Self::J3R200;
    /// NXP's J2E145, of Java Card 3.0.1.
    pub const J2E145: Self = Self { short_moduli: false, ecdh_xy: false, generic_mapping: false };
}

/// The coprocessor refused or failed: Java Card's `CryptoException`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault;
