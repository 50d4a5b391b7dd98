//! From the responses to a signature.
//!
//! Σλ_i·z_i minus the halves of the pad is a sharing of c·s1, and so gives one of s1. With that the two
//! retry by themselves, and a signer answers once. The sharing is erased when the request ends.

use std::{sync::Arc, time::SystemTime};

use tss_core::{
    ByParty, Channel, Digest, Error, Parties, Party, PartyId, Result, Session, codec::List,
};
use tss_garble::Garbled;
use tss_mldsa::{Signature, ring::Vector, threshold::MAX_HOLDERS};
use tss_mldsa_mpc::computation::{KeyCheck, SharedKey, Turn};
use tss_mpc::{Cost, Factory};

use crate::{ComputerKey, Pending, Response, search};

/// The hash of each z_i that one party has accepted.
pub(crate) type Holding = List<(PartyId, Digest), MAX_HOLDERS>;

/// How [`ComputerKey::finish`] ended.
#[derive(Debug)]
pub enum Outcome {
    /// The signature, verified.
    Signed(Signature),
    /// Too few right responses have come, and the window is still open.
    Waiting(Box<Pending>),
}

/// A sharing that has passed the key check.
pub(crate) struct Found {
    share: Vector,
    /// The first attempt and its key, unless a wrong sharing used up its check.
    first: Option<(Turn<Garbled>, SharedKey)>,
}

impl ComputerKey {
    /// Signs with the responses so far, between the two computation parties alone.
    ///
    /// Each shows the other those that it has accepted, so while the window is open at `now`, it is enough
    /// to give a response to either.
    pub fn finish(
        &self,
        session: Session,
        mut pending: Pending,
        now: SystemTime,
    ) -> Result<Party<Outcome>> {
        if pending.request().question.sharing != self.package.digest() {
            return Err(Error::misuse("this request is for another key or epoch"));
        }
        let (session, key) =
            (self.package.bind(session).bind("request", &pending.digest), self.clone());
        session.start("2pc finish", key.computer.id, &self.computer.pair.0, |channel| async move {
            let agreed = key.compare(&channel, &mut pending, now).await?;
            if let Some(found) = key.find_key(&channel, &mut pending, &agreed).await? {
                return key.sign_with(&channel, pending, found).await.map(Outcome::Signed);
            }
            let too_few =
                |closed| Error::invalid(format!("{closed}, with too few right responses"));
            pending.request().question.check_open(now).map_err(too_few)?;
            Ok(Outcome::Waiting(Box::new(pending)))
        })
    }

    /// The signers of whom both parties have accepted the same response.
    pub(crate) async fn compare(
        &self,
        channel: &Channel,
        pending: &mut Pending,
        now: SystemTime,
    ) -> Result<Parties> {
        let other = self.computer.other();
        let new = pending.answers.iter().filter(|(id, _)| !pending.shown.contains(**id));
        channel.send(
            "responses",
            other,
            &Vec::from_iter(new.map(|(_, (response, _))| response)),
        )?;
        for response in
            channel.receive::<List<Response, MAX_HOLDERS>>("responses", other).await?.iter()
        {
            // A signer can make one that only the other party accepts, so a refusal blames nobody.
            pending.accept(response, now).ok();
        }
        pending.shown = pending.answered();

        // One ciphertext could open to two values, under two keys.
        let mine: Holding =
            pending.answers.iter().map(|(&id, (_, z_hat))| (id, search::digest(z_hat))).collect();
        channel.send("holding", other, &mine)?;
        let theirs: Holding = channel.receive("holding", other).await?;
        Parties::new(mine.iter().filter(|held| theirs.contains(held)).map(|(id, _)| *id))
    }

    pub(crate) async fn find_key(
        &self,
        channel: &Channel,
        pending: &mut Pending,
        agreed: &Parties,
    ) -> Result<Option<Found>> {
        for index in 0.. {
            let responses: ByParty<_> =
                agreed.iter().map(|id| (id, &pending.answers[&id].1)).collect();
            let Some(z_hat) = pending.search.next(&responses) else { break };
            let (share, channel) = (pending.share(z_hat), &channel.child("check", index));
            if let Some((turn, check)) = pending.first.take() {
                if let Some(key) = check.run(&turn.engine, channel, &self.package, &share).await? {
                    return Ok(Some(Found { share, first: Some((turn, key)) }));
                }
            } else if self.is_key(channel, &share).await? {
                return Ok(Some(Found { share, first: None }));
            }
        }
        Ok(None)
    }

    /// A key check in a set-up of its own, which costs far less than an attempt.
    async fn is_key(&self, channel: &Channel, share: &Vector) -> Result<bool> {
        let mut factory = Factory::new(&channel.child("prepare", 0)).await?;
        factory.expect(KeyCheck::<Garbled>::cost(Cost { parties: 2 }));
        let check =
            KeyCheck::<Garbled>::prepare(&mut factory, self.package.level(), 1).await?.remove(0);
        Ok(check.run(&*factory.finish()?, channel, &self.package, share).await?.is_some())
    }

    pub(crate) async fn sign_with(
        &self,
        channel: &Channel,
        mut pending: Pending,
        Found { share, mut first }: Found,
    ) -> Result<Signature> {
        let mut last: Option<(Digest, Arc<SharedKey>)> = None;
        loop {
            let (turn, key) = match first.take() {
                Some((turn, key)) => (turn, Arc::new(key)),
                None => {
                    let (turn, check) = pending.turns.next(self, channel).await?;
                    // Each batch has its own MAC keys, so the sharing goes into each anew.
                    let key = match last.filter(|(batch, _)| *batch == turn.engine.id()) {
                        Some((_, key)) => key,
                        None => {
                            let key = check
                                .run(&turn.engine, &turn.channel(channel), &self.package, &share)
                                .await?;
                            turn.engine.require(key.is_some(), KeyCheck::<Garbled>::FAILURE)?;
                            Arc::new(key.expect("it was required"))
                        }
                    };
                    (turn, key)
                }
            };
            last = Some((turn.engine.id(), key.clone()));
            if let Some(signature) = turn.conclude(channel, &key, &self.package).await? {
                return Ok(signature);
            }
        }
    }
}
