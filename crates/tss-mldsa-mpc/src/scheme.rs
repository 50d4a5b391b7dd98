//! This profile behind the traits of [`tss_core::scheme`].

use tss_core::{
    Committee, Identity, Parties, Party, PublicIdentity, Result, Rng, Roster, Seat, Session,
    scheme::{Handover, Key, KeyParty, Message, Operation, PublicKey, Scheme, Split},
};
use tss_mldsa::{
    Level, Mu, VerifyingKey,
    threshold::{Holders, Package, Share, identity},
};

use crate::{Signer, SignerKey, signer::check_size};

/// Threshold ML-DSA among the holders alone.
#[derive(Clone, Copy, Debug)]
pub struct MlDsaMpc(pub Level);

fn signer(seat: &Seat) -> Signer {
    Signer::new(seat.id, seat.identity.clone())
}

fn boxed(key: SignerKey) -> Box<dyn Key> {
    Box::new(key)
}

impl Scheme for MlDsaMpc {
    fn name(&self) -> &'static str {
        match self.0 {
            Level::MlDsa44 => "ml-dsa-44-mpc",
            Level::MlDsa65 => "ml-dsa-65-mpc",
            Level::MlDsa87 => "ml-dsa-87-mpc",
        }
    }

    fn supports(&self, operation: Operation) -> bool {
        operation != Operation::Repair
    }

    fn presigners<'a>(&self, _holders: &'a Parties, signers: &'a Parties) -> &'a Parties {
        signers
    }

    fn presign_batch(&self) -> usize {
        1
    }

    fn footprint(&self) -> usize {
        100 << 20
    }

    fn check_committee(&self, committee: &Committee) -> Result<()> {
        Holders::check_size(committee).and(check_size(committee.threshold()))
    }

    fn check_context(&self, context: &[u8]) -> Result<()> {
        Mu::context_len(context).map(drop)
    }

    fn public_identity(&self, secret: &Identity) -> Option<PublicIdentity> {
        Some(identity::public(secret))
    }

    fn keygen(&self, session: Session, seat: &Seat, committee: &Committee) -> Result<KeyParty> {
        Ok(signer(seat)
            .keygen(session, self.0, &Holders::new(committee, &seat.roster)?)?
            .map(boxed))
    }

    fn split(
        &self,
        file: &[u8],
        roster: &Roster,
        committee: &Committee,
        rng: &mut Rng,
    ) -> Result<Split> {
        self.check_committee(committee)?;
        Share::split_file(self.0, file, &Holders::new(committee, roster)?, rng)
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        let share = Share::from_bytes(stored)?;
        self.0.require(share.package().level())?;
        signer(seat).load(share).map(boxed)
    }

    fn join(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        handover: &Handover,
    ) -> Result<KeyParty> {
        let (package, to) =
            (Package::from_bytes(package)?, Holders::new(&handover.to, &seat.roster)?);
        self.0.require(package.level())?;
        Ok(signer(seat).join(session, &package, &handover.from, &to)?.map(boxed))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        let key = VerifyingKey::from_file_contents(file)?;
        self.0.require(key.level())?;
        Ok(Box::new(key))
    }
}

impl Key for SignerKey {
    fn public_key(&self) -> &dyn PublicKey {
        self.verifying_key()
    }

    fn committee(&self) -> &Committee {
        self.package().committee()
    }

    fn epoch(&self) -> u64 {
        self.package().epoch()
    }

    fn package(&self) -> Vec<u8> {
        self.package().to_bytes()
    }

    fn sign(
        &self,
        session: Session,
        signers: &Parties,
        message: &Message,
    ) -> Result<Party<Vec<u8>>> {
        Ok(self.sign(session, signers, &Mu::try_from(message)?)?.map(Vec::from))
    }

    fn presign(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        self.prepare(session, holders, self.package().level().attempts_for(count))
    }

    fn presigned(&self, signers: &Parties) -> usize {
        self.package().level().signatures_from(self.attempts(signers))
    }

    fn refresh(&self, session: Session) -> Result<KeyParty> {
        Ok(self.refresh(session)?.map(boxed))
    }

    fn reshare(
        &self,
        session: Session,
        roster: &Roster,
        handover: &Handover,
    ) -> Result<Party<Option<Box<dyn Key>>>> {
        let to = Holders::new(&handover.to, roster)?;
        Ok(self.reshare(session, &handover.from, &to)?.map(|key| key.map(boxed)))
    }
}
