//! One party's share of a key, and the state that its sessions have in common.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

use tss_cl::{Scaler, SecretKey};
use tss_core::{
    Bytes, Channel, Error, Parties, PartyId, Queue, Result, StoredShare, Turn,
    codec::{self, Format},
};
use tss_curve::{Secp256k1, Secret, bip32::Path};
use tss_ecdsa::{Child, Fuse, exchange::roles};

use crate::{Package, Signer, TeclaCurve};

const FORMAT: Format = Format { name: "tss TECLA share", version: 1 };

/// Tables repay their making after about this many signatures.
const SIGNATURES_WITHOUT_TABLES: usize = 4;

/// They are sized for this many.
const TABLE_USES: u32 = 256;

/// One party's share. Clones are cheap, and take turns with each other.
#[derive(Clone, Debug)]
pub struct Share<C: TeclaCurve>(pub(crate) Arc<State<C>>);

#[derive(Debug)]
pub(crate) struct State<C: TeclaCurve> {
    package: Package<C>,
    pub(crate) secret: Secret<C>,
    pub(crate) role: Role,
    queue: Queue,
    is_replaced: AtomicBool,
}

#[derive(Debug)]
pub(crate) enum Role {
    First { key: Box<SecretKey>, fuse: Fuse },
    Second { tables: OnceLock<Arc<Scaler>>, signatures: AtomicUsize },
}

impl<C: TeclaCurve> Share<C> {
    /// Reads what [`Share::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (package, secret, key): (Bytes, Bytes, Option<Bytes>) = FORMAT.decode(bytes)?;
        let package = Package::<C>::decode(&package)?;
        let secret: Secret<C> = codec::decode(&secret)?;
        let key =
            key.map(|key| SecretKey::from_bytes(package.setup.parameters(), &key)).transpose()?;
        let first_point = package.head.first_point.point();
        let fits = match &key {
            Some(key) => {
                secret.public() == first_point && *key.public_key() == package.encryption_key
            }
            None => first_point * secret.expose() == package.head.key.point(),
        };
        if !fits {
            return Err(Error::invalid("this share does not fit its key"));
        }
        Ok(Self::new(package, secret, key))
    }

    /// The stored form. It is secret, and not encrypted. Only the store knows if it is retired.
    pub fn to_bytes(&self) -> Bytes {
        let key = match &self.0.role {
            Role::First { key, .. } => Some(key.to_bytes()),
            Role::Second { .. } => None,
        };
        FORMAT.encode(&(self.package().encode(), codec::encode(&self.0.secret), key))
    }

    /// The share as a store keeps it.
    pub fn to_stored(&self) -> StoredShare {
        let package = self.package();
        let (key, epoch, sharing) = (package.key_id(), package.epoch(), package.digest());
        StoredShare { key, epoch, sharing, bytes: self.to_bytes() }
    }

    /// What both parties have in common.
    pub fn package(&self) -> &Package<C> {
        &self.0.package
    }

    /// Its holder.
    pub fn id(&self) -> PartyId {
        self.pair().as_slice()[usize::from(matches!(self.0.role, Role::Second { .. }))]
    }

    /// What signs under the key itself.
    pub fn signer(&self) -> Signer<C> {
        Signer { share: self.clone(), child: Child::root(self.package().head.key) }
    }

    /// Makes the second party's tables now, and returns their size in bytes. Otherwise it makes them
    /// for its fifth signature. The first party has none.
    pub fn precompute(&self) -> usize {
        self.scaler(usize::MAX).map_or(0, |scaler| scaler.size())
    }

    /// `key` is the first party's.
    pub(crate) fn new(package: Package<C>, secret: Secret<C>, key: Option<SecretKey>) -> Self {
        let role = match key {
            Some(key) => Role::First { key: key.into(), fuse: Fuse::new(package.key_id()) },
            None => Role::Second { tables: OnceLock::new(), signatures: AtomicUsize::new(0) },
        };
        Self(Arc::new(State {
            package,
            secret,
            role,
            queue: Queue::default(),
            is_replaced: false.into(),
        }))
    }

    pub(crate) fn pair(&self) -> &Parties {
        self.package().setup.committee().holders()
    }

    /// The first party sets the order of sessions, and the second follows it.
    pub(crate) async fn turn(&self, channel: &Channel) -> Result<Turn> {
        self.require_current()?;
        if let (first, false) = roles(channel) {
            channel.hear_from(first).await?;
        }
        let turn = self.0.queue.turn(channel).await?;
        self.require_current().map(|()| turn)
    }

    pub(crate) fn try_turn(&self) -> Result<Turn> {
        let turn = self.0.queue.try_turn()?;
        self.require_current().map(|()| turn)
    }

    pub(crate) fn require_current(&self) -> Result<()> {
        match self.0.is_replaced.load(Ordering::SeqCst) {
            true => Err(Error::misuse("a refresh has replaced this share: use the new one")),
            false => Ok(()),
        }
    }

    /// Ends a refresh. From now on a thief who has the peer's old share gets nothing from this one.
    pub(crate) async fn step_down(&self, channel: &Channel) -> Result<()> {
        self.0.is_replaced.store(true, Ordering::SeqCst);
        match &self.0.role {
            Role::First { fuse, .. } => fuse.mend(channel).await,
            Role::Second { .. } => Ok(()),
        }
    }

    /// As [`Share::turn`], for work that a retired share refuses.
    pub(crate) async fn working_turn(&self, channel: &Channel) -> Result<Turn> {
        let turn = self.turn(channel).await?;
        if let Role::First { fuse, .. } = &self.0.role {
            fuse.require_whole(channel).await?;
        }
        Ok(turn)
    }

    /// The second party's means to make `count` more signatures.
    pub(crate) fn scaler(&self, count: usize) -> Option<Arc<Scaler>> {
        let Role::Second { tables, signatures } = &self.0.role else { return None };
        let Package { encryption_key, encrypted_share, .. } = self.package();
        let make = |uses| Arc::new(encryption_key.scaler(encrypted_share, uses));
        Some(tables.get().cloned().unwrap_or_else(|| {
            let earlier = signatures.fetch_add(count.min(TABLE_USES as usize), Ordering::Relaxed);
            if earlier.saturating_add(count) <= SIGNATURES_WITHOUT_TABLES {
                return make(count as u32);
            }
            let made = make(TABLE_USES);
            tables.get_or_init(|| made).clone()
        }))
    }
}

impl Share<Secp256k1> {
    /// What signs under the BIP-32 descendant at `path`. No message is needed.
    pub fn derive(&self, path: &Path) -> Result<Signer<Secp256k1>> {
        Ok(Signer { share: self.clone(), child: Child::derive(&self.package().xpub(), path)? })
    }
}
