//! Sending and receiving letters.

use std::{
    fmt,
    sync::Arc,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::{
    sync::{Mutex, Semaphore, mpsc, watch},
    task::{JoinSet, spawn_blocking},
    time::{Instant, timeout},
};
use tss_core::{ByParty, Error, PartyId, Result, Store};

use crate::{
    Broker, Letter, MAX_LETTER_AGE, MAX_LETTER_BYTES,
    connection::DOWN,
    depot::{Depot, IN_FLIGHT, Outcome, QUICK_RETRY, insist},
    letter::{has_passed, millis},
    reader::{Delivery, Reader},
    seal::{Head, Keys, PublicKey, verify_key},
    subject::{Name, Route},
};

/// The most ciphertext held for letters that `receive` has not yet returned.
const MEMORY: usize = 64 << 20;
/// How often the streams are checked and read, even if nobody rings.
const ROUND: Duration = Duration::from_secs(30);
/// A broker that has refused this many times in a row is asked less often.
const QUICK_TRIES: u32 = 10;
const SLOW_RETRY: Duration = Duration::from_secs(5);
/// How long all the steps of sending a letter may take.
const SEND_TIMEOUT: Duration = Duration::from_secs(120);
/// More than a signed head takes without any ciphertext.
const HEAD_ROOM: usize = 5 << 10;

/// Letters to and from machines that may be offline. Dropping it stops its work.
///
/// A machine can be written to once it has opened its mailbox on this broker, however long ago.
pub struct Mailbox {
    depot: Arc<Depot>,
    keys: Arc<Keys>,
    peers: ByParty<Peer>,
    letters: Mutex<mpsc::Receiver<Delivery>>,
    _tasks: JoinSet<()>,
}

struct Peer {
    reader: Arc<Reader>,
    /// Its key, once verified. Senders hold the lock throughout, which keeps letters in order.
    key: Mutex<Option<PublicKey>>,
}

impl Mailbox {
    pub(crate) fn start(broker: &Broker, store: Arc<dyn Store>) -> Self {
        let depot = Arc::new(Depot::new(&broker.connection, broker.name));
        let keys = Arc::new(Keys::derive(&broker.seat.identity));
        let (memory, rounds) = (Arc::new(Semaphore::new(MEMORY)), watch::Sender::new(()));
        let ((deliver, letters), mut tasks) = (mpsc::channel(1), JoinSet::new());
        let mut peers = ByParty::new();
        for (&from, identity) in &broker.seat.roster.identities {
            let reader = Arc::new(Reader {
                from,
                identity: identity.clone(),
                route: Route { to: broker.name, from: Name::of(identity) },
                depot: depot.clone(),
                keys: keys.clone(),
                store: store.clone(),
                memory: memory.clone(),
                delivered: Default::default(),
            });
            tasks.spawn(reader.clone().run(rounds.subscribe(), deliver.clone()));
            peers.insert(from, Peer { reader, key: Mutex::default() });
        }
        tasks.spawn(maintain(depot.clone(), keys.signed_key().into(), rounds));
        Self { depot, keys, peers, letters: Mutex::new(letters), _tasks: tasks }
    }

    /// Seals `bytes` for `to`, and ends once the broker has stored them. The letter lives until
    /// `expires`, and for [`MAX_LETTER_AGE`] at most.
    ///
    /// It gives up with [`Error::Timeout`] when a step has failed for 8 seconds, or after 2 minutes
    /// in all. The letter may have been stored even so.
    pub async fn send(&self, to: PartyId, bytes: &[u8], expires: SystemTime) -> Result<()> {
        let stranger = || Error::misuse(format!("party {to} is not in the roster"));
        let peer = self.peers.get(&to).ok_or_else(stranger)?;
        if bytes.len() > MAX_LETTER_BYTES {
            return Err(Error::misuse(format!("a letter has at most {MAX_LETTER_BYTES} bytes")));
        }
        let expires = millis(expires.min(SystemTime::now() + MAX_LETTER_AGE));
        if has_passed(expires) {
            return Err(Error::misuse("the letter has expired already"));
        }
        let posted = timeout(SEND_TIMEOUT, self.post(peer, bytes, expires)).await;
        posted.unwrap_or(Err("the broker is too slow")).map_err(|reason| Error::Timeout {
            awaited: to.into(),
            step: format!("posting a letter: {reason}"),
        })
    }

    /// Waits for the next letter from anyone. Cancelling this loses none.
    pub async fn receive(&self) -> Letter {
        let mut letters = self.letters.lock().await;
        while let Some((letter, _memory)) = letters.recv().await {
            if !has_passed(letter.expires) {
                return letter;
            }
        }
        std::future::pending().await
    }

    async fn post(&self, peer: &Peer, bytes: &[u8], expires: u64) -> Outcome<()> {
        let (route, mut known) = (peer.reader.route.back(), peer.key.lock().await);
        let key = match &*known {
            Some(key) => key.clone(),
            None => known.insert(insist(|| self.fetch_key(&peer.reader)).await?).clone(),
        };
        let bytes = tss_core::Bytes::from(bytes);
        let sealed = spawn_blocking(move || Head::seal(route, &key, &bytes, expires)).await;
        let (mut head, ciphertext) = sealed.ok().flatten().ok_or("it cannot be sealed")?;

        let (room, len) = (self.depot.room(), ciphertext.len());
        if len + HEAD_ROOM <= room {
            head.inline = ciphertext.into();
        } else if len.div_ceil(room) * size_of::<u64>() + HEAD_ROOM > room {
            return Err("the broker's max_payload is too small for a letter this long");
        } else {
            let ciphertext = Bytes::from(ciphertext);
            let parts = stream::iter((0..len).step_by(room)).map(|start| {
                self.put(route.part(), ciphertext.slice(start..len.min(start + room)))
            });
            head.parts.0 = parts.buffered(IN_FLIGHT).try_collect().await?;
        }
        self.put(route.letter(), self.keys.sign_head(route, &head).into()).await?;
        // Without the bell, the recipient finds the letter only in its next round.
        let connection = &self.depot.connection;
        connection.while_up(connection.client.publish(route.bell(), Bytes::new())).await;
        connection.while_up(connection.client.flush()).await;
        Ok(())
    }

    async fn fetch_key(&self, owner: &Reader) -> Outcome<PublicKey> {
        (*self.depot.prepared.borrow())?;
        let signed = self.depot.key(owner.route.from).await?;
        let signed = signed.ok_or("it has never opened its mailbox at this broker")?;
        verify_key(&owner.identity, &signed).ok_or("the broker has a forged key for it")
    }

    /// Storing twice does no harm: a spare part expires, and a second head is dropped as a copy.
    async fn put(&self, subject: String, bytes: Bytes) -> Outcome<u64> {
        insist(|| self.depot.put(subject.clone(), bytes.clone())).await
    }
}

/// Keeps our streams and key in place, and starts a round of reading whenever they are.
async fn maintain(depot: Arc<Depot>, signed_key: Bytes, rounds: watch::Sender<()>) {
    let (mut failing_since, mut logged, mut refusals) = (None, None, 0);
    loop {
        let lost = depot.connection.lost();
        let prepared = depot.connection.while_up(depot.prepare(&signed_key)).await;
        let prepared = prepared.unwrap_or(Err(DOWN));
        depot.prepared.send_modify(|state| *state = prepared);
        let pause = match prepared {
            Ok(()) => {
                rounds.send_replace(());
                (failing_since, logged, refusals) = (None, None, 0);
                ROUND
            }
            Err(reason) => {
                // A short failure is usual: of two machines that make a stream at once, one loses.
                let is_lasting =
                    failing_since.get_or_insert_with(Instant::now).elapsed() > SLOW_RETRY;
                if is_lasting && logged.replace(reason) != Some(reason) {
                    tracing::warn!(reason, "letters are unavailable");
                }
                // While the connection is down, trying asks nothing of the broker.
                refusals = if reason == DOWN { 0 } else { QUICK_TRIES.min(refusals + 1) };
                if refusals < QUICK_TRIES { QUICK_RETRY } else { SLOW_RETRY }
            }
        };
        if timeout(pause, lost).await.is_ok() {
            depot.prepared.send_modify(|state| *state = Err(DOWN));
        }
    }
}

impl fmt::Debug for Mailbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mailbox").finish_non_exhaustive()
    }
}
