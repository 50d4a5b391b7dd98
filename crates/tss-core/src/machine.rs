//! The interface between a protocol and whatever drives it.

use std::{task::Waker, time::Duration};

use crate::{Bytes, Effect, Error, Parties, PartyId, Result, SessionId};

/// What a party needs from its driver next.
#[derive(Debug)]
#[must_use]
pub enum Step<T> {
    /// Deliver these bytes to this party, over a private and authenticated link.
    Send(PartyId, Bytes),
    /// Apply this effect durably, then call [`StateMachine::persisted`]. Until then `poll` repeats
    /// this step, and nothing that depends on the effect leaves. If the store refuses, call
    /// [`StateMachine::refused`], or drop the party.
    Persist(Effect),
    /// Nothing more can happen until a message arrives, or the party uses its waker.
    Wait,
    /// The protocol has finished.
    Done(T),
}

/// How long a party wants its driver to wait for peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    /// Tells one window from the next.
    pub number: u64,
    /// No deadline passes before the window has been open this long.
    pub length: Duration,
    /// Whether it passes exactly then, though messages still come.
    pub is_firm: bool,
}

/// One party's side of one session. Its methods may be called in any order.
pub trait StateMachine: Send {
    /// What the protocol produces.
    type Output;

    /// Who this party is.
    fn id(&self) -> PartyId;

    /// The session, by which a driver sorts messages.
    fn session(&self) -> SessionId;

    /// Everyone in the session, this party included.
    fn parties(&self) -> &Parties;

    /// Computes as far as it can, and says what to do next.
    ///
    /// A party that fails first sends its peers a notice, so that they need not wait for a deadline.
    fn poll(&mut self) -> Result<Step<Self::Output>>;

    /// Takes a message. `from` must come from the link, never from the bytes.
    ///
    /// Messages may come early, twice, or in any order; an outsider's are dropped. A bad one
    /// surfaces in `poll` when the protocol needs its sender, so that a protocol which can do without
    /// that peer goes on. This call fails only if `poll` has failed already.
    fn handle(&mut self, from: PartyId, bytes: &[u8]) -> Result<()>;

    /// Confirms that the effect which `poll` returned is durable.
    fn persisted(&mut self);

    /// Says that the store refused the effect. `poll` then tells the peers, and ends in `error`.
    fn refused(&mut self, error: Error);

    /// Lets the party wait for another session on its key: it wakes `waker` when its turn has come.
    /// Call this before `poll`. A party without a waker fails where it would have to wait.
    fn wake_with(&mut self, waker: Waker);

    /// Whose messages were missing when `poll` last returned [`Step::Wait`].
    fn waiting_for(&self) -> Parties;

    /// Any open [window](crate::Channel::open_window).
    fn window(&self) -> Option<Wait> {
        None
    }

    /// The peers who need not get this party's last messages, once it is done.
    fn excused(&self) -> Parties {
        Parties::default()
    }

    /// Says that the deadline for these peers has passed. Unless the protocol can do without them,
    /// `poll` then ends in [`Error::Timeout`].
    fn give_up_on(&mut self, peers: &Parties);

    /// How many bytes from `peer` the party holds and has not read yet.
    fn buffered(&self, peer: PartyId) -> usize;
}
