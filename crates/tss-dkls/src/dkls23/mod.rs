//! DKLs23: any T of N sign in three rounds, while up to T − 1 cheat.
//!
//! It has the corrections of 2026: more OTs than the paper's, a check that hashes the OTs' messages,
//! and Segev's checks of the output (ePrint 2026/654, 2026/976 and 2026/929).
//!
//! Make, split and repair keys with [`tss_curve`], and give each share to one [`Signer`].

mod presignature;
mod rounds;
mod scheme;
mod stock;

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

use futures_util::future::try_join_all;
pub use presignature::{PartialSignature, Presignature, combine};
pub(crate) use rounds::Batch;
pub use rounds::{Round1, Round2};
pub use scheme::Dkls23;
use tss_core::{Channel, Effect, Error, Parties, Party, Result, Session, scheme::Handover};
use tss_curve::{PrimeField, Secp256k1, Share, bip32::Path};
use tss_ecdsa::{Child, EcdsaCurve, Prehash, Signed, VerifyingKey};
use tss_ot::{Links, Ristretto};

use crate::multiply;

/// One holder of a key, or of one of its descendants. Clones are cheap, and share their set-ups.
#[derive(Clone, Debug)]
pub struct Signer<C: EcdsaCurve> {
    state: Arc<State<C>>,
    child: Child<C>,
}

#[derive(Debug)]
struct State<C: EcdsaCurve> {
    share: Share<C>,
    links: Links<Ristretto>,
    gadget: OnceLock<Vec<C::Scalar>>,
    is_replaced: AtomicBool,
}

/// The OTs in one multiplication, for 80 bits of statistical security.
///
/// Up to 256 bits, Doerner and Roy need 454. Above that, the only bound that we know is Asharov's for
/// a gadget fixed beforehand: the least ξ ≥ n + 7s + 2·log(s + 1) + 2s·log(e·ξ/s).
pub fn ot_count<C: EcdsaCurve>() -> usize {
    match C::Scalar::NUM_BITS {
        ..=256 => 512,
        257..=384 => 1922,
        _ => 2077,
    }
}

impl<C: EcdsaCurve> Signer<C> {
    /// The holder of `share`. It has no set-ups for oblivious transfer yet.
    ///
    /// A peer is retired for one share. So for a child key, call [`Signer::derive`] and not this.
    pub fn new(share: Share<C>) -> Self {
        let child = Child::root(*share.package().key());
        let (links, gadget, is_replaced) = Default::default();
        Self { state: Arc::new(State { share, links, gadget, is_replaced }), child }
    }

    /// The key that its signatures verify under.
    pub fn key(&self) -> &VerifyingKey<C> {
        self.child.key()
    }

    /// The share that it was made from.
    pub fn share(&self) -> &Share<C> {
        &self.state.share
    }

    /// Makes any set-ups that are missing among `signers`. Otherwise their first session does.
    pub fn connect(&self, session: Session, signers: &Parties) -> Result<Party<()>> {
        self.start(
            self.share().package().bind(session),
            "connect",
            signers,
            |signer, channel| async move {
                let (scope, links) = (signer.share().package().digest(), &signer.state.links);
                let open = |peer| links.open(&channel, scope, peer, |_| Ok(()));
                try_join_all(Vec::from_iter(channel.peers().iter().map(open))).await.map(drop)
            },
        )
    }

    /// Signs a [`Hashed`](tss_ecdsa::Hashed) message or a bare digest among `signers`, all of whom
    /// must answer. Calling this is a signer's approval of it.
    pub fn sign(
        &self,
        session: Session,
        signers: &Parties,
        digest: &Prehash<C>,
    ) -> Result<Party<Signed<C>>> {
        let (session, digest) = (self.bind(session), digest.clone());
        self.start(digest.bind(session), "sign", signers, |signer, channel| async move {
            signer.sign_afresh(&channel, &digest).await
        })
    }

    /// As [`Share::refresh`]. The output has new set-ups. This signer, its clones and its
    /// presignatures then refuse work.
    ///
    /// If a peer is retired it fails with [`Error::Retired`], unless the session is
    /// [`reviving`](Session::reviving).
    pub fn refresh(&self, session: Session) -> Result<Party<Self>> {
        let holders = self.share().package().committee().holders();
        let (old, admissions) = (self.clone(), self.admit_anew(&session, holders)?);
        let party = self.share().refresh(session)?.after(admissions);
        Ok(party.map(move |share| old.step_down(Self::new(share))))
    }

    /// As [`Share::reshare`], and otherwise as [`Signer::refresh`]. A retired peer may be left out.
    pub fn reshare(&self, session: Session, handover: &Handover) -> Result<Party<Option<Self>>> {
        let (old, admissions) = (self.clone(), self.admit_anew(&session, handover.to.holders())?);
        let party = self.share().reshare(session, handover)?.after(admissions);
        Ok(party.map(move |share| old.step_down(share.map(Self::new))))
    }

    /// A new sharing has new set-ups, and so would admit a retired one of its `holders` again.
    fn admit_anew(&self, session: &Session, holders: &Parties) -> Result<Vec<Effect>> {
        let peers = holders.filter(|id| id != self.share().id() && !session.revives());
        let scope = self.share().package().digest();
        peers.iter().map(|peer| self.state.links.admit(scope, peer)).collect()
    }

    fn step_down<T>(&self, successor: T) -> T {
        self.state.is_replaced.store(true, Ordering::SeqCst);
        successor
    }

    fn require_current(&self) -> Result<()> {
        match self.state.is_replaced.load(Ordering::SeqCst) {
            true => Err(Error::misuse("a new epoch has replaced this share: use the new one")),
            false => Ok(()),
        }
    }

    async fn sign_afresh(&self, channel: &Channel, digest: &Prehash<C>) -> Result<Signed<C>> {
        let own = self.multiply(channel, 1).await?.remove(0).partial(&self.child, digest);
        presignature::exchange(channel, self.key(), digest, own).await
    }

    fn bind(&self, session: Session) -> Session {
        self.child.bind(self.share().package().bind(session))
    }

    fn start<T, F>(
        &self,
        session: Session,
        name: &'static str,
        signers: &Parties,
        protocol: impl FnOnce(Self, Channel) -> F,
    ) -> Result<Party<T>>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.require_current()?;
        self.share().package().committee().check_quorum(signers)?;
        session.start(name, self.share().id(), signers, |channel| protocol(self.clone(), channel))
    }

    fn gadget(&self) -> &[C::Scalar] {
        let scope = self.share().package().digest();
        self.state.gadget.get_or_init(|| multiply::gadget::<C>(scope, ot_count::<C>()).collect())
    }
}

impl Signer<Secp256k1> {
    /// What signs under the BIP-32 descendant of the shared key at `path`. No message is needed.
    pub fn derive(&self, path: &Path) -> Result<Self> {
        Ok(Self { child: Child::derive(&self.share().package().xpub()?, path)?, ..self.clone() })
    }
}
