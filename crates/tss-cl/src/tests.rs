//! PARI/GP's vectors, the homomorphisms, and cheating provers.

use std::sync::LazyLock;

use tss_classgroup::{Form, Integer, is_prime};
use tss_core::{Bytes, Error, Transcript, codec::Format, seeded_rng};
use tss_curve::{Element, NistP224, NistP256, Secret};

use crate::{integer::encode, *};

static PARAMETERS: LazyLock<Parameters> = LazyLock::new(|| derive(b"tests"));

fn derive(seed: &[u8]) -> Parameters {
    Parameters::derive(Level::Bits112, &curve_order::<NistP224>(), seed, |_| ()).unwrap()
}

fn key(seed: u64) -> SecretKey {
    SecretKey::random(&PARAMETERS, &mut seeded_rng(seed))
}

fn transcript() -> Transcript {
    Transcript::new("test")
}

fn of_order_two(parameters: &Parameters) -> Form {
    let cube = parameters.modulus().clone().square() * parameters.modulus();
    parameters.suborder().group().class_of(cube.clone(), cube).unwrap()
}

/// h, pk, c₁ and c₂.
fn vector(parameters: &Parameters, [sk, m, r]: [Integer; 3]) -> [Form; 4] {
    let key = SecretKey::new(parameters, sk.into());
    let ciphertext = key.public_key().encrypt_with(&m, &r, 0);
    assert_eq!(key.decrypt(&ciphertext, &mut seeded_rng(1)), Ok(m));
    [parameters.generator().clone(), key.public_key().form().clone(), ciphertext.c1, ciphertext.c2]
}

#[test]
fn the_toy_vector_agrees_with_pari() {
    let toy = Parameters::assemble(Level::Bits112, &1009.into(), &1_000_000_087.into(), false);
    let forms = vector(&toy.unwrap(), [123_456, 777, 654_321].map(Integer::from));
    let expected: [[i64; 3]; 4] = [
        [477_531_274, -346_989_963, 600_822_352],
        [6_943_651, -5_088_117, 36_985_935_328],
        [121_640_969, -94_465_421, 2_129_561_164],
        [495_531_518, -79_803_821, 521_466_562],
    ];
    assert_eq!(forms.map(|form| [form.a(), form.b(), form.c()].map(Clone::clone)), expected);
}

#[test]
fn the_vector_of_level_128_agrees_with_pari() {
    let p = "4c4465f13a907cb59e537833e3dda7fa8c0f81b8e0b3005402aa34f1a21d828c8d7c0fc1846311aaad8600c012e3206f\
        1a2b49db6d5adcaa643f7176874e7149bf5c0ffb84de54914b9853b55da335bb9cd8fb69abab410c3b06bd51b59c517b\
        70fe08e41b8e7a590af03c8be9c79121b6321cac51b469afffe0468fb2cb3fed3ac99e2c59cac1c9b966c688a92a71a4\
        703971a17a128fe833127350e18b8c60c5a92d7d940495360c3b4bfdab37253e3c2befd60a7f6cb627c1d72861c3c98b\
        5972bfe97";
    let (p, q) = (Integer::from_str_radix(p, 16).unwrap(), curve_order::<NistP256>());
    let parameters = Parameters::from_primes(Level::Bits128, &q, &p).unwrap();
    let numbers = [(3, 600), (7, 90), (5, 400)].map(|(base, e)| Integer::u_pow_u(base, e).into());
    let low = |number: &Integer| number.clone().modulo(&10u64.pow(18).into());
    let expected: [[u64; 2]; 4] = [
        [464276724749286049, 806994509660333179],
        [380924628457243880, 750745567288860923],
        [349308228929372665, 109083892849960797],
        [756029468558787022, 831156073653681187],
    ];
    assert_eq!(vector(&parameters, numbers).map(|form| [form.a(), form.b()].map(low)), expected);
    let sizes = [&parameters, &parameters.compact()].map(|parameters| {
        let key = SecretKey::random(parameters, &mut seeded_rng(1));
        key.public_key().encrypt(&1.into(), &mut seeded_rng(2)).to_bytes().len()
    });
    assert_eq!(sizes, [442, 394]);
}

