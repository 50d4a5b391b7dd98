//! From a presignature to a signature: claims, shares, and the paper's CorruptID.

use std::sync::Arc;

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use tss_core::{ByParty, Digest, Error, Parties, PartyId, Result, Store, Transcript};
use tss_curve::{Element, Package, Proof, PublicScalar, Secret, Share, lagrange};
use tss_ecdsa::{Child, Durable, EcdsaCurve, Hashed, Nonce, Signed, Ticket};

use crate::{
    member::majority,
    presign::{Commitments, Kind},
};

/// Whose claims assign a presignature to a message. Presigning fixes one rule, since a presignature that
/// took either could be assigned twice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Rule {
    /// More than (N + t)/2 of the N who presigned, whoever they are.
    Majority,
    /// Every one of these, who are at least t + 1.
    Reserved(Parties),
}

/// What is public about a batch.
#[derive(Debug)]
pub(crate) struct Batch<C: EcdsaCurve> {
    pub(crate) id: Digest,
    pub(crate) package: Package<C>,
    pub(crate) child: Child<C>,
    pub(crate) rule: Rule,
    /// Those who began the session, and those who finished it.
    pub(crate) parties: Parties,
    pub(crate) holders: Parties,
    pub(crate) commitments: Commitments<C>,
}

/// What is public about one presignature, and all that a requester needs. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Offer<C: EcdsaCurve> {
    pub(crate) batch: Arc<Batch<C>>,
    pub(crate) index: u32,
    pub(crate) nonce: Nonce<C>,
    pub(crate) mu_inverse: C::Scalar,
    pub(crate) lambda: C::Scalar,
}

/// One holder's side of a presignature. It cannot be cloned or stored, and signs no bare digest:
///
/// ```compile_fail
/// # use {tss_curve::Secp256k1 as C, tss_ecdsa::Prehash, tss_pettit::Presignature};
/// fn claim(presignature: Presignature<C>, digest: &Prehash<C>, store: &dyn tss_core::Store) {
///     presignature.claim(digest, store);
/// }
/// ```
///
/// ```compile_fail,E0599
/// # use {tss_curve::Secp256k1 as C, tss_pettit::Presignature};
/// fn copy(it: Presignature<C>) -> Presignature<C> {
///     it.clone()
/// }
/// ```
///
/// ```compile_fail,E0599
/// # use {tss_curve::{Secp256k1 as C, bip32::Path}, tss_pettit::Presignature};
/// fn late(it: Presignature<C>, path: Path) {
///     it.derive(&path);
/// }
/// ```
#[derive(Debug)]
pub struct Presignature<C: EcdsaCurve> {
    pub(crate) offer: Offer<C>,
    pub(crate) ticket: Ticket,
    pub(crate) signer: Arc<Share<C>>,
    pub(crate) k_inverse: Secret<C>,
    pub(crate) sigma: Secret<C>,
}

/// A holder's word that it has assigned one presignature to one message, signed with its key share.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Claim<C: EcdsaCurve> {
    /// Whose it claims to be.
    pub holder: PartyId,
    proof: Proof<C>,
}

/// A share that is held back until enough others have claimed the same.
#[derive(Debug)]
pub struct Claimed<C: EcdsaCurve> {
    offer: Offer<C>,
    holder: PartyId,
    subject: Digest,
    share: Secret<C>,
}

/// One holder's s_i.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct SignatureShare<C: EcdsaCurve> {
    /// Whose it is. A requester must check that against where it came from.
    pub holder: PartyId,
    pub(crate) subject: Digest,
    pub(crate) value: PublicScalar<C>,
}

impl<C: EcdsaCurve> Presignature<C> {
    /// Its public part.
    pub fn offer(&self) -> &Offer<C> {
        &self.offer
    }

    /// Assigns it to `message`, for good. Calling this is the approval of that message.
    pub fn claim(self, message: &Hashed<C>, store: &dyn Store) -> Result<(Claim<C>, Claimed<C>)> {
        self.claim_in(message, &store).now_or_never().expect("a store answers at once")
    }

    pub(crate) async fn claim_in(
        self,
        message: &Hashed<C>,
        store: &impl Durable,
    ) -> Result<(Claim<C>, Claimed<C>)> {
        let Self { offer, ticket, signer, k_inverse, sigma } = self;
        ticket.spend(store).await?;
        let (holder, subject) = (signer.id(), offer.subject(message));
        // A presignature is claimed once, so its own secret can seed the proof.
        let mut rng = Transcript::new("claim nonce")
            .field("secrets", &(signer.secret(), &k_inverse, subject))
            .rng();
        let public = offer.public(holder).ok_or(Error::Unattributed("a key share is zero"))?;
        let proof =
            Proof::new(transcript(&subject, holder), signer.secret(), &public, &[], &mut rng);
        let share = Secret::new(
            offer.batch.child.shifted(message, &offer.nonce) * k_inverse.expose() + sigma.expose(),
        );
        Ok((Claim { holder, proof }, Claimed { offer, holder, subject, share }))
    }
}

