//! The two curves y² = x³ + ax + b, and their points.

use crypto_bigint::{NonZero, U256};

/// The curve of a card, and with it the RFC 9591 suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// FROST(secp256k1, SHA-256), which is JCFROST's.
    Secp256k1,
    /// FROST(P-256, SHA-256).
    P256,
}

/// An affine point, in big-endian coordinates. The identity has no such form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    /// The x coordinate.
    pub x: [u8; 32],
    /// The y coordinate.
    pub y: [u8; 32],
}

pub(crate) struct Parameters {
    pub(crate) p: NonZero<U256>,
    pub(crate) q: NonZero<U256>,
    pub(crate) a: U256,
    pub(crate) b: U256,
    generator: [U256; 2],
    pub(crate) context: &'static [u8],
}

static SECP256K1: Parameters = Parameters {
    p: prime("fffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f"),
    q: prime("fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141"),
    a: U256::ZERO,
    b: U256::from_u8(7),
    generator: [
        U256::from_be_hex("79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"),
        U256::from_be_hex("483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8"),
    ],
    context: b"FROST-secp256k1-SHA256-v1",
};

static P256: Parameters = Parameters {
    p: prime("ffffffff00000001000000000000000000000000ffffffffffffffffffffffff"),
    q: prime("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551"),
    a: U256::from_be_hex("ffffffff00000001000000000000000000000000fffffffffffffffffffffffc"),
    b: U256::from_be_hex("5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b"),
    generator: [
        U256::from_be_hex("6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296"),
        U256::from_be_hex("4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5"),
    ],
    context: b"FROST-P256-SHA256-v1",
};

const fn prime(hex: &str) -> NonZero<U256> {
    NonZero::<U256>::new_unwrap(U256::from_be_hex(hex))
}

impl Curve {
    pub(crate) fn parameters(self) -> &'static Parameters {
        match self {
            Self::Secp256k1 => &SECP256K1,
            Self::P256 => &P256,
        }
    }

    pub(crate) fn generator(self) -> Point {
        let [x, y] = &self.parameters().generator;
        Point::new(x, y)
    }
}

impl Point {
    pub(crate) fn new(x: &U256, y: &U256) -> Self {
        Self { x: x.to_be_bytes().into(), y: y.to_be_bytes().into() }
    }

    pub(crate) fn coordinates(&self) -> (U256, U256) {
        (U256::from_be_slice(&self.x), U256::from_be_slice(&self.y))
    }

    /// The 33 bytes of SEC1's compressed form, in pieces.
    pub(crate) fn compressed(&self) -> [&[u8]; 2] {
        [if self.y[31] & 1 == 0 { &[2] } else { &[3] }, &self.x]
    }

    /// The 65 bytes of SEC1's uncompressed form.
    #[cfg(feature = "host")]
    pub(crate) fn uncompressed(&self) -> Vec<u8> {
        [&[4], &self.x[..], &self.y].concat()
    }
}
