//! Three signers and a coordinator on TLS links. Each task here would be a machine of its own.
//!
//!     cargo run --release --example over_tcp

use std::{error::Error, sync::Arc};

use tokio::{net::TcpListener, task::JoinSet};
use tss::{
    Committee, Identity, MemoryStore, Parties, Roster, Seat, Session, SessionId,
    transport::{Addresses, Limits, Mesh, public_identity},
};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let committee = Committee::new(2, Parties::first(3)?)?;
    // The coordinator could compute the key. For a real key it must be in an enclave: use
    // `Scheme::attested` in place of `trusts_unattested`.
    let helpers = Parties::numbered([4])?;
    let mut roster = Roster { helpers, trusts_unattested: true, ..Roster::default() };

    // Each machine makes an identity, and all learn the public halves and the addresses.
    let (mut addresses, mut machines) = (Addresses::new(), Vec::new());
    for id in &committee.holders().union(&roster.helpers)? {
        let identity = Identity::random(&mut tss::system_rng());
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        roster.identities.insert(id, public_identity(&identity));
        addresses.insert(id, listener.local_addr()?.to_string());
        machines.push((id, identity, listener));
    }

    let (roster, mut tasks) = (Arc::new(roster), JoinSet::new());
    for (id, identity, listener) in machines {
        let seat = Seat { id, identity, roster: roster.clone() };
        let mesh = Mesh::start(&seat, listener, &addresses, Limits::default())?;
        tasks.spawn(machine(seat, mesh, committee.clone()));
    }
    Ok(tasks.join_all().await.into_iter().collect::<tss::Result<()>>()?)
}

/// The same code serves the signers and the coordinator.
async fn machine(seat: Seat, mesh: Mesh, committee: Committee) -> tss::Result<()> {
    let scheme = tss::find_scheme("ml-dsa-65-tee")?;
    // A real signer needs a durable `Store`: this one forgets its share when the process ends.
    let store = Arc::new(MemoryStore::default());
    let session = |name| Session::new(SessionId::named(name), &mut tss::system_rng());

    let key =
        mesh.run(scheme.keygen(session("make key 1"), &seat, &committee)?, store.clone()).await?;

    // Signer 2 has no part in this, and may be down.
    let signers = Parties::numbered([1, 3])?;
    if signers.contains(seat.id) || seat.roster.helpers.contains(seat.id) {
        let message = key.public_key().message(b"", b"pay 5 coins")?;
        let signature =
            mesh.run(key.sign(session("payment 1"), &signers, &message)?, store).await?;
        assert!(key.public_key().verify(&message, &signature));
        println!("party {} has a valid signature of {} bytes", seat.id, signature.len());
    }
    mesh.close().await
}
