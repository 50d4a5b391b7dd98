//! One party's share of a key, and the state that its sessions have in common.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use tss_core::{Bytes, Channel, Error, Parties, PartyId, Queue, Result, StoredShare, Turn, codec};
use tss_curve::{Secp256k1, Secret, bip32::Path};

use super::{Package, Signer, TwoParty, roles};
use crate::{Child, Fuse};

/// One party's share. Clones are cheap, and take turns with each other.
#[derive(Clone, Debug)]
pub struct Share<S: TwoParty>(Arc<State<S>>);

#[derive(Debug)]
struct State<S: TwoParty> {
    package: Package<S>,
    secret: Secret<S::Curve>,
    first: Option<(S::Private, Fuse)>,
    queue: Queue,
    is_replaced: AtomicBool,
}

impl<S: TwoParty> Share<S> {
    /// Reads what [`Share::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (package, secret, private): (Bytes, Bytes, Option<Bytes>) = S::FORMAT.decode(bytes)?;
        let package = Package::<S>::decode(&package)?;
        let secret: Secret<S::Curve> = codec::decode(&secret)?;
        let (first_point, key) = (package.head.first_point.point(), package.head.key.point());
        let private = private.map(|private| S::decode_private(package.common(), &private));
        let fits = match &private {
            Some(private) => private.is_some() && secret.public() == first_point,
            None => first_point * secret.expose() == key,
        };
        if !fits {
            return Err(Error::invalid("this share does not fit its key"));
        }
        Ok(Self::new(package, secret, private.flatten()))
    }

    /// The stored form. It is secret, and not encrypted. Only the store knows if it is retired.
    pub fn to_bytes(&self) -> Bytes {
        let private = self.first().map(|(private, _)| S::encode_private(private));
        S::FORMAT.encode(&(self.package().encode(), codec::encode(self.secret()), private))
    }

    /// The share as a store keeps it.
    pub fn to_stored(&self) -> StoredShare {
        let package = self.package();
        let (key, epoch, sharing) = (package.key_id(), package.epoch(), package.digest());
        StoredShare { key, epoch, sharing, bytes: self.to_bytes() }
    }

    /// What both parties have in common.
    pub fn package(&self) -> &Package<S> {
        &self.0.package
    }

    /// Its holder.
    pub fn id(&self) -> PartyId {
        self.pair().as_slice()[usize::from(self.first().is_none())]
    }

    /// x₁ or x₂.
    pub fn secret(&self) -> &Secret<S::Curve> {
        &self.0.secret
    }

    /// What signs under the key itself.
    pub fn signer(&self) -> Signer<S> {
        Signer { share: self.clone(), child: Child::root(self.package().head.key) }
    }

    /// Fails once a refresh has replaced it.
    pub fn require_current(&self) -> Result<()> {
        match self.0.is_replaced.load(Ordering::SeqCst) {
            true => Err(Error::misuse("a refresh has replaced this share: use the new one")),
            false => Ok(()),
        }
    }

    pub(super) fn new(
        package: Package<S>,
        secret: Secret<S::Curve>,
        private: Option<S::Private>,
    ) -> Self {
        // The peer knows how the sharings of a key are related, so one fuse serves them all.
        let first = private.map(|private| (private, Fuse::new(package.key_id())));
        let (queue, is_replaced) = Default::default();
        Self(Arc::new(State { package, secret, first, queue, is_replaced }))
    }

    pub(super) fn first(&self) -> Option<&(S::Private, Fuse)> {
        self.0.first.as_ref()
    }

    pub(super) fn pair(&self) -> &Parties {
        self.package().committee().holders()
    }

    /// The first party sets the order of sessions, and the second follows it.
    pub(super) async fn turn(&self, channel: &Channel) -> Result<Turn> {
        self.require_current()?;
        if let (first, false) = roles(channel) {
            channel.hear_from(first).await?;
        }
        let turn = self.0.queue.turn(channel).await?;
        self.require_current().map(|()| turn)
    }

    pub(super) fn try_turn(&self) -> Result<Turn> {
        let turn = self.0.queue.try_turn()?;
        self.require_current().map(|()| turn)
    }

    /// As [`Share::turn`], for work that a retired share refuses.
    pub(super) async fn working_turn(&self, channel: &Channel) -> Result<Turn> {
        let turn = self.turn(channel).await?;
        if let Some((_, fuse)) = self.first() {
            fuse.require_whole(channel).await?;
        }
        Ok(turn)
    }

    /// Ends a refresh. From now on a thief who has the peer's old share gets nothing from this one.
    pub(super) async fn step_down(&self, channel: &Channel, revives: bool) -> Result<()> {
        self.0.is_replaced.store(true, Ordering::SeqCst);
        match self.first().filter(|_| revives) {
            Some((_, fuse)) => fuse.mend(channel).await,
            None => Ok(()),
        }
    }
}

impl<S: TwoParty<Curve = Secp256k1>> Share<S> {
    /// What signs under the BIP-32 descendant at `path`. No message is needed.
    pub fn derive(&self, path: &Path) -> Result<Signer<S>> {
        Ok(Signer { share: self.clone(), child: Child::derive(&self.package().xpub(), path)? })
    }
}
