//! What a mesh's links run over. TLS runs inside, so a carrier is trusted only to deliver.

use std::{io, pin::Pin};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
};
use tss_core::{ByParty, PartyId};

/// Bytes both ways, in order. It may break at any time.
pub trait Pipe: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Pipe for T {}

/// A pipe to come.
pub type Opening<'a> = Pin<Box<dyn Future<Output = io::Result<Box<dyn Pipe>>> + Send + 'a>>;

/// A source of pipes. Of two machines, the lower id connects and the higher accepts.
pub trait Carrier: Send + Sync {
    /// Whether it knows a way to `peer`.
    fn reaches(&self, peer: PartyId) -> bool;

    /// Opens a pipe towards a `peer` that it reaches. The mesh tries again after an error.
    fn connect(&self, peer: PartyId) -> Opening<'_>;

    /// Waits for a pipe from anyone.
    fn accept(&self) -> Opening<'_>;
}

/// Where each machine listens, as `host:port`.
pub type Addresses = ByParty<String>;

/// Direct connections.
#[derive(Debug)]
pub struct Tcp {
    /// A machine that nobody dials needs none.
    pub listener: Option<TcpListener>,
    /// Those of the machines with a higher id.
    pub addresses: Addresses,
}

impl Carrier for Tcp {
    fn reaches(&self, peer: PartyId) -> bool {
        self.addresses.contains_key(&peer)
    }

    fn connect(&self, peer: PartyId) -> Opening<'_> {
        Box::pin(async move {
            let address = self.addresses.get(&peer).ok_or(io::ErrorKind::NotFound)?;
            undelayed(TcpStream::connect(address.trim()).await?)
        })
    }

    fn accept(&self) -> Opening<'_> {
        Box::pin(async move {
            let Some(listener) = &self.listener else { return std::future::pending().await };
            undelayed(listener.accept().await?.0)
        })
    }
}

fn undelayed(stream: TcpStream) -> io::Result<Box<dyn Pipe>> {
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}
