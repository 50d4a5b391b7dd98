//! Nodes on loopback, some of which cheat.

mod approvals;
mod files;
mod keys;
mod refusals;
mod requesters;
mod signers;
mod stored;

use std::{
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use tempfile::TempDir;
use tokio::time::{sleep, timeout};
use tss_core::{PartyId, attestation::Attestation, scheme::Scheme};
use tss_store::KeyFile;

use crate::*;

const SCHEMES: [&dyn Scheme; 3] = [
    &tss_frost::Frost(tss_frost::Ed25519),
    &tss_mldsa_tee::MlDsaTee(tss_mldsa::Level::MlDsa44),
    &tss_ecdsa::two_party::PairScheme(tss_lindell::Lindell17(tss_curve::NistP256)),
];
const OPEN: &str = "[[allow]]\nkeys = ['*']\nrequesters = ['*']
actions = ['sign', 'keygen', 'import', 'refresh', 'reshare']";
const WAIT: Duration = Duration::from_secs(60);

fn id(number: usize) -> PartyId {
    PartyId::new(number as u64).unwrap()
}

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

/// Below the ports that the system hands out, so that a stopped node gets its own back.
fn free_address() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let next =
        || 10_000 + (std::process::id() * 257 + NEXT.fetch_add(1, Ordering::Relaxed)) % 20_000;
    let mut addresses = std::iter::repeat_with(|| format!("127.0.0.1:{}", next()));
    addresses.find(|address| TcpListener::bind(address).is_ok()).unwrap()
}

/// The machines `m1`, `m2` and so on, with these roles.
struct Site {
    directory: TempDir,
    key: KeyFile,
    machines: Vec<Machine>,
    attestation: Option<Attestation>,
}

impl Site {
    fn new(roles: &[&str]) -> Self {
        let directory = TempDir::new().unwrap();
        let key = KeyFile::create(&directory.path().join("key")).unwrap();
        let mut site = Self { directory, key, machines: Vec::new(), attestation: None };
        for (n, role) in (1..).zip(roles) {
            let (name, address) = (name(&format!("m{n}")), free_address());
            let machine = site.home(n).create(id(n), name, role, Some(&address), &site.key);
            site.machines.push(machine.unwrap());
        }
        site
    }

    fn home(&self, n: usize) -> Home {
        Home(self.directory.path().join(n.to_string()))
    }

    fn roster(&self) -> Roster {
        Roster::new(self.machines.clone(), None).unwrap()
    }

    async fn start(&self, n: usize, policy: &str) -> Arc<Node> {
        self.try_start(n, policy).await.unwrap()
    }

    async fn try_start(&self, n: usize, policy: &str) -> Result<Arc<Node>> {
        // A session's last step may hold the store a moment longer than its node.
        let store = until(|| self.home(n).open(&self.key).ok()).await;
        let config = Config {
            store,
            roster: self.roster(),
            policy: policy.parse().unwrap(),
            schemes: SCHEMES.into(),
            listen: None,
            broker_credentials: None,
            attestation: self.attestation.clone(),
        };
        Node::start(config).await
    }

    async fn start_all<const N: usize>(&self, policy: &str) -> [Arc<Node>; N] {
        let mut nodes = Vec::new();
        for n in 1..=N {
            nodes.push(self.start(n, policy).await);
        }
        linked(&nodes).await;
        nodes.try_into().unwrap()
    }

    async fn restart(&self, node: Arc<Node>, policy: &str) -> Arc<Node> {
        let n = node.me.get().into();
        stop(node).await;
        self.start(n, policy).await
    }
}

async fn stop(node: Arc<Node>) {
    node.stop().await;
}

async fn linked(nodes: &[Arc<Node>]) {
    let is_linked = |node: &Arc<Node>| nodes.iter().all(|peer| node.trouble(peer.me).is_none());
    until(|| nodes.iter().all(is_linked).then_some(())).await;
}

async fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let search = async {
        loop {
            match found() {
                Some(found) => return found,
                None => sleep(Duration::from_millis(5)).await,
            }
        }
    };
    timeout(WAIT, search).await.expect("it never happened")
}

async fn submit(node: &Arc<Node>, key: &str, job: Job) -> Result<Report> {
    node.submit(Task { key: name(key), job, wait: WAIT }, &|_| {}).await
}

/// Gives up as soon as it can.
async fn try_briefly(node: &Arc<Node>, key: &str, job: Job) -> Result<Report> {
    node.submit(Task { key: name(key), job, wait: Duration::ZERO }, &|_| {}).await
}

fn shape(threshold: u16, holders: &[usize]) -> Shape {
    let holders = holders.iter().map(|n| name(&format!("m{n}"))).collect();
    Shape { threshold: Some(threshold), holders }
}

fn keygen(threshold: u16, holders: &[usize]) -> Job {
    Job::Keygen { scheme: "frost-ed25519".into(), shape: shape(threshold, holders) }
}

fn sign(message: impl AsRef<[u8]>) -> Job {
    Job::Sign { context: Default::default(), body: Body::Bytes(message.as_ref().into()) }
}

async fn decide_next(node: &Node, approve: bool) -> Summary {
    let pending = until(|| node.pending().into_iter().find(|it| !it.is_approved)).await;
    node.decide(pending.summary.id, approve).await.unwrap();
    pending.summary
}

async fn events(node: &Node, action: &str) -> Vec<Event> {
    let entries = node.audit(1, 1000).await.unwrap().into_iter();
    entries.filter(|(_, entry)| entry.action == action).map(|(_, entry)| entry.event).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: Kind, words: &str) {
    let Err(failure) = result else { panic!("it did not fail with {words:?}") };
    assert!(failure.kind == kind && failure.message.contains(words), "{failure:?}");
}
