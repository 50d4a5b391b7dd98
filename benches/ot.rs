//! Oblivious transfer on one thread: the set-ups, and correlated OTs with their check.

use criterion::{Criterion, Throughput};
use tss::{
    Transcript,
    ot::{BaseOt, MlKem, Receiver, Ristretto, Sender, Setup},
    seeded_rng,
};

fn set_up<B: BaseOt>() -> (Receiver, Sender) {
    let (session, rng) = (Transcript::new("bench"), &mut seeded_rng(1));
    let (setup, request) = Setup::<B>::request(&session, &Sender::random_key(rng), rng);
    let (seeds, reply) = Setup::<B>::respond(&session, 32, &request, rng).unwrap();
    (Receiver::new(seeds), Sender::new(setup.finish(&reply).unwrap()))
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    criterion.bench_function("set-up/ristretto255", |b| b.iter(set_up::<Ristretto>));
    criterion.bench_function("set-up/ML-KEM-768", |b| b.iter(set_up::<MlKem>));

    let ((receiver, sender), session, rng) =
        (set_up::<Ristretto>(), Transcript::new("bench"), &mut seeded_rng(2));
    for count in [1 << 16, 1 << 20] {
        let (mut group, choices) =
            (criterion.benchmark_group(format!("{count} correlated OTs")), vec![0x5a; count / 8]);
        group.throughput(Throughput::Elements(count as u64));
        let (extension, _) = receiver.choose(&session, &choices, rng);
        group.bench_function("receiver", |b| b.iter(|| receiver.choose(&session, &choices, rng)));
        group.bench_function("sender", |b| {
            b.iter(|| sender.accept(&session, count, &extension).unwrap())
        });
    }
    criterion.final_summary();
}