#[test]
fn the_search_finds_the_first_prime_that_fits() {
    for (seed, q) in (0..12u8).zip([1009, 1019].into_iter().cycle()) {
        let (q, seed) = (Integer::from(q), transcript().field("seed", &seed));
        let mut p = Integer::clone(&SecretInteger::random(200, &mut seed.clone().rng()));
        p.set_bit(199, true);
        while (p.clone() * &q).mod_u(4) != 3 || q.kronecker(&p) != -1 || !is_prime(&p) {
            p += 1;
        }
        assert_eq!(search::find_prime(200, &q, seed, |_| ()), p);
    }
}

#[test]
fn the_bound_on_exponents_covers_the_class_number() {
    for (level, statistical) in [
        (Level::Bits112, 40.0),
        (Level::Bits128, 40.0),
        (Level::Bits192, 64.0),
        (Level::Bits256, 64.0),
    ] {
        let bits = f64::from(level.discriminant_bits());
        let class_number = (bits * 2f64.ln() / std::f64::consts::PI).log2() + bits / 2.0;
        assert_eq!(f64::from(level.exponent_bits()), (class_number + statistical).ceil());
    }
}

#[test]
fn parameters_follow_the_seed_and_are_checked() {
    assert!(derive(b"tests") == *PARAMETERS && derive(b"other") != *PARAMETERS);
    for parameters in [PARAMETERS.clone(), PARAMETERS.compact()] {
        assert_eq!(Parameters::from_bytes(&parameters.to_bytes()), Ok(parameters));
    }
    let (level, q) = (PARAMETERS.level(), PARAMETERS.modulus());
    let p = -PARAMETERS.suborder().maximal().discriminant().clone() / q;
    let next = |start: &Integer, wanted: (u32, i32, bool)| {
        let has = |p: &Integer| ((p.clone() * q).mod_u(4), q.kronecker(p)) == (wanted.0, wanted.1);
        let mut candidates = (1..).map(|step: u32| start.clone() + step);
        candidates.find(|p| has(p) && is_prime(p) == wanted.2).unwrap()
    };
    let short = next(&(p.clone() >> 900), (3, -1, true));
    for bad in [
        next(&p, (1, -1, true)),
        next(&p, (3, 1, true)),
        next(&p, (3, -1, false)),
        short,
        -next(&p, (1, -1, true)),
    ] {
        assert!(
            Parameters::from_primes(level, q, &bad).unwrap_err().to_string().starts_with("p must")
        );
    }
    for bad in [1009.into(), q.clone() + 1, -q.clone(), (Integer::from(1) << 521u32) - 1] {
        let refused = Parameters::derive(level, &bad, b"", |_| ());
        assert_eq!(refused, Err(Error::invalid("q must be a prime of 113 to 240 bits")));
    }
}

#[test]
fn plaintexts_add_and_scale_in_both_variants() {
    let (rng, q) = (&mut seeded_rng(1), PARAMETERS.modulus());
    for parameters in [PARAMETERS.clone(), PARAMETERS.compact()] {
        let stored = SecretKey::random(&parameters, rng).to_bytes();
        let secret = SecretKey::from_bytes(&parameters, &stored).unwrap();
        let key = PublicKey::from_bytes(&parameters, &secret.public_key().to_bytes()).unwrap();
        let decrypt = |ciphertext: &Ciphertext| {
            let read = Ciphertext::from_bytes(&parameters, &ciphertext.to_bytes()).unwrap();
            secret.decrypt(&read, &mut seeded_rng(9)).unwrap()
        };
        let (five, minus_five) =
            (key.encrypt(&5.into(), rng), key.with_tables(30).encrypt(&(-5).into(), rng));
        assert_eq!(
            [decrypt(&five.add(&minus_five)), decrypt(&minus_five)],
            [0.into(), q.clone() - 5]
        );
        assert_eq!(decrypt(&key.scale(&minus_five, &(-3).into(), rng)), 15);
        assert_eq!(decrypt(&key.scaler(&five, 30).scale(&(q.clone() + 2), rng)), 10);

        for fresh in [
            key.rerandomize(&five, rng),
            key.scale(&five, &1.into(), rng),
            key.encrypt(&5.into(), rng),
        ] {
            assert!(fresh.c1 != five.c1 && fresh.c2 != five.c2 && decrypt(&fresh) == 5);
        }
        let (ciphertext, proof) = key.encrypt_and_prove(transcript(), &7.into(), rng);
        assert!(proof.verify(transcript(), &key, &ciphertext) && decrypt(&ciphertext) == 7);
        assert!(secret.prove(transcript(), rng).verify(transcript(), &key));
    }
}

