//! Robust signing on the real transport.

use std::{sync::Arc, time::Duration};

use futures_util::future::{join_all, try_join_all};
use tokio::net::TcpListener;
use tss_core::{Identity, MemoryStore, Parties, PartyId, Roster, Seat};
use tss_frost::{Ed25519, Roast};
use tss_transport::{Limits, Mesh, public_identity};

use crate::{MESSAGE, session, signers};

#[tokio::test(flavor = "multi_thread")]
async fn three_of_five_sign_while_two_coordinators_are_down() {
    let (holders, coordinators) = (Parties::first(5).unwrap(), Parties::first(3).unwrap());
    let identity = |id: PartyId| Identity([id.get() as u8; 32].into());
    let identities = holders.iter().map(|id| (id, public_identity(&identity(id)))).collect();
    let roster = Arc::new(Roster { identities, ..Roster::default() });
    let mut listeners =
        try_join_all(holders.iter().map(|_| TcpListener::bind("127.0.0.1:0"))).await.unwrap();
    let addresses =
        holders.iter().zip(listeners.iter().map(|l| l.local_addr().unwrap().to_string())).collect();

    // No deadline passes in this test, so nobody can have waited for one.
    let limits = Limits { timeout: Duration::from_secs(3600), ..Limits::default() };
    let (signers, mut machines) = (signers::<Ed25519>(3, 5), Vec::new());
    for (signer, listener) in signers[2..].iter().zip(listeners.split_off(2)) {
        let seat =
            Seat { id: signer.id(), identity: identity(signer.id()), roster: roster.clone() };
        let party = Roast::signer(signer.clone()).sign(
            session("sign", seat.id),
            &holders,
            &coordinators,
            MESSAGE,
        );
        machines.push((
            Mesh::start(&seat, listener, &addresses, limits).unwrap(),
            Some(party.unwrap()),
        ));
    }
    let runs = machines
        .iter_mut()
        .map(|(mesh, party)| mesh.run(party.take().unwrap(), Arc::new(MemoryStore::default())));
    for signed in tokio::time::timeout(Duration::from_secs(120), join_all(runs)).await.unwrap() {
        signers[0].group().verifying_key().verify(MESSAGE, &signed.unwrap().signature).unwrap();
    }
}
