//! DKLs23 behind the traits of [`tss_core::scheme`].

use std::sync::Arc;

use tss_core::{
    Committee, Parties, Party, PartyId, Result, Rng, Roster, Seat, Session,
    scheme::{Handover, Key, KeyParty, Message, Operation, PublicKey, Scheme, Split},
};
use tss_curve::{Package, Share, keygen, split_file};
use tss_ecdsa::{EcdsaCurve, Hashed, VerifyingKey, check_context, scheme_name};

use super::{Signer, stock::Stock};

/// DKLs23 on the curve `C`.
#[derive(Clone, Copy, Debug)]
pub struct Dkls23<C>(pub C);

impl<C: EcdsaCurve> Scheme for Dkls23<C> {
    fn name(&self) -> &'static str {
        scheme_name!("dkls23", C)
    }

    fn supports(&self, _: Operation) -> bool {
        true
    }

    fn presigners<'a>(&self, _: &'a Parties, signers: &'a Parties) -> &'a Parties {
        signers
    }

    fn check_committee(&self, _: &Committee) -> Result<()> {
        Ok(())
    }

    fn check_context(&self, context: &[u8]) -> Result<()> {
        check_context(context)
    }

    fn keygen(&self, session: Session, seat: &Seat, committee: &Committee) -> Result<KeyParty> {
        Ok(keygen(session.bind("scheme", self.name()), seat.id, committee)?.map(Holder::<C>::boxed))
    }

    fn split(
        &self,
        file: &[u8],
        _: &Roster,
        committee: &Committee,
        rng: &mut Rng,
    ) -> Result<Split> {
        split_file(file, committee, rng, |key| VerifyingKey::<C>(key).to_bytes())
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        let share = Share::<C>::from_bytes(stored)?;
        seat.check_owns(share.id())?;
        Ok(Holder::boxed(share))
    }

    fn join(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        handover: &Handover,
    ) -> Result<KeyParty> {
        Ok(Package::<C>::from_bytes(package)?.join(session, seat.id, handover)?.map(Holder::boxed))
    }

    fn recover(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        from: &Parties,
    ) -> Result<KeyParty> {
        Ok(Package::<C>::from_bytes(package)?.recover(session, seat.id, from)?.map(Holder::boxed))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        Ok(Box::new(VerifyingKey::<C>::from_file_contents(file)?))
    }
}

struct Holder<C: EcdsaCurve> {
    signer: Signer<C>,
    stock: Arc<Stock<C>>,
}

impl<C: EcdsaCurve> Holder<C> {
    fn boxed(share: Share<C>) -> Box<dyn Key> {
        Self::of(Signer::new(share))
    }

    fn of(signer: Signer<C>) -> Box<dyn Key> {
        Box::new(Self { signer, stock: Stock::new().into() })
    }
}

impl<C: EcdsaCurve> Key for Holder<C> {
    fn public_key(&self) -> &dyn PublicKey {
        self.signer.key()
    }

    fn committee(&self) -> &Committee {
        self.signer.share().package().committee()
    }

    fn epoch(&self) -> u64 {
        self.signer.share().package().epoch()
    }

    fn package(&self) -> Vec<u8> {
        self.signer.share().package().to_bytes()
    }

    fn sign(
        &self,
        session: Session,
        signers: &Parties,
        message: &Message,
    ) -> Result<Party<Vec<u8>>> {
        let (stock, message) = (self.stock.clone(), Hashed::<C>::of(message)?.clone());
        let session = message.bind(self.signer.bind(session));
        self.signer.start(session, "sign from stock", signers, |signer, channel| async move {
            Ok(stock.sign(&signer, &channel, &message).await?.to_der())
        })
    }

    fn presign(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        let (stock, signers) = (self.stock.clone(), holders.clone());
        Ok(self
            .signer
            .presign(session, holders, count)?
            .map(move |made| stock.keep(&signers, made)))
    }

    fn presigned(&self, signers: &Parties) -> usize {
        self.stock.count(signers)
    }

    fn refresh(&self, session: Session) -> Result<KeyParty> {
        Ok(self.signer.refresh(session)?.map(Self::of))
    }

    fn reshare(
        &self,
        session: Session,
        _: &Roster,
        handover: &Handover,
    ) -> Result<Party<Option<Box<dyn Key>>>> {
        Ok(self.signer.reshare(session, handover)?.map(|signer| signer.map(Self::of)))
    }

    fn repair(&self, session: Session, from: &Parties, lost: PartyId) -> Result<Party<()>> {
        self.signer.share().repair(session, from, lost)
    }
}
