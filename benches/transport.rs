//! Signing at 3-of-5 or 2-of-2 over TLS on loopback, with every machine in this process.

mod site;

use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput};
use futures_util::future::join_all;
use tokio::runtime::Runtime;
use tss::{
    Committee, Parties,
    scheme::{Operation, Scheme},
    sim::{Cluster, Job},
};

use crate::site::Site;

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
    let cluster = Cluster::generate(scheme, &committee, 1).unwrap();
    let (site, signers) = (runtime.block_on(Site::start(cluster)), committee.first_quorum());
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
