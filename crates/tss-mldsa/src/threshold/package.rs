//! The public data of a shared key.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize, Serializer};
use tss_core::{
    Committee, Digest, Error, Parties, PartyId, Result, Session, Transcript,
    codec::{self, Format, List},
};

use super::{Holders, MAX_HOLDERS};
use crate::{
    Level, VerifyingKey,
    ring::{Packed, Poly, Vector, rounding},
};

const FORMAT: Format = Format { name: "tss ML-DSA package", version: 1 };

/// What a dealer tells holders about a key, who know the rest of its [`Package`] already.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sharing {
    pub(super) level: Level,
    pub(super) rho: [u8; 32],
    /// All of A·s1 + s2. FIPS 204 does not treat t0 as secret.
    pub(super) t: Packed,
    pub(super) epoch: u64,
    /// A salted hash of each holder's share.
    pub(super) commitments: List<Digest, MAX_HOLDERS>,
}

/// Everything public about one epoch of a shared key. Clones are cheap.
#[derive(Clone, Deserialize)]
#[serde(try_from = "(Sharing, Holders)")]
pub struct Package(Arc<Inner>);

struct Inner {
    sharing: Sharing,
    holders: Holders,
    digest: Digest,
    key: VerifyingKey,
    key_id: Digest,
    t_hat: Vector,
    t0_hat: Vector,
}

impl Package {
    /// Checks that the two parts are well formed and fit each other.
    pub fn new(sharing: Sharing, holders: Holders) -> Result<Self> {
        let level = sharing.level;
        let t = sharing.t.unpack(level.k()).ok_or(Error::invalid("the vector t is malformed"))?;
        if sharing.commitments.len() != holders.ids().len() {
            return Err(Error::invalid("there is not one commitment for each holder"));
        }
        let (t1, t0) = rounding::power2round(&t);
        let key = VerifyingKey::encode(level, &sharing.rho, &t1, None);
        let encoded = codec::encode(&(&sharing, &holders));
        let digest = Transcript::new("ml-dsa package").bulk("package", &encoded).digest();
        let (key_id, t_hat, t0_hat) = (key.id(), t.ntt(), t0.ntt());
        Ok(Self(Arc::new(Inner { sharing, holders, digest, key, key_id, t_hat, t0_hat })))
    }

    /// Reads what [`Package::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        FORMAT.decode(bytes)
    }

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self).to_vec()
    }

    /// The ordinary public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.0.key
    }

    /// The parameter set.
    pub fn level(&self) -> Level {
        self.0.sharing.level
    }

    /// Who holds the key.
    pub fn holders(&self) -> &Holders {
        &self.0.holders
    }

    /// The threshold and the holders' ids.
    pub fn committee(&self) -> &Committee {
        self.holders().committee()
    }

    /// How many refreshes and reshares lie behind it.
    pub fn epoch(&self) -> u64 {
        self.0.sharing.epoch
    }

    /// The hash of the whole package.
    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    /// All but the holders.
    pub fn sharing(&self) -> &Sharing {
        &self.0.sharing
    }

    /// NTT(t).
    pub fn t_hat(&self) -> &[Poly] {
        &self.0.t_hat
    }

    /// NTT(t0).
    pub fn t0_hat(&self) -> &[Poly] {
        &self.0.t0_hat
    }

    /// Makes every message of `session` bind the whole package. The public key covers only t1, and
    /// a forged t0 would turn the range checks into an oracle on s2.
    pub fn bind(&self, session: Session) -> Session {
        session
            .bind("key", &self.0.key_id)
            .bind("epoch", &self.epoch())
            .bind("package", &self.digest())
    }

    /// Checks and binds the plan of a reshare, in which the holders `from` move the key `to` others.
    pub fn bind_reshare(&self, session: Session, from: &Parties, to: &Holders) -> Result<Session> {
        self.committee().check_quorum(from)?;
        let renamed = |&id: &PartyId| {
            to.identity(id).is_some_and(|new| Some(new) != self.holders().identity(id))
        };
        if let Some(id) = from.iter().find(renamed) {
            return Err(Error::misuse(format!(
                "party {id} cannot hand over and change its identity at once"
            )));
        }
        Ok(to.bind(self.bind(session).bind("holders who hand over", from)))
    }

    /// Names the key in a store, in every epoch.
    pub fn key_id(&self) -> Digest {
        self.0.key_id
    }

    pub(super) fn commitment(&self, id: PartyId) -> Option<&Digest> {
        self.0.sharing.commitments.get(self.holders().ids().position(id)?)
    }

    pub(super) fn next_epoch(&self) -> Result<u64> {
        self.epoch().checked_add(1).ok_or(Error::invalid("the epoch cannot be raised"))
    }
}

impl TryFrom<(Sharing, Holders)> for Package {
    type Error = Error;

    fn try_from((sharing, holders): (Sharing, Holders)) -> Result<Self> {
        Self::new(sharing, holders)
    }
}

impl Serialize for Package {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.sharing(), self.holders()).serialize(serializer)
    }
}

impl fmt::Debug for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Package");
        fields.field("key", self.verifying_key()).field("epoch", &self.epoch());
        fields.field("committee", self.committee()).finish_non_exhaustive()
    }
}
