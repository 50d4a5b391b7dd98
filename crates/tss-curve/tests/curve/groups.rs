//! Our arithmetic and decoding against the plain operations of each group's crate.

use std::assert_matches;

use aws_lc_rs::{
    encoding::AsDer,
    signature::{self as aws, KeyPair},
};
use curve25519_dalek::{constants::EIGHT_TORSION, edwards::CompressedEdwardsY};
use group::GroupEncoding;
use tss_core::{rand_core::Rng, seeded_rng};
use tss_curve::{DecodeError::*, *};

on_every_curve! {
    products_agree_with_plain_multiplication,
    long_sums_agree_at_any_length_of_scalar,
    reduction_agrees_with_a_byte_at_a_time,
    bad_encodings_get_typed_errors,
    key_files_round_trip,
    parsers_take_any_bytes,
}

mod on {
    use super::*;

    fn scalars<C: Curve>(random: usize) -> Vec<C::Scalar> {
        let (rng, one) = (&mut seeded_rng(1), C::Scalar::ONE);
        let edges = [0, 1, 15, 16, 17, 31, 32, 528, u64::MAX].map(C::Scalar::from);
        let random = (0..random).map(|_| *Secret::<C>::random(rng).expose());
        edges.into_iter().chain([-one, -one.double(), C::Scalar::TWO_INV]).chain(random).collect()
    }

    pub(super) fn products_agree_with_plain_multiplication<C: Curve>() {
        let (scalars, generator) = (scalars::<C>(130), C::Point::generator());
        let points: Vec<_> = scalars.iter().map(|scalar| generator * scalar).collect();
        assert_eq!(Vec::from_iter(scalars.iter().map(C::mul_base)), points, "{}", C::NAME);
        for (point, bytes) in points.iter().zip(C::encode(&points)) {
            assert_eq!(point.to_bytes().as_ref(), bytes.as_ref());
        }

        let terms: Vec<_> = points.iter().rev().copied().zip(scalars.iter().copied()).collect();
        for count in [0, 1, 2, 13, terms.len()] {
            let exponent = |i: usize| scalars[i] * scalars[scalars.len() - 1 - i];
            let expected = generator * (0..count).map(exponent).sum::<C::Scalar>();
            assert_eq!(C::vartime_multiscalar(&terms[..count]), expected, "{}", C::NAME);
        }
        // The sum meets a point equal to itself, and its negation.
        let [term, opposite] = [terms[20], (-terms[20].0, terms[20].1)];
        assert_eq!(C::vartime_sum(&[term, term]), (term.0 * term.1).double());
        assert_eq!(C::vartime_sum(&[term, opposite]), C::Point::identity());
        let (a, b) = (scalars[20], scalars[21]);
        assert_eq!(C::vartime_mul_base_add(&a, &b, &points[22]), points[20] + points[22] * b);
        assert_eq!(C::vartime_invert(&a).unwrap() * a, C::Scalar::ONE);
    }

    pub(super) fn long_sums_agree_at_any_length_of_scalar<C: Curve>() {
        let rng = &mut seeded_rng(2);
        for (count, len) in [(20, 0), (20, 1), (40, 15), (100, 16), (300, 16), (700, 7), (400, 80)]
        {
            // Points repeat and cancel, some are the identity, and some scalars carry all the way.
            let (mut terms, mut exponent) = (Vec::new(), C::Scalar::ZERO);
            for index in 0..count {
                let mut bytes = vec![0xff; len];
                rng.fill_bytes(&mut bytes[..len * (index % 3) / 2]);
                let scalar = reduce_little_endian::<C>(&bytes);
                let logarithm = C::Scalar::from(index as u64 % 7) - C::Scalar::from(3);
                terms.push((C::mul_base(&logarithm), scalar));
                exponent += logarithm * scalar;
            }
            assert_eq!(C::vartime_sum(&terms), C::mul_base(&exponent), "{count} of {len} bytes");
        }
    }

    pub(super) fn reduction_agrees_with_a_byte_at_a_time<C: Curve>() {
        for len in 0..120 {
            let mut bytes = vec![0xff; len];
            seeded_rng(len as u64).fill_bytes(&mut bytes[len / 2..]);
            let shift = |sum: C::Scalar, byte: &u8| {
                sum * C::Scalar::from(256) + C::Scalar::from((*byte).into())
            };
            assert_eq!(reduce_big_endian::<C>(&bytes), bytes.iter().fold(C::Scalar::ZERO, shift));
            assert_eq!(
                reduce_little_endian::<C>(&bytes),
                bytes.iter().rfold(C::Scalar::ZERO, shift)
            );
        }
    }

