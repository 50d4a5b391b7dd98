//! One machine's links to all the others.

use std::{fmt, sync::Arc, time::Duration};

use tokio::{
    net::TcpListener,
    sync::mpsc,
    task::JoinSet,
    time::{sleep, timeout},
};
use tss_core::{ByParty, Error, Parties, PartyId, Result, Seat, StateMachine, Store};

use crate::{
    Addresses, Carrier, Limits, Tcp,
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
    /// Dropping a `JoinSet` stops its tasks.
    link_tasks: JoinSet<()>,
    _other_tasks: JoinSet<()>,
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
        let (tls, router) = (Arc::new(Tls::new(seat)?), Arc::new(Router::default()));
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
        Ok(Self { me: seat.id, limits, links, router, link_tasks, _other_tasks: other_tasks })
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
        let link = |peer| match self.links.get(&peer) {
            Some(link) => Ok((peer, link.clone())),
            None => Err(Error::misuse(format!("party {peer} is not in the roster"))),
        };
        let links = party.parties().without(self.me).iter().map(link).collect::<Result<_>>()?;
        session::run(party, store, links, &self.router, timeout).await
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
    pub async fn close(mut self) -> Result<()> {
        self.links
            .values()
            .for_each(|link| link.state.send_modify(|state| state.is_closing = true));
        let all_closed = async { while self.link_tasks.join_next().await.is_some() {} };
        timeout(self.limits.timeout, all_closed).await.ok();

        let owed = self.links.values().filter(|link| {
            let state = link.state.borrow();
            state.has_lost_messages || state.owes_messages()
        });
        let awaited = Parties::new(owed.map(|link| link.peer))?;
        awaited.is_empty().then_some(()).ok_or(Error::Timeout { awaited, step: "delivery".into() })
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
