//! FROST behind the traits of [`tss_core::scheme`].

use tss_core::{
    Committee, Error, Parties, Party, PartyId, Result, Rng, Roster, Seat, Session,
    scheme::{
        Handover, Key, KeyParty, Message, MessageHasher, Operation, PublicKey, Scheme, Split,
    },
};
use tss_curve::{Package, Share, keygen, split_file};

use crate::{Signature, Signer, Suite, VerifyingKey};

/// FROST hashes a message twice, so [`PublicKey::hasher`] holds all of it, up to this size: 1 GiB.
pub const MAX_MESSAGE_BYTES: u64 = 1 << 30;

/// FROST in the suite `S`, signing with [`sign`](crate::sign).
#[derive(Clone, Copy, Debug)]
pub struct Frost<S>(pub S);

impl<S: Suite> Scheme for Frost<S> {
    fn name(&self) -> &'static str {
        S::NAME
    }

    fn supports(&self, operation: Operation) -> bool {
        operation != Operation::Presign
    }

    fn footprint(&self) -> usize {
        1 << 15
    }

    fn check_committee(&self, _: &Committee) -> Result<()> {
        Ok(())
    }

    fn check_context(&self, context: &[u8]) -> Result<()> {
        check_context(context)
    }

    fn check_length(&self, bytes: u64) -> Result<()> {
        check_length(bytes)
    }

    fn keygen(&self, session: Session, seat: &Seat, committee: &Committee) -> Result<KeyParty> {
        Ok(keygen(session.bind("scheme", S::NAME), seat.id, committee)?.map(Holder::<S>::boxed))
    }

    fn split(
        &self,
        file: &[u8],
        _: &Roster,
        committee: &Committee,
        rng: &mut Rng,
    ) -> Result<Split> {
        split_file(file, committee, rng, |key| VerifyingKey::<S>(key).to_bytes())
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        let share = Share::from_bytes(stored)?;
        seat.check_owns(share.id())?;
        Ok(Holder::<S>::boxed(share))
    }

    fn join(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        handover: &Handover,
    ) -> Result<KeyParty> {
        Ok(Package::from_bytes(package)?.join(session, seat.id, handover)?.map(Holder::<S>::boxed))
    }

    fn recover(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        from: &Parties,
    ) -> Result<KeyParty> {
        Ok(Package::from_bytes(package)?.recover(session, seat.id, from)?.map(Holder::<S>::boxed))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        Ok(Box::new(VerifyingKey::<S>::from_file_contents(file)?))
    }
}

struct Holder<S: Suite> {
    signer: Signer<S>,
    key: VerifyingKey<S>,
}

impl<S: Suite> Holder<S> {
    fn boxed(share: Share<S::Curve>) -> Box<dyn Key> {
        let signer = Signer::new(share);
        Box::new(Self { key: signer.group().verifying_key(), signer })
    }
}

impl<S: Suite> Key for Holder<S> {
    fn public_key(&self) -> &dyn PublicKey {
        &self.key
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
        Ok(crate::sign(session, &self.signer, signers, message.clone())?.map(Vec::from))
    }

    fn refresh(&self, session: Session) -> Result<KeyParty> {
        Ok(self.signer.share().refresh(session)?.map(Self::boxed))
    }

    fn reshare(
        &self,
        session: Session,
        _: &Roster,
        handover: &Handover,
    ) -> Result<Party<Option<Box<dyn Key>>>> {
        Ok(self.signer.share().reshare(session, handover)?.map(|share| share.map(Self::boxed)))
    }

    fn repair(&self, session: Session, from: &Parties, lost: PartyId) -> Result<Party<()>> {
        self.signer.share().repair(session, from, lost)
    }
}

impl<S: Suite> PublicKey for VerifyingKey<S> {
    fn to_bytes(&self) -> Vec<u8> {
        self.as_bytes().to_vec()
    }

    fn to_pem(&self) -> Option<String> {
        self.to_pem()
    }

    fn signature_oid(&self) -> Option<&'static str> {
        S::SIGNATURE_OID
    }

    fn hasher(&self, context: &[u8]) -> Result<Box<dyn MessageHasher>> {
        check_context(context)?;
        Ok(Box::new(WholeMessage(Vec::new())))
    }

    fn verify(&self, message: &Message, signature: &[u8]) -> bool {
        Signature::from_bytes(signature).is_ok_and(|s| self.verify(message.as_ref(), &s).is_ok())
    }
}

struct WholeMessage(Vec<u8>);

impl MessageHasher for WholeMessage {
    fn reserve(&mut self, more: u64) -> Result<()> {
        check_length(more.saturating_add(self.0.len() as u64))?;
        let full = |_| Error::misuse("FROST holds a message in memory, and this one does not fit");
        self.0.try_reserve(more as usize).map_err(full)
    }

    fn update(&mut self, piece: &[u8]) -> Result<()> {
        self.reserve(piece.len() as u64)?;
        self.0.extend_from_slice(piece);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Message {
        self.0.into()
    }
}

fn check_context(context: &[u8]) -> Result<()> {
    context.is_empty().ok_or(Error::misuse("FROST has no context string"))
}

fn check_length(bytes: u64) -> Result<()> {
    let reason = "FROST holds a message in memory, and takes at most 1 GiB";
    if bytes > MAX_MESSAGE_BYTES { Err(Error::misuse(reason)) } else { Ok(()) }
}
