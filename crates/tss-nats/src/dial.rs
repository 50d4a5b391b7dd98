//! Opening pipes: asking for one, and answering.

use std::{future::pending, io, sync::Arc, time::Duration};

use futures_util::StreamExt;
use tokio::{
    sync::{Mutex, Semaphore, mpsc},
    task::JoinSet,
    time::{sleep, timeout},
};
use tss_transport::Pipe;

use crate::{
    connection::{Connection, DOWN},
    frame::{Dial, Frame},
    pipe::{End, fault},
    seal::random_id,
    subject::Route,
};

const DIAL_TIMEOUT: Duration = Duration::from_secs(3);
/// The most pipes accepted in one peer's name, proven or not. Further dials are ignored, so they
/// can neither push out a pipe in use nor take the places of other peers.
const PIPES_PER_PEER: usize = 8;
/// A place rests this long between pipes, which caps the rate of handshakes too.
const REST: Duration = Duration::from_millis(100);

/// Opens a pipe along `route`.
pub(crate) async fn dial(connection: &Connection, route: Route) -> io::Result<Box<dyn Pipe>> {
    let ask = async {
        let id = random_id();
        let mut end = End::new(connection, route, id).await?;
        let (client, reply) = (&connection.client, end.ours.clone());
        let asked = client.publish_with_reply(route.dial(), reply, Dial(id).encode()).await;
        asked.map_err(io::Error::other)?;
        match end.receive().await? {
            Frame::Accept => Ok(end),
            _ => Err(fault("a frame that was not due")),
        }
    };
    let answer = timeout(DIAL_TIMEOUT, connection.while_up(ask)).await?;
    let (pipe, work) = answer.ok_or_else(|| io::Error::other(DOWN))??.open();
    tokio::spawn(work);
    Ok(pipe)
}

/// Answers dials. Each peer has its own subscription, so a flood on one crowds out no other.
pub(crate) struct Listener {
    pipes: Mutex<mpsc::UnboundedReceiver<Box<dyn Pipe>>>,
    _tasks: JoinSet<()>,
}

impl Listener {
    pub(crate) fn start(connection: &Connection, routes: impl Iterator<Item = Route>) -> Self {
        let (accepted, pipes) = mpsc::unbounded_channel();
        let tasks = routes.map(|route| answer(connection.clone(), route, accepted.clone()));
        Self { pipes: Mutex::new(pipes), _tasks: tasks.collect() }
    }

    pub(crate) async fn next(&self) -> Box<dyn Pipe> {
        match self.pipes.lock().await.recv().await {
            Some(pipe) => pipe,
            None => pending().await,
        }
    }
}

/// A pipe keeps its place until it is dropped, so the places bound `accepted` as well.
async fn answer(
    connection: Connection,
    route: Route,
    accepted: mpsc::UnboundedSender<Box<dyn Pipe>>,
) {
    let Ok(mut dials) = connection.client.subscribe(route.dial()).await else { return };
    let places = Arc::new(Semaphore::new(PIPES_PER_PEER));
    while let Some(message) = dials.next().await {
        // The message's reply subject is ignored: it could aim our answer at anything.
        if let Some(Dial(id)) = Dial::parse(&message.payload)
            && let Ok(place) = places.clone().try_acquire_owned()
            && let Ok(mut end) = End::new(&connection, route.back(), id).await
            && end.send(Frame::Accept).await.is_ok()
        {
            let (pipe, work) = end.open();
            accepted.send(pipe).ok();
            tokio::spawn(async move {
                work.await;
                sleep(REST).await;
                drop(place);
            });
        }
    }
}
