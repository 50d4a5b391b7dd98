//! Three of five people approve a release, minutes apart, and are never online together for it.
//!
//!     cargo run --release --example release_approval

use std::{
    fs,
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Result, bail};
use tokio::{net::TcpListener, task::JoinSet};
use tss::{
    Committee, Identity, MemoryStore, Parties, Roster, Seat, Session, SessionId,
    mldsa::{Level, threshold::Holders},
    mldsa_2pc::{Computer, ComputerKey, Outcome, Request, Response, Signer, SignerKey},
    transport::{Addresses, Limits, Mesh, public_identity},
};

const RELEASE: &[u8] = b"the bytes of release 1.0";
const MINUTE: Duration = Duration::from_secs(60);

fn session(name: &str) -> Session {
    Session::new(SessionId::named(name), &mut tss::system_rng())
}

#[tokio::main]
async fn main() -> Result<()> {
    let (people, servers) = (Parties::first(5)?, Parties::numbered([6, 7])?);
    let (signers, [one, two]) = set_up(&people, &servers).await?;

    // The two servers garble in the background. A signature that finds no attempt makes its own.
    let mut background = JoinSet::new();
    for server in [&one, &two] {
        let (server, party) = (server.clone(), server.key.refill(session("refill 1"), 5)?);
        background.spawn(async move { server.mesh.run(party, server.store).await });
    }

    // They write a request. This example moves its clock on, in place of waiting.
    let (folder, start) = (tempfile::tempdir()?, SystemTime::now());
    let (mu, closes) = (one.key.verifying_key().mu(b"", RELEASE)?, start + 30 * MINUTE);
    let ask = async |server: &Server| {
        let party = server.key.request(session("request 1"), &people, &mu, closes)?;
        server.mesh.run(party, server.store.clone()).await
    };
    let (mut first, second) = tokio::try_join!(ask(&one), ask(&two))?;
    fs::write(folder.path().join("request"), first.request().to_bytes())?;

    // Each person reads the release and the request, and writes a response, with no network.
    for (person, minutes) in [(4, 2), (0, 11), (2, 26)] {
        let ((key, store), now) = (&signers[person], start + minutes * MINUTE);
        let request = Request::from_bytes(&fs::read(folder.path().join("request"))?)?;
        let response = key
            .respond(&request, &key.verifying_key().mu(b"", RELEASE)?, now, &**store)?
            .to_bytes();
        println!(
            "after {minutes} minutes, party {} approves in {} bytes",
            key.share().id(),
            response.len()
        );
        first.accept(&Response::from_bytes(&response)?, now)?;
    }

    let finish = async |server: &Server, pending| {
        let party = server.key.finish(session("finish 1"), pending, start + 27 * MINUTE)?;
        server.mesh.run(party, server.store.clone()).await
    };
    let (Outcome::Signed(signature), _) =
        tokio::try_join!(finish(&one, first), finish(&two, second))?
    else {
        bail!("too few right responses have come");
    };
    one.key.verifying_key().verify_with_context(b"", RELEASE, &signature)?;
    println!(
        "the release has an ordinary ML-DSA signature of {} bytes",
        signature.as_bytes().len()
    );
    Ok(background.join_all().await.into_iter().collect::<tss::Result<()>>()?)
}

#[derive(Clone)]
struct Server {
    key: ComputerKey,
    mesh: Arc<Mesh>,
    store: Arc<MemoryStore>,
}

/// Everyone meets once, to make the key and pads for 20 releases. Each task here would be a machine.
async fn set_up(
    people: &Parties,
    servers: &Parties,
) -> Result<(Vec<(SignerKey, Arc<MemoryStore>)>, [Server; 2])> {
    let (mut roster, mut addresses, mut machines) =
        (Roster::default(), Addresses::new(), Vec::new());
    for id in &people.union(servers)? {
        let (identity, listener) =
            (Identity::random(&mut tss::system_rng()), TcpListener::bind("127.0.0.1:0").await?);
        roster.identities.insert(id, public_identity(&identity));
        addresses.insert(id, listener.local_addr()?.to_string());
        machines.push((id, identity, listener));
    }
    let (holders, roster) =
        (Holders::new(&Committee::new(3, people.clone())?, &roster)?, Arc::new(roster));

    let (mut signers, mut computers) = (JoinSet::new(), JoinSet::new());
    for (id, identity, listener) in machines {
        let seat = Seat { id, identity, roster: roster.clone() };
        let mesh = Mesh::start(&seat, listener, &addresses, Limits::default())?;
        // A real signer needs a durable `Store`: this one forgets its share when the process ends.
        let (store, people) = (Arc::new(MemoryStore::default()), people.clone());
        if servers.contains(id) {
            let keygen =
                Computer::new(id, servers)?.keygen(session("key"), Level::MlDsa65, &holders)?;
            computers.spawn(async move {
                let key = mesh.run(keygen, store.clone()).await?;
                mesh.run(key.make_pads(session("pads 1"), &people, 20)?, store.clone()).await?;
                tss::Result::<_>::Ok(Server { key, mesh: Arc::new(mesh), store })
            });
        } else {
            let keygen = Signer::new(id, seat.identity, servers)?.keygen(
                session("key"),
                Level::MlDsa65,
                &holders,
            )?;
            signers.spawn(async move {
                let key = mesh.run(keygen, store.clone()).await?;
                mesh.run(key.make_pads(session("pads 1"), &people, 20)?, store.clone()).await?;
                mesh.close().await.map(|()| (key, store))
            });
        }
    }
    let mut signers: Vec<_> = signers.join_all().await.into_iter().collect::<tss::Result<_>>()?;
    signers.sort_by_key(|(key, _)| key.share().id());
    let mut computers = computers.join_all().await;
    Ok((signers, [computers.remove(0)?, computers.remove(0)?]))
}
