//! The set-ups between one party and its peers.
//!
//! They live in memory only, so no restart or backup brings back a Δ that a cheater has probed. Two
//! parties make theirs when they first need it, which adds two one-way trips.

use std::{
    marker::PhantomData,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use tss_core::{ByParty, Bytes, Channel, Digest, Effect, Error, PartyId, Result, Seed, Transcript};

use crate::{BaseOt, Receiver, Refusal, Sender, Setup};

/// Those of Δ, with four bits each.
const DIGITS: usize = 32;

/// One party's set-ups for one sharing of one key.
#[derive(Debug)]
pub struct Links<B>(Mutex<ByParty<Slot>>, PhantomData<B>);

#[derive(Clone, Debug, Default)]
struct Slot {
    link: Option<Arc<Link>>,
    is_retired: Arc<AtomicBool>,
}

/// OT in both directions between two parties.
#[derive(Debug)]
pub struct Link {
    /// Its name, which is the same for both.
    pub id: Digest,
    /// This party's side of the OTs in which it has Δ.
    pub sender: Sender,
    /// Its side of those in which it chooses.
    pub receiver: Receiver,
    /// A secret that the two share.
    pub seed: Seed,
}

/// One session's use of a [`Link`].
pub struct Pairing {
    /// The other party.
    pub peer: PartyId,
    /// A channel that is bound to the link.
    pub channel: Channel,
    /// The link.
    pub link: Arc<Link>,
    standing: Standing,
}

/// Whether a peer has been caught.
#[derive(Clone)]
struct Standing {
    peer: PartyId,
    pool: Digest,
    is_retired: Arc<AtomicBool>,
}

impl<B> Default for Links<B> {
    fn default() -> Self {
        Self(Mutex::default(), PhantomData)
    }
}

impl<B: BaseOt> Links<B> {
    /// Gets the link with `peer`, and calls `start` to send the first message over it. That happens
    /// at once if this party has a link, and again if the peer turns out to lack it.
    ///
    /// `scope` names the sharing. Fails with [`Error::Retired`] if this peer has cheated under it.
    pub async fn open<T>(
        &self,
        channel: &Channel,
        scope: Digest,
        peer: PartyId,
        start: impl Fn(&Pairing) -> Result<T>,
    ) -> Result<(Pairing, T)> {
        channel.persist(self.admit(scope, peer)?).await;
        let (known, standing) = self.slot(scope, peer);

        let begin = |link: Arc<Link>| {
            let channel = channel.child_named("link", &link.id.0);
            let pairing = Pairing { peer, channel, link, standing: standing.clone() };
            start(&pairing).map(|started| (pairing, started))
        };
        let id = known.as_ref().map(|link| link.id);
        channel.send("link", peer, &id)?;
        let begun = known.map(begin).transpose()?;
        let requested = id.is_none().then(|| request::<B>(channel, peer)).transpose()?;
        let theirs: Option<Digest> = channel.receive("link", peer).await?;
        if let Some(begun) = begun.filter(|_| theirs == id) {
            return Ok(begun);
        }

        let requested = requested.map_or_else(|| request(channel, peer), Ok)?;
        let link = Arc::new(set_up::<B>(channel, &standing, requested).await?);
        {
            // Of the links that parallel sessions make, both parties keep the one with the highest id.
            let mut slots = self.slots();
            let kept = &mut slots.entry(peer).or_default().link;
            if kept.as_ref().is_none_or(|kept| Some(kept.id) == id || kept.id < link.id) {
                *kept = Some(link.clone());
            }
        }
        begin(link)
    }

    /// Fails if `peer` is retired in memory. The store refuses the effect if it is retired there.
    pub fn admit(&self, scope: Digest, peer: PartyId) -> Result<Effect> {
        let (_, standing) = self.slot(scope, peer);
        standing.require_whole().map(|()| Effect::Spend { pool: standing.pool, items: 0..0 })
    }

    fn slot(&self, scope: Digest, peer: PartyId) -> (Option<Arc<Link>>, Standing) {
        let Slot { link, is_retired } = self.slots().entry(peer).or_default().clone();
        let pool = Transcript::new("OT set-up").field("peer", &(scope, peer)).digest();
        (link, Standing { peer, pool, is_retired })
    }

    fn slots(&self) -> MutexGuard<'_, ByParty<Slot>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pairing {
    /// Starts a hash for the OTs in which `sender` has Δ.
    pub fn transcript(&self, sender: PartyId) -> Transcript {
        self.channel.transcript("extension").field("link", &(self.link.id, sender))
    }

    /// Fails if another session has caught the peer meanwhile.
    pub fn require_whole(&self) -> Result<()> {
        self.standing.require_whole()
    }

    /// The error for `refusal`. A cheat first retires the peer, in memory and in the store.
    pub async fn retire(&self, refusal: Refusal, reason: &'static str) -> Error {
        self.standing.retire(&self.channel, refusal, reason).await
    }
}

impl Standing {
    fn require_whole(&self) -> Result<()> {
        if self.is_retired.load(Ordering::SeqCst) { Err(Error::Retired) } else { Ok(()) }
    }

    async fn retire(&self, channel: &Channel, refusal: Refusal, reason: &'static str) -> Error {
        match refusal {
            Refusal::Malformed => Error::malformed(self.peer),
            Refusal::Retired => Error::Retired,
            Refusal::Cheat => {
                self.is_retired.store(true, Ordering::SeqCst);
                channel.persist(Effect::Retire { pool: self.pool }).await;
                Error::fault(self.peer, reason)
            }
        }
    }
}

/// Sends the request for this party's Δ, with its half of the shared secret.
fn request<B: BaseOt>(channel: &Channel, peer: PartyId) -> Result<(Setup<B>, Seed)> {
    let (rng, transcript) = (&mut channel.rng(), direction(channel, channel.me(), peer));
    let (setup, request) = Setup::request(&transcript, &Sender::random_key(rng), rng);
    let half = Seed::random(rng);
    channel.send("OT request", peer, &(request, &half)).map(|()| (setup, half))
}

async fn set_up<B: BaseOt>(
    channel: &Channel,
    standing: &Standing,
    (setup, half): (Setup<B>, Seed),
) -> Result<Link> {
    const REASON: &str = "its tree of seeds is inconsistent";
    let (me, peer) = (channel.me(), standing.peer);
    let (request, their_half): (Bytes, Seed) = channel.receive("OT request", peer).await?;
    let responded =
        Setup::<B>::respond(&direction(channel, peer, me), DIGITS, &request, &mut channel.rng());
    let (seeds, mut reply) = match responded {
        Ok(responded) => responded,
        Err(refusal) => return Err(standing.retire(channel, refusal, REASON).await),
    };
    channel.fault_point("trees", &mut reply);
    // Each reply is for one request, and is not read in another run.
    let answering = |half| {
        channel.child_named("for", &Transcript::new("request").field("half", half).digest().0)
    };
    answering(&their_half).send("OT reply", peer, &reply)?;
    let reply = answering(&half).receive("OT reply", peer).await?;
    standing.require_whole()?;
    let punctured = match setup.finish(&reply) {
        Ok(punctured) => punctured,
        Err(refusal) => return Err(standing.retire(channel, refusal, REASON).await),
    };

    let parts = ByParty::from([(me, (punctured.shifted.id, half)), (peer, (seeds.id, their_half))]);
    let hash = |domain| Transcript::new(domain).field("parts", &parts);
    let (id, seed) = (hash("link").digest(), hash("link's secret").seed());
    Ok(Link { id, sender: Sender::new(punctured), receiver: Receiver::new(seeds), seed })
}

fn direction(channel: &Channel, sender: PartyId, receiver: PartyId) -> Transcript {
    channel.transcript("base OT").field("direction", &(sender, receiver))
}
