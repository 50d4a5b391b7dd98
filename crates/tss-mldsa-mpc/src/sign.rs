//! Signing, in turns of eight rounds and one more for z.
//!
//! | Round | Message |
//! |---|---|
//! | 1 | The first signer picks attempts, so that parallel sessions never differ on them |
//! | 2 | Whether each has them, and its shares of w1 |
//! | 3 | The masked values of both range checks |
//! | 4 to 6 | The layers of the comparisons |
//! | 7, 8 | The masked fold, and the verdict |
//! | 9 | z, if it was accepted |

use futures_util::{
    FutureExt,
    future::{try_join, try_join_all},
};
use tss_core::{Channel, Effect, Error, Parties, Party, Result, Session};
use tss_mldsa::{Mu, Signature};

use crate::{
    MAX_STOCK_BYTES, SignerKey,
    signer::check_size,
    stock::{Pick, Taken, attempt_bytes},
};

/// The attempts that a signature makes when it finds none. They are enough two times in three.
const BATCH: usize = 5;

/// For batches that parallel sessions take.
const SPARE_TURNS: usize = 8;

/// More than a full stock has batches.
const MAX_TURNS: u64 = 1024;

const MAX_ABREAST: usize = 16;

/// Why a turn ended early.
enum Stop {
    /// A signer has lost the batch, in a restart perhaps.
    Missing,
    Failed(Error),
}

impl SignerKey {
    /// Signs `mu` among `signers`. Calling this is this signer's approval of the message.
    ///
    /// It uses the attempts that exactly these signers have [`prepare`](Self::prepare)d, and makes more
    /// if it must. A failed check retires their batch, and the next signature makes another.
    pub fn sign(&self, session: Session, signers: &Parties, mu: &Mu) -> Result<Party<Signature>> {
        let session = self.terms(session, signers)?.bind("message", &mu.0[..]);
        let (key, mu) = (self.clone(), *mu);
        let session = session.bind("attempts abreast", &(self.abreast as u64));
        session.start("mpc sign", self.signer.id, signers, |channel| async move {
            key.run(&channel, &mu).await
        })
    }

    /// Makes so many `attempts` ahead of time, for exactly these `signers`. A signature takes four or five
    /// on average. It reports its [`Progress`](tss_core::Progress).
    pub fn prepare(
        &self,
        session: Session,
        signers: &Parties,
        attempts: usize,
    ) -> Result<Party<()>> {
        let session = self.terms(session, signers)?.bind("number of attempts", &(attempts as u64));
        let most = MAX_STOCK_BYTES / attempt_bytes(self.package().level(), signers);
        if !(1..=most).contains(&(attempts as u64)) {
            return Err(Error::misuse(format!(
                "these signers can keep 1 to {most} attempts, not {attempts}"
            )));
        }
        let Self { signer, share, stock, .. } = self.clone();
        session.start("mpc prepare", signer.id, signers, |channel| async move {
            stock.replenish(&channel, &share, attempts).await
        })
    }

    /// How many attempts are ready here for `signers`.
    pub fn attempts(&self, signers: &Parties) -> usize {
        self.stock.left(signers)
    }

    /// The same key, which tries up to 16 attempts in the rounds of one. That saves trips on a slow link,
    /// and wastes the attempts after the first that is accepted. All signers must choose alike.
    pub fn abreast(self, attempts: usize) -> Result<Self> {
        let refused = || {
            Error::misuse(format!("1 to {MAX_ABREAST} attempts can run abreast, not {attempts}"))
        };
        (1..=MAX_ABREAST)
            .contains(&attempts)
            .then_some(Self { abreast: attempts, ..self })
            .ok_or_else(refused)
    }

    fn terms(&self, session: Session, signers: &Parties) -> Result<Session> {
        self.package().committee().check_quorum(signers)?;
        check_size(signers.len())?;
        Ok(self.package().bind(session))
    }

