//! What a protocol sees of the world.

use std::{
    any::Any,
    collections::{BTreeSet, VecDeque},
    future::poll_fn,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
    time::Duration,
};

use rand_core::SeedableRng;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    ByParty, Bytes, Digest, Effect, Envelope, Error, MAX_MESSAGE_BYTES, Parties, PartyId, Progress,
    Result, Rng, Transcript, Wait, codec, mailbox::Mailbox, progress::Observer, session::Terms,
};

/// One party's private, authenticated links to the other parties of a session.
///
/// A message is named by its label, and a label serves once between two parties on one channel.
/// Loops and sub-protocols take a [`child`](Channel::child) each. Clones share everything, and
/// futures on them may be joined.
#[derive(Clone)]
pub struct Channel {
    pub(crate) shared: Arc<Shared>,
    parties: Parties,
    path: Arc<str>,
    id: Digest,
}

impl Channel {
    /// This party.
    pub fn me(&self) -> PartyId {
        self.shared.me
    }

    /// Everyone on this channel, this party included.
    pub fn parties(&self) -> &Parties {
        &self.parties
    }

    /// Everyone else on this channel.
    pub fn peers(&self) -> Parties {
        self.parties.without(self.me())
    }

    /// The session id of this channel: a hash of the session, its terms, and the channel's path.
    pub fn id(&self) -> Digest {
        self.id
    }

    /// A channel for a sub-protocol or one turn of a loop, with its own routes and its own id.
    pub fn child(&self, label: &'static str, index: u64) -> Self {
        let id = self.transcript("child").field(label, &index).digest();
        Self { path: format!("{}/{label}.{index}", self.path).into(), id, ..self.clone() }
    }

    /// A channel whose routes end in the last bytes of a fresh random `name`. A message left over
    /// from another run, say under a session id that was used again, is then never read.
    pub fn child_named(&self, label: &'static str, name: &[u8]) -> Self {
        self.child(label, name.iter().fold(0, |index, &byte| index << 8 | u64::from(byte)))
    }

    /// A channel for a sub-protocol that only some of the parties run.
    pub fn child_among(&self, label: &'static str, index: u64, parties: &Parties) -> Result<Self> {
        if !parties.contains(self.me()) || !self.parties.includes(parties) {
            return Err(Error::misuse(format!("{parties} cannot run {label} in this session")));
        }
        let child = self.child(label, index);
        let id = child.transcript("child among").field("parties", parties).digest();
        Ok(Self { id, parties: parties.clone(), ..child })
    }

    /// Starts a hash that is bound to this channel.
    pub fn transcript(&self, domain: &'static str) -> Transcript {
        Transcript::new(domain).bytes("sid", &self.id.0)
    }

    /// A generator of this party's own, independent of every other.
    pub fn rng(&self) -> Rng {
        Rng::from_rng(&mut self.shared.state().rng)
    }

    /// Queues `message` for `to`.
    pub fn send<T: Serialize + ?Sized>(&self, label: &str, to: PartyId, message: &T) -> Result<()> {
        self.check_peer(to)?;
        self.shared.send(&self.route(label), to, message)
    }

    /// Waits for the message `label` from one peer.
    pub async fn receive<T: DeserializeOwned>(&self, label: &str, from: PartyId) -> Result<T> {
        self.receive_any(label, &from.into()).await?.1
    }

    /// Waits for the message `label` from each of `from`, and stops at the first that fails.
    pub async fn receive_all<T: DeserializeOwned>(
        &self,
        label: &str,
        from: &Parties,
    ) -> Result<ByParty<T>> {
        self.receive_quorum(label, from, from.len(), |_, message| Ok(message)).await
    }

