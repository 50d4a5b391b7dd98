//! The enclave's side of signing.

use std::sync::Arc;

use subtle::Choice;
use tss_core::{ByParty, Channel, Error, Parties, Party, Result, Seed, Session};
use tss_mldsa::{
    Mu, Signature,
    ring::{Packed, Poly, Vector},
    threshold::{Attempt, Challenge, SpentPads, shamir},
};
use zeroize::Zeroizing;

use super::{ATTEMPTS, Order, Reply, Request, Responses, pads_on_demand, terms};
use crate::{
    EnclaveKey,
    blame::{self, Dispute},
    pool::EnclaveBatch,
};

/// ρ″ and κ for ExpandMask.
pub(crate) type NonceSeed = (Zeroizing<[u8; 64]>, u16);

/// How one round trip ended.
enum Turn {
    Accepted(Signature),
    Rejected,
    Disputed(Dispute),
    /// These signers no longer have the batch.
    Lost(Parties),
}

impl EnclaveKey {
    /// The coordinator's side of [`SignerKey::sign`](crate::SignerKey::sign).
    pub fn sign(&self, session: Session, signers: &Parties, mu: &Mu) -> Result<Party<Signature>> {
        let (session, parties) = terms(session, &self.package, signers, self.enclave.id, mu)?;
        let (key, mu) = (self.clone(), *mu);
        session.start("sign", self.enclave.id, &parties, |channel| async move {
            key.coordinate(&channel, &mu).await
        })
    }

    async fn coordinate(&self, channel: &Channel, mu: &Mu) -> Result<Signature> {
        let mut turns = 0..;
        let mut next_turn = || channel.child("turn", turns.next().expect("there is no end"));
        let (mut attempts, mut trust_pool) = (0, true);
        while attempts < self.package.level().max_attempts() {
            let pooled = trust_pool.then(|| self.pool.draw(&channel.peers(), ATTEMPTS)).flatten();
            let is_fresh = pooled.is_none();
            let (batch, pads) = match pooled {
                Some(drawn) => drawn,
                None => self.prepare_on_demand(&next_turn()).await?,
            };
            let count = pads.items().len();
            match self.attempt(&next_turn(), &batch, pads, mu).await? {
                Turn::Accepted(signature) => {
                    self.verifying_key().verify_mu(mu, &signature)?;
                    order_all(&next_turn(), &Order::Signature(signature.as_bytes().into()))?;
                    return Ok(signature);
                }
                Turn::Rejected => (attempts, trust_pool) = (attempts + count, true),
                Turn::Disputed(dispute) => {
                    self.pool.discard(batch.pads.batch());
                    return Err(call_for_blame(&next_turn(), &batch, dispute).await);
                }
                Turn::Lost(signers) if is_fresh => {
                    return Err(Error::fault(signers, "it denies the pads that it has just made"));
                }
                Turn::Lost(signers) => {
                    self.pool.forget(&signers, self.package.committee().threshold());
                    trust_pool = false;
                }
            }
        }
        Err(Error::Unattributed("every attempt was rejected, which is all but impossible"))
    }

    async fn prepare_on_demand(&self, channel: &Channel) -> Result<(Arc<EnclaveBatch>, SpentPads)> {
        order_all(channel, &Order::Prepare)?;
        let links = self.enclave.link(channel, |id| self.package.holders().identity(id)).await?;
        let reserve = |batch: &Arc<EnclaveBatch>| {
            (batch.clone(), batch.pads.take_next(ATTEMPTS).expect("the batch is new"))
        };
        self.make_batch(channel, &links, pads_on_demand(&self.package, channel), reserve).await
    }

