//! Round one, done ahead of time. It lives in memory only, so no restart or backup brings it back.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tss_core::{
    ByParty, Digest, Effect, Error, Parties, Party, PartyId, Result, Seed, Session, codec::List,
};

use super::Roast;
use crate::{Commitment, Pledge, Suite};

/// The most that a signer keeps for one coordinator, and a coordinator of one signer.
const MAX_STOCK: usize = 4096;

pub(crate) type Batch<S> = List<Commitment<S>, MAX_STOCK>;

impl<S: Suite> Roast<S> {
    /// Has each signer give each coordinator `count` commitments, which spares as many signatures
    /// their first trip. All of them take part. Beyond 4,096 for a pair, the oldest are dropped.
    pub fn prepare(
        &self,
        session: Session,
        signers: &Parties,
        coordinators: &Parties,
        count: usize,
    ) -> Result<Party<()>> {
        if count > MAX_STOCK {
            return Err(Error::misuse(format!("at most {MAX_STOCK} nonces can be made ahead")));
        }
        let session =
            self.bind(session, signers, coordinators, true)?.bind("count", &(count as u64));
        let parties = signers.union(coordinators)?;
        let (roast, signers, coordinators) = (self.clone(), signers.clone(), coordinators.clone());
        session.start("prepare", self.me, &parties, |channel| async move {
            let (me, rng) = (roast.me, &mut channel.rng());
            for coordinator in coordinators.without(me).iter().filter(|_| signers.contains(me)) {
                let pledges = (0..count).map(|_| roast.cosigner()?.pledge(rng));
                let pledges = pledges.collect::<Result<Vec<_>>>()?;
                let batch: Batch<S> = pledges.iter().map(|pledge| *pledge.commitment()).collect();
                channel.send("commitments", coordinator, &batch)?;

                let pool = Digest(*Seed::random(rng).expose());
                let spendings =
                    (0..count as u32).map(|item| Effect::Spend { pool, items: item..item + 1 });
                roast.stock.pledges.add(coordinator, pledges.into_iter().zip(spendings));
            }
            if coordinators.contains(me) {
                let others = signers.without(me);
                let batches: ByParty<Batch<S>> =
                    channel.receive_all("commitments", &others).await?;
                let cheaters = others.filter(|id| batches[&id].len() != count);
                Error::blame(cheaters, "it sent the wrong number of commitments")?;
                batches
                    .into_iter()
                    .for_each(|(id, batch)| roast.stock.commitments.add(id, batch.0));
            }
            Ok(())
        })
    }

    /// How many commitments of `signer` this coordinator has in hand.
    pub fn prepared(&self, signer: PartyId) -> usize {
        self.stock.commitments.lock().get(&signer).map_or(0, VecDeque::len)
    }
}

pub(super) struct Stock<S: Suite> {
    /// By coordinator, each with the effect that spends it.
    pledges: Shelves<(Pledge<S>, Effect)>,
    /// By signer.
    commitments: Shelves<Commitment<S>>,
}

impl<S: Suite> Default for Stock<S> {
    fn default() -> Self {
        Self { pledges: Shelves(Mutex::default()), commitments: Shelves(Mutex::default()) }
    }
}

impl<S: Suite> Stock<S> {
    pub(super) fn take_pledge(
        &self,
        coordinator: PartyId,
        commitment: &Commitment<S>,
    ) -> Option<(Pledge<S>, Effect)> {
        let mut shelves = self.pledges.lock();
        let shelf = shelves.get_mut(&coordinator)?;
        shelf.remove(shelf.iter().position(|(pledge, _)| pledge.commitment() == commitment)?)
    }

    pub(super) fn take_commitment(&self, signer: PartyId) -> Option<Commitment<S>> {
        self.commitments.lock().get_mut(&signer)?.pop_front()
    }

    /// The signer lacks the nonces for its newest commitment, so it lacks the older ones too.
    pub(super) fn forget(&self, signer: PartyId) {
        self.commitments.lock().remove(&signer);
    }
}

/// For each peer, the newest batch first.
struct Shelves<T>(Mutex<ByParty<VecDeque<T>>>);

impl<T> Shelves<T> {
    fn lock(&self) -> MutexGuard<'_, ByParty<VecDeque<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, peer: PartyId, batch: impl IntoIterator<Item = T>) {
        let mut shelves = self.lock();
        let shelf = shelves.entry(peer).or_default();
        *shelf = batch.into_iter().chain(shelf.drain(..)).take(MAX_STOCK).collect();
    }
}
