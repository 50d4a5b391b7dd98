//! The two kinds of party, and what each has of a key.

use std::{fmt, sync::Arc, time::Duration};

use tss_core::{Channel, Error, Identity, Parties, PartyId, Result, Session};
use tss_garble::Garbled;
use tss_mldsa::{
    VerifyingKey,
    threshold::{Package, Share, identity},
};
use tss_mldsa_mpc::computation::{KeyCheck, Stock, Supply};
use tss_mpc::Engine;

use crate::{
    DEFAULT_WINDOW,
    pads::{ComputerBatch, Pool, SignerBatch},
};

/// The ids of the two computation parties. The first garbles, and speaks for both.
#[derive(Clone, Debug)]
pub(crate) struct Pair(pub(crate) Parties);

impl Pair {
    fn new(ids: &Parties) -> Result<Self> {
        let refused =
            || Error::misuse(format!("there must be two computation parties, not {}", ids.len()));
        (ids.len() == 2).then(|| Self(ids.clone())).ok_or_else(refused)
    }

    pub(crate) fn ids(&self) -> [PartyId; 2] {
        [0, 1].map(|index| self.0.as_slice()[index])
    }

    /// Binds the pair, and lists everyone in a session with `holders`.
    pub(crate) fn with(&self, session: Session, holders: &Parties) -> Result<(Session, Parties)> {
        match self.0.iter().find(|&id| holders.contains(id)) {
            Some(id) => Err(Error::misuse(format!("party {id} cannot both hold and compute"))),
            None => Ok((session.bind("computation parties", &self.0), holders.union(&self.0)?)),
        }
    }

    /// A channel for these two alone.
    pub(crate) fn apart(&self, channel: &Channel) -> Result<Channel> {
        channel.child_among("computers", 0, &self.0)
    }
}

/// A machine that holds shares. Clones are cheap.
#[derive(Clone)]
pub struct Signer {
    pub(crate) id: PartyId,
    pub(crate) identity: Identity,
    pub(crate) pair: Pair,
}

impl Signer {
    /// Party `id`, which trusts that one of the two `computers` is honest.
    pub fn new(id: PartyId, identity: Identity, computers: &Parties) -> Result<Self> {
        Ok(Self { id, identity, pair: Pair::new(computers)? })
    }

    /// Takes up a share that any profile stored, or that [`split`](tss_mldsa::threshold::split) made.
    pub fn load(&self, share: Share) -> Result<SignerKey> {
        share.check_holder(self.id, &identity::public(&self.identity))?;
        Ok(SignerKey {
            signer: self.clone(),
            share: Arc::new(share),
            pads: Arc::default(),
            window: DEFAULT_WINDOW,
        })
    }
}

/// One of the two computation parties. It stores no secret. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Computer {
    pub(crate) id: PartyId,
    pub(crate) pair: Pair,
}

impl Computer {
    /// Party `id`, which is one of the two `computers`.
    pub fn new(id: PartyId, computers: &Parties) -> Result<Self> {
        let other = || Error::misuse(format!("party {id} is not one of the computation parties"));
        computers.contains(id).then_some(Self { id, pair: Pair::new(computers)? }).ok_or_else(other)
    }

    /// Takes up a key. The package may come from anywhere: signers refuse any but their own.
    pub fn load(&self, package: Package) -> ComputerKey {
        ComputerKey {
            computer: self.clone(),
            package,
            pads: Arc::default(),
            stock: Arc::default(),
            window: DEFAULT_WINDOW,
        }
    }

    /// 0 for the first, and 1 for the second.
    pub(crate) fn index(&self) -> usize {
        usize::from(self.pair.ids()[1] == self.id)
    }

    pub(crate) fn other(&self) -> PartyId {
        self.pair.ids()[1 - self.index()]
    }
}

/// A signer's share of one key, and its pads. Clones share the pads, so sessions may run at once.
#[derive(Clone)]
pub struct SignerKey {
    pub(crate) signer: Signer,
    pub(crate) share: Arc<Share>,
    pub(crate) pads: Arc<Pool<SignerBatch>>,
    pub(crate) window: Duration,
}

impl SignerKey {
    /// The share.
    pub fn share(&self) -> &Share {
        &self.share
    }

    /// The public data.
    pub fn package(&self) -> &Package {
        self.share.package()
    }

    /// The ordinary public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        self.package().verifying_key()
    }
}

/// A computation party's view of one key, with its pads and garbled attempts. Clones share those.
#[derive(Clone)]
pub struct ComputerKey {
    pub(crate) computer: Computer,
    pub(crate) package: Package,
    pub(crate) pads: Arc<Pool<ComputerBatch>>,
    pub(crate) stock: Arc<Stock<Self>>,
    pub(crate) window: Duration,
}

impl ComputerKey {
    /// The public data.
    pub fn package(&self) -> &Package {
        &self.package
    }

    /// The ordinary public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        self.package.verifying_key()
    }

    /// How many garbled attempts are ready.
    pub fn attempts(&self) -> usize {
        self.stock.left(&self.computer.pair.0)
    }
}

/// Any attempt may be the first of a request or of its batch, so each comes with a key check.
impl Supply for ComputerKey {
    type Evaluator = Garbled;
    type Key = KeyCheck<Garbled>;
    const BITS: usize = 195;

    fn package(&self) -> &Package {
        &self.package
    }

    fn stock(&self) -> &Stock<Self> {
        &self.stock
    }

    fn key_checks(attempts: usize) -> usize {
        attempts
    }

    async fn keys(
        &self,
        _: &Engine,
        _: &Channel,
        checks: Vec<Self::Key>,
        _: usize,
    ) -> Result<Vec<Self::Key>> {
        Ok(checks)
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signer({})", self.id)
    }
}

impl fmt::Debug for SignerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SignerKey({}, {:?})", self.signer.id, self.package())
    }
}

impl fmt::Debug for ComputerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ComputerKey({}, {:?})", self.computer.id, self.package)
    }
}
