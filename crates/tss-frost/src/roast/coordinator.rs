//! Starting attempts as signers become ready.

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tss_core::{ByParty, Bytes, Error, Parties, PartyId, Result};

use super::{Answer, Run};
use crate::{
    Commitment, CommitmentList, Round, Signature, SignatureShare, Suite, round::WRONG_SHARE,
};

pub(super) struct Coordinator<'a, S: Suite> {
    run: Run<'a, S>,
    /// In the order in which they became ready.
    ready: Vec<Ready<S>>,
    awaited: FuturesUnordered<BoxFuture<'a, (Asked, Result<Answer<S>>)>>,
    attempts: Vec<Attempt<'a, S>>,
    culprits: &'a mut Vec<PartyId>,
    /// Why each signer that dropped out did so.
    errors: Vec<Error>,
}

/// A signer who owes no share.
struct Ready<S: Suite> {
    id: PartyId,
    commitment: Commitment<S>,
    /// How many requests it has had.
    turn: u64,
    is_from_stock: bool,
}

/// A signer whose first commitment or whose share is awaited.
struct Asked {
    id: PartyId,
    next_turn: u64,
    attempt: Option<usize>,
    may_have_lost_nonces: bool,
}

struct Attempt<'a, S: Suite> {
    round: Round<'a, S>,
    shares: ByParty<SignatureShare<S>>,
}

impl<'a, S: Suite> Coordinator<'a, S> {
    pub(super) fn new(run: Run<'a, S>, culprits: &'a mut Vec<PartyId>) -> Self {
        let (mut ready, awaited) = (Vec::new(), FuturesUnordered::new());
        for id in &run.signers.without(run.roast.me) {
            if let Some(commitment) = run.roast.stock.take_commitment(id) {
                ready.push(Ready { id, commitment, turn: 0, is_from_stock: true });
                continue;
            }
            let asked = Asked { id, next_turn: 0, attempt: None, may_have_lost_nonces: false };
            let first = run.channel.receive("commitment", id);
            awaited.push(first.map(|first| (asked, first.map(|next| (None, next)))).boxed());
        }
        Self { run, ready, awaited, attempts: Vec::new(), culprits, errors: Vec::new() }
    }

    pub(super) async fn run(mut self) -> Result<Signature<S>> {
        // A coordinator who signs is always ready.
        let threshold = self.run.roast.group.package().committee().threshold();
        let needed = threshold - usize::from(self.run.signers.contains(self.run.roast.me));
        while self.ready.len() + self.awaited.len() >= needed {
            if self.ready.len() >= needed {
                self.start_attempt(needed)?;
            } else if let Some((asked, answer)) = self.awaited.next().await {
                match answer.and_then(|answer| self.accept(&asked, answer)) {
                    // All other shares are checked, so only a faulty device of our own can fail here.
                    Ok(Some(aggregated)) => return aggregated,
                    Ok(None) => {}
                    Err(error) => {
                        self.culprits.extend(error.culprits());
                        self.errors.push(error);
                    }
                }
            }
        }
        Err(match self.culprits[..] {
            [_, _, ..] => {
                Error::fault(Parties::new(self.culprits.clone())?, "it sent a bad answer")
            }
            _ => Error::first_hand(self.errors).expect("a signer dropped out"),
        })
    }

    fn start_attempt(&mut self, needed: usize) -> Result<()> {
        let Run { roast, channel, signers, message, .. } = self.run;
        let chosen: Vec<_> = self.ready.drain(..needed).collect();
        let own = signers.contains(roast.me).then(|| roast.cosigner()?.pledge(&mut channel.rng()));
        let own = own.transpose()?;
        let mut list: CommitmentList<S> = chosen.iter().map(|r| (r.id, r.commitment)).collect();
        list.0.extend(own.iter().map(|pledge| (roast.me, *pledge.commitment())));
        let mut sent = list.clone();
        channel.fault_point("list", &mut sent);

        let (request, attempt) = (Bytes::from(sent.to_bytes()), Some(self.attempts.len()));
        for Ready { id, turn, is_from_stock, .. } in chosen {
            let channel = self.run.turn(roast.me, turn);
            channel.send("request", id, &request)?;
            let asked =
                Asked { id, next_turn: turn + 1, attempt, may_have_lost_nonces: is_from_stock };
            self.awaited.push(async move { (asked, channel.receive("answer", id).await) }.boxed());
        }
        let round = roast.group.round(list, message)?;
        let own = own.map(|pledge| Ok((roast.me, pledge.respond(&round)?)));
        let shares = own.into_iter().collect::<Result<_>>()?;
        self.attempts.push(Attempt { round, shares });
        Ok(())
    }

    /// Aggregates if this answer completes an attempt.
    fn accept(
        &mut self,
        asked: &Asked,
        (share, next): Answer<S>,
    ) -> Result<Option<Result<Signature<S>>>> {
        let id = asked.id;
        match (asked.attempt.map(|index| &mut self.attempts[index]), share) {
            (None, _) => {}
            (Some(Attempt { round, shares }), Some(share)) if round.verify_share(id, &share) => {
                shares.insert(id, share);
                if shares.len() == round.list().0.len() {
                    return Ok(Some(round.aggregate(shares)));
                }
            }
            (Some(_), None) if asked.may_have_lost_nonces => self.run.roast.stock.forget(id),
            (Some(_), _) => return Err(Error::fault(id, WRONG_SHARE)),
        }
        self.ready.push(Ready {
            id,
            commitment: next,
            turn: asked.next_turn,
            is_from_stock: false,
        });
        Ok(None)
    }
}
