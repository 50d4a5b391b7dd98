//! The two rounds of a signer whose share is in memory.

use std::sync::Arc;

use tss_core::{Error, PartyId, Result, Rng, Seed, rand_core::CryptoRng};
use tss_curve::{Element, PublicScalar, Secret, Share};

use crate::{Commitment, CommitmentList, Cosigner, Group, Pledge, Round, SignatureShare, Suite};

/// One holder of a key. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Signer<S: Suite> {
    group: Group<S>,
    share: Arc<Share<S::Curve>>,
}

/// A pair of secret nonces. Two signatures under one pair would leak the share, so it can be neither
/// stored nor cloned, and signing uses it up:
///
/// ```compile_fail,E0382
/// # use tss_frost::*;
/// fn twice(signer: Signer<Ed25519>, nonces: Nonces<Ed25519>, list: CommitmentList<Ed25519>) {
///     signer.sign(nonces, list.clone(), b"one");
///     signer.sign(nonces, list, b"two");
/// }
/// ```
///
/// ```compile_fail,E0599
/// # use tss_frost::*;
/// fn copy(nonces: Nonces<Ed25519>) -> Nonces<Ed25519> {
///     nonces.clone()
/// }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Nonces<S: Suite> {
    hiding: Secret<S::Curve>,
    binding: Secret<S::Curve>,
    commitment: Commitment<S>,
}

impl<S: Suite> Nonces<S> {
    /// What the signer publishes.
    pub fn commitment(&self) -> &Commitment<S> {
        &self.commitment
    }
}

impl<S: Suite> Signer<S> {
    /// The holder of `share`.
    pub fn new(share: Share<S::Curve>) -> Self {
        Self { group: Group::new(share.package().clone()), share: Arc::new(share) }
    }

    /// Its id.
    pub fn id(&self) -> PartyId {
        self.share.id()
    }

    /// The public side of its key.
    pub fn group(&self) -> &Group<S> {
        &self.group
    }

    /// The share that it was made from.
    pub fn share(&self) -> &Share<S::Curve> {
        &self.share
    }

    /// Round one: RFC 9591, section 5.1.
    pub fn commit(&self, rng: &mut (impl CryptoRng + ?Sized)) -> Nonces<S> {
        self.commit_batch(1, rng).pop().expect("one was made")
    }

    /// Round one for `count` signatures.
    pub fn commit_batch(
        &self,
        count: usize,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Vec<Nonces<S>> {
        let secret = self.secret().to_bytes();
        // Section 4.1.
        let mut nonce =
            || Secret::new(S::hash_to_scalar("nonce", &[Seed::random(rng).expose(), &secret]));
        let pairs: Vec<[Secret<S::Curve>; 2]> = Vec::from_fn(count, |_| [nonce(), nonce()]);
        let points: Vec<_> = pairs.as_flattened().iter().map(Secret::public).collect();
        let elements = Element::batch(&points).expect("no hash is zero");
        let nonces = |([hiding, binding], points): ([Secret<_>; 2], &[Element<_>])| Nonces {
            hiding,
            binding,
            commitment: Commitment { hiding: points[0], binding: points[1] },
        };
        pairs.into_iter().zip(elements.chunks(2)).map(nonces).collect()
    }

    /// Round two: RFC 9591, section 5.2. Calling this is the signer's approval of `message`.
    pub fn sign(
        &self,
        nonces: Nonces<S>,
        list: CommitmentList<S>,
        message: &[u8],
    ) -> Result<SignatureShare<S>> {
        self.respond(nonces, &self.group.round(list, message)?)
    }

    /// Its share of the key that signs.
    fn secret(&self) -> Secret<S::Curve> {
        let given = *self.share.secret().expose();
        Secret::new(if self.group.is_negated { -given } else { given })
    }

    fn respond(&self, nonces: Nonces<S>, round: &Round<'_, S>) -> Result<SignatureShare<S>> {
        if round.group().package() != self.group.package() {
            return Err(Error::misuse("this round is for another key or epoch"));
        }
        let is_listed = round.list().0.get(&self.id()) == Some(&nonces.commitment);
        let weights = round.weights(self.id()).filter(|_| is_listed);
        let weights = weights.ok_or(Error::invalid("the list lacks this signer's commitment"))?;
        let secrets = [&nonces.hiding, &nonces.binding, &self.secret()];
        Ok(PublicScalar(weights.iter().zip(secrets).map(|(w, secret)| *w * secret.expose()).sum()))
    }
}

impl<S: Suite> Cosigner<S> for Signer<S> {
    fn id(&self) -> PartyId {
        self.id()
    }

    fn group(&self) -> &Group<S> {
        &self.group
    }

    fn pledge(&self, rng: &mut Rng) -> Result<Pledge<S>> {
        let (signer, nonces) = (self.clone(), self.commit(rng));
        Ok(Pledge::new(nonces.commitment, move |round| signer.respond(nonces, round)))
    }

    fn holds_many_nonces(&self) -> bool {
        true
    }
}
