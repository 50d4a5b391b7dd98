//! Each kernel against its definition, written the slow way.

use shake::{ExtendableOutput, Shake128, Shake256, Update};
use tss_core::Seed;

use super::on_every_instruction_set;
use crate::{
    Level, SigningKey,
    keccak::{self, Job},
    ring::{Multiplier, N, Packed, Poly, Q, Scalar, Term, Vector, pack, rounding, sample},
};

const Q64: i64 = Q as i64;

fn uniform(seed: u8, len: usize) -> Vector {
    Vector::uniform(&[seed; 32].into(), len)
}

fn flat(polys: &[Poly]) -> Vec<i32> {
    polys.iter().flat_map(|poly| poly.0).collect()
}

fn from_fn(len: usize, coefficient: impl Fn(usize) -> i32) -> Vector {
    let mut vector = Vector::zero(len);
    let all = vector.iter_mut().flat_map(|poly| &mut poly.0);
    all.enumerate().for_each(|(index, value)| *value = coefficient(index));
    vector
}

/// The largest inputs, which would overflow first, and some ordinary ones.
fn hard_polys() -> Vec<Vector> {
    let steps = [1, 2, 16, 128].map(|step| from_fn(1, |index| (index / step % 2) as i32 * (Q - 1)));
    let constants = [Q - 1, Q / 2, Q / 2 + 1].map(|value| from_fn(1, |_| value));
    steps.into_iter().chain(constants).chain([uniform(1, 1)]).collect()
}

#[test]
fn all_instruction_sets_make_the_same_keys_and_signatures() {
    let results = on_every_instruction_set(|| {
        let signed = Level::ALL.map(|level| {
            let key = SigningKey::from_seed(level, &[7; 32].into());
            let mu = key.verifying_key().mu(b"context", b"message").unwrap();
            let signature = key.sign_mu_with(&mu, &[1; 32].into());
            key.verifying_key().verify_mu(&mu, &signature).unwrap();
            (key.to_expanded(), signature)
        });
        (signed, flat(&uniform(2, 40)))
    });
    assert!(results.len() >= 2 && results.iter().all(|result| *result == results[0]));
}

#[test]
fn lanes_of_keccak_agree_with_the_shake_crate() {
    let input: Vec<u8> = (0..700).map(|index| index as u8).collect();
    let lengths = [0, 1, 7, 8, 135, 136, 137, 167, 168, 169, 272, 700];
    on_every_instruction_set(|| {
        for count in [1, 2, 5, 9, 24] {
            let shape = |job: usize| {
                (job.is_multiple_of(2), &input[..lengths[job / 2]], lengths[(job * 7 + 11) % 12])
            };
            let mut outputs: Vec<_> = (0..count).map(|job| vec![0; shape(job).2]).collect();
            keccak::run(outputs.iter_mut().enumerate().map(|(job, output)| match shape(job) {
                (true, input, _) => Job::shake128(input, output),
                (false, input, _) => Job::shake256(input, output),
            }));
            for (job, output) in outputs.iter().enumerate() {
                let expected = match shape(job) {
                    (true, input, len) => Shake128::default().chain(input).finalize_boxed(len),
                    (false, input, len) => Shake256::default().chain(input).finalize_boxed(len),
                };
                assert_eq!(**output, *expected, "job {job} of {count}");
            }
        }
    });
}

#[test]
fn products_through_the_ntt_are_schoolbook_products() {
    let schoolbook = |a: &Poly, b: &Poly| {
        let term = |k: usize, i: usize| {
            i64::from(a.0[i]) * i64::from(b.0[(N + k - i) % N]) * if i > k { -1 } else { 1 }
        };
        (0..N)
            .map(|k| (0..N).map(|i| term(k, i)).sum::<i64>().rem_euclid(Q64) as i32)
            .collect::<Vec<_>>()
    };
    let b = uniform(3, 1);
    let cases: Vec<_> = hard_polys().into_iter().map(|a| (schoolbook(&a[0], &b[0]), a)).collect();
    on_every_instruction_set(|| {
        for (expected, a) in &cases {
            let product = Multiplier::new(&a.clone().ntt()[0]).times(&b.clone().ntt());
            assert_eq!(flat(&product.inverse_ntt()), *expected);
            assert_eq!(flat(&a.clone().inverse_ntt().ntt()), flat(a));
            let square = |x: i32| (i64::from(x).pow(2) % Q64) as i32;
            assert_eq!(flat(&Multiplier::new(&a[0]).times(a)), a[0].0.map(square));
        }
    });
}

#[test]
fn long_combinations_do_not_overflow() {
    on_every_instruction_set(|| {
        for a in hard_polys() {
            for weight in [1, -1, Q64 / 2, Q64 / 2 + 1, 4_000_037] {
                let sum = Vector::combine(1, (0..300).map(|_| (Scalar::new(weight), &*a)));
                assert_eq!(
                    flat(&sum),
                    a[0].0.map(|x| (300 * weight * i64::from(x)).rem_euclid(Q64) as i32)
                );
            }
        }
    });
}

#[test]
fn the_norm_is_strict_on_both_sides_and_in_every_position() {
    on_every_instruction_set(|| {
        for (at, value) in (0..2 * N).step_by(17).zip([100, Q - 100].into_iter().cycle()) {
            let vector = from_fn(2, |index| if index == at { value } else { 99 });
            assert!(bool::from(vector.is_below(101)) && !bool::from(vector.is_below(100)));
        }
    });
}

