//! TECLA behind the traits of [`tss_core::scheme`].

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tss_core::{
    Channel, Committee, Digest, Parties, Party, Result, Seat, Session,
    scheme::{Key, KeyParty, Message, Operation, PublicKey, Scheme},
};
use tss_ecdsa::{Hashed, VerifyingKey, check_context, exchange::roles};

use crate::{MAX_PRESIGNATURES, Presignature, Setup, Share, Signer, TeclaCurve, setup::committee};

/// The presignature that the first party will use, if it has any.
pub(crate) type Choice = Option<(Digest, u32)>;

/// TECLA on the curve `C`. Each key gets a set-up of its own.
#[derive(Clone, Copy, Debug)]
pub struct Tecla<C>(pub C);

impl<C: TeclaCurve> Scheme for Tecla<C> {
    fn name(&self) -> &'static str {
        C::SCHEME
    }

    fn holder_roles(&self) -> &'static [&'static str] {
        &["first party", "second party"]
    }

    fn supports(&self, operation: Operation) -> bool {
        matches!(operation, Operation::Presign | Operation::Refresh)
    }

    fn default_shape(&self) -> (usize, usize) {
        (2, 2)
    }

    fn check_committee(&self, given: &Committee) -> Result<()> {
        committee(given.holders()).map(drop)
    }

    fn check_context(&self, context: &[u8]) -> Result<()> {
        check_context(context)
    }

    fn keygen(&self, session: Session, seat: &Seat, given: &Committee) -> Result<KeyParty> {
        let (session, committee) = (session.bind("scheme", C::SCHEME), committee(given.holders())?);
        session.start("set-up and keygen", seat.id, given.holders(), |channel| async move {
            let setup = Setup::<C>::agree(&channel.child("set-up", 0), committee).await?;
            setup.generate(&channel).await.map(Holder::boxed)
        })
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        let share = Share::<C>::from_bytes(stored)?;
        seat.check_owns(share.id())?;
        Ok(Holder::boxed(share))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        Ok(Box::new(VerifyingKey::<C>::from_file_contents(file)?))
    }
}

#[derive(Clone)]
struct Holder<C: TeclaCurve> {
    signer: Signer<C>,
    /// Oldest first. It changes only during a turn, so both parties have the same order.
    stock: Arc<Mutex<VecDeque<Presignature<C>>>>,
}

impl<C: TeclaCurve> Holder<C> {
    fn boxed(share: Share<C>) -> Box<dyn Key> {
        Box::new(Self { signer: share.signer(), stock: Arc::default() })
    }

    fn stock(&self) -> MutexGuard<'_, VecDeque<Presignature<C>>> {
        self.stock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep(&mut self, batch: Vec<Presignature<C>>) {
        let mut stock = self.stock();
        stock.extend(batch);
        let excess = stock.len().saturating_sub(MAX_PRESIGNATURES);
        stock.drain(..excess);
    }

    /// The first party's oldest presignature, unless either party lacks it.
    async fn choose(&self, channel: &Channel) -> Result<Option<Presignature<C>>> {
        let (peer, is_first) = roles(channel);
        if is_first {
            let oldest = self.stock().pop_front();
            channel.send::<Choice>("choice", peer, &oldest.as_ref().map(Presignature::id))?;
            let Some(oldest) = oldest else { return Ok(None) };
            let peer_has_it: bool = channel.receive("has it", peer).await?;
            // A peer that has restarted lacks the rest of this batch too.
            self.stock().retain(|other| peer_has_it || other.id().0 != oldest.id().0);
            return Ok(peer_has_it.then_some(oldest));
        }
        let Some(choice) = channel.receive::<Choice>("choice", peer).await? else {
            self.stock().clear();
            return Ok(None);
        };
        let chosen = self.take(choice);
        channel.send("has it", peer, &chosen.is_some()).map(|()| chosen)
    }

    /// Drops the older ones, which the first party has passed over.
    fn take(&self, id: (Digest, u32)) -> Option<Presignature<C>> {
        let mut stock = self.stock();
        let place = stock.iter().position(|presignature| presignature.id() == id)?;
        stock.drain(..=place).next_back()
    }
}

impl<C: TeclaCurve> Key for Holder<C> {
    fn public_key(&self) -> &dyn PublicKey {
        self.signer.key()
    }

    fn committee(&self) -> &Committee {
        self.signer.share.package().setup().committee()
    }

    fn epoch(&self) -> u64 {
        self.signer.share.package().epoch()
    }

    fn package(&self) -> Vec<u8> {
        self.signer.share.package().encode().to_vec()
    }

    fn sign(
        &self,
        session: Session,
        signers: &Parties,
        message: &Message,
    ) -> Result<Party<Vec<u8>>> {
        self.committee().check_quorum(signers)?;
        let (holder, message) = (self.clone(), Hashed::<C>::of(message)?.clone());
        let session = message.bind(self.signer.bind(session));
        session.start("sign from stock", self.signer.share.id(), signers, |channel| async move {
            let _turn = holder.signer.share.working_turn(&channel).await?;
            Ok(match holder.choose(&channel).await? {
                Some(presignature) => presignature.sign_on(&channel, &message).await?.to_der(),
                None => holder.signer.sign_afresh(&channel, &message).await?.to_der(),
            })
        })
    }

    fn presign(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        self.committee().check_quorum(holders)?;
        Ok(self.signer.start_presigning(session, count, self.clone(), Self::keep)?.map(drop))
    }

    fn presigned(&self, signers: &Parties) -> usize {
        if signers == self.signer.share.pair() { self.stock().len() } else { 0 }
    }

    fn refresh(&self, session: Session) -> Result<KeyParty> {
        Ok(self.signer.share.refresh(session)?.map(Self::boxed))
    }
}
