//! Long-term identities of machines, apart from any threshold key.
//!
//! An identity is an ML-DSA-65 key. This crate only carries it: the transport proves it in TLS,
//! and a scheme may sign with it under a context string of its own.

use std::{fmt, sync::Arc};

use rand_core::CryptoRng;
use serde::{Deserialize, Serialize};

use crate::{ByParty, Bytes, Error, Parties, PartyId, Result, Seed, Transcript};

/// The secret half of an identity: the seed ξ of an ML-DSA-65 key.
#[derive(Clone, Debug)]
pub struct Identity(pub Seed);

impl Identity {
    /// A fresh identity.
    pub fn random(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self(Seed::random(rng))
    }
}

/// The public half of an identity: an ML-DSA-65 key in FIPS 204's encoding.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Bytes", into = "Bytes")]
pub struct PublicIdentity(Arc<[u8; Self::LEN]>);

impl PublicIdentity {
    /// Its size in bytes.
    pub const LEN: usize = 1952;

    /// Refuses any other length than [`PublicIdentity::LEN`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (found, expected) = (bytes.len(), Self::LEN);
        let wrong = |_| Error::invalid(format!("an identity has {expected} bytes, not {found}"));
        Ok(Self(Arc::new(bytes.try_into().map_err(wrong)?)))
    }

    /// The encoded key.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_slice()
    }
}

impl TryFrom<Bytes> for PublicIdentity {
    type Error = Error;

    fn try_from(bytes: Bytes) -> Result<Self> {
        Self::from_bytes(&bytes)
    }
}

impl From<PublicIdentity> for Bytes {
    fn from(identity: PublicIdentity) -> Self {
        identity.as_bytes().into()
    }
}

impl fmt::Debug for PublicIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fingerprint = Transcript::new("identity").bytes("key", self.as_bytes()).digest();
        write!(f, "PublicIdentity({fingerprint:.16}…)")
    }
}

/// Who is who in a deployment.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    /// Every machine's identity.
    pub identities: ByParty<PublicIdentity>,
    /// The machines that take part without a share, one for each of
    /// [`Scheme::helpers`](crate::scheme::Scheme::helpers).
    pub helpers: Parties,
    /// Whether a helper that could compute the key is trusted on its identity alone. Otherwise its
    /// scheme must be [`attested`](crate::scheme::Scheme::attested).
    pub trusts_unattested: bool,
}

impl Roster {
    /// The identity of `party`.
    pub fn identity(&self, party: PartyId) -> Result<&PublicIdentity> {
        let missing = || Error::misuse(format!("party {party} is not in the roster"));
        self.identities.get(&party).ok_or_else(missing)
    }
}

/// One machine's place in a deployment.
#[derive(Clone, Debug)]
pub struct Seat {
    /// Its id.
    pub id: PartyId,
    /// Its secret identity.
    pub identity: Identity,
    /// Everyone that it knows.
    pub roster: Arc<Roster>,
}

impl Seat {
    /// Refuses to load the share of another `holder`.
    pub fn check_owns(&self, holder: PartyId) -> Result<()> {
        let me = self.id;
        let other = || Error::invalid(format!("this is party {holder}'s share, not party {me}'s"));
        (holder == me).ok_or_else(other)
    }
}
