//! Starting and stopping a node.

use std::{fmt, path::PathBuf, sync::Arc, time::Duration};

use tokio::{
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tss_core::{ByParty, PartyId, Seat, attestation::Attestation, scheme::Scheme};
use tss_nats::{Broker, Mailbox, Options};
use tss_nitro::Vsock;
use tss_store::DiskStore;
use tss_transport::{Carrier, Limits, Mesh, Tcp, public_identity};

use crate::{
    Kind, Observer, PATIENCE, Policy, Report, Result, Roster, Task,
    activity::Activity,
    approvals::Approvals,
    cache::Cache,
    failure::require,
    home,
    keys::Keys,
    lead, letters, refill,
    retirements::Retirements,
    schemes::{self, Schemes},
    serve::{self, MAX_PREPARATIONS, Quota},
};

/// The most tasks that one node works on at once. It refuses more.
pub const MAX_REQUESTS: usize = 2000;

const MESSAGE_ROOM_MIB: usize = 2048;
/// How long running sessions get to finish when the node stops.
const STOP_GRACE: Duration = Duration::from_secs(10);

/// What a node starts from. [`Home::config`](crate::Home::config) reads it from a directory.
pub struct Config {
    /// Its store, which has its identity.
    pub store: DiskStore,
    /// Everyone that it works with.
    pub roster: Roster,
    /// What it approves by itself.
    pub policy: Policy,
    /// The schemes that it serves.
    pub schemes: Vec<&'static dyn Scheme>,
    /// `HOST:PORT` or `vsock:PORT`, in place of its address in the roster.
    pub listen: Option<String>,
    /// A NATS `.creds` file.
    pub broker_credentials: Option<PathBuf>,
    /// Evidence of another kind than the roster's, for schemes that trust a helper.
    pub attestation: Option<Attestation>,
}

/// One machine of a signing service.
pub struct Node {
    pub(crate) me: PartyId,
    pub(crate) roster: Roster,
    pub(crate) policy: Policy,
    pub(crate) schemes: Schemes,
    pub(crate) store: Arc<DiskStore>,
    pub(crate) keys: Keys,
    pub(crate) retirements: Retirements,
    pub(crate) cache: Cache,
    pub(crate) approvals: Approvals,
    pub(crate) activity: Activity,
    pub(crate) refills: refill::Refills,
    pub(crate) mesh: Mesh,
    pub(crate) broker: Option<Broker>,
    pub(crate) mailbox: Option<Arc<Mailbox>>,
    /// Keeps a withdrawal behind its request.
    pub(crate) posting: Arc<tokio::sync::Mutex<()>>,
    pub(crate) quotas: ByParty<Quota>,
    pub(crate) preparations: Semaphore,
    /// Mebibytes for the long messages of schemes that hold them whole.
    pub(crate) message_room: Semaphore,
    pub(crate) suspects: lead::Suspects,
    requests: Semaphore,
    tasks: TaskTracker,
    stopping: CancellationToken,
    stopped: CancellationToken,
}

impl Node {
    /// Starts to serve. It goes on until [`Node::stop`].
    pub async fn start(config: Config) -> Result<Arc<Self>> {
        let Config { store, roster, policy, schemes, listen, broker_credentials, attestation } =
            config;
        let (me, identity) = (store.owner(), home::identity(&store)?);
        let is_listed =
            roster.machine(me).is_some_and(|it| it.identity == public_identity(&identity));
        require(is_listed, || {
            format!("the roster does not list this machine's identity as id {me}")
        })?;
        policy.check(&roster)?;
        let (store, seat) = (Arc::new(store), schemes::seat(&roster, me, identity));
        let schemes = Schemes::new(&schemes, &roster, &seat, attestation.as_ref())?;

        let mut carriers = direct_carriers(&roster, me, listen).await?;
        let broker = broker(&roster, &seat, broker_credentials).await?;
        carriers.extend(broker.clone().map(|broker| Arc::new(broker) as _));
        // Sessions start within moments of each other, so an early message that waits longer is stray.
        let limits = Limits { timeout: PATIENCE, early_hold: 2 * PATIENCE, ..Limits::default() };
        let mesh = Mesh::over(&seat, &carriers, limits)?;
        mesh.keep_dialling();

        let node = Arc::new(Self {
            me,
            policy,
            schemes,
            keys: Keys(store.clone()),
            retirements: Retirements::new(store.clone()),
            cache: Cache::default(),
            approvals: Approvals::load(store.clone(), roster.digest)?,
            activity: Activity::default(),
            refills: refill::Refills::default(),
            mesh,
            mailbox: broker.as_ref().map(|broker| broker.mailbox(store.clone()).into()),
            broker,
            posting: Arc::default(),
            quotas: roster.machines().map(|machine| (machine.id, Quota::default())).collect(),
            preparations: Semaphore::new(MAX_PREPARATIONS),
            message_room: Semaphore::new(MESSAGE_ROOM_MIB),
            suspects: lead::Suspects::default(),
            requests: Semaphore::new(MAX_REQUESTS),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            stopped: CancellationToken::new(),
            store,
            roster,
        });
        node.spawn_service(node.clone().accept());
        node.spawn_service(node.clone().measure());
        node.spawn_service(refill::run(node.clone()));
        node.spawn_service(letters::receive(node.clone()));
        Ok(node)
    }

    /// Gets `task` done with the other machines. Dropping the future gives it up.
    pub async fn submit(self: &Arc<Self>, task: Task, observe: Observer<'_>) -> Result<Report> {
        let full =
            || Kind::Unavailable.because(format!("the node has {MAX_REQUESTS} tasks already"));
        let _turn = self.requests.try_acquire().map_err(|_| full())?;
        let led = self.stopped.run_until_cancelled(Box::pin(lead::lead(self, task, observe)));
        self.tasks.track_future(led).await.unwrap_or_else(|| Err(stopping()))
    }

    /// Starts nothing new, gives running sessions ten seconds to finish, and hangs up.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        timeout(STOP_GRACE, self.tasks.wait()).await.ok();
        self.stopped.cancel();
        self.tasks.wait().await;
        // A session's last messages are worth a moment, but not a wait for a peer who is down.
        timeout(Duration::from_secs(2), self.mesh.close()).await.ok();
    }

    /// Whether it works on more than a few tasks.
    pub(crate) fn is_loaded(&self) -> bool {
        MAX_REQUESTS - self.requests.available_permits() > 16
    }

    /// Why `peer` cannot be reached, if it cannot.
    pub(crate) fn trouble(&self, peer: PartyId) -> Option<String> {
        Some(peer).filter(|&peer| peer != self.me).and_then(|peer| self.mesh.trouble(peer))
    }

    pub(crate) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopped.clone().run_until_cancelled_owned(work));
    }

    /// For waiting, which is not worth finishing.
    pub(crate) async fn unless_stopping<T>(
        &self,
        wait: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.stopping.run_until_cancelled(wait).await.unwrap_or_else(|| Err(stopping()))
    }

    fn spawn_service(&self, service: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(service));
    }

    async fn accept(self: Arc<Self>) {
        loop {
            serve::spawn(&self, self.mesh.accept().await.into());
        }
    }

    async fn measure(self: Arc<Self>) {
        let mut were_up = ByParty::new();
        loop {
            for machine in self.roster.machines().filter(|machine| machine.id != self.me) {
                let (peer, trouble) = (machine.name.to_string(), self.trouble(machine.id));
                let is_up = trouble.is_none();
                match (were_up.insert(machine.id, is_up).unwrap_or(false), trouble) {
                    (false, None) => tracing::info!(peer, "link up"),
                    (true, Some(trouble)) => tracing::warn!(peer, trouble, "link down"),
                    _ => {}
                }
                metrics::gauge!("tss_link_up", "peer" => peer).set(u8::from(is_up));
            }
            metrics::gauge!("tss_sessions_running").set(self.activity.sessions() as f64);
            metrics::gauge!("tss_requests_pending").set(self.approvals.count() as f64);
            sleep(Duration::from_secs(1)).await;
        }
    }
}