    pub(super) fn bad_encodings_get_typed_errors<C: Curve>() {
        let (size, read) = (Element::<C>::size(), Element::<C>::from_bytes);
        assert_eq!(read(&vec![2; size + 1]), Err(Length { expected: size, found: size + 1 }));
        assert_eq!(read(C::Point::identity().to_bytes().as_ref()), Err(Identity), "{}", C::NAME);
        assert_eq!(read(&vec![0xff; size]), Err(NotAPoint), "{}", C::NAME);
        assert_eq!(Element::<C>::new(C::Point::identity()), None);
        // Any other first or last byte gives an error, or another point.
        let generator = Element::<C>::new(C::Point::generator()).unwrap();
        for (at, byte) in [0, size - 1].into_iter().flat_map(|at| (0..=255).map(move |b| (at, b))) {
            let mut bytes = generator.as_bytes().to_vec();
            bytes[at] = byte;
            if let Ok(element) = Element::<C>::from_bytes(&bytes) {
                assert_eq!(element.point().to_bytes().as_ref(), bytes, "{}", C::NAME);
            }
        }

        let mut order = PublicScalar::<C>(-C::Scalar::ONE).to_bytes();
        let (low, high) =
            if C::IS_BIG_ENDIAN { (order.len() - 1, 0) } else { (0, order.len() - 1) };
        assert!(PublicScalar::<C>::from_bytes(&order).is_ok());
        order[low] += 1;
        assert_eq!(PublicScalar::<C>::from_bytes(&order), Err(ScalarRange), "{}", C::NAME);
        let mut high_byte = vec![0; order.len()];
        high_byte[high] = 0xff;
        if let Ok(scalar) = PublicScalar::<C>::from_bytes(&high_byte) {
            assert_eq!(scalar.to_bytes(), high_byte, "{}", C::NAME);
        }
        assert_matches!(PublicScalar::<C>::from_bytes(&[1]), Err(Length { found: 1, .. }));
    }

    pub(super) fn key_files_round_trip<C: Curve>() {
        let key = Element::<C>::new(C::mul_base(&scalars::<C>(1)[12])).unwrap();
        let untidy =
            |pem: String| format!("\u{feff}\r\n{}", pem.replace('\n', " \r\n")).into_bytes();
        let files = [
            Some(key.as_bytes().to_vec()),
            C::uncompressed(&key.point()),
            key.to_pem().map(untidy),
        ];
        for file in files.into_iter().flatten() {
            assert_eq!(Element::<C>::from_file_contents(&file), Ok(key));
            assert!(Element::<C>::from_file_contents(&file[..file.len() / 2]).is_err());
        }
        assert_eq!(key.to_pem().is_none(), C::NAME == "ristretto255");
    }

    pub(super) fn parsers_take_any_bytes<C: Curve>() {
        let (_, shares) = crate::dealt::<C>(&crate::committee(2, [1, 2]));
        let valid = tss_core::codec::encode(&shares[&crate::id(1)]);
        for at in 0..valid.len() {
            let mut bytes = valid.clone();
            bytes[at] ^= 1 << (at % 8);
            parsers::<C>().iter().for_each(|parse| parse(&bytes));
            assert!(tss_core::codec::decode::<Share<C>>(&valid[..at]).is_err());
        }
    }
}

#[test]
fn ed25519_refuses_every_small_and_mixed_order() {
    let rng = &mut seeded_rng(2);
    let read = |point: curve25519_dalek::EdwardsPoint| {
        Element::<Ed25519>::from_bytes(&point.to_bytes()).err()
    };
    for torsion in &EIGHT_TORSION[1..] {
        assert_eq!(read(*torsion), Some(NotInSubgroup));
    }
    for _ in 0..200 {
        let point = Secret::<Ed25519>::random(rng).public();
        let errors = EIGHT_TORSION.map(|torsion| read(point + torsion));
        assert_eq!(errors[0], None);
        assert_eq!(errors[1..], [Some(NotInSubgroup); 7]);
    }
}

#[test]
fn ed25519_decoding_agrees_with_multiplying_by_the_order() {
    let (rng, mut accepted) = (&mut seeded_rng(3), 0);
    for round in 0..8000u32 {
        // The first rounds take the smallest y, and the largest, which are not canonical.
        let mut bytes = [if round % 2 == 0 { 0 } else { 0xff }; 32];
        (bytes[0], bytes[31]) = ((round / 4) as u8, bytes[31] ^ (round as u8 & 2) << 6);
        if round >= 1024 {
            rng.fill_bytes(&mut bytes);
        }
        let expected = CompressedEdwardsY(bytes).decompress_nist_full();
        assert_eq!(Element::<Ed25519>::from_bytes(&bytes).ok().map(|e| e.point()), expected);
        accepted += usize::from(expected.is_some());
    }
    assert!(accepted > 400);
}

