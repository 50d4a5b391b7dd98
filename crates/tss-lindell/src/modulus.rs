//! Showing that N is a Paillier modulus, after Goldberg, Reyzin, Sagga and Baldimtsi (ePrint 2018/057).
//!
//! If a prime divides both N and φ(N), at most one residue in that many has an N-th root. If N has
//! three prime factors, at most half the residues of Jacobi symbol 1 are ± a square.

use std::{iter, sync::LazyLock};

use rayon::prelude::*;
use rug::{Integer, integer::IsPrime};
use tss_cl::{SecretInteger, encode_integer};
use tss_core::{Bytes, Transcript, codec::List};

use crate::paillier::{MODULUS_BITS, PublicKey, SecretKey};

/// No prime of up to this many bits divides N.
pub(crate) const SMALL_PRIME_BITS: u32 = 16;

const NTH_ROOTS: usize = 128 / SMALL_PRIME_BITS as usize;
const SQUARE_ROOTS: usize = 128;

static SMALL_PRIMES: LazyLock<Integer> =
    LazyLock::new(|| Integer::primorial(1 << SMALL_PRIME_BITS).into());

/// The N-th roots, and the square roots.
pub(crate) type Roots = [List<Bytes, SQUARE_ROOTS>; 2];

pub(crate) fn prove(transcript: Transcript, key: &SecretKey) -> Roots {
    let all = |residues: Vec<Integer>, root: fn(&SecretKey, &Integer) -> SecretInteger| {
        List(
            residues
                .par_iter()
                .map(|residue| encode_integer(&root(key, residue), MODULUS_BITS))
                .collect(),
        )
    };
    let [any, of_symbol_1] = challenges(transcript, &key.public);
    [all(any, SecretKey::root), all(of_symbol_1, SecretKey::square_root)]
}

/// The key, or what is wrong with it.
pub(crate) fn verify(
    transcript: Transcript,
    modulus: &[u8],
    [nth, square]: &Roots,
) -> Result<PublicKey, &'static str> {
    let key = PublicKey::from_bytes(modulus).ok_or("its modulus is even or of the wrong length")?;
    if SMALL_PRIMES.clone().gcd(&key.n) != 1 {
        return Err("its modulus has a small factor");
    }
    if key.n.is_probably_prime(1) != IsPrime::No {
        return Err("its modulus is prime");
    }
    // An odd power's sign is the root's, so allowing either sign costs the first check nothing.
    let are_roots = |roots: &[Bytes], residues: Vec<Integer>, exponent: &Integer| {
        let is_root = |(root, residue): (&Bytes, Integer)| {
            let power = key.read_residue(root).and_then(|root| root.pow_mod(exponent, &key.n).ok());
            power.is_some_and(|power| power == residue || power + residue == key.n)
        };
        roots.len() == residues.len() && roots.par_iter().zip(residues).all(is_root)
    };
    let [any, of_symbol_1] = challenges(transcript, &key);
    if !are_roots(nth, any, &key.n) {
        return Err("it did not prove that its modulus is prime to its totient");
    }
    let has_two_factors = are_roots(square, of_symbol_1, &2.into());
    has_two_factors.then_some(key).ok_or("it did not prove that its modulus has two factors")
}

pub(crate) fn challenges(transcript: Transcript, key: &PublicKey) -> [Vec<Integer>; 2] {
    let rng = &mut transcript.bytes("modulus", &key.to_bytes()).rng();
    let mut residues = iter::repeat_with(|| Integer::clone(&key.randomness(rng)));
    let any = residues.by_ref().take(NTH_ROOTS).collect();
    [any, residues.filter(|residue| residue.jacobi(&key.n) == 1).take(SQUARE_ROOTS).collect()]
}
