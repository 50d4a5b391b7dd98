//! Bytes both ways over a pair of subjects. A pipe mends nothing: at any fault it breaks.

use std::{future::ready, io, sync::Arc};

use async_nats::{Message, StatusCode, Subject, Subscriber};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::{
    io::{AsyncReadExt, DuplexStream},
    sync::{Semaphore, mpsc},
};
use tokio_util::io::StreamReader;
use tss_transport::Pipe;

use crate::{
    connection::{Connection, DOWN},
    frame::{Frame, MAX_CHUNK},
    subject::Route,
};

/// The most chunks that are sent and not yet read.
pub(crate) const WINDOW: usize = 32;
/// The chunks that one `Credit` stands for.
const GRANT: usize = WINDOW / 4;

/// One end of a pipe, as numbered frames.
pub(crate) struct End {
    connection: Connection,
    pub(crate) ours: Subject,
    theirs: Subject,
    frames: Subscriber,
    sent: u64,
    received: u64,
}

impl End {
    /// The end of pipe `id` that writes along `route`.
    pub(crate) async fn new(connection: &Connection, route: Route, id: u128) -> io::Result<Self> {
        let (ours, theirs) = (Subject::from(route.back().pipe(id)), route.pipe(id).into());
        let frames = connection.client.subscribe(ours.clone()).await.map_err(io::Error::other)?;
        Ok(Self { connection: connection.clone(), ours, theirs, frames, sent: 0, received: 0 })
    }

    pub(crate) async fn send(&mut self, frame: Frame) -> io::Result<()> {
        let (theirs, ours, bytes) =
            (self.theirs.clone(), self.ours.clone(), frame.encode(self.sent));
        self.sent += 1;
        // Given a reply subject, the broker tells us if the other end is gone.
        let client = &self.connection.client;
        client.publish_with_reply(theirs, ours, bytes).await.map_err(io::Error::other)
    }

    /// The next frame. Cancelling this loses none.
    pub(crate) async fn receive(&mut self) -> io::Result<Frame> {
        let Message { status, payload, .. } =
            self.frames.next().await.ok_or_else(|| io::Error::other(DOWN))?;
        if status == Some(StatusCode::NO_RESPONDERS) {
            let absent = "it is not listening at the broker";
            return Err(io::Error::new(io::ErrorKind::ConnectionRefused, absent));
        }
        let (sequence, frame) = Frame::parse(&payload).ok_or_else(|| fault("a malformed frame"))?;
        if sequence != self.received {
            return Err(fault("a frame out of order"));
        }
        self.received += 1;
        Ok(frame)
    }

    /// The pipe, and the work that drives it and ends once it is dropped.
    pub(crate) fn open(mut self) -> (Box<dyn Pipe>, impl Future<Output = ()>) {
        // The two places beyond the window are for an error and the end that follows it.
        let (incoming, mut chunks) = mpsc::channel::<io::Result<Bytes>>(WINDOW + 2);
        let (writer, outgoing) = tokio::io::duplex(2 * MAX_CHUNK);
        let read = Arc::new(Semaphore::new(0));
        let counter = read.clone();
        let chunks = stream::poll_fn(move |context| chunks.poll_recv(context))
            .take_while(|chunk| ready(!chunk.as_ref().is_ok_and(Bytes::is_empty)))
            .inspect(move |_| counter.add_permits(1));

        let work = async move {
            let connection = self.connection.clone();
            let ended = connection.while_up(self.pump(outgoing, &incoming, &read)).await;
            if let Err(error) = ended.unwrap_or_else(|| Err(io::Error::other(DOWN))) {
                incoming.try_send(Err(error)).ok();
                incoming.try_send(Ok(Bytes::new())).ok();
            }
            // If the broker is down this goes out on the next connection, which suits us.
            self.send(Frame::Reset).await.ok();
            drop(self);
            incoming.closed().await;
        };
        (Box::new(tokio::io::join(StreamReader::new(chunks), writer)), work)
    }

    /// `read` gains a permit for each chunk that is taken from `incoming`.
    async fn pump(
        &mut self,
        mut outgoing: DuplexStream,
        incoming: &mpsc::Sender<io::Result<Bytes>>,
        read: &Semaphore,
    ) -> io::Result<()> {
        let room = self.connection.client.max_payload().saturating_sub(Frame::HEADER_LEN);
        let mut buffer = vec![0; room.clamp(1, MAX_CHUNK)];
        let (mut credit, mut is_writing) = (WINDOW, true);
        loop {
            tokio::select! {
                // What was written before a drop goes out first, as far as the credit reaches.
                biased;
                frame = self.receive() => match frame? {
                    Frame::Chunk(data) if incoming.capacity() > 2 => {
                        incoming.try_send(Ok(data)).ok();
                    }
                    Frame::Credit if credit + GRANT <= WINDOW => credit += GRANT,
                    Frame::Reset => return Err(io::ErrorKind::ConnectionReset.into()),
                    _ => return Err(fault("a frame that was not due")),
                },
                Ok(permits) = read.acquire_many(GRANT as u32) => {
                    permits.forget();
                    self.send(Frame::Credit).await?;
                }
                len = outgoing.read(&mut buffer), if is_writing && credit > 0 => {
                    let data = Bytes::copy_from_slice(&buffer[..len?]);
                    (credit, is_writing) = (credit - 1, !data.is_empty());
                    self.send(Frame::Chunk(data)).await?;
                }
                () = incoming.closed() => return Ok(()),
            }
        }
    }
}

pub(crate) fn fault(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("the broker delivered {what}"))
}
