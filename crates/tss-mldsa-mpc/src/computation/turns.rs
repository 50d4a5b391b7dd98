//! The signing loop. A turn starts with two rounds: the first party picks attempts, so that parallel
//! sessions never differ on them; and each says whether it has them, beside its shares of w1.

use std::sync::Arc;

use futures_util::{
    FutureExt,
    future::{try_join, try_join_all},
};
use tss_core::{Channel, Effect, Error, Result};
use tss_mldsa::{Mu, Signature, threshold::Package};
use tss_mpc::{Engine, Evaluator};

use super::{
    Committed, SharedKey, Stock, Supply,
    stock::{Pick, Taken},
};

/// The attempts that a signature makes when it finds none. They are enough two times in three.
const BATCH: usize = 5;

/// For batches that parallel sessions take.
const SPARE_BATCHES: usize = 8;

/// More than a full stock has batches, all of which a restart can lose.
const MAX_TURNS: u64 = 1024;

/// How far one signature has come.
#[derive(Debug)]
pub struct Turns {
    mu: Mu,
    abreast: usize,
    turns: u64,
    attempts: usize,
    batches: usize,
}

/// Attempts of one batch, bound to the message.
#[derive(Debug)]
pub struct Turn<E> {
    /// That of their batch.
    pub engine: Arc<Engine>,
    /// One or more.
    pub attempts: Vec<Committed<E>>,
    mu: Mu,
    number: u64,
}

/// Why a turn did not start.
enum Stop {
    /// A party has lost the batch, in a restart perhaps.
    Missing,
    Failed(Error),
}

impl Turns {
    /// For `mu`, with up to so many attempts `abreast`.
    pub fn new(mu: Mu, abreast: usize) -> Self {
        Self { mu, abreast, turns: 0, attempts: 0, batches: 0 }
    }

    /// Starts the next turn among the parties of `channel`, and makes a batch first if it must. Also returns
    /// what gives its first attempt the key.
    pub async fn next<S: Supply>(
        &mut self,
        supply: &S,
        channel: &Channel,
    ) -> Result<(Turn<S::Evaluator>, S::Key)> {
        let limit = supply.package().level().max_attempts();
        // A cheater could make every turn one that only makes or loses a batch.
        while self.attempts < limit
            && self.batches <= limit / BATCH + SPARE_BATCHES
            && self.turns < MAX_TURNS
        {
            let (channel, number) = (&channel.child("turn", self.turns), self.turns);
            self.turns += 1;
            let Some((pick, taken)) = self.choose(supply.stock(), channel).await? else {
                self.batches += 1;
                Stock::replenish(supply, &channel.child("prepare", 0), BATCH.max(self.abreast))
                    .await?;
                continue;
            };
            match self.commit::<S>(channel, &pick, taken).await {
                Ok((engine, attempts, key)) => {
                    self.attempts += attempts.len();
                    return Ok((Turn { engine, attempts, mu: self.mu, number }, key));
                }
                Err(Stop::Missing) => supply.stock().discard(channel.parties(), pick.batch),
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
        Err(Error::Unattributed("far more attempts failed than chance allows"))
    }

    /// The first party's pick, and those attempts if they are here.
    async fn choose<S: Supply>(
        &self,
        stock: &Stock<S>,
        channel: &Channel,
    ) -> Result<Option<(Pick, Option<Taken<S>>)>> {
        let (parties, leader) = (channel.parties(), channel.parties().as_slice()[0]);
        if channel.me() == leader {
            let (pick, taken) = stock.pick(parties, self.abreast).unzip();
            channel.peers().iter().try_for_each(|peer| channel.send("pick", peer, &pick))?;
            return Ok(pick.map(|pick| (pick, taken)));
        }
        let Some(pick) = channel.receive::<Option<Pick>>("pick", leader).await? else {
            return Ok(None);
        };
        if !(1..=self.abreast).contains(&pick.attempts.len()) {
            return Err(Error::malformed(leader));
        }
        let taken = stock.take(parties, &pick);
        Ok(Some((pick, taken)))
    }

    async fn commit<S: Supply>(
        &self,
        channel: &Channel,
        pick: &Pick,
        taken: Option<Taken<S>>,
    ) -> Result<(Arc<Engine>, Vec<Committed<S::Evaluator>>, S::Key), Stop> {
        let Some((engine, items)) = taken else {
            return confirm(channel, pick, false).await.and(Err(Stop::Missing));
        };
        channel.persist(Effect::Spend { pool: pick.batch, items: pick.attempts.clone() }).await;
        let (attempts, mut keys): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        let channels = abreast(channel, attempts.len());
        let commit = attempts
            .into_iter()
            .zip(&channels)
            .map(|(attempt, channel)| attempt.commit(&engine, channel, &self.mu));
        let commit =
            try_join_all(Vec::from_iter(commit)).map(|committed| committed.map_err(Stop::Failed));
        let ((), committed) = try_join(confirm(channel, pick, true), commit).await?;
        Ok((engine, committed, keys.swap_remove(0)))
    }
}

impl<E: Evaluator> Turn<E> {
    /// A channel for this turn alone.
    pub fn channel(&self, channel: &Channel) -> Channel {
        channel.child("turn", self.number)
    }

    /// The signature, if an attempt gives one. No z opens after the first that does.
    pub async fn conclude(
        self,
        channel: &Channel,
        key: &SharedKey,
        package: &Package,
    ) -> Result<Option<Signature>> {
        let channels = abreast(&self.channel(channel), self.attempts.len());
        let Self { engine, attempts, mu, .. } = self;
        let decide = attempts
            .into_iter()
            .zip(&channels)
            .map(|(attempt, channel)| attempt.decide(&engine, channel, key));
        for (accepted, channel) in
            try_join_all(Vec::from_iter(decide)).await?.into_iter().zip(&channels)
        {
            let Some(accepted) = accepted else { continue };
            if let Some(signature) = accepted.open(&engine, channel, package).await? {
                engine.require(
                    package.verifying_key().verify_mu(&mu, &signature).is_ok(),
                    "the signature is not valid",
                )?;
                return Ok(Some(signature));
            }
        }
        Ok(None)
    }
}

fn abreast(channel: &Channel, attempts: usize) -> Vec<Channel> {
    (0..attempts as u64).map(|index| channel.child("attempt", index)).collect()
}

/// Each party says which pick it heard, and whether it has those attempts.
async fn confirm(channel: &Channel, pick: &Pick, is_here: bool) -> Result<(), Stop> {
    channel.peers().iter().try_for_each(|peer| channel.send("ready", peer, &(pick, is_here)))?;
    let heard = channel.receive_all::<(Pick, bool)>("ready", &channel.peers()).await?;
    if heard.values().any(|(theirs, _)| theirs != pick) {
        return Err(Error::Unattributed("the parties heard different picks").into());
    }
    heard.values().all(|&(_, is_there)| is_there).ok_or(Stop::Missing)
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