    async fn run(&self, channel: &Channel, mu: &Mu) -> Result<Signature> {
        let (limit, mut tried, mut idle) = (self.package().level().max_attempts(), 0, 0);
        for turn in 0.. {
            // A cheater could make every turn one that only makes a batch.
            if tried >= limit || idle > limit / BATCH + SPARE_TURNS {
                break;
            }
            let channel = &channel.child("turn", turn);
            let Some((pick, taken)) = self.choose(channel).await? else {
                self.stock
                    .replenish(&channel.child("prepare", 0), &self.share, BATCH.max(self.abreast))
                    .await?;
                idle += 1;
                continue;
            };
            match self.turn(channel, mu, &pick, taken).await {
                Ok(Some(signature)) => return Ok(signature),
                Ok(None) => tried += pick.attempts.len(),
                // Losing a batch costs nothing, and a restart can lose many.
                Err(Stop::Missing) if turn < MAX_TURNS => {
                    self.stock.discard(channel.parties(), pick.batch)
                }
                Err(Stop::Missing) => break,
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
        Err(Error::Unattributed("far more attempts failed than chance allows"))
    }

    /// The first signer's pick, and those attempts if they are here.
    async fn choose(&self, channel: &Channel) -> Result<Option<(Pick, Option<Taken>)>> {
        let (signers, leader) = (channel.parties(), channel.parties().as_slice()[0]);
        if channel.me() == leader {
            let (pick, taken) = self.stock.pick(signers, self.abreast).unzip();
            channel.peers().iter().try_for_each(|peer| channel.send("pick", peer, &pick))?;
            return Ok(pick.map(|pick| (pick, taken)));
        }
        let Some(pick) = channel.receive::<Option<Pick>>("pick", leader).await? else {
            return Ok(None);
        };
        if !(1..=self.abreast).contains(&pick.attempts.len()) {
            return Err(Error::malformed(leader));
        }
        let taken = self.stock.take(signers, &pick);
        Ok(Some((pick, taken)))
    }

    async fn turn(
        &self,
        channel: &Channel,
        mu: &Mu,
        pick: &Pick,
        taken: Option<Taken>,
    ) -> Result<Option<Signature>, Stop> {
        let Some(Taken { engine, key, attempts }) = taken else {
            return confirm(channel, pick, false).await.and(Err(Stop::Missing));
        };
        channel.persist(Effect::Spend { pool: pick.batch, items: pick.attempts.clone() }).await;
        let channels =
            Vec::from_iter((0..attempts.len() as u64).map(|index| channel.child("attempt", index)));
        let commit = attempts
            .into_iter()
            .zip(&channels)
            .map(|(attempt, channel)| attempt.commit(&engine, channel, mu));
        let commit = try_join_all(commit).map(|committed| committed.map_err(Stop::Failed));
        let ((), committed) = try_join(confirm(channel, pick, true), commit).await?;

        let decide = committed
            .into_iter()
            .zip(&channels)
            .map(|(attempt, channel)| attempt.decide(&engine, channel, &key));
        for (accepted, channel) in try_join_all(decide).await?.into_iter().zip(&channels) {
            let Some(accepted) = accepted else { continue };
            if let Some(signature) = accepted.open(&engine, channel, self.package()).await? {
                engine.require(
                    self.verifying_key().verify_mu(mu, &signature).is_ok(),
                    "the signature is not valid",
                )?;
                return Ok(Some(signature));
            }
        }
        Ok(None)
    }
}

/// Each signer says which pick it heard, and whether it has those attempts.
async fn confirm(channel: &Channel, pick: &Pick, is_here: bool) -> Result<(), Stop> {
    channel.peers().iter().try_for_each(|peer| channel.send("ready", peer, &(pick, is_here)))?;
    let heard = channel.receive_all::<(Pick, bool)>("ready", &channel.peers()).await?;
    if heard.values().any(|(theirs, _)| theirs != pick) {
        return Err(Error::Unattributed("the signers heard different picks").into());
    }
    heard.values().all(|&(_, is_there)| is_there).then_some(()).ok_or(Stop::Missing)
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