    async fn attempt(
        &self,
        channel: &Channel,
        batch: &EnclaveBatch,
        pads: SpentPads,
        mu: &Mu,
    ) -> Result<Turn> {
        let (level, signers) = (self.package.level(), channel.peers());
        let seeds: Vec<_> =
            pads.values().chunks(level.l()).map(|u| nonce_seed(channel, u, mu)).collect();
        let seeds: Vec<_> = seeds.iter().map(|(seed, kappa)| (&**seed, *kappa)).collect();
        let attempts = Attempt::start(self.verifying_key(), &seeds);
        let first_pad = pads.items().start;
        let request =
            Request { first_pad, commitments: attempts.iter().map(Attempt::w1).collect() };
        let mut receipts = ByParty::new();
        for to in &signers {
            let request = batch.links.0[&to].seal(channel, "request", request.clone());
            receipts.insert(to, request.receipt());
            channel.send("order", to, &Order::Attempt { batch: batch.pads.batch(), request })?;
        }

        let read = |from, reply: Reply| {
            let Some(sealed) = reply else { return Ok(None) };
            let Responses { request, z_hat } =
                batch.links.0[&from].open(channel, "responses", sealed)?;
            let z = z_hat.unpack(pads.values().len()).filter(|_| request == receipts[&from]);
            z.map(Some).ok_or(Error::fault(from, "its responses do not fit the request"))
        };
        let replies = channel.receive_quorum("reply", &signers, signers.len(), read).await?;
        let responses: ByParty<_> =
            replies.into_iter().filter_map(|(id, z)| Some((id, z?))).collect();
        if responses.len() < signers.len() {
            return Ok(Turn::Lost(signers.filter(|id| !responses.contains_key(&id))));
        }

        let challenges = Challenge::derive(level, mu, &request.commitments);
        let mut v_hat = shamir::reconstruct(&responses);
        v_hat -= pads.values();
        let Some(products) = self.short_products(&challenges, &v_hat) else {
            let (package, first_pad) = (self.package.clone(), first_pad as usize);
            return Ok(Turn::Disputed(Dispute { package, first_pad, challenges, responses }));
        };
        let mut candidates = attempts.into_iter().zip(&challenges).zip(&products);
        let accepted = candidates.find_map(|((attempt, challenge), (c_s1, c_s2))| {
            attempt.finish(challenge, c_s1, c_s2, self.package.t0_hat())
        });
        Ok(accepted.map_or(Turn::Rejected, Turn::Accepted))
    }

    /// c·s1 and c·s2 for each attempt, if every v and every c·t − A·v is at most β. A wrong response
    /// passes only by solving Module-SIS. One bit comes out, whatever failed.
    fn short_products(
        &self,
        challenges: &[Challenge],
        v_hat: &[Poly],
    ) -> Option<Vec<(Vector, Vector)>> {
        let (level, mut short) = (self.package.level(), Choice::from(1));
        let products = challenges.iter().zip(v_hat.chunks(level.l())).map(|(challenge, v_hat)| {
            let mut c_s2 = challenge.c_hat().times(self.package.t_hat());
            c_s2 -= &self.verifying_key().a_hat().times(v_hat.into());
            let (c_s1, c_s2) = (Vector::from(v_hat).inverse_ntt(), c_s2.inverse_ntt());
            short &= c_s1.is_below(level.beta() + 1) & c_s2.is_below(level.beta() + 1);
            (c_s1, c_s2)
        });
        let products = products.collect();
        bool::from(short).then_some(products)
    }
}

/// From the enclave's own randomness, the pad and μ: either of the first two makes y uniform.
fn nonce_seed(channel: &Channel, u: &[Poly], mu: &Mu) -> NonceSeed {
    let mut seed: NonceSeed = (Zeroizing::new([0; 64]), 0);
    channel
        .transcript("nonce")
        .field("randomness", &Seed::random(&mut channel.rng()))
        .bulk("pad", &Packed::new(u).0)
        .bytes("mu", &mu.0)
        .fill(&mut *seed.0);
    channel.fault_point("nonce", &mut seed);
    seed
}

fn order_all(channel: &Channel, order: &Order) -> Result<()> {
    channel.peers().iter().try_for_each(|to| channel.send("order", to, order))
}

async fn call_for_blame(channel: &Channel, batch: &EnclaveBatch, dispute: Dispute) -> Error {
    let call = |to| {
        channel.send("order", to, &Order::Blame(batch.links.0[&to].seal(channel, "blame", ())))
    };
    match channel.peers().iter().try_for_each(call) {
        Ok(()) => blame::judge(channel, &batch.links, &batch.record, Some(dispute)).await,
        Err(error) => error,
    }
}
