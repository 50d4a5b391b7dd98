//! Pettit's scheme behind the traits of [`tss_core::scheme`].

use tss_core::{
    Committee, Identity, Parties, Party, PartyId, PublicIdentity, Result, Rng, Roster, Seat,
    Session,
    scheme::{Handover, Key, KeyParty, Message, Operation, PublicKey, Scheme, Split},
};
use tss_curve::{Package, Share, split_file};
use tss_ecdsa::{EcdsaCurve, Hashed, VerifyingKey, check_context, scheme_name};
use tss_mldsa::threshold::identity;

use crate::{Member, Rule, Signer, keygen, member::check_size};

/// Pettit's scheme on the curve `C`. These traits do not say whom a run did without: [`Signer`] does.
#[derive(Clone, Copy, Debug)]
pub struct Pettit<C>(pub C);

impl<C: EcdsaCurve> Pettit<C> {
    /// For a share whose committee has been checked.
    fn holder(seat: &Seat) -> impl FnOnce(Share<C>) -> Box<dyn Key> + use<C> {
        let member = Member::new(seat);
        |share| boxed(Signer::new(member, share).expect("it was checked"))
    }
}

fn boxed<C: EcdsaCurve>(signer: Signer<C>) -> Box<dyn Key> {
    Box::new(signer)
}

impl<C: EcdsaCurve> Scheme for Pettit<C> {
    fn name(&self) -> &'static str {
        scheme_name!("pettit", C)
    }

    fn supports(&self, _: Operation) -> bool {
        true
    }

    fn signs_afresh(&self, committee: &Committee, signers: &Parties) -> bool {
        check_size(committee.threshold(), signers.len()).is_ok()
    }

    fn is_robust(&self) -> bool {
        true
    }

    fn check_committee(&self, committee: &Committee) -> Result<()> {
        check_size(committee.threshold(), committee.holders().len())
    }

    fn check_context(&self, context: &[u8]) -> Result<()> {
        check_context(context)
    }

    fn public_identity(&self, secret: &Identity) -> Option<PublicIdentity> {
        Some(identity::public(secret))
    }

    fn keygen(&self, session: Session, seat: &Seat, committee: &Committee) -> Result<KeyParty> {
        Ok(keygen(session, &Member::new(seat), committee)?
            .map(|(share, _)| share)
            .map(Self::holder(seat)))
    }

    fn split(
        &self,
        file: &[u8],
        _: &Roster,
        committee: &Committee,
        rng: &mut Rng,
    ) -> Result<Split> {
        self.check_committee(committee)?;
        split_file(file, committee, rng, |key| VerifyingKey::<C>(key).to_bytes())
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        Signer::<C>::new(Member::new(seat), Share::from_bytes(stored)?).map(boxed)
    }

    fn join(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        handover: &Handover,
    ) -> Result<KeyParty> {
        self.check_committee(&handover.to)?;
        Ok(Package::from_bytes(package)?.join(session, seat.id, handover)?.map(Self::holder(seat)))
    }

    fn recover(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        from: &Parties,
    ) -> Result<KeyParty> {
        let package = Package::from_bytes(package)?;
        self.check_committee(package.committee())?;
        Ok(package.recover(session, seat.id, from)?.map(Self::holder(seat)))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        Ok(Box::new(VerifyingKey::<C>::from_file_contents(file)?))
    }
}

impl<C: EcdsaCurve> Signer<C> {
    fn stock_up(
        &self,
        session: Session,
        holders: &Parties,
        rule: Rule,
        count: usize,
    ) -> Result<Party<()>> {
        let signer = self.clone();
        Ok(self.presign(session, holders, rule, count)?.map(move |(made, _)| signer.keep(made)))
    }
}

impl<C: EcdsaCurve> Key for Signer<C> {
    fn public_key(&self) -> &dyn PublicKey {
        self.key()
    }

    fn committee(&self) -> &Committee {
        self.share().package().committee()
    }

    fn epoch(&self) -> u64 {
        self.share().package().epoch()
    }

    fn package(&self) -> Vec<u8> {
        self.share().package().to_bytes()
    }

    fn sign(
        &self,
        session: Session,
        signers: &Parties,
        message: &Message,
    ) -> Result<Party<Vec<u8>>> {
        Ok(self.sign(session, signers, Hashed::of(message)?)?.map(|(signed, _)| signed.to_der()))
    }

    fn presign(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        self.stock_up(session, holders, Rule::Majority, count)
    }

    fn reserve(
        &self,
        session: Session,
        holders: &Parties,
        signers: &Parties,
        count: usize,
    ) -> Result<Party<()>> {
        self.stock_up(session, holders, Rule::Reserved(signers.clone()), count)
    }

    fn presigned(&self, signers: &Parties) -> usize {
        self.presigned(signers)
    }

    fn refresh(&self, session: Session) -> Result<KeyParty> {
        Ok(self.refresh(session)?.map(boxed))
    }

    fn reshare(
        &self,
        session: Session,
        _: &Roster,
        handover: &Handover,
    ) -> Result<Party<Option<Box<dyn Key>>>> {
        Ok(self.reshare(session, handover)?.map(|signer| signer.map(boxed)))
    }

    fn repair(&self, session: Session, from: &Parties, lost: PartyId) -> Result<Party<()>> {
        self.share().repair(session, from, lost)
    }
}
