//! A coprocessor in software, which refuses what a card's would and counts its calls.

use std::{cell::RefCell, ops::Sub};

use crypto_bigint::{
    Odd, U256, U768, Uint,
    modular::{FixedMontyForm, FixedMontyParams},
};
use elliptic_curve::{
    CurveArithmetic, FieldBytes, NonZeroScalar, PublicKey,
    consts::U32,
    sec1::{FromSec1Point, ToSec1Point},
};
use sha2::{Digest, Sha256};
use tss_core::rand_core::CryptoRng;
use zeroize::Zeroizing;

use crate::{Coprocessor, Curve, Fault, Features, Point, coprocessor::LONG_MODULUS};

/// How often each engine ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    /// RSA powerings with the exponent 2.
    pub squarings: u32,
    /// Other RSA powerings: inversions and square roots.
    pub powerings: u32,
    /// Key agreements, of either kind.
    pub ecdh: u32,
    /// PACE generic mappings.
    pub mappings: u32,
    /// Whole SHA-256 hashes.
    pub hashes: u32,
}

impl Sub for Calls {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        Self {
            squarings: self.squarings - part.squarings,
            powerings: self.powerings - part.powerings,
            ecdh: self.ecdh - part.ecdh,
            mappings: self.mappings - part.mappings,
            hashes: self.hashes - part.hashes,
        }
    }
}

/// A [`Coprocessor`] on `k256`, `p256`, `crypto-bigint` and `sha2`.
pub struct Software {
    features: Features,
    rng: RefCell<Box<dyn CryptoRng + Send>>,
    calls: RefCell<Calls>,
}

impl Software {
    /// A coprocessor with only these `features`, whose generator is `rng`.
    pub fn new(features: Features, rng: impl CryptoRng + Send + 'static) -> Self {
        Self { features, rng: RefCell::new(Box::new(rng)), calls: RefCell::default() }
    }

    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Calls {
        self.calls.take()
    }
}

impl Coprocessor for Software {
    fn features(&self) -> Features {
        self.features
    }

    fn random(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        self.rng.borrow_mut().fill_bytes(bytes);
        Ok(())
    }

    fn sha256(&self, parts: &mut dyn Iterator<Item = &[u8]>) -> [u8; 32] {
        self.calls.borrow_mut().hashes += 1;
        parts.fold(Sha256::new(), Sha256::chain_update).finalize().into()
    }

    fn rsa(&self, base: &mut [u8], exponent: &[u8; 32], modulus: &[u8]) -> Result<(), Fault> {
        let mut calls = self.calls.borrow_mut();
        match U256::from_be_slice(exponent) == U256::from_u8(2) {
            true => calls.squarings += 1,
            false => calls.powerings += 1,
        }
        match (base.len(), modulus.len()) {
            (32, 32) if self.features.short_moduli => {
                power::<{ U256::LIMBS }>(base, exponent, modulus)
            }
            (LONG_MODULUS, LONG_MODULUS) => power::<{ U768::LIMBS }>(base, exponent, modulus),
            _ => Err(Fault),
        }
    }

    fn ecdh_x(&self, curve: Curve, scalar: &[u8; 32], point: &Point) -> Result<[u8; 32], Fault> {
        self.calls.borrow_mut().ecdh += 1;
        multiply_add(curve, scalar, point, None).map(|product| product.x)
    }

    fn ecdh_xy(&self, curve: Curve, scalar: &[u8; 32], point: &Point) -> Result<Point, Fault> {
        self.calls.borrow_mut().ecdh += 1;
        if self.features.ecdh_xy { multiply_add(curve, scalar, point, None) } else { Err(Fault) }
    }

    fn generic_mapping(
        &self,
        curve: Curve,
        scalar: &[u8; 32],
        point: &Point,
        addend: &Point,
    ) -> Result<Point, Fault> {
        self.calls.borrow_mut().mappings += 1;
        if !self.features.generic_mapping {
            return Err(Fault);
        }
        multiply_add(curve, scalar, point, Some(addend))
    }
}

fn power<const LIMBS: usize>(
    base: &mut [u8],
    exponent: &[u8; 32],
    modulus: &[u8],
) -> Result<(), Fault> {
    let number = Zeroizing::new(Uint::<LIMBS>::from_be_slice(base));
    let modulus = Odd::new(Uint::from_be_slice(modulus)).into_option();
    let modulus = modulus.filter(|modulus| *number < **modulus).ok_or(Fault)?;
    let residue = FixedMontyForm::new(&number, &FixedMontyParams::new_vartime(modulus));
    // The time varies with the exponent alone, which is public.
    let power = Zeroizing::new(residue.pow_vartime(&U256::from_be_slice(exponent)).retrieve());
    base.copy_from_slice(&power.to_be_bytes());
    Ok(())
}

fn multiply_add(
    curve: Curve,
    scalar: &[u8; 32],
    point: &Point,
    addend: Option<&Point>,
) -> Result<Point, Fault> {
    let result = match curve {
        Curve::Secp256k1 => multiply_add_on::<k256::Secp256k1>(scalar, point, addend),
        Curve::P256 => multiply_add_on::<p256::NistP256>(scalar, point, addend),
    };
    result.ok_or(Fault)
}

fn multiply_add_on<C>(scalar: &[u8; 32], point: &Point, addend: Option<&Point>) -> Option<Point>
where
    C: CurveArithmetic<FieldBytesSize = U32, AffinePoint: FromSec1Point<C> + ToSec1Point<C>>,
{
    let read = |point: &Point| {
        PublicKey::<C>::from_sec1_bytes(&point.uncompressed()).ok().map(|key| key.to_projective())
    };
    let scalar = NonZeroScalar::<C>::from_repr(FieldBytes::<C>::from(*scalar)).into_option()?;
    let mut sum = read(point)? * **Zeroizing::new(scalar);
    if let Some(addend) = addend {
        sum += read(addend)?;
    }
    let encoded = Into::<C::AffinePoint>::into(sum).to_sec1_point(false);
    Some(Point { x: (*encoded.x()?).into(), y: (*encoded.y()?).into() })
}
