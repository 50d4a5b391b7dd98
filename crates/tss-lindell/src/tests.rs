//! Paillier by its definition, and a cheat at each check. The modulus is short here, and so the curve.

use rug::{Integer, integer::IsPrime, ops::Pow};
use tss_cl::{SecretInteger, curve_order, encode_integer};
use tss_core::{
    Bytes, Error, Parties, Party, PartyId, Result, Session, SessionId, Transcript, seeded_rng,
};
use tss_curve::{NistP224 as C, Secret};
use tss_ecdsa::{
    Hashed, Signed,
    two_party::{Homomorphic, PairScheme, TwoParty},
};
use tss_sim::Network;

use crate::{
    backend::EncryptedShare,
    paillier::*,
    range::{Commitments, Responses},
    *,
};

mod conformance {
    tss_sim::conformance!(super::PairScheme(super::Lindell17(super::C)), 2 of 2);
}

fn id(index: usize) -> PartyId {
    PartyId::new(index as u64 + 1).unwrap()
}

fn start<T>(party: impl Fn(usize, Session) -> Result<Party<T>>) -> [Party<T>; 2] {
    let rng = &mut seeded_rng(1);
    [0, 1].map(|index| party(index, Session::new(SessionId::named("test"), rng)).unwrap())
}

fn run<T: Send>(network: &mut Network, parties: [Party<T>; 2]) -> [Result<T>; 2] {
    let mut results = network.run(parties).results;
    [0, 1].map(|index| results.remove(&id(index)).unwrap())
}

fn keygen_parties() -> [Party<Share<C>>; 2] {
    start(|index, session| keygen(session, id(index), &Parties::first(2)?))
}

fn sign(shares: &[Share<C>; 2]) -> [Party<Signed<C>>; 2] {
    start(|index, session| shares[index].signer().sign(session, &Hashed::new(b"a message")))
}

/// Why the second party refuses a key.
fn refusal<V: 'static>(
    point: &'static str,
    alter: impl FnMut(&mut V) + Send + 'static,
) -> &'static str {
    let mut parties = keygen_parties();
    parties[0].cheat(point, alter);
    match run(&mut Network::new(), parties) {
        [_, Err(Error::Fault { culprits, reason })] if culprits == id(0).into() => reason,
        other => panic!("{other:?}"),
    }
}

fn prime_above(bits: u32, leading: u32) -> Integer {
    (Integer::from(leading) << (bits - 4)).next_prime()
}

#[test]
fn the_short_cuts_agree_with_the_definition() {
    let rng = &mut seeded_rng(1);
    let key = SecretKey::random(rng);
    let (PublicKey { n, square }, r) = (&key.public, key.public.randomness(rng));
    for m in [0.into(), 1.into(), n.clone() - 1u32, Integer::clone(&key.public.randomness(rng))] {
        let pow = |base: Integer, exponent| base.pow_mod(exponent, square).unwrap();
        let expected = pow(n.clone() + 1u32, &m) * pow(Integer::clone(&r), n) % square;
        assert_eq!(key.encrypt(&m, &r), expected);
        assert_eq!(key.public.add_plaintext(&key.public.noise(&r), &m), expected);
        assert_eq!(
            *SecretKey::from_bytes(&key.public, &key.to_bytes()).unwrap().decrypt(&expected),
            m
        );
    }
    assert!(SecretKey::from_bytes(&SecretKey::random(rng).public, &key.to_bytes()).is_none());
}

#[test]
fn each_bad_modulus_is_refused() {
    let half = MODULUS_BITS / 2;
    let [p, q] = [13, 14].map(|leading| prime_above(half, leading));
    let small_factor = prime_above(16, 14) * prime_above(MODULUS_BITS - 16, 14);
    let dividing = {
        let p = prime_above(half - 16, 14);
        let start = (Integer::from(14) << (half + 12)) / &p / 2;
        let mut candidates = (0u32..).map(|step| Integer::from(&start + step) * 2u32 * &p + 1u32);
        candidates.find(|q| q.is_probably_prime(24) != IsPrime::No).unwrap() * p
    };
    for (n, reason) in [
        (p.clone() * prime_above(half - 1, 14), "its modulus is even or of the wrong length"),
        (p.clone() * (q + 1u32), "its modulus is even or of the wrong length"),
        (prime_above(MODULUS_BITS, 14), "its modulus is prime"),
        (small_factor, "its modulus has a small factor"),
        (p.pow(2u32), "it did not prove that its modulus is prime to its totient"),
        (dividing, "it did not prove that its modulus is prime to its totient"),
    ] {
        let modulus = encode_integer(&n, MODULUS_BITS);
        assert_eq!(
            refusal("encrypted share", move |sent: &mut EncryptedShare| sent.modulus =
                modulus.clone()),
            reason
        );
    }
}

