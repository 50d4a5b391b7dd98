//! The MPC engine beside polytune, and ML-DSA-65 on it beside aws-lc-rs. Each row is the slowest party's.

use std::{process::Command, time::Duration};

use tss_core::{Committee, Parties, Session, SessionId, seeded_rng};
use tss_mldsa::Level;
use tss_mldsa_mpc::MlDsaMpc;
use tss_mpc::{
    Factory,
    circuit::{Circuit, Gates},
};
use tss_sim::{Cluster, Job, Network, Report};

use crate::{
    Target, mldsa,
    race::{Stopwatch, Times, race_for},
    targets,
};

pub const TARGETS: &[Target] = targets![
    "mpc/and-220k/2-party", 0.025, ands();
    "mldsa-mpc/online/3-of-5", 90.0, profile(3, 5, Counted::Online);
    "mldsa-mpc/offline/2-of-3", 8000.0, profile(2, 3, Counted::Offline);
];

const LAYERS: usize = 44;
const LANES: usize = 5000;

#[derive(PartialEq)]
enum Counted {
    Online,
    Offline,
}

fn slowest(report: &Report) -> Duration {
    report.parties.values().map(|usage| usage.cpu).max().unwrap()
}

/// From the base OTs to the outputs. Each gate multiplies the two wires before it in its lane.
fn ands() -> Times {
    let ours = |watch: &mut Stopwatch| {
        let everyone = Parties::first(2).unwrap();
        let parties = everyone.iter().map(|me| {
            let session = Session::new(SessionId::named("ands"), &mut seeded_rng(me.get().into()));
            let party = session.start("ands", me, &everyone, |channel| async move {
                let circuit = Circuit::new(2, |g, wires| {
                    vec![(0..LAYERS).fold([wires[0], wires[1]], |[a, b], _| [b, g.and(a, b)])[1]]
                });
                let mut factory = Factory::new(&channel).await?;
                let inputs = factory.random_bits(2, LANES).await?;
                let outputs = factory.evaluate(&circuit, inputs).await?;
                factory.finish()?.open_bits(&channel, "outputs", &outputs).await
            });
            party.unwrap()
        });
        let outcome = Network::new().run(parties);
        watch.add(slowest(&outcome.report), 1.0);
        outcome.outputs().unwrap();
    };
    race_for(3, ours, |watch| {
        let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/polytune/Cargo.toml");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "--quiet", "--locked", "--release", "--manifest-path", manifest, "--"]);
        let output = cargo.args([LAYERS, LANES].map(|count| count.to_string())).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let micros = str::from_utf8(&output.stdout).unwrap().trim().parse().unwrap();
        watch.add(Duration::from_micros(micros), 1.0);
    })
}

/// Few signatures fit in a run, so each attempt counts as its mean share of one: 1/5.1.
fn profile(threshold: usize, parties: usize, counted: Counted) -> Times {
    const LEVEL: Level = Level::MlDsa65;
    let committee = Committee::new(threshold, Parties::first(parties).unwrap()).unwrap();
    let (signers, mut count) = (&committee.first_quorum(), 0u64);
    let mut cluster = Cluster::generate(&MlDsaMpc(LEVEL), &committee, 1).unwrap();
    let signatures = |attempts: usize| 100.0 * attempts as f64 / LEVEL.attempts_for(100) as f64;

    let ours = |watch: &mut Stopwatch| {
        cluster.run(&Job::Presign(signers.clone(), 3)).unwrap();
        if counted == Counted::Offline {
            return watch.add(slowest(cluster.report()), signatures(LEVEL.attempts_for(3)));
        }
        while cluster.presigned(signers) > 1 {
            count += 1;
            let message = cluster.public_key().message(b"", &count.to_le_bytes()).unwrap();
            cluster.sign(signers, &message).unwrap();
            // One that ran out of attempts has made more.
            if cluster.report().total().bytes < 50_000_000 {
                watch.add(slowest(cluster.report()), signatures(cluster.report().rounds / 8));
            }
        }
    };
    race_for(3, ours, mldsa::single_signer())
}
