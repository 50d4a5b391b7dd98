//! ML-DSA for a single signer.

use criterion::{Criterion, Throughput};
use tss::{
    mldsa::{Level, SigningKey, VerifyingKey},
    seeded_rng,
};

fn main() {
    let (mut criterion, rng) = (Criterion::default().configure_from_args(), &mut seeded_rng(1));
    for level in Level::ALL {
        let key = SigningKey::random(level, rng);
        let public = key.verifying_key();
        let mu = public.mu(b"", b"message").unwrap();
        let signature = key.sign_mu(&mu, rng);

        let mut group = criterion.benchmark_group(level.to_string());
        group.bench_function("keygen", |b| b.iter(|| SigningKey::random(level, rng)));
        group.bench_function("sign", |b| b.iter(|| key.sign_mu(&mu, rng)));
        group.bench_function("verify", |b| {
            b.iter(|| {
                VerifyingKey::from_bytes(public.as_bytes())?
                    .verify_with_context(b"", b"message", &signature)
            });
        });
        group.bench_function("verify again", |b| {
            b.iter(|| public.verify_with_context(b"", b"message", &signature))
        });
    }

    let (key, message) = (SigningKey::random(Level::MlDsa65, rng), vec![0; 1 << 20]);
    let mut group = criterion.benchmark_group("hashing");
    group.throughput(Throughput::Bytes(1 << 20));
    group.bench_function("1 MiB", |b| b.iter(|| key.verifying_key().mu(b"", &message)));
    drop(group);
    criterion.final_summary();
}
