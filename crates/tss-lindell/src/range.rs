//! Showing that a ciphertext holds the logarithm of a point, and that this is a small integer.
//!
//! Each round is Schnorr's proof over the integers, with a challenge of one bit: a longer one would
//! pass a fraction. The challenges come from a coin toss, so a cheater has one try in 2⁶⁴.
//!
//! The plaintext is shown to be below 2⁸¹·q in size. A signature's mask ρ·q, with ρ below q², covers
//! that times a scalar to within 2⁸³/q.

use rayon::prelude::*;
use rug::Integer;
use tss_cl::{SecretInteger, curve_order, decode_integer, encode_integer, to_scalar};
use tss_core::{Broadcast, Bytes, Channel, Error, Result, Rng, codec::List, rand_core::Rng as _};
use tss_curve::{Curve, Element, Group, PrimeField};
use tss_ecdsa::two_party::roles;

use crate::{
    modulus::SMALL_PRIME_BITS,
    paillier::{MODULUS_BITS, PublicKey, SecretKey, write_ciphertext},
};

const ROUNDS: usize = u64::BITS as usize;

/// A mask is this much longer than the secret.
const HIDING_BITS: u32 = 80;

/// For each round, a mask α: encrypted, and times the generator.
pub(crate) type Commitments<C> = List<(Bytes, Element<C>), ROUNDS>;

/// For each round, α + e·x and the randomness of its ciphertext.
pub(crate) type Responses = List<(Bytes, Bytes), ROUNDS>;

/// `secret` and `randomness` are those of the ciphertext.
pub(crate) async fn prove<C: Curve>(
    channel: &Channel,
    key: &SecretKey,
    [secret, randomness]: [&Integer; 2],
) -> Result<()> {
    let (peer, rng) = (roles(channel).0, &mut channel.rng());
    let mask = |_| (SecretInteger::random(mask_bits::<C>(), rng), key.public.randomness(rng));
    let masks = Vec::from_fn(ROUNDS, mask);
    let commit = |(alpha, r): &(SecretInteger, SecretInteger)| {
        let point = Element::<C>::new(to_scalar::<C>(alpha).public()).expect("the mask is uniform");
        (write_ciphertext(&key.encrypt(alpha, r)), point)
    };
    let mut commitments: Commitments<C> = List(masks.par_iter().map(commit).collect());
    channel.fault_point("masks", &mut commitments);
    channel.send("masks", peer, &commitments)?;

    let respond = |((alpha, r), e): (&(SecretInteger, SecretInteger), bool)| {
        let sum = if e { &SecretInteger::from(Integer::from(&**alpha + secret)) } else { alpha };
        let r = if e {
            &SecretInteger::from(Integer::from(&**r * randomness) % &key.public.n)
        } else {
            r
        };
        (
            encode_integer(sum, sum.significant_bits().max(mask_bits::<C>() + 1)),
            encode_integer(r, MODULUS_BITS),
        )
    };
    let mut responses: Responses =
        masks.iter().zip(challenges(channel).await?).map(respond).collect();
    channel.fault_point("responses", &mut responses);
    channel.send("responses", peer, &responses)
}

/// The key must have passed [`modulus::verify`](crate::modulus::verify).
pub(crate) async fn verify<C: Curve>(
    channel: &Channel,
    key: &PublicKey,
    ciphertext: &Integer,
    point: &Element<C>,
) -> Result<()> {
    let peer = roles(channel).0;
    let commitments: Commitments<C> = channel.receive("masks", peer).await?;
    let challenges = challenges(channel).await?;
    let responses: Responses = channel.receive("responses", peer).await?;

    let read = |(round, e): (usize, bool)| {
        let ((encrypted, mask), (sum, r)) = (commitments.get(round)?, responses.get(round)?);
        let (encrypted, sum) =
            (key.read_ciphertext(encrypted)?, decode_integer(sum, mask_bits::<C>() + 1)?);
        let due = mask.point() + if e { point.point() } else { C::Point::identity() };
        let encrypted = if e { key.add(&encrypted, ciphertext) } else { encrypted };
        (to_scalar::<C>(&sum).public() == due).then_some([encrypted, sum, key.read_residue(r)?])
    };
    let openings: Option<Vec<_>> = challenges.into_iter().enumerate().map(read).collect();
    let holds = openings.is_some_and(|openings| all_open(key, &openings, &mut channel.rng()));
    holds.ok_or(Error::fault(peer, "it did not prove that it encrypted its share"))
}

/// Whether each ciphertext holds its plaintext. A random combination costs one long power, and misses
/// an error with a chance of one in N's least prime.
fn all_open(key: &PublicKey, openings: &[[Integer; 3]], rng: &mut Rng) -> bool {
    let weights =
        |_| [(); ROUNDS].map(|()| Integer::from(rng.next_u32() >> (32 - SMALL_PRIME_BITS)));
    let trials = Vec::from_iter((0..80 / SMALL_PRIME_BITS).map(weights));
    let power = |base: &Integer, exponent: &Integer| {
        Integer::from(base.pow_mod_ref(exponent, &key.square).expect("no exponent is negative"))
    };
    trials.par_iter().all(|weights| {
        let (mut combined, mut plaintext, mut randomness) = (1.into(), Integer::new(), 1.into());
        for ([ciphertext, sum, r], weight) in openings.iter().zip(weights) {
            combined = key.add(&combined, &power(ciphertext, weight));
            plaintext += sum * weight;
            randomness = key.add(&randomness, &power(r, weight));
        }
        combined == key.add_plaintext(&power(&randomness, &key.n), &plaintext)
    })
}

async fn challenges(channel: &Channel) -> Result<[bool; ROUNDS]> {
    let coin = channel.toss_coin().await?;
    Ok(std::array::from_fn(|round| coin.0[round / 8] >> (round % 8) & 1 == 1))
}

fn mask_bits<C: Curve>() -> u32 {
    C::Scalar::NUM_BITS + HIDING_BITS
}

/// The mask ρ·q that a signature's plaintext gets. Without it, the first party would read x₂.
pub(crate) fn signing_mask<C: Curve>(rng: &mut Rng) -> SecretInteger {
    let q = curve_order::<C>();
    Integer::from(&*SecretInteger::below(&q.clone().square(), rng) * &q).into()
}
