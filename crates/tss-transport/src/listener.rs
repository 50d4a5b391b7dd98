//! Accepts connections, and hands each to the link of the peer who proved its identity.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::{sleep, timeout},
};
use tss_core::ByParty;

use crate::{
    Carrier,
    link::HANDSHAKE_TIMEOUT,
    tls::{Stream, Tls},
};

/// Beyond this the oldest handshake gives way, so strangers who stall cannot lock peers out.
const MAX_HANDSHAKES: usize = 512;

pub(crate) async fn listen(
    carrier: Arc<dyn Carrier>,
    tls: Arc<Tls>,
    links: ByParty<mpsc::Sender<Stream>>,
) {
    let (links, mut tasks) = (Arc::new(links), JoinSet::new());
    let mut handshakes = VecDeque::<AbortHandle>::new();
    loop {
        let pipe = match carrier.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                // Usually the process is out of file descriptors.
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        while tasks.try_join_next().is_some() {}
        handshakes.retain(|handshake| !handshake.is_finished());
        if handshakes.len() == MAX_HANDSHAKES {
            handshakes.drain(..1).for_each(|oldest| oldest.abort());
        }

        let (tls, links) = (tls.clone(), links.clone());
        handshakes.push_back(tasks.spawn(async move {
            match timeout(HANDSHAKE_TIMEOUT, tls.accept(pipe))
                .await
                .unwrap_or_else(|late| Err(late.into()))
            {
                Ok((peer, stream)) => drop(links[&peer].send(stream).await),
                Err(error) => tracing::debug!(%error, "refused a connection"),
            }
        }));
    }
}
