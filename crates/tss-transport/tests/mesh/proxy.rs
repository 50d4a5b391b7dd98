//! A relay on loopback that records what it carries, and cuts connections.

use std::sync::{Arc, Mutex};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

#[derive(Default)]
pub(crate) struct Record {
    pub(crate) connections: usize,
    pub(crate) bytes: Vec<u8>,
}

/// Puts a relay before `address`, which cuts each connection after `budget` bytes in one direction.
pub(crate) async fn insert(address: &mut String, budget: u64) -> Arc<Mutex<Record>> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let target = std::mem::replace(address, listener.local_addr().unwrap().to_string());
    let record = Arc::<Mutex<Record>>::default();
    let shared = record.clone();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let (mut server, record) = (TcpStream::connect(&target).await.unwrap(), shared.clone());
            record.lock().unwrap().connections += 1;
            tokio::spawn(async move {
                client.set_nodelay(true).and(server.set_nodelay(true)).unwrap();
                let (client, server) = (client.split(), server.split());
                tokio::select! {
                    () = copy(client.0.take(budget), server.1, &record) => {}
                    () = copy(server.0.take(budget), client.1, &record) => {}
                }
            });
        }
    });
    record
}

async fn copy(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    record: &Mutex<Record>,
) {
    let mut buffer = vec![0; 1 << 14];
    while let Ok(len @ 1..) = from.read(&mut buffer).await {
        record.lock().unwrap().bytes.extend(&buffer[..len]);
        if to.write_all(&buffer[..len]).await.is_err() {
            break;
        }
    }
}
