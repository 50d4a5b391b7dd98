//! Robust signing, after ROAST (Ruffing, Ronge, Jin, Schneider-Bensch and Schröder, ePrint 2022/550).
//!
//! A coordinator starts a FROST attempt whenever a threshold of signers are ready. A signer is ready
//! again once it has sent a valid share, with which it sends its next commitment. So each silent or
//! lying signer spoils at most one attempt, and nobody waits for a deadline.

mod coordinator;
mod signer;
mod stock;

use std::{future::pending, pin::pin, sync::Arc};

use futures_util::{FutureExt, StreamExt, future::select, stream::FuturesUnordered};
pub(crate) use stock::Batch;
use tss_core::{Channel, Error, Parties, Party, PartyId, Result, Session};

use self::{coordinator::Coordinator, stock::Stock};
use crate::{Commitment, Cosigner, Group, Signature, SignatureShare, Suite, round::bind_message};

/// A share, or `None` if the signer has lost nonces that it made ahead; and its next commitment.
pub(crate) type Answer<S> = (Option<SignatureShare<S>>, Commitment<S>);

/// One machine's part in robust signing, with its nonces and commitments made ahead.
/// Clones share those.
#[derive(Clone)]
pub struct Roast<S: Suite> {
    me: PartyId,
    group: Group<S>,
    cosigner: Option<Arc<dyn Cosigner<S>>>,
    stock: Arc<Stock<S>>,
}

/// The output of [`Roast::sign`].
#[derive(Clone, Debug)]
pub struct Signed<S: Suite> {
    /// A valid signature. With several coordinators or a cheating one, parties may end with
    /// different ones.
    pub signature: Signature<S>,
    /// The signers whom this party, as a coordinator, saw cheat.
    pub culprits: Parties,
}

impl<S: Suite> Roast<S> {
    /// A signer, who may coordinate too.
    pub fn signer(cosigner: impl Cosigner<S>) -> Self {
        let coordinator = Self::coordinator(cosigner.id(), cosigner.group().clone());
        Self { cosigner: Some(Arc::new(cosigner)), ..coordinator }
    }

    /// A machine that holds no share, and only coordinates.
    pub fn coordinator(me: PartyId, group: Group<S>) -> Self {
        Self { me, group, cosigner: None, stock: Arc::default() }
    }

    /// Finishes whenever a threshold of `signers` and one of `coordinators` are honest and answer.
    /// Calling this is a signer's approval of `message`.
    ///
    /// A coordinator can delay a signature, and nothing else. To trust none, let any N − T + 1 of N
    /// signers coordinate: each adds the work of one run.
    pub fn sign(
        &self,
        session: Session,
        signers: &Parties,
        coordinators: &Parties,
        message: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<Party<Signed<S>>> {
        let session = self.bind(session, signers, coordinators, coordinators.len() > 1)?;
        let parties = signers.union(coordinators)?;
        let (roast, signers, coordinators) = (self.clone(), signers.clone(), coordinators.clone());
        let session = bind_message(session, message.as_ref());
        session.start("robust sign", self.me, &parties, |channel| async move {
            let (signers, coordinators, message) = (&signers, &coordinators, message.as_ref());
            Run { roast: &roast, channel: &channel, signers, coordinators, message }.finish().await
        })
    }

    fn bind(
        &self,
        session: Session,
        signers: &Parties,
        coordinators: &Parties,
        needs_many_nonces: bool,
    ) -> Result<Session> {
        if coordinators.is_empty() {
            return Err(Error::misuse("robust signing needs a coordinator"));
        }
        if signers.contains(self.me) && !self.cosigner()?.holds_many_nonces() && needs_many_nonces {
            return Err(Error::misuse(
                "this signer holds one pair of nonces: it serves one coordinator, and makes none ahead",
            ));
        }
        Ok(self.group.bind(session, signers)?.bind("coordinators", coordinators))
    }

    fn cosigner(&self) -> Result<&dyn Cosigner<S>> {
        let missing = || Error::misuse(format!("party {} has no share to sign with", self.me));
        self.cosigner.as_deref().ok_or_else(missing)
    }
}

/// One party's view of one session.
#[derive(Clone, Copy)]
struct Run<'a, S: Suite> {
    roast: &'a Roast<S>,
    channel: &'a Channel,
    signers: &'a Parties,
    coordinators: &'a Parties,
    message: &'a [u8],
}

impl<S: Suite> Run<'_, S> {
    /// Plays all this party's roles at once, until one has a signature or all have failed.
    async fn finish(self) -> Result<Signed<S>> {
        let (me, mut culprits) = (self.roast.me, Vec::new());
        let others = self.coordinators.without(me);
        let mut roles: FuturesUnordered<_> =
            others.iter().map(|id| self.follow(id).boxed()).collect();
        if self.coordinators.contains(me) {
            let coordinate = Coordinator::new(self, &mut culprits).run();
            roles.push(first(self.overhear(), coordinate).boxed());
        }
        let mut errors = Vec::new();
        let signature = loop {
            match roles.next().await {
                Some(Ok(signature)) => break signature,
                Some(Err(error)) => errors.push(error),
                None => return Err(Error::first_hand(errors).expect("there is a coordinator")),
            }
        };
        drop(roles);

        // A coordinator may be waiting for our share, and only we can tell it that none is needed.
        let listeners = if self.coordinators.contains(me) { self.channel.peers() } else { others };
        if self.coordinators.contains(me) || listeners.len() > 1 {
            let mut sent = signature;
            self.channel.fault_point("signature", &mut sent);
            listeners.iter().try_for_each(|peer| self.channel.send("signature", peer, &sent))?;
        }
        Ok(Signed { signature, culprits: Parties::new(culprits)? })
    }

    /// Serves another coordinator until it has a signature, or fails.
    async fn follow(self, coordinator: PartyId) -> Result<Signature<S>> {
        let hear = async {
            self.check(coordinator, self.channel.receive("signature", coordinator).await?)
        };
        if self.signers.contains(self.roast.me) {
            first(hear, self.serve(coordinator)).await
        } else {
            hear.await
        }
    }

    /// Waits for a signature that another coordinator gave only to some signer. Never fails.
    async fn overhear(self) -> Result<Signature<S>> {
        if self.coordinators.len() > 1 {
            let signers = self.signers.filter(|id| !self.coordinators.contains(id));
            let check = |id, signature| self.check(id, signature);
            let heard = self.channel.receive_quorum("signature", &signers, 1, check).await;
            if let Some((_, signature)) = heard.unwrap_or_default().pop_first() {
                return Ok(signature);
            }
        }
        pending().await
    }

    fn check(self, from: PartyId, signature: Signature<S>) -> Result<Signature<S>> {
        let verified = self.roast.group.verifying_key().verify(self.message, &signature);
        verified.map(|()| signature).map_err(|_| Error::fault(from, "its signature is not valid"))
    }

    /// The channel for one signer's `turn`th request from `coordinator`.
    fn turn(self, coordinator: PartyId, turn: u64) -> Channel {
        self.channel.child("coordinator", coordinator.get().into()).child("turn", turn)
    }
}

/// The output of whichever ends first, and of `preferred` if both have.
async fn first<T>(preferred: impl Future<Output = T>, other: impl Future<Output = T>) -> T {
    select(pin!(preferred), pin!(other)).await.factor_first().0
}
