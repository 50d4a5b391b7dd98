//! The third round, which is all that needs the message.

use std::fmt;

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use tss_core::{ByParty, Channel, Digest, Error, Parties, Party, Result, Session, Store};
use tss_curve::{Element, Field, PublicScalar, Secret};
use tss_ecdsa::{
    Child, Durable, EcdsaCurve, Hashed, Nonce, Prehash, Signed, Ticket, VerifyingKey, bind_count,
};

use super::{
    Signer,
    rounds::{MAX_BATCH, unattributed},
};

/// One signer's shares of φ, of u = k·φ, and of v = x·φ.
pub(super) struct Multiplied<C: EcdsaCurve> {
    pub(super) nonce: Nonce<C>,
    pub(super) phi: Secret<C>,
    pub(super) u: Secret<C>,
    pub(super) v: Secret<C>,
}

/// One signer's last message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct PartialSignature<C: EcdsaCurve> {
    /// R, as this signer saw it.
    pub nonce: Element<C>,
    /// Its share of k·φ.
    pub denominator: PublicScalar<C>,
    /// Its share of (e + r·x)·φ.
    pub numerator: PublicScalar<C>,
}

/// One signer's part of the work for one signature, under one key, epoch, path and set of signers.
///
/// It lives in memory only, and signing uses it up:
///
/// ```compile_fail,E0599
/// # use {tss_dkls::dkls23::Presignature, tss_ecdsa::EcdsaCurve};
/// fn copy<C: EcdsaCurve>(it: Presignature<C>) -> Presignature<C> {
///     it.clone()
/// }
/// ```
///
/// It takes no path, and signs no bare digest:
///
/// ```compile_fail,E0308
/// # use {tss_core::Session, tss_dkls::dkls23::Presignature, tss_ecdsa::{EcdsaCurve, Prehash}};
/// fn bare<C: EcdsaCurve>(it: Presignature<C>, session: Session, digest: Prehash<C>) {
///     it.sign(session, &digest);
/// }
/// ```
///
/// ```compile_fail,E0599
/// # use {tss_curve::{Secp256k1, bip32::Path}, tss_dkls::dkls23::Presignature};
/// fn late(it: Presignature<Secp256k1>, path: Path) {
///     it.derive(&path);
/// }
/// ```
#[must_use]
pub struct Presignature<C: EcdsaCurve> {
    signer: Signer<C>,
    signers: Parties,
    ticket: Ticket,
    multiplied: Multiplied<C>,
}

impl<C: EcdsaCurve> Multiplied<C> {
    pub(super) fn partial(self, child: &Child<C>, digest: &Prehash<C>) -> PartialSignature<C> {
        let Self { nonce, phi, u, v } = self;
        let numerator =
            PublicScalar(child.shifted(digest, &nonce) * phi.expose() + nonce.r() * v.expose());
        PartialSignature {
            nonce: *nonce.point(),
            denominator: PublicScalar(*u.expose()),
            numerator,
        }
    }
}

impl<C: EcdsaCurve> Signer<C> {
    /// Makes `count` presignatures, in the same order for all. Only exactly these signers can use them.
    pub fn presign(
        &self,
        session: Session,
        signers: &Parties,
        count: usize,
    ) -> Result<Party<Vec<Presignature<C>>>> {
        self.start(
            bind_count(self.bind(session), count)?,
            "presign",
            signers,
            |signer, channel| async move {
                let mut all = Vec::new();
                for done in (0..count).step_by(MAX_BATCH) {
                    let batch = channel.child("batch", done as u64);
                    all.extend(signer.multiply(&batch, MAX_BATCH.min(count - done)).await?);
                }

                let nonces = Vec::from_iter(all.iter().map(|multiplied| multiplied.nonce.point()));
                let (batch, peers) = (
                    channel.transcript("batch").field("nonces", &nonces).digest(),
                    channel.peers(),
                );
                peers.iter().try_for_each(|peer| channel.send("batch", peer, &batch))?;
                let theirs: ByParty<Digest> = channel.receive_all("batch", &peers).await?;
                if theirs.values().any(|theirs| *theirs != batch) {
                    return Err(unattributed(&channel, DIFFERENT_NONCES));
                }
                let assemble = |(multiplied, ticket)| Presignature {
                    signer: signer.clone(),
                    signers: channel.parties().clone(),
                    ticket,
                    multiplied,
                };
                Ok(all.into_iter().zip(Ticket::issue(batch)).map(assemble).collect())
            },
        )
    }
}