    /// Waits for the first `count` of `from` whose message `label` passes `check`.
    ///
    /// Fails as soon as too few are left, with the error of the first who dropped out.
    pub async fn receive_quorum<T: DeserializeOwned, U>(
        &self,
        label: &str,
        from: &Parties,
        count: usize,
        mut check: impl FnMut(PartyId, T) -> Result<U>,
    ) -> Result<ByParty<U>> {
        let (route, mut pending) = (self.route(label), self.pending(from)?);
        let (mut accepted, mut first_error) = (ByParty::new(), None);
        while accepted.len() < count {
            if accepted.len() + pending.len() < count {
                return Err(first_error.unwrap_or(Error::misuse("the quorum exceeds the parties")));
            }
            let (peer, message) = self.next(&route, &mut pending).await;
            match message.and_then(|message| check(peer, message)) {
                Ok(message) => drop(accepted.insert(peer, message)),
                Err(error) => drop(first_error.get_or_insert(error)),
            }
        }
        Ok(accepted)
    }

    /// Waits until any one of `from` has sent the message `label` or has failed, and says which.
    pub async fn receive_any<T: DeserializeOwned>(
        &self,
        label: &str,
        from: &Parties,
    ) -> Result<(PartyId, Result<T>)> {
        if from.is_empty() {
            return Err(Error::misuse("there is nobody to receive from"));
        }
        Ok(self.next(&self.route(label), &mut self.pending(from)?).await)
    }

    /// Waits until `peer` has sent something on this channel or its children that is still unread.
    pub async fn hear_from(&self, peer: PartyId) -> Result<()> {
        self.check_peer(peer)?;
        self.wait_until(&peer.into(), &self.path, |state| {
            state.mailbox.has_under(&self.route(""), peer)
        })
        .await
    }

    /// Waits until the store has applied `effect`. No later message leaves before that.
    pub async fn persist(&self, effect: Effect) {
        self.shared.state().outbox.push_back(Outgoing::Effect(effect));
        self.flush().await;
    }

    /// Waits until the driver has taken all that was queued, so that a long stream of messages
    /// runs at the network's pace and not ahead of it.
    pub async fn flush(&self) {
        poll_fn(|context| {
            let mut state = self.shared.state();
            if state.outbox.is_empty() { Poll::Ready(()) } else { state.suspend(context) }
        })
        .await;
    }

    /// Until the result is dropped, the driver waits for peers until this long has passed, if that is
    /// later than its usual time for a step. It is for people who must approve, and for others' long work.
    pub fn open_window(&self, length: Duration) -> Window {
        self.wait_as(length, false)
    }

    /// Until the result is dropped, the driver waits for peers exactly this long from now, whatever arrives.
    pub fn open_firm_window(&self, length: Duration) -> Window {
        self.wait_as(length, true)
    }

    fn wait_as(&self, length: Duration, is_firm: bool) -> Window {
        let mut state = self.shared.state();
        state.windows += 1;
        state.window = Some(Wait { number: state.windows, length, is_firm });
        Window(self.shared.clone())
    }

    /// Says that the session has done without `peers`, so that the driver need not deliver to them.
    pub fn excuse(&self, peers: &Parties) {
        self.shared.state().excused = peers.clone();
    }

    /// Tells the observer of [`Session::on_progress`](crate::Session::on_progress), if there is one.
    pub fn report(&self, progress: Progress) {
        self.shared.observer.iter().for_each(|observer| observer.0(progress));
    }

    /// Marks a value that a test may alter to make this party cheat. Otherwise it does nothing.
    pub fn fault_point<T: Any>(&self, label: &str, value: &mut T) {
        if let Some(cheat) = &mut self.shared.state().cheat {
            cheat(label, value);
        }
    }

    pub(crate) fn root(
        name: &str,
        me: PartyId,
        parties: Parties,
        terms: Terms,
        rng: Rng,
        observer: Option<Observer>,
    ) -> Self {
        let state = State {
            mailbox: Mailbox::default(),
            outbox: VecDeque::new(),
            waiting: Vec::new(),
            wakers: Vec::new(),
            rng,
            cheat: None,
            driver: None,
            window: None,
            windows: 0,
            excused: Parties::default(),
        };
        let id = terms.digest;
        let shared = Arc::new(Shared { me, terms, observer, state: Mutex::new(state) });
        Self { shared, parties, path: name.into(), id }
    }

