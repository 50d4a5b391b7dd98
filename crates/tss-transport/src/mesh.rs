//! One machine's links to all the others.

use std::{fmt, sync::Arc, time::Duration};

use tokio::{
    net::TcpListener,
    sync::{Mutex, mpsc},
    task::JoinSet,
    time::{sleep, timeout},
};
use tss_core::{ByParty, Bytes, Error, Parties, PartyId, Result, Seat, StateMachine, Store};

use crate::{
    Addresses, Carrier, Limits, Line, Tcp,
    link::{Link, Source},
    listener::listen,
    router::Router,
    session,
    tls::Tls,
};

/// One machine's links to the others in its roster.
///
/// A link is dialled when a session first needs it, by the lower id of the two, and again whenever
/// it breaks. So machines may start in any order, and only a session's own parties need be up.
pub struct Mesh {
    me: PartyId,
    limits: Limits,
    links: ByParty<Arc<Link>>,
    router: Arc<Router>,
    opened_lines: Mutex<mpsc::UnboundedReceiver<Line>>,
    /// Dropping a `JoinSet` stops its tasks.
    link_tasks: Mutex<JoinSet<()>>,
    other_tasks: Mutex<JoinSet<()>>,
}

impl Mesh {
    /// Starts to serve on `listener`. It needs the address of each machine with a higher id.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn start(
        seat: &Seat,
        listener: TcpListener,
        addresses: &Addresses,
        limits: Limits,
    ) -> Result<Self> {
        let tcp = Tcp { listener: Some(listener), addresses: addresses.clone() };
        Self::over(seat, &[Arc::new(tcp)], limits)
    }

    /// Accepts links from all `carriers`, and dials each peer by the first that reaches it.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn over(seat: &Seat, carriers: &[Arc<dyn Carrier>], limits: Limits) -> Result<Self> {
        limits.check()?;
        let (opener, opened_lines) = mpsc::unbounded_channel();
        let (tls, router) = (Arc::new(Tls::new(seat)?), Arc::new(Router::new(opener)));
        let mut life = [0; 8];
        aws_lc_rs::rand::fill(&mut life)
            .map_err(|_| Error::misuse("the system gives no randomness"))?;

        let (mut links, mut acceptors, mut link_tasks) =
            (ByParty::new(), ByParty::new(), JoinSet::new());
        for &peer in seat.roster.identities.keys().filter(|&&peer| peer != seat.id) {
            let source = if peer > seat.id {
                let missing = || Error::misuse(format!("party {peer} has no address"));
                let carrier = carriers.iter().find(|carrier| carrier.reaches(peer));
                Source::Dial(tls.clone(), carrier.ok_or_else(missing)?.clone())
            } else {
                let (acceptor, streams) = mpsc::channel(1);
                acceptors.insert(peer, acceptor);
                Source::Accept(streams)
            };
            let link = Arc::new(Link::new(peer, limits.bytes_per_peer));
            link_tasks.spawn(link.clone().maintain(
                source,
                router.clone(),
                u64::from_le_bytes(life),
            ));
            links.insert(peer, link);
        }

        let mut other_tasks = JoinSet::new();
        for carrier in carriers {
            other_tasks.spawn(listen(carrier.clone(), tls.clone(), acceptors.clone()));
        }
        other_tasks.spawn(expire(links.clone(), router.clone(), limits));
        let [link_tasks, other_tasks] = [link_tasks, other_tasks].map(Mutex::new);
        let opened_lines = opened_lines.into();
        Ok(Self { me: seat.id, limits, links, router, opened_lines, link_tasks, other_tasks })
    }

    /// Runs `party` to its end, with `store` for its effects. Any number may run at once.
    ///
    /// Its last messages may still be on their way when this returns: see [`close`](Mesh::close).
    pub async fn run<M>(&self, party: M, store: Arc<dyn Store>) -> Result<M::Output>
    where
        M: StateMachine<Output: Send> + 'static,
    {
        self.run_with_timeout(party, store, self.limits.timeout).await
    }

    /// As [`run`](Mesh::run), with this in place of [`Limits::timeout`].
    pub async fn run_with_timeout<M>(
        &self,
        party: M,
        store: Arc<dyn Store>,
        timeout: Duration,
    ) -> Result<M::Output>
    where
        M: StateMachine<Output: Send> + 'static,
    {
        if party.id() != self.me {
            return Err(Error::misuse(format!(
                "party {} cannot run on the mesh of party {}",
                party.id(),
                self.me
            )));
        }
        let link = |peer| Ok((peer, self.link(peer)?.clone()));
        let links = party.parties().without(self.me).iter().map(link).collect::<Result<_>>()?;
        session::run(party, store, links, &self.router, timeout).await
    }

    /// Dials every peer from now on, also while no session needs it. Lines need this.
    pub fn keep_dialling(&self) {
        self.links.values().for_each(|link| link.state.send_modify(|state| state.sessions += 1));
    }

    /// Why `peer` is not connected, if it is not.
    pub fn trouble(&self, peer: PartyId) -> Option<String> {
        self.link(peer).map_or_else(|error| Some(error.to_string()), |link| link.trouble())
    }

    /// Waits until `peer` is connected.
    pub async fn connected(&self, peer: PartyId) -> Result<()> {
        self.link(peer)?.wait_until(|state| state.is_connected).await;
        Ok(())
    }

    /// Opens a line with its `first` message. It fails if `peer` is not connected.
    pub async fn open(&self, peer: PartyId, first: Bytes) -> Result<Line> {
        Line::open(self.link(peer)?, first).await
    }

    /// Waits for a line that a peer has opened. Cancelling this loses none.
    pub async fn accept(&self) -> Line {
        self.opened_lines.lock().await.recv().await.expect("the router outlives this call")
    }

    /// How many bytes from `peer` are held here and not yet read, over all sessions.
    pub fn buffered(&self, peer: PartyId) -> usize {
        let free = self.links.get(&peer).map(|link| link.quota.available_permits());
        free.map_or(0, |free| self.limits.bytes_per_peer - free)
    }

    /// The messages, and their bytes, that all sessions have sent so far. TLS adds to these.
    pub fn sent(&self) -> (u64, u64) {
        let states = self.links.values().map(|link| link.state.borrow());
        states.fold((0, 0), |sum, state| (sum.0 + state.last_queued, sum.1 + state.bytes_queued))
    }

    /// Delivers what is still on its way, then hangs up. Call it before the process exits, since
    /// dropping a mesh hangs up at once. It waits at most [`Limits::timeout`], and fails if a peer
    /// never took the last messages of a session that succeeded here.
    pub async fn close(&self) -> Result<()> {
        self.links
            .values()
            .for_each(|link| link.state.send_modify(|state| state.is_closing = true));
        let mut link_tasks = self.link_tasks.lock().await;
        let all_closed = async { while link_tasks.join_next().await.is_some() {} };
        timeout(self.limits.timeout, all_closed).await.ok();
        link_tasks.shutdown().await;
        self.other_tasks.lock().await.shutdown().await;

        let owed = self.links.values().filter(|link| {
            let state = link.state.borrow();
            state.has_lost_messages || state.owes_messages()
        });
        let awaited = Parties::new(owed.map(|link| link.peer))?;
        awaited.is_empty().ok_or(Error::Timeout { awaited, step: "delivery".into() })
    }

    fn link(&self, peer: PartyId) -> Result<&Arc<Link>> {
        let missing = || Error::misuse(format!("party {peer} is not in the roster"));
        self.links.get(&peer).ok_or_else(missing)
    }
}

async fn expire(links: ByParty<Arc<Link>>, router: Arc<Router>, limits: Limits) {
    loop {
        sleep(Duration::from_secs(1)).await;
        router.expire(&limits);
        // `close` must still find what it could not deliver.
        let open = links.values().filter(|link| !link.state.borrow().is_closing);
        open.for_each(|link| link.expire(limits.timeout));
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mesh")
            .field("me", &self.me)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
