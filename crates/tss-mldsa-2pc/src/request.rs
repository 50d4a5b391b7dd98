//! The computation parties agree on a pad, open the first attempt's w1, and each vouches for the request.

use std::{sync::Arc, time::SystemTime};

use tss_core::{Channel, Digest, Error, Parties, Party, Result, Session, codec::List};
use tss_mldsa::{
    Mu,
    threshold::{MAX_HOLDERS, SpentPads},
};
use tss_mldsa_mpc::computation::{Stock, Turns};

use crate::{
    ComputerKey, Pending, Request,
    files::{Question, Tag, seconds, tag},
    pads::ComputerBatch,
};

/// A batch, and a pad in it.
pub(crate) type Choice = (Digest, u32);

/// More than a pool has batches, all of which a restart can lose.
const MAX_CHOICES: u64 = 100;

impl ComputerKey {
    /// Starts a signature on `mu`, between the two computation parties alone. Any threshold of `signers`
    /// may answer until `closes`. Calling this is this party's consent to ask them.
    ///
    /// It uses up a pad and an attempt, even if nobody answers.
    pub fn request(
        &self,
        session: Session,
        signers: &Parties,
        mu: &Mu,
        closes: SystemTime,
    ) -> Result<Party<Pending>> {
        self.package.committee().check_quorum(signers)?;
        let session = self
            .package
            .bind(session)
            .bind("message", &mu.0[..])
            .bind("signers", signers)
            .bind("window", &seconds(closes));
        let (key, signers, mu) = (self.clone(), signers.clone(), *mu);
        session.start("2pc request", key.computer.id, &self.computer.pair.0, |channel| async move {
            let none = || {
                Error::misuse(format!(
                    "no pad is left for {signers}: make more, as after a restart"
                ))
            };
            let pad = key.choose_pad(&channel, &signers).await?.ok_or_else(none)?;
            key.ask(&channel, pad, &signers, mu, Some(seconds(closes))).await
        })
    }

    /// Garbles until so many `attempts` are ready, between the two computation parties alone. A signature
    /// takes four or five on average. Run this in the background: signing goes on meanwhile, and garbles
    /// for itself if it finds none.
    pub fn refill(&self, session: Session, attempts: usize) -> Result<Party<()>> {
        let (key, pair) = (self.clone(), &self.computer.pair.0);
        Stock::<Self>::check_size(&self.package, pair, attempts)?;
        let session = self.package.bind(session).bind("number of attempts", &(attempts as u64));
        session.start("2pc refill", key.computer.id, pair, |channel| async move {
            let mine = attempts.saturating_sub(key.attempts()) as u32;
            channel.send("lacking", key.computer.other(), &mine)?;
            let theirs: u32 = channel.receive("lacking", key.computer.other()).await?;
            key.garble(&channel, attempts.min(mine.max(theirs) as usize)).await
        })
    }

    pub(crate) async fn garble(&self, channel: &Channel, attempts: usize) -> Result<()> {
        if attempts == 0 {
            Ok(())
        } else {
            Stock::replenish(self, &channel.child("attempts", 0), attempts).await
        }
    }

    /// A pad that both have taken and spent, unless there is none.
    pub(crate) async fn choose_pad(
        &self,
        channel: &Channel,
        signers: &Parties,
    ) -> Result<Option<(Arc<ComputerBatch>, SpentPads)>> {
        let other = self.computer.other();
        for channel in (0..MAX_CHOICES).map(|turn| channel.child("pad", turn)) {
            let taken = if self.computer.index() == 0 {
                let taken = self
                    .usable(signers)
                    .into_iter()
                    .find_map(|batch| Some((batch.pads.take_next(1)?, batch)));
                channel.send(
                    "choice",
                    other,
                    &taken.as_ref().map(|(pad, batch)| (batch.pads.batch(), pad.items().start)),
                )?;
                let Some((pad, batch)) = taken else { return Ok(None) };
                if !channel.receive::<bool>("has it", other).await? {
                    self.pads.discard(batch.pads.batch());
                    continue;
                }
                Some((batch, pad))
            } else {
                let Some((batch, pad)) = channel.receive::<Option<Choice>>("choice", other).await?
                else {
                    return Ok(None);
                };
                let taken = self.pads.find(batch).and_then(|batch| {
                    Some((batch.clone(), batch.pads.take(pad..pad.saturating_add(1))?))
                });
                channel.send("has it", other, &taken.is_some())?;
                taken
            };
            if let Some((_, pad)) = &taken {
                channel.persist(pad.effect()).await;
                return Ok(taken);
            }
        }
        Err(Error::fault(other, "it named more batches of pads than a pool can hold"))
    }

    pub(crate) async fn ask(
        &self,
        channel: &Channel,
        (batch, pad): (Arc<ComputerBatch>, SpentPads),
        signers: &Parties,
        mu: Mu,
        closes: Option<u64>,
    ) -> Result<Pending> {
        let mut turns = Turns::new(mu, 1);
        // The responses give c·s1. One challenge in 30,000 has no inverse, and could not give s1.
        let (first, inverse) = loop {
            let (turn, check) = turns.next(self, channel).await?;
            if let Some(inverse) = turn.attempts[0].challenge().c_hat().invert_vartime() {
                break ((turn, check), inverse);
            }
        };
        let (sharing, w1) = (self.package.digest(), first.0.attempts[0].w1());
        let question = Question {
            sharing,
            batch: batch.pads.batch(),
            pad: pad.items().start,
            mu: mu.0[..].into(),
            w1,
            closes,
        };

        let (asked, digest, other) = (
            signers.filter(|id| batch.keys.contains_key(&id)),
            question.digest(),
            self.computer.other(),
        );
        let mine: List<Tag, MAX_HOLDERS> =
            asked.iter().map(|id| tag(&batch.keys[&id].tags, "request", &digest)).collect();
        channel.send("tags", other, &mine)?;
        let theirs: List<Tag, MAX_HOLDERS> = channel.receive("tags", other).await?;
        (theirs.len() == mine.len()).ok_or(Error::malformed(other))?;
        let [of_first, of_second] =
            if self.computer.index() == 0 { [mine, theirs] } else { [theirs, mine] };
        let tags = asked
            .iter()
            .enumerate()
            .map(|(place, id)| (id, [of_first[place], of_second[place]]))
            .collect();
        Ok(Pending::new(self, Request { question, tags }, (batch, pad), inverse, turns, first))
    }
}
