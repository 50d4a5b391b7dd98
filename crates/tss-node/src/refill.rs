//! Presigning for the keys that are in use, while the node is idle. Any real work cuts it short.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, atomic::Ordering},
};

use tokio::sync::Notify;
use tss_core::{Digest, Parties, scheme::Operation};

use crate::{
    Name, Node, Result,
    cache::Lease,
    lead, lock,
    request::{Action, Request},
    serve::Case,
};

/// Only the keys that signed last are refilled.
const MAX_WISHES: usize = 64;

#[derive(Default)]
pub(crate) struct Refills {
    wishes: Mutex<VecDeque<Wish>>,
    news: Notify,
}

#[derive(PartialEq)]
struct Wish {
    key: Digest,
    sharing: Digest,
    signers: Parties,
    name: Name,
    scheme: &'static str,
}

impl Refills {
    /// Notes a signature. Of its parties the first helper, or else the first signer, refills.
    pub(crate) fn note(&self, case: &Case, lease: &Lease, signers: &Parties) {
        let (Case { node, served, request, .. }, scheme) = (case, case.served.scheme());
        let leader = served.helpers(&request.action).iter().chain(signers).next();
        let is_ours = leader == Some(node.me) && scheme.supports(Operation::Presign);
        let Some(key) = request.key.filter(|_| is_ours) else { return };
        let (sharing, signers) = (lease.get().sharing.digest, signers.clone());
        let wish =
            Wish { key, sharing, signers, name: request.name.clone(), scheme: scheme.name() };
        let mut wishes = lock(&self.wishes);
        wishes.retain(|other| *other != wish);
        wishes.push_front(wish);
        wishes.truncate(MAX_WISHES);
        self.news.notify_one();
    }
}

pub(crate) async fn run(node: Arc<Node>) {
    loop {
        node.refills.news.notified().await;
        loop {
            node.activity.idle().await;
            let Some(wish) = lock(&node.refills.wishes).pop_front() else { break };
            if let Err(failure) = grant(&node, &wish).await {
                tracing::debug!(key = %wish.name, %failure, "did not refill");
            }
        }
    }
}

async fn grant(node: &Arc<Node>, wish: &Wish) -> Result<()> {
    let Some(lease) = node.cache.touch(wish.key, wish.sharing) else { return Ok(()) };
    let (loaded, batch) = (lease.get(), node.schemes.get(wish.scheme)?.scheme().presign_batch());
    // A key that has signed once may not sign again for months.
    let count = batch.min(loaded.uses.load(Ordering::Relaxed));
    if 2 * loaded.key.presigned(&wish.signers) >= count {
        return Ok(());
    }
    let (sharing, signers) = (wish.sharing, wish.signers.clone());
    let action = Action::Prepare { sharing, signers, count: count as u16 };
    let (name, scheme) = (wish.name.clone(), wish.scheme.into());
    let request = Request { name, scheme, key: Some(wish.key), action };
    lead::prepare(node, request, loaded.sharing.committee.clone()).await?;
    metrics::counter!("tss_presigned_total", "scheme" => wish.scheme).increment(count as u64);
    tracing::debug!(key = %wish.name, count, "refilled");
    Ok(())
}
