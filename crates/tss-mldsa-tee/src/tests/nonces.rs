//! The nonce is exactly FIPS 204's, whatever the signers contribute.

use shake::{ExtendableOutput, Shake256, Update};
use tss_core::{Seed, StoredShare};
use tss_mldsa::{
    Mu, SigningKey,
    ring::Vector,
    threshold::{Holders, split},
};

use super::*;
use crate::sign::NonceSeed;

fn signature(run: Run) -> Vec<u8> {
    match run.results.into_values().next() {
        Some(Ok(Output::Signature(bytes))) => bytes,
        _ => panic!("no signature"),
    }
}

#[test]
fn given_the_same_y_the_signature_is_the_single_signer_s() {
    for level in Level::ALL {
        let (scheme, committee) =
            (MlDsaTee(level), Committee::new(3, ids([1, 2, 3, 4, 5])).unwrap());
        let machines = Cluster::new(&scheme, committee.holders(), 1).unwrap();
        let key = SigningKey::from_seed(level, &[4; 32].into());
        let holders = Holders::new(&committee, &machines.seat(id(1)).roster).unwrap();
        let shares = split(&key, &holders, &mut seeded_rng(1)).unwrap();
        let stored: ByParty<StoredShare> =
            shares.iter().map(|(&id, share)| (id, share.to_stored())).collect();
        let mut cluster = machines.restarted(&stored).unwrap();

        for round in 0..40u8 {
            let message = cluster.public_key().message(b"context", &[round]).unwrap();
            let (mu, rnd) = (Mu::try_from(&message).unwrap(), [round; 32]);
            // FIPS 204, algorithm 7, line 7: ρ″ = H(K ‖ rnd ‖ μ).
            let mut rho = [0; 64];
            Shake256::default()
                .chain(&key.to_expanded()[32..64])
                .chain(rnd)
                .chain(mu.0)
                .finalize_xof_into(&mut rho);
            let run = Run::with(
                &mut cluster,
                &Job::Sign(ids([2, 4, 5]), message),
                round.into(),
                |party| {
                    let mut kappas = (0..).step_by(level.l());
                    party.cheat("nonce", move |seed: &mut NonceSeed| {
                        *seed = (rho.into(), kappas.next().unwrap())
                    });
                },
            );
            assert_eq!(
                signature(run),
                key.sign_mu_with(&mu, &Seed::from(rnd)).as_bytes(),
                "{level}"
            );
        }
    }
}

/// z of an ML-DSA-44 signature: 1,024 fields of 18 bits after the 32 bytes of c̃.
fn z_of(signature: &[u8]) -> impl Iterator<Item = i32> {
    (0..1024).map(|index| {
        let bytes = signature[32 + 18 * index / 8..].first_chunk().unwrap();
        LEVEL.gamma1() - (u32::from_le_bytes(*bytes) >> (18 * index % 8) & ((1 << 18) - 1)) as i32
    })
}

fn assert_z_is_uniform(zero_contributors: Parties) {
    const BINS: usize = 128;

    let (mut cluster, mut all) = (cluster(), Vec::new());
    for seed in 0..400 {
        // No pads are ready, so these three make them among themselves.
        let job = sign(&cluster, ids([1, 2, 3]));
        all.extend(z_of(&signature(Run::with(&mut cluster, &job, seed, |party| {
            if zero_contributors.contains(party.id()) {
                party.cheat("contribution", |u: &mut Vector| *u = Vector::zero(u.len()));
            }
        }))));
    }
    let largest = LEVEL.gamma1() - LEVEL.beta() - 1;
    let (span, count) = (2 * largest as usize + 1, all.len() as f64);
    let by_size = |z: i32| (z + largest) as usize * BINS / span;
    let by_low_bits = |z: i32| z.rem_euclid(BINS as i32) as usize;
    for bin_of in [&by_size as &dyn Fn(i32) -> usize, &by_low_bits] {
        let mut bins = [0.0; BINS];
        all.iter().for_each(|&z| bins[bin_of(z)] += 1.0);
        let expected = count / BINS as f64;
        let chi_square: f64 = bins.iter().map(|seen| (seen - expected).powi(2) / expected).sum();
        // Its mean is 127, and its standard deviation 16.
        assert!((63.0..207.0).contains(&chi_square), "χ² = {chi_square}");
    }
    // A leak of c·s1 would show first at the edges.
    let at_edge = all.iter().filter(|z| z.abs() > largest - LEVEL.beta()).count() as f64;
    let expected = count * f64::from(2 * LEVEL.beta()) / span as f64;
    assert!(
        all.iter().all(|z| z.abs() <= largest)
            && (at_edge - expected).abs() < 4.0 * expected.sqrt()
    );
}

#[test]
fn the_accepted_z_is_uniform() {
    assert_z_is_uniform(Parties::default());
}

#[test]
fn the_accepted_z_is_uniform_when_all_but_one_signer_contribute_zeros() {
    assert_z_is_uniform(ids([1, 2]));
}
