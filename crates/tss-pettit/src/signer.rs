//! One holder, and its stock of presignatures.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tss_core::{Channel, Digest, Error, Parties, Party, Result, Session, scheme::Handover};
use tss_curve::{Secp256k1, Share, bip32::Path};
use tss_ecdsa::{Child, EcdsaCurve, MAX_PRESIGNATURES, VerifyingKey, bind_count};

use crate::{
    Member, Presignature, Report, Rule, board,
    member::{check_size, quorum},
    presign::{Layout, Presign},
    relay::max_statement,
};

/// One holder of a key, or of one of its descendants. Clones are cheap, and share their presignatures.
#[derive(Clone, Debug)]
pub struct Signer<C: EcdsaCurve> {
    pub(crate) member: Member,
    share: Arc<Share<C>>,
    child: Child<C>,
    /// The oldest come first, and go first when it is full.
    stock: Arc<Mutex<VecDeque<Presignature<C>>>>,
}

impl<C: EcdsaCurve> Signer<C> {
    /// The holder of `share`, from [`keygen`](crate::keygen) or from [`tss_curve`].
    pub fn new(member: Member, share: Share<C>) -> Result<Self> {
        let (committee, me, owner) = (share.package().committee(), member.id, share.id());
        check_size(committee.threshold(), committee.holders().len())?;
        if owner != me {
            return Err(Error::invalid(format!("this is party {owner}'s share, not party {me}'s")));
        }
        let child = Child::root(*share.package().key());
        Ok(Self { member, share: Arc::new(share), child, stock: Arc::default() })
    }

    /// The key that its signatures verify under.
    pub fn key(&self) -> &VerifyingKey<C> {
        self.child.key()
    }

    /// The share that it was made from.
    pub fn share(&self) -> &Share<C> {
        &self.share
    }

    /// Makes `count` presignatures among 2t + 1 or more `holders`, in the rounds of one. It goes on without
    /// those who stop or lie, while 2t + 1 are left, and more than (N + t)/2.
    pub fn presign(
        &self,
        session: Session,
        holders: &Parties,
        rule: Rule,
        count: usize,
    ) -> Result<Party<(Vec<Presignature<C>>, Report)>> {
        let committee = self.share.package().committee();
        self.member.check(committee, holders)?;
        if let Rule::Reserved(signers) = &rule {
            committee.check_quorum(signers)?;
            holders
                .includes(signers)
                .ok_or_else(|| Error::misuse(format!("{signers} must all take part")))?;
        }
        let (threshold, parties) = (committee.threshold(), holders.len());
        let fits = |count: &usize| {
            Layout::new(*count, quorum(threshold, parties), threshold)
                .statement_bytes::<C>(threshold, parties)
                <= max_statement(parties)
        };
        if count == 0 || !fits(&count.min(MAX_PRESIGNATURES)) {
            let most = (1..=MAX_PRESIGNATURES).take_while(fits).count();
            return Err(Error::misuse(format!(
                "these holders can make 1 to {most} presignatures at a time, not {count}"
            )));
        }
        let (session, signer) =
            (bind_count(self.bind(session), count)?.bind("rule", &rule), self.clone());
        session.start("pettit presign", self.member.id, holders, |channel| async move {
            signer.presign_on(&channel, rule, count).await.map(|(made, report, _)| (made, report))
        })
    }

    /// Keeps `presignatures` for [`Signer::sign`]. Past 4,096, the oldest go.
    pub fn keep(&self, presignatures: Vec<Presignature<C>>) {
        let mut stock = self.stock();
        stock.extend(presignatures);
        let excess = stock.len().saturating_sub(MAX_PRESIGNATURES);
        stock.drain(..excess);
    }

    /// How many of those `signers` can use.
    pub fn presigned(&self, signers: &Parties) -> usize {
        self.stock().iter().filter(|presignature| self.serves(presignature, signers)).count()
    }

    /// As [`Share::refresh`], which stops at any fault. It discards the presignatures that are kept here.
    pub fn refresh(&self, session: Session) -> Result<Party<Self>> {
        let old = self.clone();
        Ok(self
            .share
            .refresh(session)?
            .map(move |share| old.succeeded_by(Some(share)).expect("it stays")))
    }

    /// As [`Share::reshare`], and otherwise as [`Signer::refresh`].
    pub fn reshare(&self, session: Session, handover: &Handover) -> Result<Party<Option<Self>>> {
        check_size(handover.to.threshold(), handover.to.holders().len())?;
        let old = self.clone();
        Ok(self.share.reshare(session, handover)?.map(move |share| old.succeeded_by(share)))
    }

    pub(crate) async fn presign_on(
        &self,
        channel: &Channel,
        rule: Rule,
        count: usize,
    ) -> Result<(Vec<Presignature<C>>, Report, Duration)> {
        let (threshold, task) = (
            self.share.package().committee().threshold(),
            Presign { signer: self.clone(), rule, count },
        );
        board::run(channel, &self.member, threshold, &task).await
    }

    /// The oldest that `signers` can use.
    pub(crate) fn pick(&self, signers: &Parties) -> Option<Presignature<C>> {
        self.take(|presignature| self.serves(presignature, signers))
    }

    pub(crate) fn find(&self, id: (Digest, u32)) -> Option<Presignature<C>> {
        self.take(|presignature| {
            presignature.offer.id() == id && presignature.offer.batch.child == self.child
        })
    }

    pub(crate) fn discard(&self, batch: Digest) {
        self.stock().retain(|presignature| presignature.offer.id().0 != batch);
    }

    pub(crate) fn bind(&self, session: Session) -> Session {
        self.child.bind(self.share.package().bind(session))
    }

    pub(crate) fn child(&self) -> &Child<C> {
        &self.child
    }

    pub(crate) fn shared(&self) -> Arc<Share<C>> {
        self.share.clone()
    }

    fn serves(&self, Presignature { offer, .. }: &Presignature<C>, signers: &Parties) -> bool {
        offer.batch.child == self.child
            && offer.is_assigned_by(&signers.filter(|id| offer.holders().contains(id)))
    }

    fn take(&self, is_wanted: impl Fn(&Presignature<C>) -> bool) -> Option<Presignature<C>> {
        let mut stock = self.stock();
        let place = stock.iter().position(is_wanted)?;
        stock.remove(place)
    }

    fn succeeded_by(&self, share: Option<Share<C>>) -> Option<Self> {
        self.stock().clear();
        share.map(|share| Self::new(self.member.clone(), share).expect("its committee was checked"))
    }

    fn stock(&self) -> MutexGuard<'_, VecDeque<Presignature<C>>> {
        self.stock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Signer<Secp256k1> {
    /// What signs under the BIP-32 descendant of the shared key at `path`. No message is needed. A
    /// presignature serves only the path that it was made for.
    pub fn derive(&self, path: &Path) -> Result<Self> {
        Ok(Self { child: Child::derive(&self.share.package().xpub()?, path)?, ..self.clone() })
    }
}
