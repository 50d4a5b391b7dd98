//! Signing at 3-of-5 or 2-of-2 over TLS on loopback, with every machine in this process.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use criterion::{Criterion, Throughput};
use futures_util::future::{join_all, try_join_all};
use tokio::{net::TcpListener, runtime::Runtime};
use tss::{
    Committee, MemoryStore, Parties, PartyId, Roster, Seat, Session, SessionId,
    scheme::{Operation, Scheme},
    sim::{Cluster, Job},
    system_rng,
    transport::{Limits, Mesh, public_identity},
};

/// A simulated cluster supplies the keys and parties, and real meshes carry their messages.
struct Site {
    cluster: Cluster<'static>,
    machines: Vec<(PartyId, Mesh, Arc<MemoryStore>)>,
}

impl Site {
    async fn start(scheme: &'static dyn Scheme, committee: &Committee) -> Self {
        let cluster = Cluster::generate(scheme, committee, 1).unwrap();
        let ids = cluster.participants(&Job::Refresh).unwrap();
        let listeners =
            try_join_all(ids.iter().map(|_| TcpListener::bind("127.0.0.1:0"))).await.unwrap();
        let addresses =
            ids.iter().zip(listeners.iter().map(|l| l.local_addr().unwrap().to_string())).collect();
        let identities =
            ids.iter().map(|id| (id, public_identity(&cluster.seat(id).identity))).collect();
        let roster = Arc::new(Roster { identities, helpers: cluster.helpers().clone() });
        let start = |(id, listener)| {
            let seat = Seat { roster: roster.clone(), ..cluster.seat(id) };
            (
                id,
                Mesh::start(&seat, listener, &addresses, Limits::default()).unwrap(),
                Arc::default(),
            )
        };
        Self { machines: ids.iter().zip(listeners).map(start).collect(), cluster }
    }

    async fn run(&self, job: &Job) {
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

fn main() {
    let (mut criterion, runtime) =
        (Criterion::default().sample_size(10).configure_from_args(), Runtime::new().unwrap());
    for name in
        ["ml-dsa-65-tee", "frost-ed25519", "frost-taproot", "tecla-p256", "dkls23-secp256k1"]
    {
        measure(&mut criterion, &runtime, tss::find_scheme(name).unwrap());
    }
    criterion.final_summary();
}

fn measure(criterion: &mut Criterion, runtime: &Runtime, scheme: &'static dyn Scheme) {
    let (threshold, parties) = scheme.default_shape();
    let committee = Committee::new(threshold, Parties::first(parties).unwrap()).unwrap();
    let (site, signers) =
        (runtime.block_on(Site::start(scheme, &committee)), committee.first_quorum());
    let sign =
        Job::Sign(signers.clone(), site.cluster.public_key().message(b"", b"message").unwrap());

    let mut group = criterion.benchmark_group(format!("{} over TLS", scheme.name()));
    for at_once in [1, 100] {
        let lap = async || {
            while scheme.supports(Operation::Presign)
                && site.cluster.presigned(&signers) < 12 + at_once * 3 / 2
            {
                site.run(&Job::Presign(
                    scheme.presigners(committee.holders(), &signers).clone(),
                    54,
                ))
                .await;
            }
            let start = Instant::now();
            join_all((0..at_once).map(|_| site.run(&sign))).await;
            start.elapsed()
        };
        group.throughput(Throughput::Elements(at_once as u64));
        group.bench_function(format!("sign, {at_once} at once"), |b| {
            b.iter_custom(|count| (0..count).map(|_| runtime.block_on(lap())).sum::<Duration>());
        });
    }
}
