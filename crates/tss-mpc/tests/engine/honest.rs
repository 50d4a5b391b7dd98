//! What the engine computes.

use std::collections::BTreeSet;

use tss_core::{Channel, Error, Result};
use tss_mpc::{Cost, Factory, Interactive, MAX_LANES, MODULUS};
use tss_sim::Network;

use crate::parties;

fn run<T: Send + PartialEq, F>(count: usize, protocol: impl Fn(Channel) -> F) -> T
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    let mut outputs = Vec::from_iter(
        Network::new().run(parties(count, protocol)).outputs().unwrap().into_values(),
    );
    outputs.dedup();
    assert_eq!(outputs.len(), 1, "the parties agree");
    outputs.remove(0)
}

#[test]
fn conversions_keep_the_number_and_edabits_are_uniform() {
    const LANES: usize = 1000;
    for count in [2, 3, 4] {
        let [numbers, binary, lazy, back] = run(count, |channel| async move {
            let (mut factory, cost) = (Factory::new(&channel).await?, Cost { parties: count });
            factory
                .expect(cost.to_bits(LANES) + cost.to_bits_lazily(LANES) + cost.to_numbers(LANES));
            let (numbers, bits) = factory.edabits(LANES).await?;
            let (lazy, back) =
                (factory.to_bits_lazily(&numbers).await?, factory.to_numbers(bits.clone()).await?);
            let engine = factory.finish()?;
            Ok([
                engine.open_numbers(&channel, "numbers", &numbers).await?,
                engine.open_binary(&channel, "bits", &bits).await?,
                engine.open_binary(&channel, "lazy", &lazy).await?,
                engine.open_numbers(&channel, "back", &back).await?,
            ])
        });
        assert!(
            numbers == binary
                && numbers == back
                && lazy.iter().map(|n| n % MODULUS).eq(numbers.iter().copied())
        );
        assert_balanced(&numbers, 23);
    }
}

fn assert_balanced(numbers: &[u32], bits: usize) {
    for bit in 0..32 {
        let ones = numbers.iter().filter(|&number| number >> bit & 1 == 1).count();
        let (expected, slack) =
            if bit < bits { (numbers.len() / 2, 5 * numbers.len().isqrt() / 2) } else { (0, 0) };
        assert!(
            ones.abs_diff(expected) <= slack,
            "bit {bit} is set in {ones} of {}",
            numbers.len()
        );
    }
}

#[test]
fn uniform_numbers_fill_their_range() {
    for (count, bits) in [(2, 20), (3, 18)] {
        let numbers = run(count, |channel| async move {
            let mut factory = Factory::new(&channel).await?;
            let numbers = factory.uniform(4000, bits).await?;
            factory.finish()?.open_numbers(&channel, "numbers", &numbers).await
        });
        assert!(numbers.len() == 4000 && BTreeSet::from_iter(&numbers).len() > 3900);
        assert_balanced(&numbers, bits);
    }
}

/// It spans two batches with buckets of three, and several messages of each kind.
#[test]
fn every_triple_of_a_large_run_is_right() {
    let [a, b, product] = run(2, |channel| async move {
        let mut factory = Factory::new(&channel).await?;
        let mut triples = factory.triples(1, 560_001).await?.remove(0);
        let opened = factory
            .finish()?
            .open_bits(&channel, "triples", &triples.parts_mut().map(|bits| bits.clone()))
            .await?;
        Ok(<[Vec<u8>; 3]>::try_from(opened).unwrap())
    });
    assert!(a.iter().zip(&b).map(|(a, b)| a & b).eq(product));
    assert_balanced(
        &Vec::from_iter(a.iter().zip(&b).map(|(a, b)| u32::from(a | b << 1 | (a ^ b) << 2))),
        3,
    );
}

#[test]
fn a_range_check_turns_on_one_lane_at_either_bound() {
    let cases = [
        (0, true),
        (99, true),
        (100, false),
        (MODULUS - 99, true),
        (MODULUS - 100, false),
        (MODULUS / 2, false),
    ];
    for count in [2, 3] {
        let verdicts = run(count, |channel| async move {
            let mut factory = Factory::new(&channel).await?;
            let (checks, masks) = (
                factory.range_checks::<Interactive>(&[70; 6]).await?,
                factory.random_numbers(6 * 70).await?,
            );
            let (engine, mut verdicts) = (factory.finish()?, Vec::new());
            for (index, (check, (value, _))) in checks.into_iter().zip(cases).enumerate() {
                let (channel, mut values) = (channel.child("case", index as u64), [1; 70]);
                values[13 * index] = if channel.me().get() == 4 { value } else { 0 };
                let values = engine
                    .input(&channel, masks.slice(70 * index..70 * (index + 1)), &values)
                    .await?;
                verdicts.push(check.all_within(&engine, &channel, &values, &[100; 70]).await?);
            }
            Ok(verdicts)
        });
        assert_eq!(verdicts, cases.map(|(_, verdict)| verdict));
    }
}

#[test]
fn misuse_is_refused() {
    let errors = run(2, |channel| async move {
        let mut factory = Factory::new(&channel).await?;
        let masks = factory.random_numbers(1).await?;
        Ok([
            factory.engine().input(&channel, masks, &[1]).await.err(),
            factory.edabits(MAX_LANES + 1).await.err(),
        ])
    });
    let reasons = [
        "a secret may enter only once the factory has finished",
        "a conversion takes 1 to 32768 lanes, not 32769",
    ];
    assert_eq!(errors, reasons.map(|reason| Some(Error::misuse(reason))));
}
