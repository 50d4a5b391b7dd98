//! Finding the prime p from a seed.

use std::iter;

use rayon::prelude::*;
use tss_classgroup::{Integer, is_prime};
use tss_core::{Progress, Transcript};

use crate::SecretInteger;

/// The first p at or above a hashed start with pq ≡ 3 mod 4 and (q | p) = −1 that is prime.
pub(crate) fn find_prime(
    bits: u32,
    q: &Integer,
    seed: Transcript,
    report: impl Fn(Progress),
) -> Integer {
    let mut start = Integer::clone(&SecretInteger::random(bits, &mut seed.rng()));
    start.set_bit(bits - 1, true);
    start += (q.mod_u(4) * 3 + 4 - start.mod_u(4)) % 4;

    let (small_primes, window) = (odd_primes_below(bits * bits / 2), 4 * bits);
    // By Mertens, this is how many survivors of the sieve there are for each prime.
    let expected = u64::from(bits) * 56 / (100 * u64::from((bits * bits / 2).ilog2()));
    let mut done = 0;
    loop {
        let candidates = sieve(&start, window, &small_primes).map(|step| start.clone() + 4 * step);
        let mut candidates = candidates.filter(|candidate| q.kronecker(candidate) == -1);
        let batches = iter::from_fn(|| {
            let batch = Vec::from_iter(candidates.by_ref().take(rayon::current_num_threads()));
            (!batch.is_empty()).then_some(batch)
        });
        for batch in batches {
            report(Progress { task: "searching for a prime", done, expected });
            done += batch.len() as u64;
            if let Some(prime) = batch.into_par_iter().find_first(is_prime) {
                return prime;
            }
        }
        drop(candidates);
        start += 4 * window;
    }
}

/// The steps below `window` for which none of `primes` divides `start` + 4·step.
fn sieve(start: &Integer, window: u32, primes: &[u32]) -> impl Iterator<Item = u32> + use<> {
    let mut survives = vec![true; window as usize];
    for &prime in primes {
        let gap = prime - start.mod_u(prime);
        // 4·step ≡ gap, and a prime is its own inverse mod 4.
        let first = (gap + prime * ((4 - gap % 4) * prime % 4)) / 4 % prime;
        (first..window).step_by(prime as usize).for_each(|step| survives[step as usize] = false);
    }
    (0..window).filter(move |&step| survives[step as usize])
}

fn odd_primes_below(bound: u32) -> Vec<u32> {
    let (mut is_composite, mut primes) = (vec![false; bound as usize / 2], Vec::new());
    for half in 1..is_composite.len() {
        if !is_composite[half] {
            let prime = 2 * half + 1;
            let multiples = is_composite.iter_mut().skip(prime.saturating_mul(prime) / 2);
            multiples.step_by(prime).for_each(|is_composite| *is_composite = true);
            primes.push(prime as u32);
        }
    }
    primes
}
