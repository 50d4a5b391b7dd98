//! Messages that have arrived and have not been read, and the peers who will send no more.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    ByParty, Bytes, Claim, Envelope, Error, MAX_MESSAGE_BYTES, Parties, PartyId, codec,
    session::Terms,
};

/// The most unread bytes that one session keeps for one peer: 64 MiB.
pub const MAX_BUFFERED_BYTES: usize = 64 << 20;

/// What keeping a message costs beyond its route and payload, so that empty ones are not free.
const OVERHEAD: usize = 1024;

#[derive(Default)]
pub(crate) struct Mailbox {
    unread: BTreeMap<String, ByParty<Bytes>>,
    buffered: ByParty<usize>,
    /// The routes that have been read, so that a late copy does not count against its sender.
    read: ByParty<BTreeSet<String>>,
    /// Peers who sent something that no protocol can read, or said that they left.
    broken: ByParty<Error>,
    late: BTreeSet<PartyId>,
}

impl Mailbox {
    /// Files a message that the link attributes to `from`, a party of the session.
    pub(crate) fn accept(&mut self, terms: &Terms, from: PartyId, me: PartyId, bytes: &[u8]) {
        let filed = open(terms, from, me, bytes).and_then(|envelope| self.file(&envelope));
        if let Err(error) = filed {
            self.broken.entry(from).or_insert(error);
        }
    }

    fn file(&mut self, &Envelope { from, route, payload, .. }: &Envelope<'_>) -> Result<(), Error> {
        if route == Envelope::ABORT {
            let claim: Claim = codec::decode(payload).map_err(|_| Error::malformed(from))?;
            return Err(Error::Aborted { peer: from, claim });
        }
        let was_read = self.read.get(&from).is_some_and(|routes| routes.contains(route));
        if was_read || self.unread.get(route).is_some_and(|senders| senders.contains_key(&from)) {
            return Ok(());
        }
        let buffered = self.buffered.entry(from).or_default();
        if *buffered + cost(route, payload) > MAX_BUFFERED_BYTES {
            return Err(Error::fault(from, "it sent more than the session can hold"));
        }
        *buffered += cost(route, payload);
        self.unread.entry(route.into()).or_default().insert(from, payload.into());
        Ok(())
    }

    /// Removes the message on `route` from the lowest-numbered sender that is `wanted`.
    pub(crate) fn take(
        &mut self,
        route: &str,
        wanted: impl Fn(PartyId) -> bool,
    ) -> Option<(PartyId, Bytes)> {
        let senders = self.unread.get_mut(route)?;
        let from = senders.keys().copied().find(|&from| wanted(from))?;
        let payload = senders.remove(&from)?;
        if senders.is_empty() {
            self.unread.remove(route);
        }
        self.read.entry(from).or_default().insert(route.into());
        *self.buffered.get_mut(&from)? -= cost(route, &payload);
        Some((from, payload))
    }

    /// One `wanted` peer from whom no message on `route` is to be expected, and why.
    ///
    /// What we saw ourselves comes before what a peer claims, and that before silence.
    pub(crate) fn failure(
        &self,
        route: &str,
        wanted: impl Fn(PartyId) -> bool,
    ) -> Option<(PartyId, Error)> {
        let broken = self.broken.iter().filter(|(peer, _)| wanted(**peer));
        let first_hand = broken.min_by_key(|(_, error)| matches!(error, Error::Aborted { .. }));
        if let Some((peer, error)) = first_hand {
            return Some((*peer, error.clone()));
        }
        let awaited = Parties::new(self.late.iter().copied().filter(|&peer| wanted(peer))).ok()?;
        let first = awaited.iter().next()?;
        Some((first, Error::Timeout { awaited, step: route.into() }))
    }

    /// Whether a message from `peer` waits on a route that starts with `prefix`.
    pub(crate) fn has_under(&self, prefix: &str, peer: PartyId) -> bool {
        let routes = self.unread.range(prefix.to_owned()..);
        routes
            .take_while(|(route, _)| route.starts_with(prefix))
            .any(|(_, all)| all.contains_key(&peer))
    }

    pub(crate) fn give_up_on(&mut self, peer: PartyId) {
        self.late.insert(peer);
    }

    pub(crate) fn buffered(&self, peer: PartyId) -> usize {
        self.buffered.get(&peer).copied().unwrap_or(0)
    }
}

fn cost(route: &str, payload: &[u8]) -> usize {
    OVERHEAD + route.len() + payload.len()
}

fn open<'a>(
    terms: &Terms,
    from: PartyId,
    me: PartyId,
    bytes: &'a [u8],
) -> Result<Envelope<'a>, Error> {
    let mismatch = |term| Err(Error::Mismatch { peer: from, term });
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Err(Error::fault(from, "it sent an oversized message"));
    }
    if bytes.first().is_some_and(|&version| version != Envelope::VERSION) {
        return mismatch("message format version");
    }
    let envelope = Envelope::parse(bytes).ok_or_else(|| Error::malformed(from))?;
    if envelope.terms != terms.digest {
        return mismatch(terms.difference(envelope.hints));
    }
    if (envelope.from, envelope.to) != (from, me) {
        return mismatch("ids of sender and recipient");
    }
    Ok(envelope)
}
