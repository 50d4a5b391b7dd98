//! Over TLS, through a relay on loopback that delays all that it carries and cuts each connection.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::future::{join, join_all};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::sleep,
};
use tss_core::{Identity, MemoryStore, Roster, Seat};
use tss_ecdsa::Hashed;
use tss_transport::{Limits, Mesh, public_identity};

use crate::{MESSAGE, id, shares, sign};

/// A handshake takes about 7 kB each way, so a connection carries a signature or two.
const BYTES_PER_CONNECTION: u64 = 8500;

async fn relay(listener: TcpListener, target: String, connections: Arc<AtomicUsize>) {
    while let Ok((mut client, _)) = listener.accept().await {
        let mut server = TcpStream::connect(&target).await.unwrap();
        // The cut falls at another place each time.
        let budget = BYTES_PER_CONNECTION + connections.fetch_add(1, Ordering::SeqCst) as u64 * 37;
        let (client, server) = (client.split(), server.split());
        tokio::select! {
            () = delay(client.0.take(budget), server.1) => {}
            () = delay(server.0.take(budget), client.1) => {}
        }
    }
}

async fn delay(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) {
    let mut buffer = [0; 4096];
    while let Ok(len @ 1..) = from.read(&mut buffer).await {
        sleep(Duration::from_millis(5)).await;
        if to.write_all(&buffer[..len]).await.is_err() {
            break;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sessions_started_at_once_in_opposite_orders_all_sign() {
    let bind = || async { TcpListener::bind("127.0.0.1:0").await.unwrap() };
    let (listeners, proxy) = ([bind().await, bind().await], bind().await);
    let address = |listener: &TcpListener| listener.local_addr().unwrap().to_string();
    let addresses = [(id(0), address(&listeners[0])), (id(1), address(&proxy))].into();
    let connections = Arc::<AtomicUsize>::default();
    tokio::spawn(relay(proxy, address(&listeners[1]), connections.clone()));

    let identity = |index: usize| Identity([index as u8; 32].into());
    let identities = [0, 1].map(|index| (id(index), public_identity(&identity(index)))).into();
    let roster = Arc::new(Roster { identities, ..Roster::default() });
    let limits = Limits { timeout: Duration::from_secs(120), ..Limits::default() };
    let meshes = Vec::from_iter(listeners.into_iter().enumerate().map(|(index, listener)| {
        let seat = Seat { id: id(index), identity: identity(index), roster: roster.clone() };
        (
            Mesh::start(&seat, listener, &addresses, limits).unwrap(),
            Arc::new(MemoryStore::default()),
        )
    }));

    let shares = shares();
    let sessions = (0..12).map(|number| sign(&shares, &number.to_string()).into());
    let (first, mut second): (Vec<_>, Vec<_>) = sessions.unzip();
    second.reverse();
    let run = |index: usize, parties: Vec<_>| {
        let (mesh, store) = &meshes[index];
        join_all(parties.into_iter().map(|party| mesh.run(party, store.clone())))
    };
    let (first, second) = join(run(0, first), run(1, second)).await;
    for signed in first.into_iter().chain(second) {
        let signed: tss_ecdsa::Signed<_> = signed.unwrap();
        shares[0].package().key().verify_prehash(&Hashed::new(MESSAGE), &signed.signature).unwrap();
    }
    assert!(connections.load(Ordering::SeqCst) > 3, "{connections:?} connections");
}
