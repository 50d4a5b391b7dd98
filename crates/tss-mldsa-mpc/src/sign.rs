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

use std::sync::Arc;

use tss_core::{Channel, Error, Parties, Party, Result, Session};
use tss_mldsa::{Mu, Signature, threshold::Package};
use tss_mpc::{Engine, Interactive};

use crate::{
    SignerKey,
    computation::{KeyCheck, SharedKey, Stock, Supply, Turns},
    signer::check_size,
};

const MAX_ABREAST: usize = 16;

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
            let mut turns = Turns::new(mu, key.abreast);
            loop {
                let (turn, shared) = turns.next(&key, &channel).await?;
                if let Some(signature) = turn.conclude(&channel, &shared, key.package()).await? {
                    return Ok(signature);
                }
            }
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
        Stock::<Self>::check_size(self.package(), signers, attempts)?;
        let key = self.clone();
        session.start("mpc prepare", key.signer.id, signers, |channel| async move {
            Stock::replenish(&key, &channel, attempts).await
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
}

/// The signers put the key in once for each batch.
impl Supply for SignerKey {
    type Evaluator = Interactive;
    type Key = Arc<SharedKey>;
    const BITS: usize = 124;

    fn package(&self) -> &Package {
        self.share.package()
    }

    fn stock(&self) -> &Stock<Self> {
        &self.stock
    }

    fn key_checks(_attempts: usize) -> usize {
        1
    }

    async fn keys(
        &self,
        engine: &Engine,
        channel: &Channel,
        mut checks: Vec<KeyCheck<Interactive>>,
        attempts: usize,
    ) -> Result<Vec<Self::Key>> {
        let share = self.share.additive(channel.parties());
        let key = checks.remove(0).run(engine, channel, self.package(), &share).await?;
        engine.require(key.is_some(), KeyCheck::<Interactive>::FAILURE)?;
        let key = Arc::new(key.expect("it was required"));
        Ok(vec![key; attempts])
    }
}
