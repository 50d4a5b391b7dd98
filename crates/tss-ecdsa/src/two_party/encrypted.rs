//! Signing as Lindell does it: the second party turns an encryption of x₁ into one of the signature.
//!
//! It takes four messages, and a fifth that gives the second party the signature.

use std::fmt::Debug;

use tss_core::{Bytes, Channel, Error, PartyId, Result, Rng};
use tss_curve::{Field, PublicScalar, Secret};

use super::{
    Signer, TwoParty,
    exchange::{Exchanged, exchange},
    roles,
};
use crate::{Durable, EcdsaCurve, Nonce, Prehash, Signed};

/// Encryption of x₁ under which plaintexts add. A ciphertext has a *head*, which may be empty and
/// does not depend on the plaintext, and a *body*.
pub trait Homomorphic: TwoParty {
    /// The second party's tables.
    type Scaler: Send + Sync;
    /// A body that the second party has not finished. It is secret.
    type Draft: Send + Sync;
    /// A body that has passed all public checks.
    type Body: Send + Sync;
    /// What the first party computes from a head.
    type Pad: Debug + Send + Sync;

    /// Gets ready for `count` more signatures.
    fn scaler(common: &Self::Common, count: usize) -> Self::Scaler;

    /// Encrypts `factor`·x₁ afresh, so that the plaintext shows no more than its residue.
    fn scale(
        scaler: &Self::Scaler,
        factor: &Secret<Self::Curve>,
        rng: &mut Rng,
    ) -> (Bytes, Self::Draft);

    /// The body with `term` added to its plaintext.
    fn add(common: &Self::Common, draft: &Self::Draft, term: &Secret<Self::Curve>) -> Bytes;

    /// Checks a head and starts to decrypt. No secret may decide whether this fails.
    fn pad(private: &Self::Private, head: &[u8], rng: &mut Rng) -> Option<Self::Pad>;

    /// Checks a body.
    fn read(common: &Self::Common, body: &[u8]) -> Option<Self::Body>;

    /// Ends the decryption.
    fn open(
        private: &Self::Private,
        pad: Self::Pad,
        body: &Self::Body,
    ) -> Option<Secret<Self::Curve>>;
}

/// R, and the inverse of this party's factor of its logarithm.
pub(super) struct OwnNonce<C: EcdsaCurve> {
    pub(super) nonce: Nonce<C>,
    inverse: Secret<C>,
}

/// A signature, and its s before it was made low.
pub(super) type Decrypted<C> = (Signed<C>, PublicScalar<C>);

impl<C: EcdsaCurve> OwnNonce<C> {
    pub(super) fn new(Exchanged { secret, shared, .. }: Exchanged<C>) -> Result<Self> {
        let inverse = Secret::new(secret.expose().invert().expect("its point is not the identity"));
        Ok(Self { nonce: Nonce::new(shared)?, inverse })
    }

    /// A ciphertext left over from another run is never decrypted, and so retires nothing.
    pub(super) fn channel(&self, parent: &Channel) -> Channel {
        parent.child_named("nonce", self.nonce.point().as_bytes())
    }

    fn divide(&self, scalar: C::Scalar) -> Secret<C> {
        Secret::new(scalar * self.inverse.expose())
    }
}

impl<S: Homomorphic> Signer<S> {
    /// What such a scheme does for [`TwoParty::sign`].
    pub async fn sign_in_turn(
        &self,
        channel: &Channel,
        digest: &Prehash<S::Curve>,
    ) -> Result<Signed<S::Curve>> {
        let _turn = self.share.working_turn(channel).await?;
        self.sign_afresh(channel, digest).await
    }

    /// The caller has the turn.
    pub(super) async fn sign_afresh(
        &self,
        channel: &Channel,
        digest: &Prehash<S::Curve>,
    ) -> Result<Signed<S::Curve>> {
        let ((peer, is_first), rng) = (roles(channel), &mut channel.rng());
        let own = OwnNonce::new(exchange(channel, 1).await?.remove(0))?;
        let channel = &own.channel(channel);
        if !is_first {
            let (head, draft) = self.scale(&S::scaler(self.common(), 1), &own, rng);
            let mut ciphertext = [head, self.add_digest(&own, &draft, digest)];
            channel.fault_point("ciphertext", &mut ciphertext);
            channel.send("ciphertext", peer, &ciphertext)?;
            return self.hear_signature(channel, &own.nonce, digest).await;
        }
        let [head, body]: [Bytes; 2] = channel.receive("ciphertext", peer).await?;
        let (body, pad) = (self.read(&body)?, self.pad(&head, rng)?);
        let (signed, s) = self.decrypt(channel, &own, pad, &body, digest).await?;
        self.announce(channel, s).map(|()| signed)
    }

    /// The second party's encryption of r·x₁·x₂/k₂.
    pub(super) fn scale(
        &self,
        scaler: &S::Scaler,
        own: &OwnNonce<S::Curve>,
        rng: &mut Rng,
    ) -> (Bytes, S::Draft) {
        S::scale(scaler, &own.divide(own.nonce.r() * self.share.secret().expose()), rng)
    }

    /// Adds e/k₂ to the plaintext.
    pub(super) fn add_digest(
        &self,
        own: &OwnNonce<S::Curve>,
        draft: &S::Draft,
        digest: &Prehash<S::Curve>,
    ) -> Bytes {
        S::add(self.common(), draft, &own.divide(self.child.shifted(digest, &own.nonce)))
    }

    /// No secret decides a refusal here or in [`Signer::pad`], so neither retires anything.
    pub(super) fn read(&self, body: &[u8]) -> Result<S::Body> {
        S::read(self.common(), body).ok_or_else(|| self.malformed())
    }

    pub(super) fn pad(&self, head: &[u8], rng: &mut Rng) -> Result<S::Pad> {
        let (private, _) = self.share.first().ok_or_else(not_first)?;
        S::pad(private, head, rng).ok_or_else(|| self.malformed())
    }

    /// The first party's last step. All its failures give one error, and retire the share.
    pub(super) async fn decrypt(
        &self,
        store: &impl Durable,
        own: &OwnNonce<S::Curve>,
        pad: S::Pad,
        body: &S::Body,
        digest: &Prehash<S::Curve>,
    ) -> Result<Decrypted<S::Curve>> {
        let (private, fuse) = self.share.first().ok_or_else(not_first)?;
        let check = || {
            let s = own.divide(*S::open(private, pad, body)?.expose());
            Some((self.key().release(digest, &own.nonce, s.expose())?, PublicScalar(*s.expose())))
        };
        let fault = Error::fault(self.second(), "its ciphertext holds no valid signature");
        fuse.guard(store, || check().ok_or(fault)).await
    }

    pub(super) fn common(&self) -> &S::Common {
        self.share.package().common()
    }

    pub(super) fn second(&self) -> PartyId {
        self.share.pair().as_slice()[1]
    }

    fn malformed(&self) -> Error {
        Error::fault(self.second(), "its ciphertext is malformed")
    }
}

pub(super) fn not_first() -> Error {
    Error::misuse("only the first party, who has the lower id, finishes a signature")
}