impl<C: EcdsaCurve> Claimed<C> {
    /// The share, if `claims` assign the presignature to this holder's message.
    pub fn release(&self, claims: &[Claim<C>]) -> Result<SignatureShare<C>> {
        let is_valid = |id| {
            claims
                .iter()
                .find(|claim| claim.holder == id)
                .is_some_and(|claim| self.offer.verify(&self.subject, claim))
        };
        let claimants = self.offer.batch.parties.filter(|id| id == self.holder || is_valid(id));
        if !self.offer.is_assigned_by(&claimants) {
            return Err(Error::invalid(format!(
                "only {claimants} claimed this presignature for this message"
            )));
        }
        Ok(SignatureShare {
            holder: self.holder,
            subject: self.subject,
            value: PublicScalar(*self.share.expose()),
        })
    }
}

impl<C: EcdsaCurve> Offer<C> {
    /// Its batch, which hashes all that its holders must agree on, and its number in that.
    pub fn id(&self) -> (Digest, u32) {
        (self.batch.id, self.index)
    }

    /// Who has a share of it.
    pub fn holders(&self) -> &Parties {
        &self.batch.holders
    }

    /// Whether the claims of `claimants` are enough.
    pub fn is_assigned_by(&self, claimants: &Parties) -> bool {
        let Batch { rule, parties, package, .. } = &*self.batch;
        match rule {
            Rule::Majority => {
                parties.filter(|id| claimants.contains(id)).len()
                    >= majority(package.committee().threshold(), parties.len())
            }
            Rule::Reserved(signers) => claimants.includes(signers),
        }
    }

    /// The signature, and whose shares were wrong. Unless t + 1 are right, it fails and names those.
    pub fn combine(
        &self,
        message: &Hashed<C>,
        shares: &[SignatureShare<C>],
    ) -> Result<(Signed<C>, Parties)> {
        let (subject, threshold) =
            (self.subject(message), self.batch.package.committee().threshold());
        if let Some(stray) = shares
            .iter()
            .find(|share| share.subject != subject || !self.batch.parties.contains(share.holder))
        {
            return Err(Error::invalid(format!(
                "party {}'s share is for another presignature or message",
                stray.holder
            )));
        }
        let (given, mut values) = (
            Parties::new(shares.iter().map(|share| share.holder))?,
            ByParty::from_iter(shares.iter().map(|share| (share.holder, share.value.0))),
        );
        self.batch.package.committee().check_quorum(&given)?;
        if let Some(signed) = self.interpolate(message, &values) {
            return Ok((signed, Parties::default()));
        }
        let wrong = given.filter(|id| !self.is_right(message, id, &values[&id]));
        values.retain(|&id, _| !wrong.contains(id));
        let signed =
            (values.len() >= threshold).then(|| self.interpolate(message, &values)).flatten();
        signed
            .map(|signed| (signed, wrong.clone()))
            .ok_or(Error::fault(wrong, "its signature share is wrong"))
    }

    pub(crate) fn subject(&self, message: &Hashed<C>) -> Digest {
        Transcript::new("assignment")
            .field("presignature", &self.id())
            .bytes("message", message.as_ref())
            .digest()
    }

    pub(crate) fn verify(&self, subject: &Digest, claim: &Claim<C>) -> bool {
        self.public(claim.holder).is_some_and(|public| {
            claim.proof.verify(transcript(subject, claim.holder), &public, &[])
        })
    }

    fn public(&self, holder: PartyId) -> Option<Element<C>> {
        Element::new(self.batch.package.verifying_share(holder)?)
    }

    fn interpolate(&self, message: &Hashed<C>, values: &ByParty<C::Scalar>) -> Option<Signed<C>> {
        let holders = Parties::new(values.keys().copied()).ok()?;
        let s = values.iter().map(|(&id, value)| lagrange::<C>(id, &holders, None) * value).sum();
        self.batch.child.key().release_vartime(message, &self.nonce, &s)
    }

    /// CorruptID: s_i·G = μ⁻¹·(e·α_i·G + r·(λ·G − β_i·G)).
    fn is_right(&self, message: &Hashed<C>, holder: PartyId, value: &C::Scalar) -> bool {
        let of = |kind| self.batch.commitments.share(self.index as usize, kind, holder);
        let (e, r) = (
            self.batch.child.shifted(message, &self.nonce) * self.mu_inverse,
            self.nonce.r() * self.mu_inverse,
        );
        C::mul_base(&(*value - r * self.lambda))
            == C::vartime_sum(&[(of(Kind::Alpha), e), (of(Kind::Beta), -r)])
    }
}

fn transcript(subject: &Digest, holder: PartyId) -> Transcript {
    Transcript::new("claim").field("claim", &(subject, holder))
}