#[test]
fn ed448_refuses_every_small_and_mixed_order() {
    // (±1, 0) has order 4.
    let order_4 =
        ed448_goldilocks::CompressedEdwardsY([0; 57]).decompress_unchecked().unwrap().to_edwards();
    let rng = &mut seeded_rng(4);
    for torsion in [order_4, order_4.double(), -order_4] {
        let mixed = (0..20).map(|_| Secret::<Ed448>::random(rng).public() + torsion);
        for point in mixed.chain([torsion]) {
            assert_eq!(Element::<Ed448>::from_bytes(&point.to_bytes()), Err(NotInSubgroup));
        }
    }
}

#[test]
fn ed448_and_p224_decode_as_their_crates_do() {
    /// The first rounds take the smallest coordinates.
    fn accepted<C: Curve>(shape: impl Fn(&mut [u8], u8)) -> usize {
        let rng = &mut seeded_rng(5);
        let is_accepted = |&round: &u32| {
            let mut bytes = Encoding::<C>::default();
            if round >= 256 {
                rng.fill_bytes(bytes.as_mut());
            }
            shape(bytes.as_mut(), round as u8);
            let expected = C::Point::from_bytes(&bytes).into_option();
            let expected = expected.filter(|point| (!point.is_identity()).into());
            assert_eq!(C::decode(&bytes).ok(), expected, "{}", hex::encode(bytes));
            expected.is_some()
        };
        (0..1600).filter(is_accepted).count()
    }
    assert!(accepted::<Ed448>(|bytes, n| (bytes[0], bytes[56]) = (n / 2, n << 7)) > 150);
    assert!(accepted::<NistP224>(|bytes, n| (bytes[28], bytes[0]) = (n / 2, 2 | n & 1)) > 700);
}

#[test]
fn key_files_are_those_of_aws_lc() {
    fn check<C: Curve>(der: &[u8]) {
        let pem = Element::<C>::from_file_contents(der).unwrap().to_pem().unwrap();
        assert_eq!(*tss_core::pem::contents(pem.as_bytes(), "PUBLIC KEY").unwrap().unwrap(), der);
        let error = Element::<NistP224>::from_file_contents(der).unwrap_err();
        assert!(error.to_string().contains("another algorithm or curve"), "{error}");
    }
    let der =
        |algorithm| aws::EcdsaKeyPair::generate(algorithm).unwrap().public_key().as_der().unwrap();
    check::<Secp256k1>(der(&aws::ECDSA_P256K1_SHA256_ASN1_SIGNING).as_ref());
    check::<NistP256>(der(&aws::ECDSA_P256_SHA256_ASN1_SIGNING).as_ref());
    check::<NistP384>(der(&aws::ECDSA_P384_SHA384_ASN1_SIGNING).as_ref());
    check::<NistP521>(der(&aws::ECDSA_P521_SHA512_ASN1_SIGNING).as_ref());
    check::<Ed25519>(
        aws::Ed25519KeyPair::generate().unwrap().public_key().as_der().unwrap().as_ref(),
    );
}

#[test]
fn an_uncompressed_point_must_be_reduced_and_on_the_curve() {
    use tss_curve::{Curve, Element, Secp256k1 as C};
    // On secp256k1 x = 1 has a point, and 1 + p fits in 32 bytes.
    let point = Element::<C>::from_bytes(&[&[2][..], &[0; 31], &[1]].concat()).unwrap().point();
    let valid = C::uncompressed(&point).unwrap();
    assert_eq!(C::from_uncompressed(&valid), Some(point));

    let unreduced = [&[4][..], &[0xff; 27], &[0xfe, 0xff, 0xff, 0xfc, 0x30], &valid[33..]].concat();
    let off_curve = [&valid[..64], &[valid[64] ^ 1]].concat();
    let (zero, hybrid) = ([&[4][..], &[0; 64]].concat(), [&[6], &valid[1..]].concat());
    for bad in [&unreduced, &off_curve, &zero, &hybrid, &valid[..64], &valid[..1], &[]] {
        assert_eq!(C::from_uncompressed(bad), None);
    }
}

#[test]
fn zero_is_no_key_and_the_identity_has_no_coordinates() {
    assert!(Secret::<NistP256>::from_file_contents("0".repeat(64).as_bytes()).is_err());
    assert_eq!(NistP256::uncompressed(&Group::identity()), None);
}
