//! Signing, in four messages and a fifth that gives the second party the signature.

use tss_cl::{Form, Pad, Scaler, SecretInteger, from_scalar, to_scalar};
use tss_core::{Bytes, Channel, Error, Party, PartyId, Result, Rng, Session};
use tss_curve::{Field, PublicScalar, Secret};
use tss_ecdsa::{
    Child, Durable, Nonce, Prehash, Signed, VerifyingKey,
    exchange::{Exchanged, exchange, roles},
};
use zeroize::Zeroizing;

use crate::{Share, TeclaCurve, share::Role};

/// One party's means to sign under a key, or under one of its descendants. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Signer<C: TeclaCurve> {
    pub(crate) share: Share<C>,
    pub(crate) child: Child<C>,
}

/// R, and the inverse of this party's factor of its logarithm.
pub(crate) struct OwnNonce<C: TeclaCurve> {
    pub(crate) nonce: Nonce<C>,
    inverse: Secret<C>,
}

/// A signature, and its s before it was made low.
pub(crate) type Decrypted<C> = (Signed<C>, PublicScalar<C>);

impl<C: TeclaCurve> OwnNonce<C> {
    pub(crate) fn new(Exchanged { secret, shared, .. }: Exchanged<C>) -> Result<Self> {
        let inverse = Secret::new(secret.expose().invert().expect("its point is not the identity"));
        Ok(Self { nonce: Nonce::new(shared)?, inverse })
    }

    /// Routes named after R. A ciphertext left over from another run, say under a session id that
    /// was used again, is thus never decrypted, and retires nothing.
    pub(crate) fn channel(&self, parent: &Channel) -> Channel {
        let x = self.nonce.point().as_bytes().last_chunk().expect("x is longer");
        parent.child("nonce", u64::from_le_bytes(*x))
    }

    fn divide(&self, scalar: C::Scalar) -> Secret<C> {
        Secret::new(scalar * self.inverse.expose())
    }
}

impl<C: TeclaCurve> Signer<C> {
    /// The key that its signatures verify under.
    pub fn key(&self) -> &VerifyingKey<C> {
        self.child.key()
    }

    /// Signs a [`Hashed`](tss_ecdsa::Hashed) message or a bare digest. Calling this is this party's
    /// approval of it.
    pub fn sign(&self, session: Session, digest: &Prehash<C>) -> Result<Party<Signed<C>>> {
        let (signer, session, digest) =
            (self.clone(), digest.bind(self.bind(session)), digest.clone());
        session.start("sign", self.share.id(), self.share.pair(), |channel| async move {
            let _turn = signer.share.working_turn(&channel).await?;
            signer.sign_afresh(&channel, &digest).await
        })
    }

    pub(crate) fn bind(&self, session: Session) -> Session {
        self.child.bind(self.share.package().bind(session))
    }

    /// The caller has the turn.
    pub(crate) async fn sign_afresh(
        &self,
        channel: &Channel,
        digest: &Prehash<C>,
    ) -> Result<Signed<C>> {
        let (peer, rng) = (roles(channel).0, &mut channel.rng());
        let own = OwnNonce::new(exchange(channel, 1).await?.remove(0))?;
        let channel = &own.channel(channel);
        if let Some(scaler) = self.share.scaler(1) {
            let (c1, c2) = self.scale(&scaler, &own, rng);
            let mut halves = [c1, self.add_digest(&own, &c2, digest)];
            channel.fault_point("ciphertext", &mut halves);
            channel.send("ciphertext", peer, &halves.map(|half| Bytes::from(half.to_bytes())))?;
            return self.hear_signature(channel, &own.nonce, digest).await;
        }
        let [c1, c2]: [Bytes; 2] = channel.receive("ciphertext", peer).await?;
        let (c1, c2) = (self.read_half(&c1)?, self.read_half(&c2)?);
        let pad = self.pad(&c1, rng)?;
        announce(channel, self.decrypt(channel, &own, pad, &c2, digest).await?)
    }

    /// The second party's encryption of r·x₁·x₂/k₂.
    pub(crate) fn scale(
        &self,
        scaler: &Scaler,
        own: &OwnNonce<C>,
        rng: &mut Rng,
    ) -> (Form, Zeroizing<Form>) {
        let factor = own.divide(own.nonce.r() * self.share.0.secret.expose());
        let (c1, c2) = scaler.scale(&from_scalar(&factor), rng).into_halves();
        (c1, c2.into())
    }

    /// Adds e/k₂ to the plaintext.
    pub(crate) fn add_digest(&self, own: &OwnNonce<C>, c2: &Form, digest: &Prehash<C>) -> Form {
        let term = from_scalar(&own.divide(self.child.shifted(digest, &own.nonce)));
        let suborder = self.share.package().setup.parameters().suborder();
        c2 * &*Zeroizing::new(suborder.kernel_power(&term))
    }

    /// No secret is touched, so a refusal here retires nothing.
    pub(crate) fn read_half(&self, bytes: &[u8]) -> Result<Form> {
        let half = self.share.package().setup.parameters().decode_c2(bytes);
        half.map_err(|_| Error::fault(self.second(), "its ciphertext is malformed"))
    }

    /// No secret can make this fail, so the slow part of decrypting needs no fuse.
    pub(crate) fn pad(&self, c1: &Form, rng: &mut Rng) -> Result<Pad> {
        match &self.share.0.role {
            Role::First { key, .. } => key.pad(c1, rng),
            Role::Second { .. } => Err(not_first()),
        }
    }

    /// The first party's last step. All its failures give one error, and retire the share.
    pub(crate) async fn decrypt(
        &self,
        store: &impl Durable,
        own: &OwnNonce<C>,
        pad: Pad,
        c2: &Form,
        digest: &Prehash<C>,
    ) -> Result<Decrypted<C>> {
        let Role::First { fuse, .. } = &self.share.0.role else { return Err(not_first()) };
        let check = || {
            let plaintext = SecretInteger::from(pad.open(c2).ok()?);
            let s = own.divide(*to_scalar::<C>(&plaintext).expose());
            Some((self.key().release(digest, &own.nonce, s.expose())?, PublicScalar(*s.expose())))
        };
        let fault = Error::fault(self.second(), "its ciphertext holds no valid signature");
        fuse.guard(store, || check().ok_or(fault)).await
    }

    pub(crate) async fn hear_signature(
        &self,
        channel: &Channel,
        nonce: &Nonce<C>,
        digest: &Prehash<C>,
    ) -> Result<Signed<C>> {
        let (first, _) = roles(channel);
        let s: PublicScalar<C> = channel.receive("signature", first).await?;
        let signed = self.key().release(digest, nonce, &s.0);
        signed.ok_or(Error::fault(first, "its signature is not valid"))
    }

    pub(crate) fn second(&self) -> PartyId {
        self.share.pair().as_slice()[1]
    }
}

pub(crate) fn announce<C: TeclaCurve>(
    channel: &Channel,
    (signed, mut s): Decrypted<C>,
) -> Result<Signed<C>> {
    channel.fault_point("signature", &mut s);
    channel.send("signature", roles(channel).0, &s).map(|()| signed)
}

pub(crate) fn not_first() -> Error {
    Error::misuse("only the first party, who has the lower id, finishes a signature")
}
