//! A new key, or an old one, on its way from the computation to its holders.

use std::sync::Arc;

use tss_core::{Broadcast, Channel, Error, Identity, Parties, Result, Succession};
use tss_mldsa::{
    Level,
    ring::{Matrix, N, Packed, Vector},
    threshold::{Holders, LinearCheck, Package, Share, Testimony, Transfer},
};
use tss_mpc::{Cost, Engine, Factory, Interactive, Numbers, circuit::Circuit};

use super::{KeyCheck, constant, is_short_secret, map};

/// One party of a computation that holds s1.
pub struct Dealer {
    engine: Arc<Engine>,
    channel: Channel,
    /// NTT(s1), and then the spares of the linear check.
    secrets: Numbers,
    /// Without its combinations so far.
    testimony: Testimony,
}

impl Dealer {
    /// Draws a key with the distribution of FIPS 204's, among the parties of `channel`.
    pub async fn generate(channel: Channel, level: Level) -> Result<Self> {
        let (l, k, mut factory) = (level.l(), level.k(), Factory::new(&channel).await?);
        let secret = short_numbers(&mut factory, level, (l + k) * N).await?;
        let spares = factory.random_numbers(LinearCheck::SPARES * l * N).await?;
        let engine = factory.finish()?;

        let rho = channel.child("rho", 0).toss_coin().await?.0;
        let (a_hat, s1_hat) =
            (Matrix::expand(level, &rho), map(&secret.slice(0..l * N), l, Vector::ntt));
        let mut t = map(&s1_hat, k, |s1_hat| a_hat.times(s1_hat).inverse_ntt());
        t += &secret.slice(l * N..(l + k) * N);
        channel.fault_point("t", &mut t);
        let t =
            Packed::new(&Vector::from_coefficients(&engine.open_numbers(&channel, "t", &t).await?));
        let testimony = Testimony { rho, t, combinations: Packed::default() };
        Ok(Self { engine, channel, secrets: s1_hat.followed_by(&spares), testimony })
    }

    /// Takes in the key from an additive `share` of each party of `channel`, and checks it.
    pub async fn gather(channel: Channel, package: &Package, share: &Vector) -> Result<Self> {
        let (level, mut factory) = (package.level(), Factory::new(&channel).await?);
        factory.expect(KeyCheck::<Interactive>::cost(Cost { parties: factory.parties() }));
        let check = KeyCheck::<Interactive>::prepare(&mut factory, level, 1).await?.remove(0);
        let (width, spares) =
            (level.l() * N, factory.random_numbers(LinearCheck::SPARES * level.l() * N).await?);
        let engine = factory.finish()?;

        let key = check.run(&engine, &channel.child("key", 0), package, share).await?;
        let key = key.ok_or(Error::Unattributed(KeyCheck::<Interactive>::FAILURE))?;
        let secrets = key.secret_hat.slice(0..width).followed_by(&spares);
        Ok(Self { engine, channel, secrets, testimony: Testimony::on(package, Packed::default()) })
    }

    /// Deals the key to `holders`. Each of `dealers` passes itself, and any other party `None`. If the key
    /// is `old`, its shares are erased at the end.
    pub async fn hand_over(
        channel: &Channel,
        level: Level,
        (dealers, dealer): (&Parties, Option<Self>),
        (holders, identity): (&Holders, Option<&Identity>),
        old: Option<(&Package, Succession)>,
    ) -> Result<(Package, Option<Share>)> {
        let shares =
            dealer.as_ref().map(|dealer| Vector::from_coefficients(dealer.secrets.shares()));
        let transfer = Transfer::deal(channel, level, (dealers, shares), holders, identity).await?;
        let mut testimony = None;
        if let Some(Self { engine, channel, secrets, testimony: on_key }) = dealer {
            let combinations =
                map(&secrets, LinearCheck::SPARES * level.l(), |values| transfer.combine(values));
            let opened = engine.open_numbers(&channel, "combinations", &combinations).await?;
            testimony = Some(Testimony {
                combinations: Packed::new(&Vector::from_coefficients(&opened)),
                ..on_key
            });
        }
        transfer.finish(channel, testimony, old).await
    }
}

/// Exactly uniform in [−η, η], by rejection. Only which draws were rejected is opened.
async fn short_numbers(factory: &mut Factory, level: Level, count: usize) -> Result<Numbers> {
    let values = 2 * level.eta() as usize + 1;
    let bits = values.bit_width() as usize;
    let test = Circuit::new(bits, |g, bits| vec![is_short_secret(g, level, bits)]);
    // With the spares, about one key in a million needs a second draw.
    let draws = (count << bits) / values + 6 * count.isqrt();
    factory.expect(draws * test.ands() + Cost { parties: factory.parties() }.to_numbers(count));
    loop {
        let (drawn, channel) =
            (factory.random_bits(bits, draws).await?, factory.next_channel("secrets"));
        let is_short = factory.evaluate(&test, drawn.clone()).await?;
        let is_short = factory.engine().open_binary(&channel, "kept", &is_short).await?;
        let kept = Vec::from_iter((0..draws).filter(|&lane| is_short[lane] == 1));
        if let Some(kept) = kept.get(..count) {
            let mut numbers =
                factory.to_numbers(drawn.iter().map(|wire| wire.gather(kept)).collect()).await?;
            factory.engine().add_to_numbers(&mut numbers, &constant(-level.eta(), count));
            return Ok(numbers);
        }
    }
}
