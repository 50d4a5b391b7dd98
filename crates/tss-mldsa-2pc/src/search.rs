//! Getting past wrong responses.
//!
//! Right ones lie on one polynomial of degree below T, and the pad hides its constant. So both parties can
//! see which sets agree, by decoding or else by trying the largest first. Only the key check shows which is right. Two
//! cheaters can make an honest signer seem the odd one out, so this names nobody.

use std::collections::BTreeSet;

use itertools::Itertools;
use tss_core::{ByParty, Digest, Parties, PartyId, Transcript};
use tss_mldsa::{
    ring::{Packed, Scalar, Vector},
    threshold::shamir::{self, Interpolation},
};

/// The sets that one look goes through: enough to leave any three of 36 out.
const MAX_SETS: usize = 8000;

/// The key checks for one request. Beyond the first 64, or T + 2, they are kept for sets with a response to spare.
const MAX_CHECKS: usize = 512;

pub(crate) struct Search {
    threshold: usize,
    tried: BTreeSet<Digest>,
}

impl Search {
    pub(crate) fn new(threshold: usize) -> Self {
        Self { threshold, tried: BTreeSet::new() }
    }

    pub(crate) fn has_failed(&self) -> bool {
        !self.tried.is_empty()
    }

    /// The next value of u + c·s1 to try.
    pub(crate) fn next(&mut self, responses: &ByParty<&Vector>) -> Option<Vector> {
        let budget = (self.threshold + 2).max(MAX_CHECKS / 8);
        let smallest = self.threshold + usize::from(self.tried.len() >= budget);
        let sets =
            (smallest..=responses.len()).rev().flat_map(|size| responses.iter().combinations(size));
        let sets = decode(responses, self.threshold).into_iter().chain(sets);
        sets.take(if self.tried.len() < MAX_CHECKS { MAX_SETS } else { 0 }).find_map(|set| {
            let set = set.into_iter().map(|(&id, &z_hat)| (id, z_hat.clone())).collect();
            let z_hat = shamir::is_consistent(None, &set, self.threshold)
                .then(|| shamir::reconstruct(&set))?;
            self.tried.insert(digest(&z_hat)).then_some(z_hat)
        })
    }
}

pub(crate) fn digest(z_hat: &Vector) -> Digest {
    Transcript::new("z").bulk("z", &Packed::new(z_hat).0).digest()
}

/// The right responses, if at most half of the spare ones are wrong. It decodes a random combination of
/// their coefficients as a Reed–Solomon word.
fn decode<'a, 'b>(
    responses: &'a ByParty<&'b Vector>,
    threshold: usize,
) -> Option<Vec<(&'a PartyId, &'a &'b Vector)>> {
    let spares = responses.len().checked_sub(threshold).filter(|&spares| spares > 1)?;
    let all = Vec::from_iter(responses.values().map(|z_hat| digest(z_hat)));
    let weights = Vector::uniform(
        &Transcript::new("decoding").field("all", &all).seed(),
        responses.values().next()?.len(),
    );
    let project = |z_hat: &&Vector| {
        let pairs = z_hat
            .iter()
            .zip(&*weights)
            .flat_map(|(a, b)| a.coefficients().iter().zip(b.coefficients()));
        Scalar::new(pairs.map(|(&a, &b)| i64::from(a) * i64::from(b)).sum())
    };

    // Σλ_i·z_i·x_i^k is zero for right responses, from k = 1 to the number of spares.
    let lambdas =
        Interpolation::among(&Parties::new(responses.keys().copied()).ok()?).weights(Scalar::ZERO);
    let mut terms = Vec::from_iter(
        responses.values().zip(lambdas).map(|(z_hat, lambda)| project(z_hat) * lambda),
    );
    let syndromes = Vec::from_fn(spares, |_| {
        terms.iter_mut().zip(responses.keys()).for_each(|(term, &id)| *term = *term * id.into());
        terms.iter().fold(Scalar::ZERO, |sum, &term| sum - term)
    });
    let locator = recurrence(&syndromes);
    let is_right = |id: PartyId| {
        locator.iter().fold(Scalar::ZERO, |sum, &c| sum * id.into() - c) != Scalar::ZERO
    };
    Some(Vec::from_iter(responses.iter().filter(|(id, _)| is_right(**id))))
        .filter(|right| right.len() >= threshold)
}

/// Berlekamp and Massey: the shortest recurrence of `sequence`, as a polynomial from the top down.
fn recurrence(sequence: &[Scalar]) -> Vec<Scalar> {
    let (mut current, mut earlier, mut earlier_miss, mut gap) =
        (vec![Scalar::ONE], vec![Scalar::ONE], Scalar::ONE, 0);
    for end in 1..=sequence.len() {
        let miss = -current
            .iter()
            .zip(sequence[..end].iter().rev())
            .fold(Scalar::ZERO, |sum, (&c, &s)| sum - c * s);
        gap += 1;
        if miss == Scalar::ZERO {
            continue;
        }
        let (mut next, factor) = (current.clone(), miss * earlier_miss.invert());
        next.resize(current.len().max(earlier.len() + gap), Scalar::ZERO);
        next[gap..].iter_mut().zip(&earlier).for_each(|(c, &term)| *c = *c - factor * term);
        if next.len() > current.len() {
            (earlier, earlier_miss, gap) = (current, miss, 0);
        }
        current = next;
    }
    current
}

#[cfg(test)]
mod tests {
    use tss_core::{Committee, Seed, seeded_rng};

    use super::*;

    /// How many key checks it takes, with the first so many of `count` responses wrong.
    fn checks(count: usize, wrong: usize) -> Option<usize> {
        let (rng, committee) =
            (&mut seeded_rng(1), Committee::new(32, Parties::first(count).unwrap()).unwrap());
        let z_hat = Vector::uniform(&Seed::random(rng), 1);
        let mut responses = shamir::deal(&z_hat, &committee, rng);
        responses
            .values_mut()
            .take(wrong)
            .for_each(|response| *response = Vector::uniform(&Seed::random(rng), 1));
        let (responses, mut search) =
            (responses.iter().map(|(&id, z_hat)| (id, z_hat)).collect(), Search::new(32));
        std::iter::from_fn(|| search.next(&responses))
            .position(|tried| tried.equals(&z_hat).into())
            .map(|index| index + 1)
    }

    #[test]
    fn wrong_responses_cost_few_key_checks() {
        let cases = [(45, 0), (45, 1), (45, 3), (45, 6), (36, 3), (33, 1), (34, 2)];
        assert_eq!(
            cases.map(|(count, wrong)| checks(count, wrong)),
            [Some(1), Some(1), Some(1), Some(1), Some(1), Some(33), None]
        );
    }
}
