//! Every machine of one key in this process, on TLS links over loopback.

use std::{sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use tokio::net::TcpListener;
use tss::{
    MemoryStore, PartyId, Roster, Seat, Session, SessionId,
    sim::{Cluster, Job},
    system_rng,
    transport::{Limits, Mesh, public_identity},
};

/// A simulated cluster supplies the keys and parties, and real meshes carry their messages.
pub(crate) struct Site {
    pub(crate) cluster: Cluster<'static>,
    machines: Vec<(PartyId, Mesh, Arc<MemoryStore>)>,
}

impl Site {
    pub(crate) async fn start(cluster: Cluster<'static>) -> Self {
        let ids = cluster.participants(&Job::Refresh).unwrap();
        let listeners =
            try_join_all(ids.iter().map(|_| TcpListener::bind("127.0.0.1:0"))).await.unwrap();
        let addresses =
            ids.iter().zip(listeners.iter().map(|l| l.local_addr().unwrap().to_string())).collect();
        let identities =
            ids.iter().map(|id| (id, public_identity(&cluster.seat(id).identity))).collect();
        let roster = Arc::new(Roster {
            identities,
            helpers: cluster.helpers().clone(),
            trusts_unattested: true,
        });
        let start = |(id, listener)| {
            let seat = Seat { roster: roster.clone(), ..cluster.seat(id) };
            (id, Mesh::start(&seat, listener, &addresses, limits()).unwrap(), Arc::default())
        };
        Self { machines: ids.iter().zip(listeners).map(start).collect(), cluster }
    }

    pub(crate) async fn run(&self, job: &Job) {
        let (session, parties) =
            (SessionId::random(&mut system_rng()), self.cluster.participants(job).unwrap());
        let runs = self.machines.iter().filter(|(id, ..)| parties.contains(*id)).map(
            |(id, mesh, store)| {
                let party =
                    self.cluster.party(*id, Session::new(session, &mut system_rng()), job).unwrap();
                mesh.run(party, store.clone())
            },
        );
        try_join_all(runs).await.unwrap();
    }
}

/// All machines share these cores, so one step of a large group takes long.
fn limits() -> Limits {
    Limits { timeout: Duration::from_secs(600), ..Limits::default() }
}
