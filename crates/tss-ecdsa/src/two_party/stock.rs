//! The presignatures that a scheme's key keeps, and how the parties pick one.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tss_core::{Channel, Digest, Party, Result, Session, scheme::Operation};

use super::{Homomorphic, Presignature, Signer, TwoParty, roles};
use crate::{Hashed, MAX_PRESIGNATURES, Signed};

/// The presignature that the first party will use, if it has any.
pub(super) type Choice = Option<(Digest, u32)>;

/// Work done ahead for one [`Key`](tss_core::scheme::Key). Clones share it.
pub trait Stock<S: TwoParty>: Clone + Default + Send + Sync + 'static {
    /// Whether there is any such work.
    const PRESIGNS: bool = false;

    /// Adds `count` presignatures.
    fn presign(&self, _: &Signer<S>, _: Session, _count: usize) -> Result<Party<()>> {
        Err(Operation::Presign.unsupported())
    }

    /// How many there are.
    fn count(&self) -> usize {
        0
    }

    /// Signs, from a presignature if both parties have one.
    fn sign(
        &self,
        signer: &Signer<S>,
        channel: &Channel,
        message: &Hashed<S::Curve>,
    ) -> impl Future<Output = Result<Signed<S::Curve>>> + Send {
        S::sign(signer, channel, message)
    }
}

impl<S: TwoParty> Stock<S> for () {}

/// Oldest first. It changes only during a turn, so both parties have the same order.
#[derive(Clone)]
pub struct Presignatures<S: Homomorphic>(Arc<Mutex<VecDeque<Presignature<S>>>>);

impl<S: Homomorphic> Default for Presignatures<S> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<S: Homomorphic> Stock<S> for Presignatures<S> {
    const PRESIGNS: bool = true;

    fn presign(&self, signer: &Signer<S>, session: Session, count: usize) -> Result<Party<()>> {
        Ok(signer.start_presigning(session, count, self.clone(), Self::keep)?.map(drop))
    }

    fn count(&self) -> usize {
        self.lock().len()
    }

    async fn sign(
        &self,
        signer: &Signer<S>,
        channel: &Channel,
        message: &Hashed<S::Curve>,
    ) -> Result<Signed<S::Curve>> {
        let _turn = signer.share.working_turn(channel).await?;
        match self.choose(channel).await? {
            Some(presignature) => presignature.sign_on(channel, message).await,
            None => signer.sign_afresh(channel, message).await,
        }
    }
}

impl<S: Homomorphic> Presignatures<S> {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Presignature<S>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep(&mut self, batch: Vec<Presignature<S>>) {
        let mut stock = self.lock();
        stock.extend(batch);
        let excess = stock.len().saturating_sub(MAX_PRESIGNATURES);
        stock.drain(..excess);
    }

    /// The first party's oldest presignature, unless either party lacks it.
    async fn choose(&self, channel: &Channel) -> Result<Option<Presignature<S>>> {
        let (peer, is_first) = roles(channel);
        if is_first {
            let oldest = self.lock().pop_front();
            channel.send::<Choice>("choice", peer, &oldest.as_ref().map(Presignature::id))?;
            let Some(oldest) = oldest else { return Ok(None) };
            let peer_has_it: bool = channel.receive("has it", peer).await?;
            // A peer that has restarted lacks the rest of this batch too.
            self.lock().retain(|other| peer_has_it || other.id().0 != oldest.id().0);
            return Ok(peer_has_it.then_some(oldest));
        }
        let Some(choice) = channel.receive::<Choice>("choice", peer).await? else {
            self.lock().clear();
            return Ok(None);
        };
        let chosen = self.take(choice);
        channel.send("has it", peer, &chosen.is_some()).map(|()| chosen)
    }

    /// Drops the older ones, which the first party has passed over.
    fn take(&self, id: (Digest, u32)) -> Option<Presignature<S>> {
        let mut stock = self.lock();
        let place = stock.iter().position(|presignature| presignature.id() == id)?;
        stock.drain(..=place).next_back()
    }
}
