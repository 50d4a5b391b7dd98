//! A broker, and the machines around it.

use std::{
    fs::{self, File},
    process::{Child, Command},
    sync::Arc,
    time::{Duration, SystemTime},
};

use async_nats::{Client, ConnectOptions, Subscriber, jetstream::stream::Stream};
use tempfile::TempDir;
use tokio::{
    net::TcpSocket,
    time::{sleep, timeout},
};
use tss_core::{
    Bytes, Channel, Identity, MemoryStore, Parties, PartyId, Result, Roster, Seat, Session,
    SessionId, seeded_rng,
};
use tss_nats::{Broker, Mailbox, Options};
use tss_transport::{Limits, Mesh, public_identity};

pub(crate) const JETSTREAM: &str = "jetstream { store_dir: data }\n";

pub(crate) struct Site {
    pub(crate) port: u16,
    pub(crate) directory: TempDir,
    server: Option<Child>,
    /// Keeps the port from others while the server is down. Only Linux lets the server share it.
    _claim: Option<TcpSocket>,
}

impl Site {
    pub(crate) async fn new(config: &str) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).and(socket.bind(([127, 0, 0, 1], 0).into())).unwrap();
        let port = socket.local_addr().unwrap().port();
        let _claim = cfg!(target_os = "linux").then_some(socket);
        let mut site = Self { port, directory: TempDir::new().unwrap(), server: None, _claim };
        site.configure(config);
        site.start().await;
        site
    }

    pub(crate) fn configure(&self, config: &str) {
        let config = format!("listen: \"127.0.0.1:{}\"\n{config}", self.port);
        fs::write(self.directory.path().join("nats.conf"), config).unwrap();
    }

    pub(crate) async fn start(&mut self) {
        let log = self.directory.path().join("log");
        let spawn = |program| {
            let mut command = Command::new(program);
            command.args(["-c", "nats.conf"]).current_dir(&self.directory);
            command.stderr(File::create(&log).unwrap()).spawn()
        };
        // Debian puts it where only root's PATH reaches.
        let server = spawn("nats-server").or_else(|_| spawn("/usr/sbin/nats-server"));
        let server = self.server.insert(server.expect("no nats-server: run `make test-setup`"));
        until(|| {
            assert_eq!(server.try_wait().unwrap(), None, "nats-server did not start");
            fs::read_to_string(&log).unwrap().contains("Server is ready")
        })
        .await;
    }

    pub(crate) fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.kill().unwrap();
            server.wait().unwrap();
        }
    }

    pub(crate) fn options(&self) -> Options {
        Options { url: format!("nats://127.0.0.1:{}", self.port), credentials: None }
    }

    pub(crate) async fn broker(&self, number: u64) -> Broker {
        Broker::connect(&seat(number), &self.options()).await.unwrap()
    }

    pub(crate) async fn mesh(&self, number: u64) -> Mesh {
        mesh(number, &self.broker(number).await)
    }

    pub(crate) async fn mailbox(&self, number: u64) -> Mailbox {
        self.broker(number).await.mailbox(Arc::new(MemoryStore::default()))
    }

    /// A client that is no party.
    pub(crate) async fn outsider(&self) -> Client {
        ConnectOptions::new().no_echo().connect(self.options().url).await.unwrap()
    }

    /// An outsider, and all that others publish on `subject`.
    pub(crate) async fn spy(&self, subject: &'static str) -> (Client, Subscriber) {
        let client = self.outsider().await;
        let seen = client.subscribe(subject).await.unwrap();
        // Hearing that nobody answers proves that the broker has taken the subscription.
        client.request("nobody", "".into()).await.unwrap_err();
        (client, seen)
    }

    /// The stream of letters to `owner`.
    pub(crate) async fn stream(&self, owner: &Broker) -> Stream {
        let context = async_nats::jetstream::new(self.outsider().await);
        context.get_stream(format!("TSS_{}", owner.name())).await.unwrap()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.stop();
        if std::thread::panicking() {
            let log = fs::read_to_string(self.directory.path().join("log"));
            eprintln!("nats-server's log:\n{}", log.unwrap_or_default());
        }
    }
}

pub(crate) fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

/// A seat in a roster of three.
pub(crate) fn seat(number: u64) -> Seat {
    let identity = |number| Identity::random(&mut seeded_rng(number));
    let identities = (1..=3).map(|n| (id(n), public_identity(&identity(n)))).collect();
    let roster = Arc::new(Roster { identities, ..Roster::default() });
    Seat { id: id(number), identity: identity(number), roster }
}

pub(crate) fn mesh(number: u64, broker: &Broker) -> Mesh {
    let limits = Limits { bytes_per_peer: tss_core::MAX_BUFFERED_BYTES, ..Limits::default() };
    Mesh::over(&seat(number), &[Arc::new(broker.clone())], limits).unwrap()
}

/// Runs `protocol` as the first of two parties.
pub(crate) async fn run<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
    mesh: &Mesh,
    name: &str,
    [me, peer]: [u64; 2],
    protocol: impl FnOnce(Channel, PartyId) -> F,
) -> Result<T> {
    let session = Session::new(SessionId::named(name), &mut seeded_rng(me));
    let parties = Parties::numbered([me, peer])?;
    let party = session.start("test", id(me), &parties, |channel| protocol(channel, id(peer)))?;
    mesh.run(party, Arc::new(MemoryStore::default())).await
}

/// Has the first party send `bytes` and the second send them back, `rounds` times.
pub(crate) async fn echo(meshes: [&Mesh; 2], [a, b]: [u64; 2], rounds: u64, bytes: &[u8]) {
    let (name, bytes) = (format!("echo {rounds} {}", bytes.len()), Bytes::from(bytes));
    let asking = run(meshes[0], &name, [a, b], |channel, peer| async move {
        for round in (0..rounds).map(|index| channel.child("round", index)) {
            round.send("ask", peer, &bytes)?;
            assert_eq!(round.receive::<Bytes>("answer", peer).await?, bytes);
        }
        Ok(())
    });
    let answering = run(meshes[1], &name, [b, a], |channel, peer| async move {
        for round in (0..rounds).map(|index| channel.child("round", index)) {
            round.send("answer", peer, &round.receive::<Bytes>("ask", peer).await?)?;
        }
        Ok(())
    });
    assert_eq!(tokio::join!(asking, answering), (Ok(()), Ok(())));
}

/// Bytes in which a chunk out of place would show.
pub(crate) fn pattern(len: usize) -> Vec<u8> {
    Vec::from_fn(len, |index| (index % 251) as u8)
}

pub(crate) fn tomorrow() -> SystemTime {
    SystemTime::now() + Duration::from_secs(24 * 3600)
}

pub(crate) async fn soon<T>(work: impl Future<Output = T>) -> T {
    timeout(Duration::from_secs(20), work).await.expect("it took too long")
}

pub(crate) async fn until(mut condition: impl FnMut() -> bool) {
    soon(async {
        while !condition() {
            sleep(Duration::from_millis(5)).await;
        }
    })
    .await;
}
