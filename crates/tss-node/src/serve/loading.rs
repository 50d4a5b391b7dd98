//! Getting a key into memory: a holder's from its store, and a helper's from a holder.

use std::sync::Arc;

use tss_core::{Bytes, Digest, Parties};

use super::Case;
use crate::{
    KeyInfo, Kind, Node, Result, blocking,
    cache::{Lease, Loaded},
    keys::Sharing,
    schemes::Served,
    wire::{Answer, Topic, Wire, unexpected},
};

/// This node's share in one sharing of `key`.
pub(super) async fn own(node: &Arc<Node>, key: Digest, sharing: Digest) -> Result<Lease> {
    if let Some(lease) = node.cache.touch(key, sharing) {
        return Ok(lease);
    }
    let gone = || Kind::Unavailable.because("it does not have that share any more");
    let share = node.store.labels(Some(key))?.into_iter().find(|share| share.sharing == sharing);
    let served = node.schemes.get(&KeyInfo::from_label(&share.ok_or_else(gone)?.label)?.scheme)?;
    // The share is read after its place exists, so a purge in between cannot miss it.
    let lease = node.cache.lease(key, sharing, served.scheme().footprint());
    lease
        .fill(async {
            let share = node.store.shares(key)?.into_iter().find(|share| share.sharing == sharing);
            load(served, share.ok_or_else(gone)?.bytes).await
        })
        .await
}

/// A helper stores nothing, and gets a key's public data from any of the holders `from`.
pub(super) async fn as_helper(
    case: &Case,
    key: Digest,
    sharing: Digest,
    from: &Parties,
) -> Result<Lease> {
    let lease = case.node.cache.lease(key, sharing, case.served.scheme().footprint());
    lease
        .fill(async {
            let loaded = load(&case.served, package(case, key, sharing, from).await?).await?;
            let is_that_key = KeyInfo::of(&case.request, &*loaded.key).fingerprint() == key;
            (is_that_key && loaded.sharing.digest == sharing)
                .then_some(loaded)
                .ok_or_else(unexpected)
        })
        .await
}

/// The public data of a sharing, from the first holder who has it.
pub(super) async fn package(
    case: &Case,
    key: Digest,
    sharing: Digest,
    from: &Parties,
) -> Result<Bytes> {
    for holder in from {
        let answer = Wire::query(&case.node, holder, &Topic::Package { key, sharing }).await;
        if let Ok(Answer::Package(package)) = answer
            && Sharing::digest(&package) == sharing
        {
            return Ok(package);
        }
    }
    Err(Kind::Unavailable.because("no holder gave it the key's public data"))
}

pub(super) async fn load(served: &Arc<Served>, stored: Bytes) -> Result<Loaded> {
    let served = served.clone();
    blocking(move || {
        let key = served.scheme().load(&served.seat, &stored)?;
        Ok(Loaded { sharing: Sharing::of(&*key), key, uses: 0.into() })
    })
    .await
}
