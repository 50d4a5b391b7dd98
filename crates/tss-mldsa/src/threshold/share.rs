//! One holder's share, and dealing shares from a key that is whole.

use serde::{Deserialize, Serialize};
use tss_core::{
    ByParty, Bytes, Digest, Error, Parties, PartyId, PublicIdentity, Result, Seed, StoredShare,
    Transcript, codec::Format, rand_core::CryptoRng, scheme::Split,
};

use super::{Holders, Package, Sharing, shamir};
use crate::{
    Level, SigningKey,
    ring::{Packed, Poly, Vector},
};

const FORMAT: Format = Format { name: "tss ML-DSA share", version: 1 };

/// The secret part of a share: what opens its commitment in the [`Package`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShareSecret {
    /// Hides the share in its commitment.
    pub salt: Seed,
    /// The share of NTT(s1).
    pub s1_hat: Packed,
}

impl ShareSecret {
    pub(super) fn new(s1_hat: &[Poly], rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self { salt: Seed::random(rng), s1_hat: Packed::new(s1_hat) }
    }

    pub(super) fn commitment(&self, id: PartyId) -> Digest {
        let hash = Transcript::new("ml-dsa share").field("holder", &id).field("salt", &self.salt);
        hash.bulk("share", &self.s1_hat.0).digest()
    }

    /// The share, if it is the one that `package` commits `id` to.
    pub fn open(&self, package: &Package, id: PartyId) -> Option<Vector> {
        let committed = package.commitment(id) == Some(&self.commitment(id));
        committed.then(|| self.s1_hat.unpack(package.level().l()))?
    }
}

/// One holder's share of an ML-DSA key. The same format serves every profile.
#[derive(Debug)]
pub struct Share {
    package: Package,
    id: PartyId,
    salt: Seed,
    s1_hat: Vector,
}

impl Share {
    /// Checks `secret` against its commitment.
    pub fn new(package: Package, id: PartyId, secret: &ShareSecret) -> Result<Self> {
        let wrong = || Error::invalid(format!("this is not party {id}'s share of this key"));
        let s1_hat = secret.open(&package, id).ok_or_else(wrong)?;
        Ok(Self { package, id, salt: secret.salt.clone(), s1_hat })
    }

    /// Reads what [`Share::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (package, id, secret) = FORMAT.decode(bytes)?;
        Self::new(package, id, &secret)
    }

    /// [`split`]s the key in a private key file into stored shares. Refuses a key of another `level`.
    pub fn split_file(
        level: Level,
        file: &[u8],
        holders: &Holders,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Split> {
        let key = SigningKey::from_file_contents(file)?;
        level.require(key.level())?;
        let shares = split(&key, holders, rng)?;
        Ok(Split {
            public_key: key.verifying_key().as_bytes().to_vec(),
            shares: shares.iter().map(|(&id, share)| (id, share.to_bytes())).collect(),
        })
    }

    /// The stored form, with the package. **It is not encrypted.**
    pub fn to_bytes(&self) -> Bytes {
        FORMAT.encode(&(&self.package, self.id, self.secret()))
    }

    /// The stored form, with the names under which a store files it.
    pub fn to_stored(&self) -> StoredShare {
        let package = &self.package;
        let (key, epoch, sharing) = (package.key_id(), package.epoch(), package.digest());
        StoredShare { key, epoch, sharing, bytes: self.to_bytes() }
    }

    /// The public data.
    pub fn package(&self) -> &Package {
        &self.package
    }

    /// Whose share it is.
    pub fn id(&self) -> PartyId {
        self.id
    }

    /// Refuses a machine whose share this is not.
    pub fn check_holder(&self, id: PartyId, identity: &PublicIdentity) -> Result<()> {
        if self.id != id {
            return Err(Error::misuse(format!(
                "this share is party {}'s, not party {id}'s",
                self.id
            )));
        }
        self.package.holders().check_member(id, identity)
    }

    /// The secret part.
    pub fn secret(&self) -> ShareSecret {
        ShareSecret { salt: self.salt.clone(), s1_hat: Packed::new(&self.s1_hat) }
    }

    /// λ_i times the share of NTT(s1). Those of all `signers` sum to it.
    ///
    /// # Panics
    /// Unless this holder is one of them.
    pub fn additive(&self, signers: &Parties) -> Vector {
        shamir::additive(signers, self.id, &self.s1_hat)
    }

    pub(super) fn s1_hat(&self) -> &Vector {
        &self.s1_hat
    }
}

/// Splits an existing key among `holders`. Whoever does this has seen the key, and must erase it.
pub fn split(
    key: &SigningKey,
    holders: &Holders,
    rng: &mut (impl CryptoRng + ?Sized),
) -> Result<ByParty<Share>> {
    let (level, rho, t) = (key.level(), *key.verifying_key().rho(), Packed::new(&key.t()));
    let sharing = Sharing { level, rho, t, epoch: 0, commitments: Default::default() };
    deal(key.s1_hat(), sharing, holders, rng)
}

/// Deals the key behind a threshold of `secrets` to new holders, in the next epoch.
///
/// **This rebuilds the key**, so only an enclave may run it. It names a holder whose share is not
/// the committed one, and deals nothing unless the result is the key of `package`.
pub fn reshare(
    package: &Package,
    secrets: &ByParty<ShareSecret>,
    holders: &Holders,
    rng: &mut (impl CryptoRng + ?Sized),
) -> Result<ByParty<Share>> {
    let given = Parties::new(secrets.keys().copied())?;
    package.committee().check_quorum(&given)?;
    let open = |(&id, secret): (&PartyId, &ShareSecret)| Some((id, secret.open(package, id)?));
    let shares: ByParty<Vector> = secrets.iter().filter_map(open).collect();
    if shares.len() != given.len() {
        let liars = given.filter(|id| !shares.contains_key(&id));
        return Err(Error::fault(liars, "its key share does not match its commitment"));
    }

    // Only a short s1 with a short t − A·s1 is the key.
    let s1_hat = shamir::reconstruct(&shares);
    let mut s2_hat = Vector::from(package.t_hat());
    s2_hat -= &package.verifying_key().a_hat().times(s1_hat.clone());
    let is_short = |v_hat: Vector| v_hat.inverse_ntt().is_below(package.level().eta() + 1);
    if !bool::from(is_short(s1_hat.clone()) & is_short(s2_hat)) {
        return Err(Error::Unattributed("the committed shares are not shares of this key"));
    }
    let sharing = Sharing { epoch: package.next_epoch()?, ..package.sharing().clone() };
    deal(&s1_hat, sharing, holders, rng)
}

/// Fills in the commitments of `sharing`.
fn deal(
    s1_hat: &[Poly],
    mut sharing: Sharing,
    holders: &Holders,
    rng: &mut (impl CryptoRng + ?Sized),
) -> Result<ByParty<Share>> {
    let shares = shamir::deal(s1_hat, holders.committee(), rng);
    let secrets: ByParty<_> =
        shares.iter().map(|(&id, s)| (id, ShareSecret::new(s, rng))).collect();
    sharing.commitments = secrets.iter().map(|(&id, secret)| secret.commitment(id)).collect();
    let package = Package::new(sharing, holders.clone())?;
    secrets.iter().map(|(&id, secret)| Ok((id, Share::new(package.clone(), id, secret)?))).collect()
}
