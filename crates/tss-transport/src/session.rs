//! Drives one party over the links. The party computes and stores on a blocking thread.

use std::{
    collections::btree_map::Entry,
    iter, mem, panic,
    sync::{Arc, OnceLock},
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::spawn_blocking,
    time::{Instant, sleep},
};
use tss_core::{
    ByParty, Bytes, Error, MAX_BUFFERED_BYTES, Parties, PartyId, Result, StateMachine, Step, Store,
};

use crate::{
    limits::cost,
    link::{Link, Origin},
    router::{Inbound, Router},
};

/// A session with this many bytes undelivered pauses until its peers catch up.
const WINDOW_BYTES: usize = MAX_BUFFERED_BYTES;

pub(crate) async fn run<M>(
    machine: M,
    store: Arc<dyn Store>,
    links: ByParty<Arc<Link>>,
    router: &Router,
    patience: Duration,
) -> Result<M::Output>
where
    M: StateMachine<Output: Send> + 'static,
{
    let mut inbox = router.start(machine.session())?;
    let origin = Arc::new(Origin { id: machine.session(), ended: OnceLock::new() });
    let wiring = Arc::new(Wiring { links, origin, window: Arc::new(Semaphore::new(WINDOW_BYTES)) });
    let mut running = Running::new(wiring.clone(), router);

    let driver = Driver {
        machine,
        store,
        wiring: wiring.clone(),
        arrived: Vec::new(),
        held: ByParty::new(),
        has_sent: false,
    };
    let result = drive(driver, &mut inbox, patience).await;
    running.has_output = result.is_ok();
    result.map_err(|error| wiring.explain(error))
}

async fn drive<M>(
    mut driver: Driver<M>,
    inbox: &mut mpsc::UnboundedReceiver<Inbound>,
    patience: Duration,
) -> Result<M::Output>
where
    M: StateMachine<Output: Send> + 'static,
{
    let mut deadline = Box::pin(sleep(patience));
    loop {
        let pause;
        (pause, driver) = match spawn_blocking(|| (driver.advance(), driver)).await {
            Ok(advanced) => advanced,
            Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
            Err(_) => return Err(Error::misuse("the runtime is shutting down")),
        };
        // Only our own progress buys time. Whatever a peer sends, it cannot put the deadline off.
        if mem::take(&mut driver.has_sent) {
            deadline.set(sleep(patience));
        }
        match pause? {
            Pause::Done(output) => return Ok(output),
            Pause::Waiting => tokio::select! {
                biased;
                () = &mut deadline => {
                    // What has arrived is still read first.
                    driver.arrived.extend(iter::from_fn(|| inbox.try_recv().ok()));
                    driver.machine.give_up_on(&driver.machine.waiting_for());
                    deadline.set(sleep(patience));
                }
                _ = inbox.recv_many(&mut driver.arrived, usize::MAX) => {}
            },
            Pause::WindowFull(to, bytes) => tokio::select! {
                biased;
                Ok(window) = driver.wiring.window.clone().acquire_many_owned(cost(bytes.len())) => {
                    driver.send(to, bytes, window);
                }
                () = &mut deadline => {
                    return Err(Error::Timeout { awaited: driver.wiring.laggards(), step: "delivery".into() });
                }
            },
        }
    }
}

enum Pause<T> {
    Done(T),
    Waiting,
    WindowFull(PartyId, Bytes),
}

struct Driver<M> {
    machine: M,
    store: Arc<dyn Store>,
    wiring: Arc<Wiring>,
    arrived: Vec<Inbound>,
    /// What the party has not read yet still counts against its sender's cap.
    held: ByParty<OwnedSemaphorePermit>,
    has_sent: bool,
}

impl<M: StateMachine> Driver<M> {
    fn advance(&mut self) -> Result<Pause<M::Output>> {
        for Inbound { from, bytes, quota } in self.arrived.drain(..) {
            self.machine.handle(from, &bytes)?;
            match self.held.entry(from) {
                Entry::Occupied(held) => held.into_mut().merge(quota),
                Entry::Vacant(none) => drop(none.insert(quota)),
            }
        }
        let pause = self.poll();
        self.held.retain(|&peer, held| {
            drop(held.split(held.num_permits().saturating_sub(self.machine.buffered(peer))));
            held.num_permits() > 0
        });
        pause
    }

    fn poll(&mut self) -> Result<Pause<M::Output>> {
        loop {
            match self.machine.poll()? {
                Step::Send(to, bytes) => {
                    match self.wiring.window.clone().try_acquire_many_owned(cost(bytes.len())) {
                        Ok(window) => self.send(to, bytes, window),
                        Err(_) => return Ok(Pause::WindowFull(to, bytes)),
                    }
                }
                Step::Persist(effect) => {
                    self.store.apply(effect)?;
                    self.machine.persisted();
                }
                Step::Wait => return Ok(Pause::Waiting),
                Step::Done(output) => return Ok(Pause::Done(output)),
            }
        }
    }

    fn send(&mut self, to: PartyId, bytes: Bytes, window: OwnedSemaphorePermit) {
        self.wiring.links[&to].send(self.wiring.origin.clone(), bytes, window);
        self.has_sent = true;
    }
}

/// One session's view of the mesh.
struct Wiring {
    links: ByParty<Arc<Link>>,
    origin: Arc<Origin>,
    window: Arc<Semaphore>,
}

impl Wiring {
    /// The peers who have not taken all that this session sent.
    fn laggards(&self) -> Parties {
        let lags = |link: &&Arc<Link>| {
            link.state
                .borrow()
                .unacknowledged
                .iter()
                .any(|queued| queued.origin.id == self.origin.id)
        };
        Parties::new(self.links.values().filter(lags).map(|link| link.peer)).unwrap_or_default()
    }

    /// Adds to a timeout why an awaited peer cannot be reached.
    fn explain(&self, mut error: Error) -> Error {
        if let Error::Timeout { awaited, step } = &mut error
            && let Some(trouble) = awaited.iter().find_map(|peer| self.links.get(&peer)?.trouble())
        {
            *step = format!("{step}; {trouble}");
        }
        error
    }
}

/// Keeps the session's links dialled, and ends it even if its future is dropped.
struct Running<'a> {
    wiring: Arc<Wiring>,
    router: &'a Router,
    has_output: bool,
}

impl<'a> Running<'a> {
    fn new(wiring: Arc<Wiring>, router: &'a Router) -> Self {
        wiring.links.values().for_each(|link| link.state.send_modify(|state| state.sessions += 1));
        Self { wiring, router, has_output: false }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let Wiring { links, origin, .. } = &*self.wiring;
        origin.ended.get_or_init(|| (Instant::now(), self.has_output));
        links.values().for_each(|link| link.state.send_modify(|state| state.sessions -= 1));
        self.router.end(origin.id);
    }
}
