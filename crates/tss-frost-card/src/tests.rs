//! The paper's constructions, against `k256`, `p256` and plain big integers.

use crypto_bigint::{NonZero, U256};
use elliptic_curve::{
    CurveArithmetic, FieldBytes, PrimeField,
    consts::U32,
    group::Group as _,
    sec1::{FromSec1Point, ToSec1Point},
};
use hmac::{KeyInit, Mac};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use tss_core::seeded_rng;
use tss_frost::Suite;

use crate::{
    Curve, Fault, Features, Lagrange, MAX_PARTIES, Point, Status,
    field::{Field, to_bytes},
    group::Group,
    hash::hmac,
    host::Software,
    lagrange::Signers,
};

trait Reference:
    CurveArithmetic<FieldBytesSize = U32, AffinePoint: FromSec1Point<Self> + ToSec1Point<Self>>
{
    const CURVE: Curve;

    fn scalar(number: &U256) -> Self::Scalar {
        Self::Scalar::from_repr(FieldBytes::<Self>::from(*to_bytes(number))).unwrap()
    }

    fn encode(point: Self::ProjectivePoint, compress: bool) -> Vec<u8> {
        Into::<Self::AffinePoint>::into(point).to_sec1_point(compress).as_bytes().to_vec()
    }

    /// `scalar·G`, which fails as the card does if that is the identity.
    fn point(scalar: Self::Scalar) -> Result<Point, Fault> {
        match Self::encode(Self::ProjectivePoint::generator() * scalar, false)[1..].as_chunks() {
            (&[x, y], []) => Ok(Point { x, y }),
            _ => Err(Fault),
        }
    }
}

impl Reference for k256::Secp256k1 {
    const CURVE: Curve = Curve::Secp256k1;
}

impl Reference for p256::NistP256 {
    const CURVE: Curve = Curve::P256;
}

/// A residue for any modulus, and often one at which carries and signs go wrong.
#[derive(Clone, Copy, Debug)]
enum Residue {
    Small(u8),
    Negative(u8),
    NearHalf(u8),
    Any([u8; 32]),
}

impl Residue {
    fn modulo(self, modulus: &NonZero<U256>) -> U256 {
        match self {
            Self::Small(n) => n.into(),
            Self::Negative(n) => modulus.wrapping_sub(&U256::from(n + 1)),
            Self::NearHalf(n) => modulus.shr(1).wrapping_add(&n.into()),
            Self::Any(bytes) => U256::from_be_slice(&bytes).rem(modulus),
        }
    }
}

fn residue() -> impl Strategy<Value = Residue> {
    prop_oneof![
        1 => (0..3u8).prop_map(Residue::Small),
        1 => (0..2u8).prop_map(Residue::Negative),
        1 => (0..2u8).prop_map(Residue::NearHalf),
        2 => any::<[u8; 32]>().prop_map(Residue::Any),
    ]
}

fn features() -> impl Strategy<Value = Features> {
    any::<[bool; 3]>().prop_map(|[short_moduli, ecdh_xy, generic_mapping]| Features {
        short_moduli,
        ecdh_xy,
        generic_mapping,
    })
}

fn chip(features: Features) -> Software {
    Software::new(features, seeded_rng(0))
}

fn check_scalars<C: Reference>(chip: &Software, a: Residue, b: Residue) {
    let field = Group { chip, curve: C::CURVE }.scalars();
    let (a, b) = (a.modulo(field.modulus), b.modulo(field.modulus));
    let (x, y) = (C::scalar(&a), C::scalar(&b));
    assert_eq!(C::scalar(&field.add(&a, &b)), x + y);
    assert_eq!(C::scalar(&field.subtract(&a, &b)), x - y);
    assert_eq!(C::scalar(&field.multiply(&a, &b).unwrap()), x * y);
    let inverse = elliptic_curve::Field::invert(&y).unwrap_or(0.into());
    assert_eq!(C::scalar(&field.divide(&a, &b).unwrap()), x * inverse);
}

fn check_coordinates(field: Field<'_>, a: Residue, b: Residue) {
    let p = field.modulus;
    let (a, b) = (a.modulo(p), b.modulo(p));
    let (product, square) = (a.mul_mod(&b, p), a.mul_mod(&a, p));
    assert_eq!(*field.multiply(&a, &b).unwrap(), product);
    assert_eq!(*field.square(&a).unwrap(), square);
    assert_eq!(*field.divide(&product, &b).unwrap(), if b == U256::ZERO { b } else { a });
    assert!([a, a.neg_mod(p)].contains(&field.root(&square).unwrap()));
}

fn check_points<C: Reference>(chip: &Software, residues: [Residue; 3]) {
    let group = Group { chip, curve: C::CURVE };
    let numbers = residues.map(|residue| residue.modulo(group.scalars().modulus));
    let [k, a, b] = numbers.each_ref().map(C::scalar);
    assert_eq!(group.multiply_generator(&numbers[0]), C::point(k));
    let (Ok(first), Ok(second)) = (C::point(a), C::point(b)) else { return };
    assert_eq!(group.multiply(&numbers[0], &first), C::point(k * a));
    assert_eq!(group.add(&first, &second), C::point(a + b));
    assert_eq!(group.add(&first, &first), C::point(a + a));
    assert_eq!(group.add(&first, &C::point(-a).unwrap()), Err(Fault));
    let sum = C::point(k).and(C::point(k * a + b));
    assert_eq!(group.multiply_add(&numbers[0], &first, &second), sum);

    for compress in [false, true] {
        let bytes = C::encode(C::ProjectivePoint::generator() * a, compress);
        assert_eq!(group.decode(&bytes), Ok(first));
        assert_eq!(bytes == first.compressed().concat(), compress);
    }
}

