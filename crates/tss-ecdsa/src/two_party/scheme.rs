//! A two-party scheme behind the traits of [`tss_core::scheme`].

use tss_core::{
    Committee, Parties, Party, Result, Seat, Session,
    scheme::{Key, KeyParty, Message, Operation, PublicKey, Scheme},
};

use super::{Share, Signer, Stock, TwoParty, committee, keygen};
use crate::{Hashed, VerifyingKey, check_context};

/// Makes `S` a [`Scheme`]. Each key gets a set-up of its own.
#[derive(Clone, Copy, Debug)]
pub struct PairScheme<S>(pub S);

impl<S: TwoParty> Scheme for PairScheme<S> {
    fn name(&self) -> &'static str {
        S::name()
    }

    fn holder_roles(&self) -> &'static [&'static str] {
        &["first party", "second party"]
    }

    fn supports(&self, operation: Operation) -> bool {
        operation == Operation::Refresh || operation == Operation::Presign && S::Stock::PRESIGNS
    }

    fn footprint(&self) -> usize {
        5 << 19
    }

    fn default_shape(&self) -> (usize, usize) {
        (2, 2)
    }

    fn check_committee(&self, given: &Committee) -> Result<()> {
        committee::<S>(given.holders()).map(drop)
    }

    fn check_context(&self, context: &[u8]) -> Result<()> {
        check_context(context)
    }

    fn keygen(&self, session: Session, seat: &Seat, given: &Committee) -> Result<KeyParty> {
        Ok(keygen::<S>(session, seat.id, given.holders(), None)?.map(Holder::boxed))
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        let share = Share::<S>::from_bytes(stored)?;
        seat.check_owns(share.id())?;
        Ok(Holder::boxed(share))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        Ok(Box::new(VerifyingKey::<S::Curve>::from_file_contents(file)?))
    }
}

#[derive(Clone)]
struct Holder<S: TwoParty> {
    signer: Signer<S>,
    stock: S::Stock,
}

impl<S: TwoParty> Holder<S> {
    fn boxed(share: Share<S>) -> Box<dyn Key> {
        Box::new(Self { signer: share.signer(), stock: Default::default() })
    }
}

impl<S: TwoParty> Key for Holder<S> {
    fn public_key(&self) -> &dyn PublicKey {
        self.signer.key()
    }

    fn committee(&self) -> &Committee {
        self.signer.share.package().committee()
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
        let (Self { signer, stock }, message) = (self.clone(), Hashed::of(message)?.clone());
        let session = message.bind(signer.bind(session));
        session.start("sign from stock", signer.share.id(), signers, |channel| async move {
            Ok(stock.sign(&signer, &channel, &message).await?.to_der())
        })
    }

    fn presign(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        self.committee().check_quorum(holders)?;
        self.stock.presign(&self.signer, session, count)
    }

    fn presigned(&self, signers: &Parties) -> usize {
        if signers == self.signer.share.pair() { self.stock.count() } else { 0 }
    }

    fn refresh(&self, session: Session) -> Result<KeyParty> {
        Ok(self.signer.share.refresh(session)?.map(Self::boxed))
    }
}
