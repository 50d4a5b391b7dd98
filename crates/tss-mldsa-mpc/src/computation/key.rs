//! The secret key inside the computation.

use tss_core::{Broadcast, Channel, Result};
use tss_mldsa::{
    Level,
    ring::{N, Vector},
    threshold::Package,
};
use tss_mpc::{Cost, Engine, Evaluator, Factory, MAX_LANES, Numbers, RangeCheck};

use super::{constant, lanes, map};

/// A long vector passes each with a chance of a half at most.
const SUMS: usize = 128;

/// An s1 that has passed the key check, with its s2.
#[derive(Debug)]
pub struct SharedKey {
    /// NTT(s1), and then NTT(−s2).
    pub(super) secret_hat: Numbers,
}

/// Shows that what the parties put in is the key. It serves once.
///
/// A cheater could add δ to its share, and A·s1 + s2 = t would hold for another s2. But only the key is
/// short. The check bounds random sums of the coefficients of s1 and t − A·s1, so to pass it with δ ≠ 0
/// is to solve Module-SIS for A with a bound below 23,000. To forge a signature is to solve it for 2γ2.
#[derive(Debug)]
pub struct KeyCheck<E> {
    masks: Numbers,
    range: RangeCheck<E>,
}

impl<E: Evaluator> KeyCheck<E> {
    /// What it means when it fails.
    pub const FAILURE: &str = "the shares that were put in are not those of the key";

    /// The triples that one takes.
    pub fn cost(cost: Cost) -> usize {
        cost.range_check(SUMS)
    }

    /// Makes so many.
    pub async fn prepare(factory: &mut Factory, level: Level, count: usize) -> Result<Vec<Self>> {
        let mut checks = Vec::with_capacity(count);
        while checks.len() < count {
            let (count, width) = ((count - checks.len()).min(MAX_LANES / SUMS), level.l() * N);
            let masks = factory.random_numbers(count * width).await?;
            let ranges = factory.range_checks(&vec![SUMS; count]).await?.into_iter().enumerate();
            checks.extend(ranges.map(|(index, range)| Self {
                masks: masks.slice(index * width..(index + 1) * width),
                range,
            }));
        }
        Ok(checks)
    }

    /// The key, if the parties' additive shares sum to NTT(s1) of `package`. It opens that one bit.
    pub async fn run(
        self,
        engine: &Engine,
        channel: &Channel,
        package: &Package,
        share: &Vector,
    ) -> Result<Option<SharedKey>> {
        let (level, s1_hat) =
            (package.level(), &engine.input(channel, self.masks, &lanes(share)).await?);
        let mut minus_s2_hat =
            map(s1_hat, level.k(), |s1_hat| package.verifying_key().a_hat().times(s1_hat));
        let mut minus_t_hat = Vector::zero(level.k());
        minus_t_hat -= package.t_hat();
        engine.add_to_numbers(&mut minus_s2_hat, &lanes(&minus_t_hat));
        let secret_hat = s1_hat.followed_by(&minus_s2_hat);

        let secret = map(&secret_hat, level.l() + level.k(), Vector::inverse_ntt);
        let sums = secret.random_sums(SUMS, &channel.toss_coin().await?);
        let is_short = self
            .range
            .all_within(engine, channel, &sums, &constant(largest_sum(level) + 1, SUMS))
            .await?;
        Ok(is_short.then_some(SharedKey { secret_hat }))
    }
}

/// No key ever fails, so the check shows nothing about it.
fn largest_sum(level: Level) -> i32 {
    ((level.l() + level.k()) * N) as i32 * level.eta()
}
