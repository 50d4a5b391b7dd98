//! A signer's side of signing.

use std::sync::Arc;

use tss_core::{Channel, Error, Parties, Party, Result, Session};
use tss_mldsa::{Mu, Signature, threshold::Challenge};

use super::{Order, Reply, Request, Responses, max_turns, pads_on_demand, terms};
use crate::{SignerKey, blame, link::Sealed, pool::SignerBatch};

impl SignerKey {
    /// Signs with `signers`, who are at least a threshold of holders and must all be up.
    ///
    /// Calling this is the approval of `mu`: the signer derives every challenge from it.
    pub fn sign(&self, session: Session, signers: &Parties, mu: &Mu) -> Result<Party<Signature>> {
        let (session, parties) =
            terms(session, self.package(), signers, self.signer.coordinator, mu)?;
        let (key, mu) = (self.clone(), *mu);
        session.start("sign", self.signer.id, &parties, |channel| async move {
            key.serve(&channel, &mu).await
        })
    }

    async fn serve(&self, channel: &Channel, mu: &Mu) -> Result<Signature> {
        let coordinator = self.signer.coordinator;
        let fault = |reason| Error::fault(coordinator, reason);
        let mut current: Option<Arc<SignerBatch>> = None;
        let mut answered = Vec::new();
        for turn in 0..=max_turns(self.package()) {
            let channel = &channel.child("turn", turn);
            match channel.receive("order", coordinator).await? {
                Order::Prepare => {
                    let link = self.signer.link(channel).await?;
                    current = Some(
                        self.make_batch(channel, &link, pads_on_demand(self.package(), channel))
                            .await?,
                    );
                }
                Order::Attempt { batch, request } => {
                    current = current.filter(|kept| kept.pads.batch() == batch);
                    current = current.or_else(|| self.pool.find(batch));
                    let mut reply: Reply = None;
                    if let Some(batch) = &current {
                        let (responses, challenges) =
                            self.respond(channel, batch, mu, request).await?;
                        (reply, answered) = (Some(responses), challenges);
                    }
                    channel.send("reply", coordinator, &reply)?;
                }
                Order::Blame(call) => {
                    let batch = current.ok_or(fault("it called for blame before any attempt"))?;
                    batch.link.open::<()>(channel, "blame", call)?;
                    self.pool.discard(batch.pads.batch());
                    return Err(blame::answer(channel, &batch, Some(&self.share)).await);
                }
                Order::Signature(bytes) => {
                    // An older signature on the same message is valid too, but not this session's.
                    let valid = |signature: &Signature| {
                        answered
                            .iter()
                            .any(|challenge: &Challenge| challenge.is_answered_by(signature))
                            && self.verifying_key().verify_mu(mu, signature).is_ok()
                    };
                    let signature = Signature::from_bytes(&bytes).ok().filter(valid);
                    return signature.ok_or(fault("its signature is not valid"));
                }
            }
        }
        Err(fault("it asked for more attempts than any signature needs"))
    }

    async fn respond(
        &self,
        channel: &Channel,
        batch: &SignerBatch,
        mu: &Mu,
        request: Sealed,
    ) -> Result<(Sealed, Vec<Challenge>)> {
        let level = self.package().level();
        let fault = |reason| Error::fault(batch.link.peer, reason);
        let receipt = request.receipt();
        let Request { first_pad, commitments } = batch.link.open(channel, "request", request)?;
        if commitments.iter().any(|w1| w1.0.len() != level.w1_len()) {
            return Err(fault("its commitment is malformed"));
        }
        let pads = batch.pads.take(first_pad..first_pad.saturating_add(commitments.len() as u32));
        let pads = pads.ok_or(fault("it asked for a pad that is spent or does not exist"))?;
        let challenges = Challenge::derive(level, mu, &commitments);
        let z_hat = pads.respond(channel, &self.share, &challenges).await;
        Ok((
            batch.link.seal(channel, "responses", Responses { request: receipt, z_hat }),
            challenges,
        ))
    }
}
