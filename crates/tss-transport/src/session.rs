//! Drives one party over the links. The party computes and stores on a blocking thread.

use std::{collections::btree_map::Entry, mem, panic, sync::Arc, task::Wake, time::Duration};

use tokio::{
    sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc},
    task::spawn_blocking,
    time::{Instant, sleep, sleep_until},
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
    let origin = Origin::new(machine.session());
    let wiring = Arc::new(Wiring { links, origin, window: Arc::new(Semaphore::new(WINDOW_BYTES)) });
    let mut running = Running::new(wiring.clone(), router);

    let driver = Driver {
        machine,
        store,
        wiring: wiring.clone(),
        arrived: Vec::new(),
        held: ByParty::new(),
        has_progressed: false,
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
    let alarm = Arc::new(Alarm::default());
    driver.machine.wake_with(alarm.clone().into());
    let (mut deadline, mut is_overdue, mut window) = (Box::pin(sleep(patience)), false, None);
    loop {
        let pause;
        (pause, driver) = match spawn_blocking(|| (driver.advance(), driver)).await {
            Ok(advanced) => advanced,
            Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
            Err(_) => return Err(Error::misuse("the runtime is shutting down")),
        };
        // Only what the protocol sends or reads buys time, so chatter cannot put the deadline off.
        let is_new = mem::replace(&mut window, driver.machine.window()) != window;
        if mem::take(&mut driver.has_progressed) || is_new {
            let (usual, earlier) = (sleep(patience).deadline(), deadline.deadline());
            let end = window.map_or(usual, |wait| {
                let end = if is_new { sleep(wait.length).deadline() } else { earlier };
                if wait.is_firm && (is_new || !is_overdue) { end } else { end.max(usual) }
            });
            deadline.set(sleep_until(end));
            is_overdue = false;
        }
        match pause? {
            Pause::Done(output) => {
                driver.wiring.origin.excused.get_or_init(|| driver.machine.excused());
                return Ok(output);
            }
            Pause::Waiting if is_overdue => {
                driver.machine.give_up_on(&driver.machine.waiting_for());
                driver.has_progressed = true;
            }
            Pause::Waiting => tokio::select! {
                biased;
                () = &mut deadline => {
                    // What has arrived is still read first.
                    driver.arrived.extend((0..inbox.len()).map_while(|_| inbox.try_recv().ok()));
                    is_overdue = true;
                }
                _ = inbox.recv_many(&mut driver.arrived, usize::MAX) => {}
                () = alarm.0.notified() => {}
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

/// Rings when it is the party's turn on its key.
#[derive(Default)]
struct Alarm(Notify);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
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
    has_progressed: bool,
}

impl<M: StateMachine> Driver<M> {
    fn advance(&mut self) -> Result<Pause<M::Output>> {
        let mut awaited = Parties::default();
        loop {
            self.feed(&awaited)?;
            let unread = self.unread();
            let pause = self.poll()?;
            self.has_progressed |= self.unread() < unread;
            self.held.retain(|&peer, held| {
                drop(held.split(held.num_permits().saturating_sub(self.machine.buffered(peer))));
                held.num_permits() > 0
            });
            if !matches!(pause, Pause::Waiting) || self.arrived.is_empty() {
                return Ok(pause);
            }
            awaited = self.machine.waiting_for();
            if !self.arrived.iter().any(|inbound| awaited.contains(inbound.from)) {
                return Ok(pause);
            }
        }
    }

    /// Hands over what the party has room for, so that a peer who is merely ahead is no flooder.
    /// A party that is full and still waits for a peer gets one more, and judges that itself.
    fn feed(&mut self, awaited: &Parties) -> Result<()> {
        let mut is_stuck = !self.arrived.iter().any(|inbound| self.has_room_for(inbound));
        for inbound in mem::take(&mut self.arrived) {
            let from = inbound.from;
            let is_needed = awaited.contains(from) && mem::take(&mut is_stuck);
            if !self.has_room_for(&inbound) && !is_needed {
                self.arrived.push(inbound);
                continue;
            }
            self.machine.handle(from, &inbound.bytes)?;
            match self.held.entry(from) {
                Entry::Occupied(held) => held.into_mut().merge(inbound.quota),
                Entry::Vacant(none) => drop(none.insert(inbound.quota)),
            }
        }
        Ok(())
    }

    fn has_room_for(&self, inbound: &Inbound) -> bool {
        self.machine.buffered(inbound.from) + inbound.quota.num_permits() <= MAX_BUFFERED_BYTES
    }

    fn unread(&self) -> usize {
        self.held.keys().map(|&peer| self.machine.buffered(peer)).sum()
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
                Step::Persist(effect) => match self.store.apply(effect) {
                    Ok(()) => self.machine.persisted(),
                    Err(error) => self.machine.refused(error),
                },
                Step::Wait => return Ok(Pause::Waiting),
                Step::Done(output) => return Ok(Pause::Done(output)),
            }
        }
    }

    fn send(&mut self, to: PartyId, bytes: Bytes, window: OwnedSemaphorePermit) {
        self.wiring.links[&to].send(self.wiring.origin.clone(), bytes, window);
        self.has_progressed = true;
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
