//! What everyone computes in round two, and aggregation.

use rayon::prelude::*;
use tss_core::{ByParty, Error, Parties, PartyId, Result, Session, Transcript};
use tss_curve::{Curve, Element, Package, PublicScalar, lagrange};

use crate::{
    CommitmentList, Signature, Suite, VerifyingKey, commitment::encode_id,
    signature::needs_negation, suite::Scalar,
};

/// One signer's answer in round two.
pub type SignatureShare<S> = PublicScalar<<S as Suite>::Curve>;

/// The public side of a key: all that an aggregator needs. Clones are cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group<S: Suite> {
    package: Package<S::Curve>,
    /// The sharing that signs. For taproot it may be the negation of the one that was given.
    pub(crate) signing: Package<S::Curve>,
    pub(crate) is_negated: bool,
}

impl<S: Suite> Group<S> {
    /// The group that shares the key of `package`.
    pub fn new(package: Package<S::Curve>) -> Self {
        let is_negated = needs_negation::<S>(package.key());
        let signing = if is_negated { package.negated() } else { package.clone() };
        Self { package, signing, is_negated }
    }

    /// The package that it was made from.
    pub fn package(&self) -> &Package<S::Curve> {
        &self.package
    }

    /// The ordinary public key.
    pub fn verifying_key(&self) -> VerifyingKey<S> {
        VerifyingKey(*self.signing.key())
    }

    /// RFC 9591, sections 4.4 to 4.6. The list must be of holders, and at least a threshold of them.
    pub fn round<'a>(&'a self, list: CommitmentList<S>, message: &'a [u8]) -> Result<Round<'a, S>> {
        let signers = list.signers()?;
        self.signing.committee().check_quorum(&signers)?;

        let hash = |label: &[u8], bytes| S::hash(&[S::CONTEXT.as_bytes(), label, bytes]);
        let encoded = list.to_bytes();
        let prefix =
            [self.signing.key().as_bytes(), &hash(b"msg", message), &hash(b"com", &encoded)];
        let prefix = prefix.concat();
        let factor = |id| S::hash_to_scalar("rho", &[&prefix, &encode_id::<S>(id)]);
        let binding_factors: Vec<_> = signers.iter().map(factor).collect();

        let bindings = list.0.values().map(|commitment| commitment.binding.point());
        let terms: Vec<_> = bindings.zip(binding_factors.iter().copied()).collect();
        let hidings = list.0.values().map(|commitment| commitment.hiding.point());
        let sum = hidings.fold(S::Curve::vartime_multiscalar(&terms), |sum, point| sum + point);
        let element = |point| Element::new(point).ok_or(Error::Unattributed("the nonces cancel"));
        let mut commitment = element(sum)?;
        let negates_nonces = needs_negation::<S>(&commitment);
        if negates_nonces {
            commitment = element(-sum)?;
        }
        let challenge = self.verifying_key().challenge(&commitment, message);
        Ok(Round {
            group: self,
            list,
            message,
            signers,
            binding_factors,
            commitment,
            negates_nonces,
            challenge,
        })
    }

    /// Makes the suite, the key and `signers` terms of `session`.
    pub(crate) fn bind(&self, session: Session, signers: &Parties) -> Result<Session> {
        self.signing.committee().check_quorum(signers)?;
        Ok(self.signing.bind(session.bind("scheme", S::NAME)).bind("signers", signers))
    }
}

pub(crate) fn bind_message(session: Session, message: &[u8]) -> Session {
    session.bind("message", &Transcript::new("message").bulk("message", message).digest())
}

/// One message and one list of commitments, with all that follows from them.
#[derive(Clone, Debug)]
pub struct Round<'a, S: Suite> {
    group: &'a Group<S>,
    list: CommitmentList<S>,
    message: &'a [u8],
    signers: Parties,
    /// In the order of the signers.
    binding_factors: Vec<Scalar<S>>,
    commitment: Element<S::Curve>,
    negates_nonces: bool,
    challenge: Scalar<S>,
}

impl<S: Suite> Round<'_, S> {
    /// Whose key signs.
    pub fn group(&self) -> &Group<S> {
        self.group
    }

    /// The commitments.
    pub fn list(&self) -> &CommitmentList<S> {
        &self.list
    }

    /// What is signed.
    pub fn message(&self) -> &[u8] {
        self.message
    }

    /// RFC 9591, section 5.3. Returns a valid signature, or names every signer whose share is wrong.
    ///
    /// The names are just if each signer was shown this round's list and message.
    pub fn aggregate(&self, shares: &ByParty<SignatureShare<S>>) -> Result<Signature<S>> {
        if !shares.keys().eq(self.signers.as_slice()) {
            let signers = &self.signers;
            return Err(Error::misuse(format!("there must be one share from each of {signers}")));
        }
        let response = PublicScalar(shares.values().map(|share| share.0).sum());
        let signature = Signature { commitment: self.commitment, response };
        if self.group.verifying_key().accepts(&self.challenge, &signature) {
            return Ok(signature);
        }
        let wrong = shares.par_iter().filter(|(id, share)| !self.verify_share(**id, share));
        let cheaters: Vec<_> = wrong.map(|(&id, _)| id).collect();
        Err(Error::fault(Parties::new(cheaters)?, WRONG_SHARE))
    }

    /// RFC 9591, section 5.4.
    pub fn verify_share(&self, id: PartyId, share: &SignatureShare<S>) -> bool {
        let (Some(commitment), Some([hiding, binding, key]), Some(verifying_share)) =
            (self.list.0.get(&id), self.weights(id), self.group.signing.verifying_share(id))
        else {
            return false;
        };
        let terms = [
            (commitment.hiding.point(), hiding),
            (commitment.binding.point(), binding),
            (verifying_share, key),
        ];
        S::Curve::mul_base(&share.0) == S::Curve::vartime_sum(&terms)
    }

    /// What the share of `id` takes of its hiding nonce, its binding nonce and its secret.
    pub(crate) fn weights(&self, id: PartyId) -> Option<[Scalar<S>; 3]> {
        let binding_factor = self.binding_factors[self.signers.position(id)?];
        let one = Scalar::<S>::from(1);
        let sign = if self.negates_nonces { -one } else { one };
        let key = self.challenge * lagrange::<S::Curve>(id, &self.signers, None);
        Some([sign, sign * binding_factor, key])
    }
}

pub(crate) const WRONG_SHARE: &str = "its signature share is wrong";