#[test]
fn what_is_no_ciphertext_is_refused() {
    let (rng, secret) = (&mut seeded_rng(1), key(1));
    let good = secret.public_key().encrypt(&5.into(), rng);
    let wrong_key = Err(Error::invalid("this is not a ciphertext under this key"));
    assert_eq!(key(2).decrypt(&good, rng), wrong_key);

    let not_a_square = Error::invalid("the form is not a square");
    let [c1, c2] = [&good.c1, &good.c2].map(|half| half * &of_order_two(&PARAMETERS));
    assert_eq!(PublicKey::from_bytes(&PARAMETERS, &c1.to_bytes()).unwrap_err(), not_a_square);
    for bad in [Ciphertext { c1, ..good.clone() }, Ciphertext { c2, ..good.clone() }] {
        assert_eq!(Ciphertext::from_bytes(&PARAMETERS, &bad.to_bytes()).unwrap_err(), not_a_square);
        assert_eq!(secret.decrypt(&bad, rng).unwrap_err(), not_a_square);
    }

    let foreign = SecretKey::random(&derive(b"other"), rng).public_key().encrypt(&5.into(), rng);
    assert!(Ciphertext::from_bytes(&PARAMETERS, &foreign.to_bytes()).is_err());
    assert_eq!(secret.decrypt(&foreign, rng), Err(Error::invalid("the form is of another group")));
    let (_, proof) = secret.public_key().encrypt_and_prove(transcript(), &5.into(), rng);
    let Ciphertext { c1, c2 } = foreign;
    for mixed in [Ciphertext { c1, ..good.clone() }, Ciphertext { c2, ..good.clone() }] {
        assert!(!proof.verify(transcript(), secret.public_key(), &mixed));
    }

    let identity = PARAMETERS.suborder().group().identity().to_bytes();
    let refused = PublicKey::from_bytes(&PARAMETERS, &identity);
    assert_eq!(refused, Err(Error::invalid("the public key is the identity")));
    assert!(Ciphertext::from_bytes(&PARAMETERS, &[]).is_err());
    for byte in [0, 0xff] {
        assert!(SecretKey::from_bytes(&PARAMETERS, &vec![byte; secret.to_bytes().len()]).is_err());
    }
}

#[test]
fn a_plaintext_proof_binds_its_whole_statement() {
    let (rng, secret, other) = (&mut seeded_rng(1), key(1), key(2));
    let key = secret.public_key();
    let [x, y] = [(); 2].map(|()| Secret::<NistP224>::random(rng));
    let [point, other_point] = [&x, &y].map(|secret| Element::new(secret.public()).unwrap());
    let (c, proof) = key.encrypt_logarithm(transcript(), &x, &point, rng);
    let holds = |proof: &PlaintextProof, key, c: &Ciphertext, point| {
        proof.verify_logarithm::<NistP224>(transcript(), key, c, point)
    };
    assert!(holds(&proof, key, &c, &point));
    assert!(!proof.verify_logarithm(Transcript::new("another"), key, &c, &point));
    assert!(
        !holds(&proof, other.public_key(), &c, &point) && !holds(&proof, key, &c, &other_point)
    );
    assert!(!proof.verify(transcript(), key, &c));
    let Ciphertext { c1, c2 } = key.rerandomize(&c, rng);
    assert!(!holds(&proof, key, &Ciphertext { c1, ..c.clone() }, &point));
    assert!(!holds(&proof, key, &Ciphertext { c2, ..c.clone() }, &point));

    let (lie, proof) = key.encrypt_logarithm(transcript(), &y, &point, rng);
    assert!(!holds(&proof, key, &lie, &point));
}

#[test]
fn a_key_with_a_part_in_the_kernel_has_no_proof() {
    let (rng, secret) = (&mut seeded_rng(1), key(1));
    let proof = secret.prove(transcript(), rng);
    assert!(proof.verify(transcript(), secret.public_key()));
    assert!(!proof.verify(Transcript::new("another"), secret.public_key()));
    let bent = secret.public_key().form() * &PARAMETERS.suborder().kernel_power(&1.into());
    assert!(!proof.verify(transcript(), &PublicKey::new(&PARAMETERS, bent)));
}

