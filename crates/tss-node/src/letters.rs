//! Requests left with the broker for machines that are offline.

use std::{sync::Arc, time::SystemTime};

use tss_core::PartyId;

use crate::{Kind, Node, REQUEST_LIFETIME, serve, wire::Topic};

/// Does nothing without a broker. A lost letter only delays, since a link carries the request too.
pub(crate) fn post(node: &Arc<Node>, to: PartyId, topic: &Topic) {
    let Some(mailbox) = node.mailbox.clone() else { return };
    let (bytes, order) = (topic.encode(node.roster.digest), node.posting.clone());
    node.spawn(async move {
        let _turn = order.lock().await;
        if let Err(error) = mailbox.send(to, &bytes, SystemTime::now() + REQUEST_LIFETIME).await {
            tracing::warn!(%to, %error, "cannot leave a letter");
        }
    });
}

pub(crate) async fn receive(node: Arc<Node>) {
    let Some(mailbox) = &node.mailbox else { return };
    loop {
        let letter = mailbox.receive().await;
        let read = serve::read_letter(&node, letter.from, &letter.bytes).await;
        if let Err(failure) = &read {
            tracing::warn!(from = node.roster.name_of(letter.from), %failure, "refused a letter");
        }
        if !read.is_err_and(|failure| failure.kind == Kind::Storage) {
            letter.acknowledge().await;
        }
    }
}
