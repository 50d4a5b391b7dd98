//! Showing that N is a Paillier modulus, after Goldberg, Reyzin, Sagga and Baldimtsi (ePrint 2018/057).
//!
//! If a prime divides both N and φ(N), at most one residue in that many has an N-th root.

use std::{array, sync::LazyLock};

use rayon::prelude::*;
use rug::{Integer, integer::IsPrime};
use tss_cl::{SecretInteger, encode_integer};
use tss_core::{Bytes, Transcript};

use crate::paillier::{MODULUS_BITS, PublicKey, SecretKey};

/// No prime of up to this many bits divides N.
pub(crate) const SMALL_PRIME_BITS: u32 = 16;

const ROOTS: usize = 128 / SMALL_PRIME_BITS as usize;

static SMALL_PRIMES: LazyLock<Integer> =
    LazyLock::new(|| Integer::primorial(1 << SMALL_PRIME_BITS).into());

pub(crate) type Roots = [Bytes; ROOTS];

pub(crate) fn prove(transcript: Transcript, key: &SecretKey) -> Roots {
    challenges(transcript, &key.public)
        .map(|residue| encode_integer(&key.root(&residue), MODULUS_BITS))
}

/// The key, or what is wrong with it.
pub(crate) fn verify(
    transcript: Transcript,
    modulus: &[u8],
    roots: &Roots,
) -> Result<PublicKey, &'static str> {
    let key = PublicKey::from_bytes(modulus).ok_or("its modulus is even or of the wrong length")?;
    if SMALL_PRIMES.clone().gcd(&key.n) != 1 {
        return Err("its modulus has a small factor");
    }
    if key.n.is_probably_prime(1) != IsPrime::No {
        return Err("its modulus is prime");
    }
    let is_root = |(root, residue): (&Bytes, SecretInteger)| {
        key.read_residue(root).and_then(|root| root.pow_mod(&key.n, &key.n).ok()).as_ref()
            == Some(&*residue)
    };
    let holds = roots.par_iter().zip(challenges(transcript, &key)).all(is_root);
    holds.then_some(key).ok_or("it did not prove that its modulus is prime to its totient")
}

pub(crate) fn challenges(transcript: Transcript, key: &PublicKey) -> [SecretInteger; ROOTS] {
    let rng = &mut transcript.bytes("modulus", &key.to_bytes()).rng();
    array::from_fn(|_| key.randomness(rng))
}