    /// Fails if one of `peers` does first, or if their deadline passes.
    pub(crate) async fn wait_until(
        &self,
        peers: &Parties,
        step: &str,
        is_ready: impl Fn(&State) -> bool,
    ) -> Result<()> {
        poll_fn(|context| {
            let mut state = self.shared.state();
            if is_ready(&state) {
                return Poll::Ready(Ok(()));
            }
            if let Some((_, error)) = state.mailbox.failure(step, |peer| peers.contains(peer)) {
                return Poll::Ready(Err(error));
            }
            state.waiting.extend(peers);
            state.suspend(context)
        })
        .await
    }

    fn route(&self, label: &str) -> String {
        [&self.path, label].join("/")
    }

    fn check_peer(&self, peer: PartyId) -> Result<()> {
        if peer == self.me() || !self.parties.contains(peer) {
            return Err(Error::misuse(format!("party {peer} is no peer on {}", self.path)));
        }
        Ok(())
    }

    fn pending(&self, from: &Parties) -> Result<BTreeSet<PartyId>> {
        from.iter().map(|peer| self.check_peer(peer).map(|()| peer)).collect()
    }

    /// Takes one peer out of `pending`, with its message or the reason why none will come.
    async fn next<T: DeserializeOwned>(
        &self,
        route: &str,
        pending: &mut BTreeSet<PartyId>,
    ) -> (PartyId, Result<T>) {
        let (peer, payload) = poll_fn(|context| {
            let mut state = self.shared.state();
            let wanted = |peer| pending.contains(&peer);
            if let Some((peer, payload)) = state.mailbox.take(route, wanted) {
                return Poll::Ready((peer, Ok(payload)));
            }
            if let Some((peer, error)) = state.mailbox.failure(route, wanted) {
                return Poll::Ready((peer, Err(error)));
            }
            state.waiting.extend(pending.iter());
            state.suspend(context)
        })
        .await;
        pending.remove(&peer);
        (peer, payload.and_then(|bytes| codec::decode(&bytes).map_err(|_| Error::malformed(peer))))
    }
}

/// See [`Channel::open_window`].
#[must_use]
pub struct Window(Arc<Shared>);

impl Drop for Window {
    fn drop(&mut self) {
        self.0.state().window = None;
    }
}

/// What a protocol's channels and its [`Party`](crate::Party) have in common.
pub(crate) struct Shared {
    pub(crate) me: PartyId,
    pub(crate) terms: Terms,
    observer: Option<Observer>,
    state: Mutex<State>,
}

impl Shared {
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn send<T>(&self, route: &str, to: PartyId, message: &T) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        if route.len() > u8::MAX.into() {
            return Err(Error::misuse(format!("the route {route} is longer than 255 bytes")));
        }
        let (terms, hints) = (self.terms.digest, &self.terms.hints);
        let header = Envelope { terms, from: self.me, to, hints, route, payload: &[] };
        let bytes = codec::encode_between(&header.to_bytes(), message, 0);
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(Error::misuse(format!("the message {route} is larger than 32 MiB")));
        }
        self.state().outbox.push_back(Outgoing::Message(to, bytes));
        Ok(())
    }
}

pub(crate) type Cheat = Box<dyn FnMut(&str, &mut dyn Any) + Send>;

pub(crate) struct State {
    pub(crate) mailbox: Mailbox,
    /// One queue for both kinds, so that a message never overtakes an earlier effect.
    pub(crate) outbox: VecDeque<Outgoing>,
    pub(crate) waiting: Vec<PartyId>,
    pub(crate) wakers: Vec<Waker>,
    pub(crate) cheat: Option<Cheat>,
    /// Asks the driver to poll though no message has come.
    pub(crate) driver: Option<Waker>,
    pub(crate) window: Option<Wait>,
    windows: u64,
    pub(crate) excused: Parties,
    rng: Rng,
}

impl State {
    fn suspend<T>(&mut self, context: &Context<'_>) -> Poll<T> {
        self.wakers.push(context.waker().clone());
        Poll::Pending
    }
}

pub(crate) enum Outgoing {
    Message(PartyId, Bytes),
    Effect(Effect),
}