#[test]
fn responses_out_of_range_are_refused_though_the_equations_hold() {
    let (rng, secret, level) = (&mut seeded_rng(1), key(1), PARAMETERS.level());
    let key = secret.public_key();
    for (share_of_bound, holds) in [(3, true), (5, false)] {
        let mask = Integer::from(share_of_bound) << (level.mask_bits() - 2);
        assert_eq!(secret.prove_under(transcript(), &mask).verify(transcript(), key), holds);
        let (c, proof) = key.prove_under(&5.into(), &mask, rng, |_| transcript());
        assert_eq!(proof.verify(transcript(), key, &c), holds);
    }

    // With a q just above a power of two, u₂ + q fits in the same bits.
    let q = (Integer::from(1) << 120u32).next_prime();
    let secret = SecretKey::random(&Parameters::derive(level, &q, b"", |_| ()).unwrap(), rng);
    let (c, proof) = secret.public_key().encrypt_and_prove(transcript(), &5.into(), rng);
    let plus_q = encode(&(integer::decode(&proof.plaintext, 121).unwrap() + q), 121);
    let mut padded = proof.clone();
    padded.randomness.response = Bytes::from([&*proof.randomness.response, &[0]].concat());
    let proofs = [proof.clone(), PlaintextProof { plaintext: plus_q, ..proof }, padded];
    assert_eq!(
        proofs.map(|proof| proof.verify(transcript(), secret.public_key(), &c)),
        [true, false, false]
    );
}

/// The masks are equal in each pair, so only the statement can set the challenges apart.
#[test]
fn a_challenge_hashes_the_key_the_ciphertext_and_the_point() {
    let (keys, mask) = ([key(1), key(2)], Integer::from(7));
    let [a, b] = keys.each_ref().map(|key| key.prove_under(transcript(), &mask).0.challenge);
    assert_ne!(a, b);

    let key = keys[0].public_key();
    let prove = |m: u8| key.prove_under(&m.into(), &mask, &mut seeded_rng(1), |_| transcript());
    assert_ne!(prove(1).1.randomness.challenge, prove(2).1.randomness.challenge);

    let secret = Secret::<NistP224>::random(&mut seeded_rng(1));
    let [a, b] = [secret.public(), -secret.public()].map(|point| {
        let (point, rng) = (Element::new(point).unwrap(), &mut seeded_rng(2));
        key.encrypt_logarithm(transcript(), &secret, &point, rng).1.randomness.challenge
    });
    assert_ne!(a, b);
}

#[test]
fn random_integers_fill_their_range_evenly() {
    let (rng, modulus) = (&mut seeded_rng(1), Integer::from(3) << 200u32);
    let is_about = |count: usize, mean: usize| count.abs_diff(mean) < 5 * mean.isqrt();
    let draws = Vec::from_iter((0..2000).map(|_| SecretInteger::random(203, rng)));
    let ones = |bit| draws.iter().filter(|draw| draw.get_bit(bit)).count();
    assert!((0..203).all(|bit| is_about(ones(bit), 1000)) && (203..216).all(|bit| ones(bit) == 0));

    let mut thirds = [0; 3];
    for _ in 0..3000 {
        let third = Integer::from(&*SecretInteger::below(&modulus, rng) >> 200u32);
        thirds[third.to_usize().unwrap()] += 1;
    }
    assert!(thirds.into_iter().all(|count| is_about(count, 1000)), "{thirds:?}");
}

#[test]
fn a_stored_prime_has_one_encoding_and_a_bounded_length() {
    let format = Format { name: "tss CL group", version: 1 };
    let (level, is_compact, q, p): (u8, bool, Bytes, Bytes) =
        format.decode(&PARAMETERS.to_bytes()).unwrap();
    for bad in [[&*p, &[0]].concat(), vec![1; 1024]] {
        let stored = format.encode(&(level, is_compact, &q, bad));
        let malformed = Error::invalid("a prime of the group is malformed");
        assert_eq!(Parameters::from_bytes(&stored), Err(malformed));
    }
}

/// The plaintext is so small that the equations hold modulo both orders.
#[test]
fn a_logarithm_on_a_curve_of_another_order_is_refused() {
    let (rng, secret, one) = (&mut seeded_rng(1), key(1), Integer::from(1));
    let point = Element::<NistP256>::new(to_scalar::<NistP256>(&one).public()).unwrap();
    let tie = |mu: &Integer| proofs::tie(transcript(), &point, to_scalar::<NistP256>(mu).public());
    let (c, proof) = secret.public_key().prove_under(&one, &one, rng, tie);
    assert!(!proof.verify_logarithm(transcript(), secret.public_key(), &c, &point));
}
