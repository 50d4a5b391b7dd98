//! Turns a protocol's future into a state machine.

use std::{
    any::Any,
    fmt, mem,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
};

use crate::{
    Channel, Effect, Envelope, Error, Parties, PartyId, Result, SessionId, StateMachine, Step,
    Wait, channel::Outgoing,
};

/// One party's side of a running protocol, as [`Session::start`](crate::Session::start) makes it.
#[must_use = "a party does nothing until it is polled"]
pub struct Party<T> {
    channel: Channel,
    stage: Stage<T>,
    /// Whether the driver has seen the effect at the head of the outbox.
    effect_shown: bool,
}

enum Stage<T> {
    Running(Pin<Box<dyn Future<Output = Result<T>> + Send>>),
    /// The result waits until the outbox is empty.
    Ending(Result<T>),
    Failed(Error),
    Done,
}

impl<T> Party<T> {
    pub(crate) fn new(
        channel: Channel,
        protocol: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Self {
        Self { channel, stage: Stage::Running(Box::pin(protocol)), effect_shown: false }
    }

    /// The same party, with `convert` applied to its output.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U + Send + 'static) -> Party<U>
    where
        T: 'static,
    {
        let stage = match self.stage {
            Stage::Running(protocol) => {
                Stage::Running(Box::pin(async move { protocol.await.map(convert) }))
            }
            Stage::Ending(result) => Stage::Ending(result.map(convert)),
            Stage::Failed(error) => Stage::Failed(error),
            Stage::Done => Stage::Done,
        };
        Party { channel: self.channel, stage, effect_shown: self.effect_shown }
    }

    /// The same party, which sends nothing until the store has applied `effects`.
    pub fn after(self, effects: impl IntoIterator<Item = Effect>) -> Self {
        self.channel.shared.state().outbox.extend(effects.into_iter().map(Outgoing::Effect));
        self
    }

    /// For tests: makes this party cheat, by applying `alter` to each value of type `V` that its
    /// protocol marks as the [`fault_point`](Channel::fault_point) `label`.
    pub fn cheat<V: Any>(
        &mut self,
        label: &'static str,
        mut alter: impl FnMut(&mut V) + Send + 'static,
    ) {
        let mut state = self.channel.shared.state();
        let mut earlier = state.cheat.take();
        state.cheat = Some(Box::new(move |point, value| {
            if let Some(earlier) = &mut earlier {
                earlier(point, value);
            }
            if let Some(value) = value.downcast_mut().filter(|_| point == label) {
                alter(value);
            }
        }));
    }

    fn next_outgoing(&mut self) -> Option<Step<T>> {
        let mut state = self.channel.shared.state();
        match state.outbox.pop_front()? {
            Outgoing::Message(to, bytes) => Some(Step::Send(to, bytes)),
            Outgoing::Effect(effect) => {
                state.outbox.push_front(Outgoing::Effect(effect.clone()));
                self.effect_shown = true;
                Some(Step::Persist(effect))
            }
        }
    }

    /// Runs the protocol until it ends or needs the driver.
    fn advance(&mut self) {
        let Stage::Running(protocol) = &mut self.stage else { return };
        // Waking every suspended receive makes each say again whom it waits for.
        let suspended = {
            let mut state = self.channel.shared.state();
            state.waiting.clear();
            mem::take(&mut state.wakers)
        };
        suspended.into_iter().for_each(Waker::wake);

        let woken = Arc::new(Woken::default());
        let waker = Waker::from(woken.clone());
        let result = loop {
            match protocol.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => break result,
                // Combinators over many futures yield now and then, and ask to be polled again.
                Poll::Pending if woken.0.swap(false, Ordering::Relaxed) => {}
                Poll::Pending => return,
            }
        };
        self.end(result);
    }

    fn end(&mut self, result: Result<T>) {
        if let Err(error) = &result {
            for peer in &self.channel.peers() {
                let sent = self.channel.shared.send(Envelope::ABORT, peer, &error.claim());
                debug_assert!(sent.is_ok(), "a notice is small");
            }
        }
        self.stage = Stage::Ending(result);
    }
}

impl<T: Send> StateMachine for Party<T> {
    type Output = T;

    fn id(&self) -> PartyId {
        self.channel.me()
    }

    fn session(&self) -> SessionId {
        self.channel.shared.terms.session
    }

    fn parties(&self) -> &Parties {
        self.channel.parties()
    }

    fn poll(&mut self) -> Result<Step<T>> {
        if let Some(step) = self.next_outgoing() {
            return Ok(step);
        }
        self.advance();
        if let Some(step) = self.next_outgoing() {
            return Ok(step);
        }
        match mem::replace(&mut self.stage, Stage::Done) {
            Stage::Ending(Ok(output)) => Ok(Step::Done(output)),
            Stage::Ending(Err(error)) | Stage::Failed(error) => {
                self.stage = Stage::Failed(error.clone());
                Err(error)
            }
            Stage::Done => Err(Error::misuse("the party has already returned its output")),
            running => {
                self.stage = running;
                Ok(Step::Wait)
            }
        }
    }

    fn handle(&mut self, from: PartyId, bytes: &[u8]) -> Result<()> {
        let shared = &self.channel.shared;
        match &self.stage {
            Stage::Failed(error) => return Err(error.clone()),
            Stage::Running(_) if from != shared.me && self.parties().contains(from) => {
                shared.state().mailbox.accept(&shared.terms, from, shared.me, bytes);
            }
            _ => {}
        }
        Ok(())
    }

    fn persisted(&mut self) {
        if mem::take(&mut self.effect_shown) {
            self.channel.shared.state().outbox.pop_front();
        }
    }

    fn refused(&mut self, error: Error) {
        if mem::take(&mut self.effect_shown) {
            self.channel.shared.state().outbox.clear();
            self.end(Err(error));
        }
    }

    fn wake_with(&mut self, waker: Waker) {
        self.channel.shared.state().driver = Some(waker);
    }

    fn waiting_for(&self) -> Parties {
        let mut waiting = self.channel.shared.state().waiting.clone();
        waiting.sort_unstable();
        self.parties().filter(|peer| waiting.binary_search(&peer).is_ok())
    }

    fn window(&self) -> Option<Wait> {
        self.channel.shared.state().window
    }

    fn excused(&self) -> Parties {
        self.channel.shared.state().excused.clone()
    }

    fn give_up_on(&mut self, peers: &Parties) {
        let mut state = self.channel.shared.state();
        peers.iter().for_each(|peer| state.mailbox.give_up_on(peer));
    }

    fn buffered(&self, peer: PartyId) -> usize {
        self.channel.shared.state().mailbox.buffered(peer)
    }
}

impl<T> fmt::Debug for Party<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Party({} in {:.16}…)", self.channel.me(), self.channel.shared.terms.session)
    }
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}
