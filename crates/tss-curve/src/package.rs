//! What is public about a shared key.

use std::{
    marker::PhantomData,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tss_core::{
    ByParty, Committee, Digest, Error, Parties, PartyId, Result, Session, Transcript,
    codec::{self, Format},
};

use crate::{Curve, Element, Feldman, bip32::Lineage};

const FORMAT: Format = Format { name: "tss curve package", version: 1 };

/// The public data that all holders of one sharing of a key have in common. Clones are cheap.
///
/// It holds the BIP-32 chain code, so whoever has it can link the key's children.
#[derive(Clone, Debug)]
pub struct Package<C: Curve>(Arc<Checked<C>>);

#[derive(Debug)]
struct Checked<C: Curve> {
    fields: Fields<C>,
    key_id: Digest,
    digest: Digest,
    /// One for each holder, computed when it is first needed.
    verifying_shares: Vec<OnceLock<C::Point>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
struct Fields<C: Curve> {
    /// The hash of the first sharing. One key that is split twice thus lives two separate lives.
    origin: Digest,
    epoch: u64,
    committee: Committee,
    commitment: Feldman<C>,
    lineage: Option<Lineage>,
    /// Whether it is a tweak, the negation or a child of the sharing that the holders store.
    is_derived: bool,
}

impl<C: Curve> Package<C> {
    /// A sharing in epoch 0. The commitment must have as many coefficients as the threshold.
    pub fn new(
        committee: Committee,
        commitment: Feldman<C>,
        lineage: Option<Lineage>,
    ) -> Result<Self> {
        let origin =
            Transcript::new("origin").field("sharing", &(&committee, &commitment)).digest();
        Self::check(Fields { origin, epoch: 0, committee, commitment, lineage, is_derived: false })
    }

    /// A sharing that other software made, from the group's key and each holder's verifying share.
    pub fn from_verifying_shares(
        threshold: usize,
        key: &Element<C>,
        shares: &ByParty<Element<C>>,
    ) -> Result<Self> {
        let committee = Committee::new(threshold, Parties::new(shares.keys().copied())?)?;
        let quorum = shares.iter().take(threshold).map(|(&id, &share)| (id, share));
        let package = Self::new(committee, Feldman::interpolate(&quorum.collect())?, None)?;
        let fits =
            |(&id, share): (_, &Element<C>)| package.verifying_share(id) == Some(share.point());
        if package.key() != key || !shares.iter().all(fits) {
            return Err(Error::invalid("these are not shares of this key at this threshold"));
        }
        Ok(package)
    }

    /// Reads what [`Package::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        FORMAT.decode(bytes)
    }

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self).to_vec()
    }

    /// The group's public key.
    pub fn key(&self) -> &Element<C> {
        &self.commitment().coefficients()[0]
    }

    /// Who holds the key.
    pub fn committee(&self) -> &Committee {
        &self.0.fields.committee
    }

    /// How many refreshes and reshares lie behind it.
    pub fn epoch(&self) -> u64 {
        self.0.fields.epoch
    }

    /// The commitment to the polynomial on which the shares lie.
    pub fn commitment(&self) -> &Feldman<C> {
        &self.0.fields.commitment
    }

    /// Its chain code and its place in a BIP-32 tree, if it has them.
    pub fn lineage(&self) -> Option<&Lineage> {
        self.0.fields.lineage.as_ref()
    }

    /// A holder's share times the generator.
    pub fn verifying_share(&self, id: PartyId) -> Option<C::Point> {
        let slot = &self.0.verifying_shares[self.committee().holders().position(id)?];
        Some(*slot.get_or_init(|| self.commitment().evaluate(id)))
    }

    /// Names the key in a store, in every epoch.
    pub fn key_id(&self) -> Digest {
        self.0.key_id
    }

    /// The hash of all that is here.
    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    /// Makes the key, its epoch and this sharing terms of `session`.
    pub fn bind(&self, session: Session) -> Session {
        session
            .bind("key", &self.key_id())
            .bind("epoch", &self.epoch())
            .bind("sharing", &self.digest())
    }

    /// The sharing of the key plus `tweak`. It has no chain code.
    pub fn tweaked(&self, tweak: &C::Scalar) -> Result<Self> {
        self.shifted(tweak, None)
    }

    /// The sharing of minus the key. It has no chain code.
    pub fn negated(&self) -> Self {
        let points: Vec<_> = self.commitment().points().map(|point| -point).collect();
        let commitment = Feldman::from_points(&points).expect("no coefficient is the identity");
        Self::check(Fields { commitment, lineage: None, is_derived: true, ..self.0.fields.clone() })
            .expect("the length is the same")
    }

    pub(crate) fn shifted(&self, tweak: &C::Scalar, lineage: Option<Lineage>) -> Result<Self> {
        let mut coefficients = self.commitment().coefficients().to_vec();
        coefficients[0] = Element::new(self.key().point() + C::mul_base(tweak))
            .ok_or(Error::invalid("the tweak cancels the key"))?;
        Self::check(Fields {
            commitment: Feldman::new(coefficients),
            lineage,
            is_derived: true,
            ..self.0.fields.clone()
        })
    }

    /// Renewing a derived sharing would leave the shares that it came from as good as ever.
    pub(crate) fn check_original(&self) -> Result<()> {
        let reason = "this key is derived: refresh, reshare or repair the key that it came from";
        if self.0.fields.is_derived { Err(Error::misuse(reason)) } else { Ok(()) }
    }

    /// The next epoch. The caller has checked that `commitment` shares the same key.
    pub(crate) fn successor(&self, committee: Committee, commitment: Feldman<C>) -> Result<Self> {
        let epoch = self.epoch().checked_add(1).ok_or(Error::invalid("the epoch is too high"))?;
        Self::check(Fields { epoch, committee, commitment, ..self.0.fields.clone() })
    }

    fn check(fields: Fields<C>) -> Result<Self> {
        let (found, threshold) =
            (fields.commitment.coefficients().len(), fields.committee.threshold());
        if found != threshold {
            return Err(Error::invalid(format!(
                "the commitment has {found} coefficients, and the threshold is {threshold}"
            )));
        }
        // With the key in the id, nobody who lacks the key can make a store erase its shares.
        let key = (C::NAME, fields.origin, &fields.commitment.coefficients()[0]);
        let key_id = Transcript::new("curve key").field("key", &key).digest();
        let encoded = codec::encode(&(C::NAME, &fields));
        let digest = Transcript::new("curve package").bulk("package", &encoded).digest();
        let verifying_shares = vec![OnceLock::new(); fields.committee.holders().len()];
        Ok(Self(Arc::new(Checked { fields, key_id, digest, verifying_shares })))
    }
}

impl<C: Curve> PartialEq for Package<C> {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl<C: Curve> Eq for Package<C> {}

impl<C: Curve> Serialize for Package<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (C::NAME, &self.0.fields).serialize(serializer)
    }
}

impl<'de, C: Curve> Deserialize<'de> for Package<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (CurveName::<C>(_), fields) = Deserialize::deserialize(deserializer)?;
        Self::check(fields).map_err(de::Error::custom)
    }
}

/// Read first, so that another curve's data is refused as such, and not for a bad point.
struct CurveName<C>(PhantomData<C>);

impl<'de, C: Curve> Deserialize<'de> for CurveName<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match <&str>::deserialize(deserializer)? {
            name if name == C::NAME => Ok(Self(PhantomData)),
            name => {
                let shown: String = name.chars().take(20).collect();
                Err(de::Error::custom(format!("its curve is {shown:?}, not {}", C::NAME)))
            }
        }
    }
}
