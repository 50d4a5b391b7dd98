//! One holder's share of a key.

use serde::{Deserialize, Serialize};
use tss_core::{
    ByParty, Bytes, Committee, Error, PartyId, Result, StoredShare, codec::Format,
    rand_core::CryptoRng,
};

use crate::{Curve, Package, Polynomial, Secret, bip32::Lineage};

const FORMAT: Format = Format { name: "tss curve share", version: 1 };

/// A secret share that fits its [`Package`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "", try_from = "(Package<C>, PartyId, Secret<C>)")]
pub struct Share<C: Curve> {
    package: Package<C>,
    id: PartyId,
    secret: Secret<C>,
}

/// Splits a key that exists already. Whoever calls this knows every share, and must erase them and
/// the key once each holder has its own.
///
/// Without a `lineage`, the key has no BIP-32 children.
pub fn split<C: Curve>(
    key: &Secret<C>,
    lineage: Option<Lineage>,
    committee: &Committee,
    rng: &mut (impl CryptoRng + ?Sized),
) -> Result<ByParty<Share<C>>> {
    let polynomial = Polynomial::random(key.clone(), committee.threshold(), rng);
    let package = Package::new(committee.clone(), polynomial.commit()?, lineage)?;
    let share = |id| (id, Share { package: package.clone(), id, secret: polynomial.evaluate(id) });
    Ok(committee.holders().iter().map(share).collect())
}

impl<C: Curve> Share<C> {
    /// Requires that `secret` is the share of `id` in `package`.
    pub fn new(package: Package<C>, id: PartyId, secret: Secret<C>) -> Result<Self> {
        if package.verifying_share(id) != Some(secret.public()) {
            return Err(Error::invalid(format!("this is not party {id}'s share of this key")));
        }
        Ok(Self { package, id, secret })
    }

    /// Reads what [`Share::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        FORMAT.decode(bytes)
    }

    /// The stored form. It is secret, and not encrypted.
    pub fn to_bytes(&self) -> Bytes {
        FORMAT.encode(self)
    }

    /// The share as a store keeps it.
    pub fn to_stored(&self) -> StoredShare {
        let package = &self.package;
        let (key, epoch, sharing) = (package.key_id(), package.epoch(), package.digest());
        StoredShare { key, epoch, sharing, bytes: self.to_bytes() }
    }

    /// What all holders have in common.
    pub fn package(&self) -> &Package<C> {
        &self.package
    }

    /// Its holder.
    pub fn id(&self) -> PartyId {
        self.id
    }

    /// The secret.
    pub fn secret(&self) -> &Secret<C> {
        &self.secret
    }

    /// The share in [`Package::tweaked`].
    pub fn tweaked(&self, tweak: &C::Scalar) -> Result<Self> {
        self.shifted(tweak, None)
    }

    /// The share in [`Package::negated`].
    pub fn negated(&self) -> Self {
        let secret = Secret::new(-*self.secret.expose());
        Self { package: self.package.negated(), id: self.id, secret }
    }

    pub(crate) fn shifted(&self, tweak: &C::Scalar, lineage: Option<Lineage>) -> Result<Self> {
        let secret = Secret::new(*tweak + self.secret.expose());
        Ok(Self { package: self.package.shifted(tweak, lineage)?, id: self.id, secret })
    }
}

impl<C: Curve> TryFrom<(Package<C>, PartyId, Secret<C>)> for Share<C> {
    type Error = Error;

    fn try_from((package, id, secret): (Package<C>, PartyId, Secret<C>)) -> Result<Self> {
        Self::new(package, id, secret)
    }
}
