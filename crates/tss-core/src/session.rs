//! One run of one protocol: its id, the terms that its parties must share, and its randomness.

use std::{fmt, sync::Arc};

use rand_core::CryptoRng;
use serde::{Deserialize, Serialize};

use crate::{
    Channel, Digest, Error, Parties, Party, PartyId, Progress, Result, Seed, Transcript,
    progress::Observer,
};

/// Names one run. All its parties use the same id, and no other run uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId(pub Digest);

impl SessionId {
    /// A fresh id, for one party to pick and tell the others.
    pub fn random(rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self(Digest(*Seed::random(rng).expose()))
    }

    /// The id for a name that the parties share already, such as a request number.
    pub fn named(name: impl AsRef<[u8]>) -> Self {
        Self(Transcript::new("session name").bytes("name", name.as_ref()).digest())
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What one party brings to one run. It cannot be cloned, so its randomness serves once.
#[derive(Debug)]
pub struct Session {
    id: SessionId,
    terms: Vec<(&'static str, Digest)>,
    randomness: Seed,
    observer: Option<Observer>,
    revives: bool,
}

impl Session {
    /// Draws all the randomness that this party will need in the run `id`.
    pub fn new(id: SessionId, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        let randomness = Seed::random(rng);
        Self { id, terms: Vec::new(), randomness, observer: None, revives: false }
    }

    /// Has `observe` called, from any thread, during work that can take seconds.
    pub fn on_progress(self, observe: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Observer(Arc::new(observe))), ..self }
    }

    /// Lets a refresh or reshare go on although a cheat has retired this party's share or a peer,
    /// and revive it. Otherwise they fail with [`Error::Retired`].
    ///
    /// **A cheater keeps what it has learnt, and gets another try.** Call this only on the word of
    /// someone who has found the cause.
    pub fn reviving(self) -> Self {
        Self { revives: true, ..self }
    }

    /// Whether [`Session::reviving`] was called.
    pub fn revives(&self) -> bool {
        self.revives
    }

    /// Adds a public term on which all parties must agree.
    ///
    /// Every message binds every term. A peer who differs causes an [`Error::Mismatch`] that names
    /// the first such term, before the protocol sees anything that the peer sent.
    pub fn bind<T: Serialize + ?Sized>(mut self, term: &'static str, value: &T) -> Self {
        self.terms.push((term, hash_term(term, value)));
        self
    }

    /// Starts `protocol` as party `me` among `parties`.
    pub fn start<T, F>(
        self,
        name: &'static str,
        me: PartyId,
        parties: &Parties,
        protocol: impl FnOnce(Channel) -> F,
    ) -> Result<Party<T>>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        if !parties.contains(me) {
            return Err(Error::misuse(format!("party {me} has no part in this session")));
        }
        let mut all = vec![("session", self.id.0), ("protocol", hash_term("protocol", name))];
        all.extend(self.terms);
        all.push(("set of parties", hash_term("set of parties", parties)));
        let terms = Terms::new(self.id, &all)?;
        // Should the caller's generator repeat, runs on other terms still get other randomness.
        let rng = Transcript::new("session randomness")
            .field("seed", &self.randomness)
            .field("run", &(terms.digest, me))
            .rng();
        let channel = Channel::root(name, me, parties.clone(), terms, rng, self.observer);
        Ok(Party::new(channel.clone(), protocol(channel)))
    }
}

fn hash_term<T: Serialize + ?Sized>(term: &'static str, value: &T) -> Digest {
    Transcript::new("term").field(term, value).digest()
}

/// The terms as messages carry them: a hash that decides, and hints that say what differs.
pub(crate) struct Terms {
    pub(crate) session: SessionId,
    pub(crate) digest: Digest,
    pub(crate) hints: Vec<u8>,
    names: Vec<&'static str>,
}

impl Terms {
    const HINT_BYTES: usize = 3;
    const MAX: usize = u8::MAX as usize / Self::HINT_BYTES;

    fn new(session: SessionId, terms: &[(&'static str, Digest)]) -> Result<Self> {
        if terms.len() > Self::MAX {
            return Err(Error::misuse(format!("a session has at most {} terms", Self::MAX)));
        }
        let (names, digests): (Vec<_>, Vec<_>) = terms.iter().copied().unzip();
        Ok(Self {
            session,
            digest: Transcript::new("terms").field("terms", &digests).digest(),
            hints: digests.iter().flat_map(|term| &term.0[..Self::HINT_BYTES]).copied().collect(),
            names,
        })
    }

    /// The first term whose hint is not the peer's.
    pub(crate) fn difference(&self, theirs: &[u8]) -> &'static str {
        let mut theirs = theirs.chunks(Self::HINT_BYTES);
        let index = self.hints.chunks(Self::HINT_BYTES).position(|our| theirs.next() != Some(our));
        index.map_or("terms of the session", |index| self.names[index])
    }
}
