//! Conversations beside the sessions, in which machines agree on what to run.

use std::{
    collections::HashMap,
    fmt, io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, mpsc};
use tss_core::{
    Bytes, Digest, Error, MAX_BUFFERED_BYTES, MAX_MESSAGE_BYTES, PartyId, Result, SessionId,
};

use crate::{
    limits::cost,
    link::{Link, Origin, State},
    router::Inbound,
};

/// The most lines that one machine has open to another. More wait for their turn.
pub const MAX_LINES: usize = 2048;

/// Messages both ways, in order, between two machines.
///
/// Dropping either end hangs up. Unlike a session, a line ends with the connection that it was
/// opened on, so each end soon learns that the other is gone.
pub struct Line {
    link: Arc<Link>,
    id: LineId,
    inbox: Mutex<mpsc::UnboundedReceiver<Inbound>>,
    /// Passes to the hang-up, so that a peer who acknowledges nothing cannot make those pile up.
    slot: Option<OwnedSemaphorePermit>,
}

impl Line {
    /// The machine at the other end.
    pub fn peer(&self) -> PartyId {
        self.link.peer
    }

    /// Whether neither end has hung up, and the connection stands.
    pub fn is_open(&self) -> bool {
        self.link.state.borrow().lines.contains_key(&self.id)
    }

    /// Waits only while 64 MiB are on their way to this peer.
    pub async fn send(&self, bytes: Bytes) -> Result<()> {
        let window = room_for(&self.link, &bytes).await?;
        let is_sent = self.link.state.send_if_modified(|state| {
            let is_open = state.lines.contains_key(&self.id);
            if is_open {
                self.queue(state, Signal::Message, bytes, window);
            }
            is_open
        });
        is_sent.ok_or_else(|| broken(&self.link))
    }

    /// The next message. Cancelling this loses none.
    pub async fn receive(&self) -> Result<Bytes> {
        let inbound = self.inbox.lock().await.recv().await;
        inbound.map(|inbound| inbound.bytes).ok_or_else(|| broken(&self.link))
    }

    pub(crate) async fn open(link: &Arc<Link>, first: Bytes) -> Result<Self> {
        let Allowance { outgoing, opened, .. } = &link.allowance;
        let slot = acquire(outgoing, 1).await;
        let window = room_for(link, &first).await?;
        let id = LineId { is_ours: true, number: opened.fetch_add(1, Ordering::Relaxed) };
        let (line, queue) = Self::new(link, id, slot);
        let is_open = link.state.send_if_modified(|state| {
            if state.is_connected {
                state.lines.insert(id, queue);
                line.queue(state, Signal::Open, first, window);
            }
            state.is_connected
        });
        is_open.then_some(line).ok_or_else(|| broken(link))
    }

    /// Takes a frame from the peer, and returns any line that it opens.
    pub(crate) fn deliver(
        link: &Arc<Link>,
        (signal, id): (Signal, LineId),
        inbound: Inbound,
    ) -> io::Result<Option<Self>> {
        let mut opened = None;
        if signal == Signal::Open {
            let slot = link.allowance.incoming.clone().try_acquire_owned().ok();
            let is_new = !id.is_ours && !link.state.borrow().lines.contains_key(&id);
            let refused = || io::Error::other("it opened too many lines, or one twice");
            opened = Some(Self::new(link, id, slot.filter(|_| is_new).ok_or_else(refused)?));
        }
        let (line, queue) = opened.unzip();
        link.state.send_if_modified(|state| {
            state.lines.extend(queue.map(|queue| (id, queue)));
            if signal == Signal::HangUp {
                state.lines.remove(&id);
            } else if let Some(queue) = state.lines.get(&id) {
                queue.send(inbound).ok();
            }
            false
        });
        Ok(line)
    }

    fn new(link: &Arc<Link>, id: LineId, slot: OwnedSemaphorePermit) -> (Self, Queue) {
        let (queue, inbox) = mpsc::unbounded_channel();
        (Self { link: link.clone(), id, inbox: inbox.into(), slot: Some(slot) }, queue)
    }

    fn queue(&self, state: &mut State, signal: Signal, bytes: Bytes, room: OwnedSemaphorePermit) {
        state.queue(Origin::new(self.id.address(signal)), self.link.peer, bytes, room);
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let Some(slot) = self.slot.take() else { return };
        self.link.state.send_if_modified(|state| {
            let was_open = state.lines.remove(&self.id).is_some();
            if was_open {
                self.queue(state, Signal::HangUp, Bytes::default(), slot);
            }
            was_open
        });
    }
}

impl fmt::Debug for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Line(to party {})", self.peer())
    }
}

type Queue = mpsc::UnboundedSender<Inbound>;
pub(crate) type Lines = HashMap<LineId, Queue>;

/// What the lines of one link may use.
pub(crate) struct Allowance {
    opened: AtomicU64,
    outgoing: Arc<Semaphore>,
    incoming: Arc<Semaphore>,
    window: Arc<Semaphore>,
}

impl Default for Allowance {
    fn default() -> Self {
        // A line that the peer has hung up counts here until our end is dropped.
        let [outgoing, incoming, window] =
            [MAX_LINES, 2 * MAX_LINES, MAX_BUFFERED_BYTES].map(|n| Arc::new(Semaphore::new(n)));
        Self { opened: AtomicU64::new(0), outgoing, incoming, window }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LineId {
    is_ours: bool,
    number: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signal {
    Open,
    Message,
    HangUp,
}

impl LineId {
    /// A frame of a line has this in place of a session id, then the signal and the line's id.
    const MARK: &[u8; 22] = b"a line, not a session:";

    fn address(self, signal: Signal) -> SessionId {
        let mut address = [0; 32];
        address[..22].copy_from_slice(Self::MARK);
        address[22..24].copy_from_slice(&[signal as u8, self.is_ours.into()]);
        address[24..].copy_from_slice(&self.number.to_le_bytes());
        SessionId(Digest(address))
    }

    /// The id as the receiver knows it.
    pub(crate) fn parse(address: SessionId) -> Option<(Signal, Self)> {
        let [signal, is_senders, number @ ..] = address.0.0.strip_prefix(Self::MARK)? else {
            return None;
        };
        let signal = *[Signal::Open, Signal::Message, Signal::HangUp].get(usize::from(*signal))?;
        let number = u64::from_le_bytes(number.try_into().ok()?);
        Some((signal, Self { is_ours: *is_senders == 0, number }))
    }
}

async fn room_for(link: &Link, bytes: &[u8]) -> Result<OwnedSemaphorePermit> {
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Err(Error::misuse("a message on a line has at most 32 MiB"));
    }
    Ok(acquire(&link.allowance.window, cost(bytes.len())).await)
}

async fn acquire(semaphore: &Arc<Semaphore>, permits: u32) -> OwnedSemaphorePermit {
    semaphore.clone().acquire_many_owned(permits).await.expect("it is never closed")
}

fn broken(link: &Link) -> Error {
    Error::Timeout {
        awaited: link.peer.into(),
        step: link.trouble().unwrap_or_else(|| "it hung up".into()),
    }
}
