//! An enclave has no network: its links come from the parent instance, over vsock.

use std::io;

use tss_core::PartyId;
use tss_transport::{Carrier, Opening};

/// A carrier that only accepts. The lower id connects, so the enclave needs a higher id than all
/// its peers. The parent forwards their connections, and sees only TLS.
#[derive(Debug)]
pub struct Vsock(system::Listener);

impl Vsock {
    /// Listens on `port`. Call it in a tokio runtime that has I/O enabled. On systems other than
    /// Linux it fails with [`io::ErrorKind::Unsupported`].
    pub fn listen(port: u32) -> io::Result<Self> {
        system::listen(port).map(Self)
    }
}

impl Carrier for Vsock {
    fn reaches(&self, _peer: PartyId) -> bool {
        false
    }

    fn connect(&self, _peer: PartyId) -> Opening<'_> {
        Box::pin(async { Err(io::Error::new(io::ErrorKind::Unsupported, "vsock only accepts")) })
    }

    fn accept(&self) -> Opening<'_> {
        Box::pin(system::accept(&self.0))
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io;

    pub(super) use tokio_vsock::VsockListener as Listener;
    use tokio_vsock::{VMADDR_CID_ANY, VsockAddr};
    use tss_transport::Pipe;

    pub(super) fn listen(port: u32) -> io::Result<Listener> {
        // Binding would panic outside a runtime.
        tokio::runtime::Handle::try_current().map_err(io::Error::other)?;
        Listener::bind(VsockAddr::new(VMADDR_CID_ANY, port))
    }

    pub(super) async fn accept(listener: &Listener) -> io::Result<Box<dyn Pipe>> {
        Ok(Box::new(listener.accept().await?.0))
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;

    use tss_transport::Pipe;

    #[derive(Debug)]
    pub(super) enum Listener {}

    pub(super) fn listen(_port: u32) -> io::Result<Listener> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "vsock needs Linux"))
    }

    pub(super) async fn accept(listener: &Listener) -> io::Result<Box<dyn Pipe>> {
        match *listener {}
    }
}