fn stopping() -> crate::Failure {
    Kind::Unavailable.because("the node is stopping")
}

async fn direct_carriers(
    roster: &Roster,
    me: PartyId,
    listen: Option<String>,
) -> Result<Vec<Arc<dyn Carrier>>> {
    let addresses = roster.machines().filter_map(|it| Some((it.id, it.address.clone()?)));
    let mut tcp = Tcp { listener: None, addresses: addresses.collect() };
    let Some(place) = listen.or_else(|| tcp.addresses.get(&me).cloned()) else {
        return Ok(vec![Arc::new(tcp)]);
    };
    let failed = |error: &dyn fmt::Display| {
        Kind::Usage.because(format!("cannot listen on {place:?}: {error}"))
    };
    if let Some(port) = place.strip_prefix("vsock:") {
        let vsock = Vsock::listen(port.parse().map_err(|error| failed(&error))?);
        return Ok(vec![Arc::new(tcp), Arc::new(vsock.map_err(|error| failed(&error))?)]);
    }
    tcp.listener = Some(TcpListener::bind(&place).await.map_err(|error| failed(&error))?);
    Ok(vec![Arc::new(tcp)])
}

async fn broker(
    roster: &Roster,
    seat: &Seat,
    credentials: Option<PathBuf>,
) -> Result<Option<Broker>> {
    let Some(url) = roster.broker() else { return Ok(None) };
    Ok(Some(Broker::connect(seat, &Options { url: url.into(), credentials }).await?))
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Node({})", self.roster.name_of(self.me))
    }
}
