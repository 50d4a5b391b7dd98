//! One turn of the signing loop (FIPS 204, algorithm 7), with nobody holding y, w or a rejected z.
//!
//! Each step consumes the last, so a nonce meets one challenge, and z opens only after its verdict.

use tss_core::{Channel, Result};
use tss_mldsa::{
    Level, Mu, Signature, VerifyingKey,
    ring::{N, Scalar, Vector},
    threshold::{Challenge, Package, W1},
};
use tss_mpc::{
    BITS, Bits, Cost, Engine, Evaluator, Factory, Numbers, RangeCheck, circuit::Circuit,
};

use super::{SharedKey, constant, high_bits, lanes, map};

/// The most attempts that share their conversions. From five on, the edaBits need the smallest buckets.
const GROUP: usize = 8;

/// A shared nonce, with all that it takes to try it. It cannot be cloned:
///
/// ```compile_fail,E0599
/// # use tss_mldsa_mpc::computation::Attempt;
/// fn copy<E: Clone>(it: Attempt<E>) -> Attempt<E> {
///     it.clone()
/// }
/// ```
#[derive(Debug)]
pub struct Attempt<E> {
    level: Level,
    /// y, and then w = A·y.
    nonce: Numbers,
    w1: Vec<Bits>,
    check: RangeCheck<E>,
}

impl<E: Evaluator> Attempt<E> {
    /// The triples that so many take.
    pub fn cost(cost: Cost, level: Level, count: usize) -> usize {
        let (of_y, of_w, rounding) = (level.l() * N, level.k() * N, rounding(level).ands());
        let group = |count: usize| {
            cost.uniform(count * of_y, level.z_bits())
                + cost.to_bits_lazily(count * of_w)
                + count * (of_w * rounding + cost.range_check(of_y + of_w))
        };
        groups(count).map(group).sum()
    }

    /// Makes so many for `key`. They depend on no secret and no message.
    pub async fn prepare(
        factory: &mut Factory,
        key: &VerifyingKey,
        count: usize,
    ) -> Result<Vec<Self>> {
        let level = key.level();
        let (l, k, mut attempts) = (level.l(), level.k(), Vec::with_capacity(count));
        for count in groups(count) {
            // From (−γ1, γ1], as ExpandMask draws it.
            let mut y = factory.uniform(count * l * N, level.z_bits()).await?;
            factory.engine().add_to_numbers(&mut y, &constant(1 - level.gamma1(), count * l * N));
            let y = Vec::from_fn(count, |index| y.slice(index * l * N..(index + 1) * l * N));
            let w = Vec::from_iter(
                y.iter().map(|y| map(y, k, |y| key.a_hat().times(y.ntt()).inverse_ntt())),
            );

            let mut raised = w[1..].iter().fold(w[0].clone(), |all, w| all.followed_by(w));
            factory
                .engine()
                .add_to_numbers(&mut raised, &constant(level.gamma2() - 1, count * k * N));
            let raised = factory.to_bits_lazily(&raised).await?;
            let w1 = factory.evaluate(&rounding(level), raised).await?;

            let checks = factory.range_checks(&vec![(l + k) * N; count]).await?;
            attempts.extend(checks.into_iter().enumerate().map(|(index, check)| Self {
                level,
                nonce: y[index].followed_by(&w[index]),
                w1: w1.iter().map(|wire| wire.slice(index * k * N..(index + 1) * k * N)).collect(),
                check,
            }));
        }
        Ok(attempts)
    }

    /// Opens w1, in one round. The attempt must be durably spent by now.
    pub async fn commit(
        mut self,
        engine: &Engine,
        channel: &Channel,
        mu: &Mu,
    ) -> Result<Committed<E>> {
        channel.fault_point("nonce", &mut self.nonce);
        channel.fault_point("w1", &mut self.w1);
        let w1 = Vector::from_coefficients(&engine.open_binary(channel, "w1", &self.w1).await?);
        let challenge = Challenge::derive(self.level, mu, &[W1::encode(self.level, &w1)]).remove(0);
        Ok(Committed { level: self.level, nonce: self.nonce, w1, challenge, check: self.check })
    }
}

/// An attempt that is bound to one message.
#[derive(Debug)]
pub struct Committed<E> {
    level: Level,
    nonce: Numbers,
    w1: Vector,
    challenge: Challenge,
    check: RangeCheck<E>,
}

impl<E: Evaluator> Committed<E> {
    /// The commitment.
    pub fn w1(&self) -> W1 {
        W1::encode(self.level, &self.w1)
    }

    /// The challenge.
    pub fn challenge(&self) -> &Challenge {
        &self.challenge
    }

    /// Opens one bit: whether |z| < γ1 − β and |w − c·s2 − 2γ2·w1| < γ2 − β.
    pub async fn decide(
        self,
        engine: &Engine,
        channel: &Channel,
        key: &SharedKey,
    ) -> Result<Option<Accepted>> {
        let Self { level, mut nonce, w1, challenge, check } = self;
        let (l, k) = (level.l(), level.k());
        nonce +=
            &map(&key.secret_hat, l + k, |secret| challenge.c_hat().times(&secret).inverse_ntt());
        let mut z = nonce.slice(0..l * N);
        channel.fault_point("candidate", &mut z);

        let steps = Vector::combine(k, [(Scalar::new(-2 * i64::from(level.gamma2())), &*w1)]);
        engine.add_to_numbers(&mut nonce, &[&constant(0, l * N), &*lanes(&steps)].concat());
        let bounds = [(level.gamma1(), l), (level.gamma2(), k)]
            .map(|(gamma, polys)| constant(gamma - level.beta(), polys * N));
        let is_accepted = check.all_within(engine, channel, &nonce, &bounds.concat()).await?;
        Ok(is_accepted.then_some(Accepted { z, w1, challenge }))
    }
}

/// An attempt whose z may be seen.
#[derive(Debug)]
pub struct Accepted {
    z: Numbers,
    w1: Vector,
    challenge: Challenge,
}

impl Accepted {
    /// Opens z, in one round. About one in a hundred still gives no signature, for its hint.
    pub async fn open(
        mut self,
        engine: &Engine,
        channel: &Channel,
        package: &Package,
    ) -> Result<Option<Signature>> {
        channel.fault_point("z", &mut self.z);
        let z = Vector::from_coefficients(&engine.open_numbers(channel, "z", &self.z).await?);
        let mut r_hat = package.verifying_key().a_hat().times(z.clone().ntt());
        r_hat -= &self.challenge.c_hat().times(package.t_hat());
        Ok(self.challenge.sign_vartime(
            package.level(),
            &z,
            &self.w1,
            r_hat.inverse_ntt(),
            package.t0_hat(),
        ))
    }
}

fn rounding(level: Level) -> Circuit {
    Circuit::new(BITS, |g, raised| high_bits(g, level, raised))
}

/// As few as will do, and of nearly one size.
fn groups(count: usize) -> impl Iterator<Item = usize> {
    let groups = count.div_ceil(GROUP);
    (0..groups).map(move |group| (count + group) / groups)
}