fn check_decoding<C: Reference>(chip: &Software, bytes: &[u8]) {
    let key = elliptic_curve::PublicKey::<C>::from_sec1_bytes(bytes).or(Err(Status::BAD_POINT));
    let ours = Group { chip, curve: C::CURVE }.decode(bytes).map(|point| point.uncompressed());
    assert_eq!(ours, key.map(|key| C::encode(key.to_projective(), false)));
}

fn check_lagrange<C: Reference>(chip: &Software, me: u8, others: &[u8]) {
    let [i, one] = [me, 1].map(|id| C::scalar(&id.into()));
    let others = || others.iter().copied().filter(|&id| id != me);
    let expected = others().fold(one, |product, id| {
        let j = C::scalar(&id.into());
        product * j * elliptic_curve::Field::invert(&(j - i)).unwrap()
    });
    let field = Group { chip, curve: C::CURVE }.scalars();
    for way in [Lagrange::Modular, Lagrange::Words, Lagrange::Cached] {
        let coefficient = way.coefficient(field, me, Signers::new(others().chain([me])));
        assert_eq!(C::scalar(&coefficient.unwrap()), expected, "{way:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 160,
        rng_seed: RngSeed::Fixed(9591),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn scalars_agree(features in features(), a in residue(), b in residue()) {
        check_scalars::<k256::Secp256k1>(&chip(features), a, b);
        check_scalars::<p256::NistP256>(&chip(features), a, b);
    }

    #[test]
    fn coordinates_agree(features in features(), a in residue(), b in residue()) {
        for curve in [Curve::Secp256k1, Curve::P256] {
            check_coordinates(Group { chip: &chip(features), curve }.coordinates(), a, b);
        }
    }

    #[test]
    fn points_agree(features in features(), residues in [residue(), residue(), residue()]) {
        check_points::<k256::Secp256k1>(&chip(features), residues);
        check_points::<p256::NistP256>(&chip(features), residues);
    }

    #[test]
    fn the_same_encodings_are_refused(
        features in features(),
        tag in select(&[0, 2, 3, 4, 6, 7][..]),
        body in any::<[[u8; 32]; 2]>(),
        length in select(&[0, 31, 32, 32, 32, 32, 33, 64][..]),
    ) {
        let bytes = [&[tag], &body.as_flattened()[..length]].concat();
        check_decoding::<k256::Secp256k1>(&chip(features), &bytes);
        check_decoding::<p256::NistP256>(&chip(features), &bytes);
    }

    #[test]
    fn lagrange_coefficients_agree(
        features in features(),
        me in 1..=MAX_PARTIES,
        others in proptest::sample::subsequence(Vec::from_iter(1..=MAX_PARTIES), 0..=12),
    ) {
        check_lagrange::<k256::Secp256k1>(&chip(features), me, &others);
        check_lagrange::<p256::NistP256>(&chip(features), me, &others);
    }

    #[test]
    fn hashes_agree(key: [u8; 32], first: Vec<u8>, second: Vec<u8>) {
        let (chip, parts) = (&chip(Features::J3R200), [&first[..], &second]);
        let mac = hmac::Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap();
        let expected = mac.chain_update(parts.concat()).finalize().into_bytes();
        assert_eq!(hmac(chip, &key, &parts)[..], expected[..]);

        let ours = |curve| Group { chip, curve }.hash_to_scalar(b"rho", &parts);
        let expected = tss_frost::Secp256k1::hash_to_scalar("rho", &parts);
        assert_eq!(k256::Secp256k1::scalar(&ours(Curve::Secp256k1)), expected);
        let expected = tss_frost::P256::hash_to_scalar("rho", &parts);
        assert_eq!(p256::NistP256::scalar(&ours(Curve::P256)), expected);
    }
}

#[test]
fn the_largest_lagrange_products_fit_a_word() {
    for me in 1..=MAX_PARTIES {
        let everyone = Vec::from_iter(1..=MAX_PARTIES);
        check_lagrange::<k256::Secp256k1>(&chip(Features::J3R200), me, &everyone);
    }
}

#[test]
fn a_coordinate_plus_the_prime_is_refused() {
    for curve in [Curve::Secp256k1, Curve::P256] {
        let group = Group { chip: &chip(Features::J3R200), curve };
        let encode = |x: U256| [&[2], &to_bytes(&x)[..]].concat();
        let point = (0..9u8).find_map(|x| group.decode(&encode(x.into())).ok()).unwrap();
        let (x, y) = point.coordinates();
        let x = x.wrapping_add(&curve.parameters().p);
        assert_eq!(group.decode(&encode(x)), Err(Status::BAD_POINT));
        assert_eq!(group.decode(&Point::new(&x, &y).uncompressed()), Err(Status::BAD_POINT));
    }
}
