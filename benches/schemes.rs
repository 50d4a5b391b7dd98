//! Every phase of every fast scheme at 3-of-5 or 2-of-2, all parties together, in memory.

use std::time::{Duration, Instant};

use criterion::Criterion;
use tss::{
    Committee, Parties,
    scheme::Operation,
    sim::{Cluster, Job},
};

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    // `tss bench` times those that take seconds.
    for &scheme in tss::SCHEMES.iter().filter(|scheme| scheme.presign_batch() > 1) {
        let (threshold, parties) = scheme.default_shape();
        let committee = Committee::new(threshold, Parties::first(parties).unwrap()).unwrap();
        let signers = committee.first_quorum();
        let presign = Job::ahead(scheme, committee.holders(), &signers, scheme.presign_batch());
        let mut group = criterion.benchmark_group(scheme.name());
        let mut cluster = Cluster::generate(scheme, &committee, 1).unwrap();
        group.bench_function("keygen", |b| {
            b.iter(|| cluster.run(&Job::Keygen(committee.clone())).unwrap())
        });
        if scheme.supports(Operation::Refresh) {
            group.bench_function("refresh", |b| b.iter(|| cluster.run(&Job::Refresh).unwrap()));
        }

        let message = cluster.public_key().message(b"", b"message").unwrap();
        group.bench_function("sign, nothing prepared", |b| {
            b.iter(|| cluster.sign(&signers, &message).unwrap())
        });
        if scheme.supports(Operation::Presign) {
            let mut sign = |_| {
                while cluster.presigned(&signers) < 12 {
                    cluster.run(&presign).unwrap();
                }
                let start = Instant::now();
                cluster.sign(&signers, &message).unwrap();
                start.elapsed()
            };
            group.bench_function("sign, prepared", |b| {
                b.iter_custom(|count| (0..count).map(&mut sign).sum::<Duration>())
            });
        }
    }
    criterion.final_summary();
}
