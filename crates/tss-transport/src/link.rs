//! What lasts of a link from one connection to the next.
//!
//! A message is kept until the peer acknowledges it, and is sent again on each new connection. The
//! peer drops what it has seen, so a cut costs a session only time.

use std::{
    collections::VecDeque,
    io,
    sync::{Arc, OnceLock},
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch},
    time::{Instant, sleep, timeout},
};
use tss_core::{Bytes, Parties, PartyId, SessionId};

use crate::{
    Carrier, connection,
    line::{Allowance, LineId, Lines},
    router::Router,
    tls::{self, Stream, Tls},
};

pub(crate) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_millis(10);
const LONGEST_RETRY: Duration = Duration::from_millis(500);

pub(crate) struct Link {
    pub(crate) peer: PartyId,
    pub(crate) state: watch::Sender<State>,
    /// Bytes that may still be held for this peer.
    pub(crate) quota: Arc<Semaphore>,
    pub(crate) allowance: Allowance,
}

#[derive(Default)]
pub(crate) struct State {
    /// In rising order of sequence number.
    pub(crate) unacknowledged: VecDeque<Arc<Queued>>,
    /// Also the number of messages sent.
    pub(crate) last_queued: u64,
    pub(crate) bytes_queued: u64,
    /// The peer's random name for its present life, and the highest sequence number from it.
    pub(crate) received: (u64, u64),
    /// Running sessions that include the peer, and one more if the link is to stay dialled.
    pub(crate) sessions: usize,
    pub(crate) lines: Lines,
    /// A session succeeded here, and the peer never took its last messages.
    pub(crate) has_lost_messages: bool,
    pub(crate) is_closing: bool,
    pub(crate) is_connected: bool,
    last_failure: Option<String>,
}

pub(crate) struct Queued {
    pub(crate) sequence: u64,
    pub(crate) origin: Arc<Origin>,
    to: PartyId,
    pub(crate) bytes: Bytes,
    _window: OwnedSemaphorePermit,
}

/// The session that a message came from.
pub(crate) struct Origin {
    pub(crate) id: SessionId,
    /// When it ended, and whether with an output.
    pub(crate) ended: OnceLock<(Instant, bool)>,
    /// Those whom its output did without.
    pub(crate) excused: OnceLock<Parties>,
}

impl Origin {
    pub(crate) fn new(id: SessionId) -> Arc<Self> {
        Arc::new(Self { id, ended: OnceLock::new(), excused: OnceLock::new() })
    }
}

impl Queued {
    /// Whether it matters if this never arrives.
    fn is_owed(&self) -> bool {
        let is_excused = self.origin.excused.get().is_some_and(|excused| excused.contains(self.to));
        !is_excused && !matches!(self.origin.ended.get(), Some((_, false)))
    }
}

/// Where a link's connections come from.
pub(crate) enum Source {
    Dial(Arc<Tls>, Arc<dyn Carrier>),
    Accept(mpsc::Receiver<Stream>),
}

impl Link {
    pub(crate) fn new(peer: PartyId, quota: usize) -> Self {
        let (state, allowance) = Default::default();
        Self { peer, state, quota: Arc::new(Semaphore::new(quota)), allowance }
    }

    pub(crate) fn send(&self, origin: Arc<Origin>, bytes: Bytes, window: OwnedSemaphorePermit) {
        self.state.send_modify(|state| state.queue(origin, self.peer, bytes, window));
    }

    /// Drops the messages of sessions that ended more than `age` ago.
    pub(crate) fn expire(&self, age: Duration) {
        self.state.send_if_modified(|state| {
            let len = state.unacknowledged.len();
            state.unacknowledged.retain(|queued| match queued.origin.ended.get() {
                Some(&(at, _)) if at.elapsed() >= age => {
                    state.has_lost_messages |= queued.is_owed();
                    false
                }
                _ => true,
            });
            state.unacknowledged.len() != len
        });
    }

    /// Why there is no connection, if there is none.
    pub(crate) fn trouble(&self) -> Option<String> {
        let state = self.state.borrow();
        let reason = state.last_failure.as_deref().unwrap_or("it has not connected");
        (!state.is_connected).then(|| format!("no link to party {}: {reason}", self.peer))
    }

    /// Keeps the link connected until the mesh closes.
    pub(crate) async fn maintain(
        self: Arc<Self>,
        mut source: Source,
        router: Arc<Router>,
        life: u64,
    ) {
        let (mut replacement, mut retry) = (None, FIRST_RETRY);
        loop {
            let stream = match replacement.take() {
                Some(stream) => Ok(stream),
                None => tokio::select! {
                    biased;
                    () = self.wait_until(State::can_stop) => return,
                    stream = source.next(&self) => stream,
                },
            };
            let started = Instant::now();
            let failure = match stream {
                Err(error) => error,
                // The peer dials again when it finds the connection dead, which we may not have yet.
                Ok(stream) => tokio::select! {
                    error = connection::serve(&self, stream, &router, life) => tls::explain(error),
                    stream = source.replacement() => {
                        replacement = Some(stream);
                        io::Error::other("it reconnected")
                    }
                },
            };
            tracing::debug!(peer = %self.peer, %failure, "no connection");
            self.state.send_modify(|state| {
                (state.is_connected, state.last_failure) = (false, Some(failure.to_string()));
                state.lines.clear();
                state.unacknowledged.retain(|queued| LineId::parse(queued.origin.id).is_none());
            });

            if matches!(source, Source::Dial(..)) && !self.state.borrow().can_stop() {
                retry = if started.elapsed() > LONGEST_RETRY { FIRST_RETRY } else { retry };
                sleep(retry).await;
                retry = LONGEST_RETRY.min(2 * retry);
            }
        }
    }

    pub(crate) async fn wait_until(&self, condition: impl FnMut(&State) -> bool) {
        // We hold the sender, so this cannot fail.
        drop(self.state.subscribe().wait_for(condition).await);
    }
}

impl State {
    pub(crate) fn queue(
        &mut self,
        origin: Arc<Origin>,
        to: PartyId,
        bytes: Bytes,
        window: OwnedSemaphorePermit,
    ) {
        self.last_queued += 1;
        self.bytes_queued += bytes.len() as u64;
        let queued = Queued { sequence: self.last_queued, origin, to, bytes, _window: window };
        self.unacknowledged.push_back(Arc::new(queued));
    }

    /// What a failed session left is not worth waiting for an absent peer.
    fn can_stop(&self) -> bool {
        self.is_closing && !self.owes_messages()
    }

    pub(crate) fn owes_messages(&self) -> bool {
        self.unacknowledged.iter().any(|queued| queued.is_owed())
    }
}

impl Source {
    async fn next(&mut self, link: &Link) -> io::Result<Stream> {
        let Self::Dial(tls, carrier) = self else { return Ok(self.replacement().await) };
        link.wait_until(|state| state.sessions > 0 || !state.unacknowledged.is_empty()).await;
        let dial = async { tls.connect(link.peer, carrier.connect(link.peer).await?).await };
        timeout(HANDSHAKE_TIMEOUT, dial).await?
    }

    async fn replacement(&mut self) -> Stream {
        if let Self::Accept(streams) = self
            && let Some(stream) = streams.recv().await
        {
            return stream;
        }
        std::future::pending().await
    }
}