#[test]
fn rounding_agrees_with_its_definition_on_all_of_z_q() {
    let centred = |r: i32, m: i32| if r % m > m / 2 { r % m - m } else { r % m };
    let decompose = |r: i32, gamma2: i32| match centred(r, 2 * gamma2) {
        r0 if r - r0 == Q - 1 => (0, r0 - 1),
        r0 => ((r - r0) / (2 * gamma2), r0),
    };
    let all = from_fn((Q as usize).div_ceil(N), |index| index as i32 % Q);
    let everywhere: Vec<u8> = (0..=255).collect();
    let agrees = |actual: &Vector, expected: &dyn Fn(i32) -> i32| {
        (0..Q).zip(flat(actual)).all(|(r, a)| a == expected(r))
    };
    on_every_instruction_set(|| {
        let (t1, t0) = rounding::power2round(&all);
        assert!(agrees(&t0, &|r| centred(r, 1 << 13).rem_euclid(Q)));
        assert!(agrees(&t1, &|r| (r - centred(r, 1 << 13)) >> 13));
        for gamma2 in [Level::MlDsa44.gamma2(), Level::MlDsa65.gamma2()] {
            let (r1, r0) = rounding::decompose(all.clone(), gamma2);
            assert!(agrees(&r1, &|r| decompose(r, gamma2).0));
            assert!(agrees(&r0, &|r| decompose(r, gamma2).1.rem_euclid(Q)));
            let hinted =
                rounding::use_hints_vartime(all.clone(), &vec![&everywhere[..]; all.len()], gamma2);
            assert!(agrees(&hinted, &|r| {
                let (r1, r0) = decompose(r, gamma2);
                (r1 + if r0 > 0 { 1 } else { -1 }).rem_euclid((Q - 1) / (2 * gamma2))
            }));
        }
    });
}

#[test]
fn packing_is_bit_by_bit_little_endian() {
    on_every_instruction_set(|| {
        for bits in [3, 4, 6, 10, 13, 18, 20, 24] {
            let source = flat(&uniform(4, 2));
            let vector = from_fn(2, |index| source[index] & ((1 << bits) - 1));
            let (values, mut bytes) = (flat(&vector), vec![0; 64 * bits]);
            pack::pack(&vector, bits, &mut bytes);
            let is_right = |bit: usize| {
                i32::from(bytes[bit / 8] >> (bit % 8) & 1) == values[bit / bits] >> (bit % bits) & 1
            };
            assert!((0..8 * bytes.len()).all(is_right), "{bits} bits");
            assert_eq!(flat(&pack::unpack(&bytes, bits)), values, "{bits} bits");
        }
    });
}

#[test]
fn packed_vectors_of_the_wrong_length_or_range_are_refused() {
    on_every_instruction_set(|| {
        let good = Packed::new(&uniform(5, 70));
        assert!(
            good.unpack(70).is_some() && good.unpack(69).is_none() && good.unpack(71).is_none()
        );
        assert_eq!(Vector::zero(69).add_terms(&[Term::Plus(&good)]), Err(0));
        for (at, value) in [(0, Q), (70 * N - 1, Q), (65 * N + 3, 1 << 23)] {
            let mut bad = good.clone();
            bad.0[3 * at..][..3].copy_from_slice(&value.to_le_bytes()[..3]);
            assert!(bad.unpack(70).is_none());
            assert_eq!(Vector::zero(70).add_terms(&[Term::Plus(&good), Term::Plus(&bad)]), Err(1));
        }
    });
}

#[test]
fn a_sum_of_terms_is_the_sum_of_their_vectors() {
    let (packed, seed) = (Packed::new(&uniform(1, 150)), |byte| Seed::from([byte; 32]));
    let mut sum = uniform(4, 150);
    sum.add_terms(&[Term::Plus(&packed), Term::PlusUniform(seed(2)), Term::MinusUniform(seed(3))])
        .unwrap();
    let terms = [1, 2, 3, 4].map(|seed| flat(&uniform(seed, 150)));
    let expected =
        from_fn(150, |i| (terms[0][i] + terms[1][i] - terms[2][i] + terms[3][i]).rem_euclid(Q));
    assert_eq!(flat(&sum), flat(&expected));
}

#[test]
fn expand_a_reads_on_when_its_first_bytes_run_short() {
    on_every_instruction_set(|| {
        let expand =
            |len| flat(&sample::expand_a_from(Level::MlDsa44, &[9; 32], None, len).entries);
        assert_eq!(expand(168), expand(840));
    });
}

#[test]
fn uniform_sampling_is_unbiased_and_never_repeats() {
    let vector = uniform(6, 2000);
    let mut firsts: Vec<_> = vector.iter().map(|poly| &poly.0[..4]).collect();
    firsts.sort_unstable();
    assert!(firsts.is_sorted_by(|a, b| a < b), "a piece repeats");

    let values = flat(&vector);
    let assert_share = |count: usize, share: f64, what: &str| {
        let expected = share * values.len() as f64;
        assert!(
            (count as f64 - expected).abs() < 5.0 * expected.sqrt(),
            "{what}: {count}, not {expected}"
        );
    };
    assert!(values.iter().all(|value| (0..Q).contains(value)));
    for bit in 0..23 {
        assert_share(values.iter().filter(|&value| value >> bit & 1 == 1).count(), 0.5, "a bit");
    }
    // Reducing mod q instead of rejecting would double the first of these.
    for start in [0, Q / 2, Q - 8191] {
        let count = values.iter().filter(|value| (start..start + 8191).contains(value)).count();
        assert_share(count, 8191.0 / f64::from(Q), "a range");
    }
}
