//! One machine's use of a broker.

use std::{
    fmt, io,
    sync::{Arc, OnceLock},
};

use tss_core::{Error, PartyId, Result, Seat, Store};
use tss_transport::{Carrier, Opening, public_identity};

use crate::{
    Mailbox, Options,
    connection::Connection,
    dial::{Listener, dial},
    subject::{Name, Route},
};

/// A connection to a NATS broker, and a [`Carrier`] that reaches everyone in the roster.
///
/// Clones share the connection. An identity serves one process at a time on a broker.
#[derive(Clone)]
pub struct Broker {
    pub(crate) seat: Seat,
    pub(crate) name: Name,
    pub(crate) connection: Connection,
    /// Started by the first `accept`, so that until then a dialler hears that nobody listens.
    listener: Arc<OnceLock<Listener>>,
}

impl Broker {
    /// Returns at once, and connects in the background, again whenever the connection is lost.
    ///
    /// It fails only for a bad URL or credentials file, or a seat that its own roster contradicts.
    pub async fn connect(seat: &Seat, options: &Options) -> Result<Self> {
        let (me, identity) = (seat.id, public_identity(&seat.identity));
        if *seat.roster.identity(me)? != identity {
            return Err(Error::misuse(format!("the roster lists another identity for party {me}")));
        }
        let name = Name::of(&identity);
        let connection = Connection::start(name, options).await?;
        Ok(Self { seat: seat.clone(), name, connection, listener: Arc::default() })
    }

    /// Opens this machine's mailbox, with `store` to remember the letters that it acknowledged.
    /// Open one at a time. It waits in the background for a broker that has JetStream.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn mailbox(&self, store: Arc<dyn Store>) -> Mailbox {
        Mailbox::start(self, store)
    }

    /// Whether the broker is connected now.
    pub fn is_connected(&self) -> bool {
        self.connection.is_up()
    }

    /// What subjects and streams call this machine, and so what its permissions must name.
    pub fn name(&self) -> String {
        self.name.to_string()
    }

    pub(crate) fn route_to(&self, peer: PartyId) -> Result<Route> {
        Ok(Route { to: Name::of(self.seat.roster.identity(peer)?), from: self.name })
    }
}

impl Carrier for Broker {
    fn reaches(&self, peer: PartyId) -> bool {
        self.seat.roster.identities.contains_key(&peer)
    }

    fn connect(&self, peer: PartyId) -> Opening<'_> {
        Box::pin(async move {
            dial(&self.connection, self.route_to(peer).map_err(io::Error::other)?).await
        })
    }

    fn accept(&self) -> Opening<'_> {
        let listener = self.listener.get_or_init(|| {
            let diallers = self.seat.roster.identities.range(..self.seat.id);
            let routes = diallers.map(|(_, peer)| Route { to: self.name, from: Name::of(peer) });
            Listener::start(&self.connection, routes)
        });
        Box::pin(async { Ok(listener.next().await) })
    }
}

impl fmt::Debug for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Broker")
            .field("me", &self.seat.id)
            .field("is_connected", &self.is_connected())
            .finish_non_exhaustive()
    }
}
