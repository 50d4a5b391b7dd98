//! The presignatures that a scheme's key keeps, and how signers pick the same one without a word.
//!
//! Each takes the first whose name follows the session's id, so parallel sessions seldom meet. If
//! they took different ones, all drop those and sign afresh.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use futures_util::future::try_join;
use tss_core::{ByParty, Channel, Digest, Parties, PartyId, Result, Transcript};
use tss_ecdsa::{EcdsaCurve, Hashed, MAX_PRESIGNATURES, Signed};

use super::{PartialSignature, Presignature, Signer, presignature::combine_among};

type Offer<C> = Option<(Digest, PartialSignature<C>)>;
type Shelves<C> = BTreeMap<Vec<PartyId>, BTreeMap<Digest, Presignature<C>>>;

pub(super) struct Stock<C: EcdsaCurve>(Mutex<Shelves<C>>);

impl<C: EcdsaCurve> Stock<C> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    pub(super) fn count(&self, signers: &Parties) -> usize {
        self.lock().get(signers.as_slice()).map_or(0, BTreeMap::len)
    }

    pub(super) fn keep(&self, signers: &Parties, presignatures: Vec<Presignature<C>>) {
        let name =
            |it: &Presignature<C>| Transcript::new("presignature").field("id", &it.id()).digest();
        let mut shelves = self.lock();
        let shelf = shelves.entry(signers.as_slice().into()).or_default();
        shelf.extend(presignatures.into_iter().map(|it| (name(&it), it)));
        while shelf.len() > MAX_PRESIGNATURES {
            shelf.pop_last();
        }
    }

    pub(super) async fn sign(
        &self,
        signer: &Signer<C>,
        channel: &Channel,
        message: &Hashed<C>,
    ) -> Result<Signed<C>> {
        let (signers, peers) = (channel.parties(), channel.peers());
        let offer: Offer<C> = match self.take(signers, channel.id()) {
            Some((name, presignature)) => Some((name, presignature.spend(channel, message).await?)),
            None => None,
        };
        peers.iter().try_for_each(|peer| channel.send("offer", peer, &offer))?;
        let hear = channel.receive_all::<Offer<C>>("offer", &peers);
        let Some((name, own)) = offer else {
            return Ok(try_join(hear, signer.sign_afresh(channel, message)).await?.1);
        };

        let offers: ByParty<_> = hear.await?;
        if offers.values().all(|offer| offer.as_ref().is_some_and(|(theirs, _)| *theirs == name)) {
            let partials = offers.into_values().flatten().map(|(_, partial)| partial).chain([own]);
            return combine_among(channel, signer.key(), message, partials.collect());
        }
        if let Some(shelf) = self.lock().get_mut(signers.as_slice()) {
            // A signer with nothing to offer has restarted, or has used all.
            offers.values().for_each(|offer| match offer {
                Some((name, _)) => drop(shelf.remove(name)),
                None => shelf.clear(),
            });
        }
        signer.sign_afresh(channel, message).await
    }

    fn take(&self, signers: &Parties, from: Digest) -> Option<(Digest, Presignature<C>)> {
        let mut shelves = self.lock();
        let shelf = shelves.get_mut(signers.as_slice())?;
        let name = *shelf.range(from..).chain(&*shelf).next()?.0;
        shelf.remove_entry(&name)
    }

    fn lock(&self) -> MutexGuard<'_, Shelves<C>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