#[test]
fn a_prime_or_smooth_modulus_is_refused_though_it_has_its_nth_roots() {
    // They are 3 mod 4 and of one length, so none divides another's order.
    let many = (0..)
        .map(|step| Integer::from(u32::MAX - 4 * step))
        .filter(|n| n.is_probably_prime(24) != IsPrime::No);
    for (primes, reason) in [
        (vec![prime_above(MODULUS_BITS, 14)], "its modulus is prime"),
        (
            [16, MODULUS_BITS - 16].map(|bits| prime_above(bits, 14)).into(),
            "its modulus has a small factor",
        ),
        (
            many.take(MODULUS_BITS as usize / 32).collect(),
            "it did not prove that its modulus has two factors",
        ),
    ] {
        let (n, totient): (Integer, Integer) =
            (primes.iter().product(), primes.iter().map(|p| p.clone() - 1u32).product());
        let (key, exponent) = (PublicKey::new(n.clone()), n.clone().invert(&totient).unwrap());
        let root = |residue: &Integer| encode_integer(&power(residue, &exponent, &n), MODULUS_BITS);
        let roots = modulus::challenges(Transcript::new("test"), &key)
            .map(|all| all.iter().map(root).collect());
        assert_eq!(modulus::verify(Transcript::new("test"), &key.to_bytes(), &roots), Err(reason));
    }
    let too_few =
        refusal("encrypted share", |sent: &mut EncryptedShare| sent.roots[1].0.truncate(127));
    assert_eq!(too_few, "it did not prove that its modulus has two factors");
}

#[test]
fn only_the_share_itself_may_be_encrypted() {
    let unproved = "it did not prove that it encrypted its share";
    assert_eq!(refusal("plaintext", |x: &mut Secret<C>| *x = Secret::new(-*x.expose())), unproved);
    // The right residue, out of range.
    let add_multiple = |x: &mut SecretInteger| *x = ((curve_order::<C>() << 82u32) + &**x).into();
    assert_eq!(refusal("integer", add_multiple), unproved);

    // The curve's equations hold, and Paillier's do not.
    let alter = |ciphertext: &mut Bytes| ciphertext[9] ^= 1;
    assert_eq!(
        refusal("encrypted share", move |sent: &mut EncryptedShare| alter(&mut sent.ciphertext)),
        unproved
    );
    assert_eq!(
        refusal("masks", move |masks: &mut Commitments<C>| alter(&mut masks.0[63].0)),
        unproved
    );
    assert_eq!(
        refusal("responses", |responses: &mut Responses| responses.0.truncate(63)),
        unproved
    );
    let zero = |sent: &mut EncryptedShare| sent.ciphertext.fill(0);
    assert_eq!(refusal("encrypted share", zero), "its encrypted share is malformed");
}

#[test]
fn the_first_party_decrypts_only_a_masked_number() {
    let shares = run(&mut Network::new(), keygen_parties()).map(Result::unwrap);
    let (_, _, private): (Bytes, Bytes, Option<Bytes>) =
        Lindell17::<C>::FORMAT.decode(&shares[0].to_bytes()).unwrap();
    let common = shares[0].package().common();
    let private = SecretKey::from_bytes(&common.key, &private.unwrap()).unwrap();
    let (_, draft) = Lindell17::scale(common, shares[1].secret(), &mut seeded_rng(1));
    assert!(private.decrypt(&draft).significant_bits() > 3 * 224 - 20);
}

#[test]
fn a_bad_ciphertext_retires_the_share_until_a_refresh() {
    let network = &mut Network::new();
    let shares = run(network, keygen_parties()).map(Result::unwrap);
    let mut cheat = |alter: fn(&mut [Bytes; 2])| {
        let mut parties = sign(&shares);
        parties[1].cheat("ciphertext", alter);
        run(network, parties)[0].clone()
    };
    assert_eq!(
        cheat(|[_, body]| body.fill(0)),
        Err(Error::fault(id(1), "its ciphertext is malformed"))
    );
    let bad = Err(Error::fault(id(1), "its ciphertext holds no valid signature"));
    assert_eq!(cheat(|[_, body]| body[0] ^= 1), bad);

    let restarted = shares.each_ref().map(|share| Share::from_bytes(&share.to_bytes()).unwrap());
    assert_eq!(run(network, sign(&restarted))[0], Err(Error::Retired));
    let refreshed =
        run(network, start(|index, session| restarted[index].refresh(session.reviving())));
    assert!(run(network, sign(&refreshed.map(Result::unwrap))).iter().all(Result::is_ok));
}

/// One stream, reduced by two moduli this close, would give residues that differ by about 2¹²⁹.
#[test]
fn the_residues_to_prove_are_hashed_from_the_modulus() {
    let n = prime_above(MODULUS_BITS, 14);
    let [a, b] = [n.clone(), n + 2u32]
        .map(|n| modulus::challenges(Transcript::new("test"), &PublicKey::new(n))[0][0].clone());
    assert!((a - b).significant_bits() > MODULUS_BITS - 32);
}

#[test]
fn numbers_out_of_range_are_not_read() {
    let rng = &mut seeded_rng(1);
    let key = SecretKey::random(rng);
    let PublicKey { n, square } = &key.public;
    let residue = |r: Integer| key.public.read_residue(&encode_integer(&r, MODULUS_BITS)).is_some();
    assert_eq!([1.into(), 0.into(), n.clone() + 1].map(residue), [true, false, false]);
    assert!(key.public.read_ciphertext(&write_ciphertext(&(square.clone() + 1))).is_none());
    assert!(Lindell17::<C>::pad(&key, &[1], rng).is_none());

    let half = MODULUS_BITS / 2;
    let [short, long] = [half - 1, half + 1].map(|bits| prime_above(bits, 14));
    let lopsided = PublicKey::new(long * &short);
    assert!(SecretKey::from_bytes(&lopsided, &encode_integer(&short, half)).is_none());
}