impl<C: EcdsaCurve> Presignature<C> {
    /// Its name, which is the same for all its signers.
    pub fn id(&self) -> (Digest, u32) {
        self.ticket.id()
    }

    /// Signs in one round. Calling this is a signer's approval of `message`.
    pub fn sign(self, session: Session, message: &Hashed<C>) -> Result<Party<Signed<C>>> {
        let session = message.bind(self.signer.bind(session).bind("presignature", &self.id()));
        let (signer, signers, message) =
            (self.signer.clone(), self.signers.clone(), message.clone());
        signer.start(session, "sign presigned", &signers, |signer, channel| async move {
            let own = self.spend(&channel, &message).await?;
            exchange(&channel, signer.key(), &message, own).await
        })
    }

    /// The same step for any way of moving bytes. Anyone can [`combine`] all the signers' outputs.
    pub fn respond(self, message: &Hashed<C>, store: &dyn Store) -> Result<PartialSignature<C>> {
        self.spend(&store, message).now_or_never().expect("a store never waits")
    }

    pub(super) async fn spend(
        self,
        store: &impl Durable,
        message: &Hashed<C>,
    ) -> Result<PartialSignature<C>> {
        let (share, links) = (self.signer.share(), &self.signer.state.links);
        self.signer.require_current()?;
        for peer in &self.signers.without(share.id()) {
            store.apply(links.admit(share.package().digest(), peer)?).await?;
        }
        self.ticket.spend(store).await?;
        Ok(self.multiplied.partial(&self.signer.child, message))
    }
}

const DIFFERENT_NONCES: &str = "the signers saw different nonces";

/// The signature, from the partial signature of every signer. A failure names nobody.
pub fn combine<C: EcdsaCurve>(
    key: &VerifyingKey<C>,
    digest: &Prehash<C>,
    partials: &[PartialSignature<C>],
) -> Result<Signed<C>> {
    let nonce = partials.first().ok_or(Error::misuse("there is nothing to combine"))?.nonce;
    if partials.iter().any(|partial| partial.nonce != nonce) {
        return Err(Error::Unattributed(DIFFERENT_NONCES));
    }
    let denominator: C::Scalar = partials.iter().map(|partial| partial.denominator.0).sum();
    let numerator: C::Scalar = partials.iter().map(|partial| partial.numerator.0).sum();
    let (nonce, inverse) =
        (Nonce::new(nonce)?, C::vartime_invert(&denominator).unwrap_or(Field::ZERO));
    key.release_vartime(digest, &nonce, &(numerator * inverse))
        .ok_or(Error::Unattributed("the partial signatures are wrong"))
}

pub(super) async fn exchange<C: EcdsaCurve>(
    channel: &Channel,
    key: &VerifyingKey<C>,
    digest: &Prehash<C>,
    own: PartialSignature<C>,
) -> Result<Signed<C>> {
    let (peers, mut sent) = (channel.peers(), own.clone());
    channel.fault_point("partial", &mut sent);
    peers.iter().try_for_each(|peer| channel.send("partial", peer, &sent))?;
    let theirs: ByParty<_> = channel.receive_all("partial", &peers).await?;
    combine_among(channel, key, digest, theirs.into_values().chain([own]).collect())
}

pub(super) fn combine_among<C: EcdsaCurve>(
    channel: &Channel,
    key: &VerifyingKey<C>,
    digest: &Prehash<C>,
    partials: Vec<PartialSignature<C>>,
) -> Result<Signed<C>> {
    combine(key, digest, &partials).map_err(|error| match error {
        Error::Unattributed(reason) => unattributed(channel, reason),
        other => other,
    })
}

impl<C: EcdsaCurve> fmt::Debug for Presignature<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Presignature").field(&self.id()).finish_non_exhaustive()
    }
}
