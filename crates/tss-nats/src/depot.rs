//! What we ask of JetStream. Messages are read by number, so the broker keeps no consumers.

use std::{fmt, time::Duration};

use async_nats::jetstream::{
    self, Context,
    message::StreamMessage,
    stream::{Config, DiscardPolicy, RawMessageError, RawMessageErrorKind, Stream},
};
use bytes::Bytes;
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use crate::{
    MAX_LETTER_AGE,
    connection::{Connection, DOWN, REQUEST_TIMEOUT},
    subject::Name,
};

/// The stream that holds everyone's signed public key.
const KEYS: &str = "TSS_KEYS";
/// The longest message in a stream.
const MAX_MESSAGE: usize = 128 << 10;
/// The most heads, and the most parts, that wait from one sender for one recipient.
const MAX_WAITING: i64 = 4096;
/// How many parts of a letter travel at once.
pub(crate) const IN_FLIGHT: usize = 8;
/// How soon a step that failed is tried again.
pub(crate) const QUICK_RETRY: Duration = Duration::from_millis(100);
/// How long it is tried. This outlasts a request that the broker leaves unanswered, as one that has
/// just started may.
const STEP_PATIENCE: Duration = REQUEST_TIMEOUT.saturating_add(Duration::from_secs(3));

/// An error is a reason in our own words, since the broker's are not to be trusted.
pub(crate) type Outcome<T> = Result<T, &'static str>;

/// One machine's view of the streams.
pub(crate) struct Depot {
    pub(crate) connection: Connection,
    /// How `prepare` last ended on this connection. Nobody's key is asked for until it succeeds.
    pub(crate) prepared: watch::Sender<Outcome<()>>,
    context: Context,
    me: Name,
}

impl Depot {
    pub(crate) fn new(connection: &Connection, me: Name) -> Self {
        let mut context = jetstream::new(connection.client.clone());
        context.set_timeout(REQUEST_TIMEOUT);
        Self {
            connection: connection.clone(),
            prepared: watch::Sender::new(Err(DOWN)),
            context,
            me,
        }
    }

    /// Makes our streams, unless an operator or an earlier run has, and publishes our key.
    pub(crate) async fn prepare(&self, signed_key: &Bytes) -> Outcome<()> {
        let letters = Config {
            name: self.me.stream(),
            subjects: self.me.stored(),
            max_age: MAX_LETTER_AGE,
            max_messages_per_subject: MAX_WAITING,
            // A sender at its cap is refused, and loses nothing that it was told is stored.
            discard: DiscardPolicy::New,
            discard_new_per_subject: true,
            ..Config::default()
        };
        let keys = Config {
            name: KEYS.into(),
            subjects: vec!["tss.key.*".into()],
            max_messages_per_subject: 1,
            ..Config::default()
        };
        for config in [letters, keys] {
            let config = Config { max_message_size: MAX_MESSAGE as i32, ..config };
            let stream = self.context.get_or_create_stream(config);
            self.ask("the broker has no JetStream, or refuses our streams", stream).await?;
        }
        // Writing comes first. nats-server 2.9.10 crashes at a read from a stream that another
        // client is still making, and only a finished stream stores a message.
        match insist(|| self.put(self.me.key(), signed_key.clone())).await {
            Err(reason) if self.key(self.me).await?.as_ref() != Some(signed_key) => Err(reason),
            // A full broker must still let us read, since that is what makes room.
            _ => Ok(()),
        }
    }

    /// The longest message that `put` takes.
    pub(crate) fn room(&self) -> usize {
        self.connection.client.max_payload().clamp(1, MAX_MESSAGE)
    }

    /// Stores a message, and returns its sequence number.
    pub(crate) async fn put(&self, subject: String, bytes: Bytes) -> Outcome<u64> {
        let stored = async { self.context.publish(subject, bytes).await?.await };
        Ok(self.ask("the broker did not store it: the mailbox may be full", stored).await?.sequence)
    }

    /// What was last published as the key of `owner`.
    pub(crate) async fn key(&self, owner: Name) -> Outcome<Option<Bytes>> {
        let keys = self.stream(KEYS).await?;
        let found = self.find(keys.get_last_raw_message_by_subject(&owner.key())).await?;
        Ok(found.map(|message| message.payload))
    }

    /// The first of our messages on `subject` whose number is at least `sequence`.
    pub(crate) async fn next(&self, subject: &str, sequence: u64) -> Outcome<Option<(u64, Bytes)>> {
        let ours = self.stream(&self.me.stream()).await?;
        let found = self.find(ours.get_first_raw_message_by_subject(subject, sequence)).await?;
        Ok(found.map(|message| (message.sequence, message.payload)))
    }

    /// Our message with this number, if it is on `subject`.
    pub(crate) async fn get(&self, subject: &str, sequence: u64) -> Outcome<Option<Bytes>> {
        let found = self.next(subject, sequence).await?;
        Ok(found.and_then(|(number, bytes)| (number == sequence).then_some(bytes)))
    }

    /// Deletes one of our messages.
    pub(crate) async fn delete(&self, sequence: u64) -> Outcome<()> {
        let ours = self.stream(&self.me.stream()).await?;
        self.ask("the broker did not delete it", ours.delete_message(sequence)).await.map(drop)
    }

    async fn stream(&self, name: &str) -> Outcome<Stream<()>> {
        self.context.get_stream_no_info(name).await.map_err(|_| "a stream has a bad name")
    }

    async fn find(
        &self,
        request: impl Future<Output = Result<StreamMessage, RawMessageError>>,
    ) -> Outcome<Option<StreamMessage>> {
        let found = async {
            match request.await {
                Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
                other => other.map(Some),
            }
        };
        self.ask("the broker has no JetStream, or no mailboxes in it", found).await
    }

    async fn ask<T, E: fmt::Debug>(
        &self,
        reason: &'static str,
        request: impl Future<Output = Result<T, E>>,
    ) -> Outcome<T> {
        self.connection.while_up(request).await.ok_or(DOWN)?.map_err(|error| {
            tracing::debug!(?error, reason, "a request to JetStream failed");
            reason
        })
    }
}

/// Tries `step` until it succeeds, or has failed for a while.
pub(crate) async fn insist<T, F: Future<Output = Outcome<T>>>(step: impl Fn() -> F) -> Outcome<T> {
    let deadline = Instant::now() + STEP_PATIENCE;
    loop {
        match step().await {
            Err(_) if Instant::now() < deadline => sleep(QUICK_RETRY).await,
            outcome => return outcome,
        }
    }
}
