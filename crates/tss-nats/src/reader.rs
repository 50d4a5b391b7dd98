//! Reads the letters of one sender, in order. Each sender has a reader, so none holds up another.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::{
    sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc, watch},
    task::spawn_blocking,
};
use tss_core::{Digest, Effect, Error, PartyId, PublicIdentity, Result, Store};

use crate::{
    Letter,
    depot::{Depot, IN_FLIGHT, Outcome},
    letter::has_passed,
    seal::{Head, Keys},
    subject::Route,
};

/// A letter, and its claim on the mailbox's memory.
pub(crate) type Delivery = (Letter, OwnedSemaphorePermit);

pub(crate) struct Reader {
    pub(crate) from: PartyId,
    pub(crate) identity: PublicIdentity,
    pub(crate) route: Route,
    pub(crate) depot: Arc<Depot>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) store: Arc<dyn Store>,
    /// The bytes that all readers together may still hold.
    pub(crate) memory: Arc<Semaphore>,
    /// The number and expiry of each letter that is delivered and not yet acknowledged.
    pub(crate) delivered: Mutex<HashMap<Digest, (u64, u64)>>,
}

/// Where a letter is in our stream.
pub(crate) struct Place {
    sequence: u64,
    head: bytes::Bytes,
    /// Only those seen on its sender's subject: a head could name anyone's messages.
    parts: Vec<u64>,
}

impl Reader {
    /// Reads on when the sender rings, and from the start in each of the `rounds`, because a
    /// broker that has lost its streams numbers anew.
    pub(crate) async fn run(
        self: Arc<Self>,
        mut rounds: watch::Receiver<()>,
        letters: mpsc::Sender<Delivery>,
    ) {
        let client = &self.depot.connection.client;
        let Ok(bell) = client.subscribe(self.route.bell()).await else { return };
        let (rung, mut cursor) = (Notify::new(), 1);
        let read = async {
            loop {
                tokio::select! {
                    Ok(()) = rounds.changed() => {
                        self.delivered().retain(|_, (_, expires)| !has_passed(*expires));
                        cursor = 1;
                    }
                    () = rung.notified() => {}
                }
                if let Err(reason) = self.read(&mut cursor, &letters).await {
                    tracing::debug!(from = %self.from, reason, "cannot read letters");
                }
            }
        };
        tokio::select! {
            () = bell.for_each(|_| async { rung.notify_one() }) => {}
            () = read => {}
        }
    }

    pub(crate) async fn apply(&self, effect: Effect) -> Result<()> {
        let store = self.store.clone();
        let applied = spawn_blocking(move || store.apply(effect)).await;
        applied.unwrap_or_else(|_| Err(Error::Storage("it did not finish".into())))
    }

    /// Lets go of a letter that the store has retired.
    pub(crate) async fn forget(&self, pool: Digest, place: &Place) {
        // What this fails to delete, the next round finds retired.
        self.erase(place).await.ok();
        self.delivered().remove(&pool);
    }

    async fn read(
        self: &Arc<Self>,
        cursor: &mut u64,
        letters: &mpsc::Sender<Delivery>,
    ) -> Outcome<()> {
        while let Some((sequence, head)) = self.depot.next(&self.route.letter(), *cursor).await? {
            if let Some(delivery) = self.examine(Place { sequence, head, parts: vec![] }).await? {
                letters.send(delivery).await.map_err(|_| "the mailbox is closed")?;
            }
            *cursor = sequence.max(*cursor).saturating_add(1);
        }
        Ok(())
    }

    /// Opens a letter or drops it. After an error it is still to be examined.
    async fn examine(self: &Arc<Self>, mut place: Place) -> Outcome<Option<Delivery>> {
        let Some(head) = Head::verify(self.route, &self.identity, &place.head) else {
            return self.discard(&place, "it is forged, or for someone else").await;
        };
        let (pool, expires) = (head.pool(self.route), head.expires);
        let earlier = self.delivered().get(&pool).copied();
        match earlier {
            Some((sequence, _)) if sequence == place.sequence => return Ok(None),
            Some(_) => return self.discard(&place, "it is a copy").await,
            None => {}
        }

        let memory = self.memory.clone().acquire_many_owned(head.len).await;
        let memory = memory.map_err(|_| "the mailbox is closed")?;
        let ciphertext = self.fetch(&head, &mut place.parts).await?;
        if has_passed(expires) {
            return self.discard(&place, "it has expired").await;
        }
        match self.apply(Effect::Spend { pool, items: 0..0 }).await {
            Ok(()) => {}
            Err(Error::Retired) => return self.discard(&place, "it was acknowledged").await,
            Err(error) => {
                tracing::error!(%error, "cannot tell whether a letter was acknowledged");
                return Err("the store failed");
            }
        }
        let (keys, route) = (self.keys.clone(), self.route);
        let opened = spawn_blocking(move || keys.open(route, &head, &ciphertext)).await;
        let Some(bytes) = opened.map_err(|_| "the runtime is closing")? else {
            return self.discard(&place, "it is damaged").await;
        };
        self.delivered().insert(pool, (place.sequence, expires));
        let letter = Letter { from: self.from, bytes, expires, pool, place, reader: self.clone() };
        Ok(Some((letter, memory)))
    }

    /// Gathers at most the ciphertext that `head` announces, and notes which parts were `found`.
    async fn fetch(&self, head: &Head, found: &mut Vec<u64>) -> Outcome<Vec<u8>> {
        let (subject, len) = (&self.route.part(), head.len as usize);
        let mut ciphertext = Vec::with_capacity(len);
        ciphertext.extend(head.inline.iter().take(len));
        let mut parts =
            stream::iter(head.parts.to_vec())
                .map(|number| async move {
                    Outcome::Ok((number, self.depot.get(subject, number).await?))
                })
                .buffered(IN_FLIGHT);
        while let Some((number, part)) = parts.try_next().await? {
            let Some(part) = part else { continue };
            found.push(number);
            ciphertext.extend_from_slice(&part[..part.len().min(len - ciphertext.len())]);
        }
        Ok(ciphertext)
    }

    async fn discard(&self, place: &Place, reason: &str) -> Outcome<Option<Delivery>> {
        tracing::debug!(from = %self.from, reason, "dropped a letter");
        // A broker that will not delete must not hold up the letters behind this one.
        self.erase(place).await.ok();
        Ok(None)
    }

    /// The head goes last, so that a later round can find what is left.
    async fn erase(&self, place: &Place) -> Outcome<()> {
        // In a stream that was made anew, these numbers belong to other letters.
        if self.depot.get(&self.route.letter(), place.sequence).await?.as_ref() != Some(&place.head)
        {
            return Ok(());
        }
        let parts = stream::iter(place.parts.clone()).map(|number| self.depot.delete(number));
        parts.buffered(IN_FLIGHT).try_collect::<()>().await?;
        self.depot.delete(place.sequence).await
    }

    fn delivered(&self) -> MutexGuard<'_, HashMap<Digest, (u64, u64)>> {
        self.delivered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
