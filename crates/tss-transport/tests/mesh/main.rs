//! Meshes on loopback.

mod delivery;
mod limits;
mod lines;
mod proxy;
mod trust;

use std::{sync::Arc, time::Duration};

use tokio::net::TcpListener;
use tss_core::{
    ByParty, Channel, Identity, MemoryStore, Parties, PartyId, Result, Roster, Seat, Session,
    SessionId, seeded_rng,
};
use tss_transport::{Addresses, Limits, Mesh, public_identity};

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn identity(number: u8) -> Identity {
    Identity([number; 32].into())
}

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Machines 1 to `count`, each with a port, and none of them started.
struct Site {
    roster: Arc<Roster>,
    addresses: Addresses,
    listeners: ByParty<std::net::TcpListener>,
    limits: Limits,
}

impl Site {
    fn new(count: u8) -> Self {
        let (mut roster, mut addresses, mut listeners) =
            (Roster::default(), Addresses::new(), ByParty::new());
        for number in 1..=count {
            let (id, listener) =
                (id(number.into()), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
            listener.set_nonblocking(true).unwrap();
            roster.identities.insert(id, public_identity(&identity(number)));
            addresses.insert(id, listener.local_addr().unwrap().to_string());
            listeners.insert(id, listener);
        }
        Self { roster: Arc::new(roster), addresses, listeners, limits: Limits::default() }
    }

    fn start(&self, number: u8) -> Mesh {
        self.start_as(&Seat {
            id: id(number.into()),
            identity: identity(number),
            roster: self.roster.clone(),
        })
        .unwrap()
    }

    /// The site keeps the port, so a machine can start again on it.
    fn start_as(&self, seat: &Seat) -> Result<Mesh> {
        let listener =
            TcpListener::from_std(self.listeners[&seat.id].try_clone().unwrap()).unwrap();
        Mesh::start(seat, listener, &self.addresses, self.limits)
    }
}

/// Runs `protocol` in the session `name`, as party `me` with one `peer`.
async fn run<T: Send + 'static, F>(
    mesh: &Mesh,
    name: &str,
    [me, peer]: [u64; 2],
    protocol: impl FnOnce(Channel, PartyId) -> F,
) -> Result<T>
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    let (session, parties) =
        (Session::new(SessionId::named(name), &mut seeded_rng(me)), Parties::numbered([me, peer])?);
    let party = session.start("test", id(me), &parties, |channel| protocol(channel, id(peer)))?;
    mesh.run(party, Arc::new(MemoryStore::default())).await
}

/// Sends our id, and returns the peer's.
async fn greet(channel: Channel, peer: PartyId) -> Result<PartyId> {
    channel.send("hello", peer, &channel.me())?;
    channel.receive("hello", peer).await
}

/// Runs `protocol` at both ends.
async fn run_both<T: Send + 'static, F>(
    meshes: [&Mesh; 2],
    name: &str,
    [a, b]: [u64; 2],
    protocol: impl Fn(Channel, PartyId) -> F,
) -> [Result<T>; 2]
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    tokio::join!(run(meshes[0], name, [a, b], &protocol), run(meshes[1], name, [b, a], &protocol))
        .into()
}
