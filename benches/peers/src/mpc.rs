//! The MPC engine beside polytune, and ML-DSA-65 on it beside aws-lc-rs. Each row is the slowest party's.

use std::{
    process::Command,
    time::{Duration, SystemTime},
};

use tss_core::{
    Committee, Identity, MemoryStore, Parties, PartyId, Roster, Session, SessionId, scheme::Scheme,
    seeded_rng,
};
use tss_mldsa::{
    Level, SigningKey,
    threshold::{Holders, identity, split},
};
use tss_mldsa_2pc::{Computer, MlDsa2pc, Request, Signer};
use tss_mldsa_mpc::MlDsaMpc;
use tss_mpc::{
    Factory,
    circuit::{Circuit, Gates},
};
use tss_sim::{Cluster, Conditions, Job, Network, Packet, Report};

use crate::{
    Target, mldsa,
    race::{Stopwatch, Times, race_for},
    site::Site,
    targets,
};

pub const TARGETS: &[Target] = targets![
    "mpc/and-220k/2-party", 0.025, ands();
    "mldsa-mpc/online/3-of-5", 90.0, profile(&MlDsaMpc(LEVEL), (3, 5), Counted::Online);
    "mldsa-mpc/offline/2-of-3", 8000.0, profile(&MlDsaMpc(LEVEL), (2, 3), Counted::Offline);
    "mldsa-2pc/signer/3-of-5", 0.5, signer();
    "mldsa-2pc/online/3-of-5", 90.0, profile(&MlDsa2pc(LEVEL), (3, 5), Counted::Online);
    "mldsa-2pc/offline", 10000.0, profile(&MlDsa2pc(LEVEL), (3, 5), Counted::Offline);
];

const LEVEL: Level = Level::MlDsa65;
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
fn profile(scheme: &dyn Scheme, (threshold, parties): (usize, usize), counted: Counted) -> Times {
    let committee = Committee::new(threshold, Parties::first(parties).unwrap()).unwrap();
    let (signers, mut count) = (&committee.first_quorum(), 0u64);
    let mut cluster = Cluster::generate(scheme, &committee, 1).unwrap();
    let signatures = |attempts: usize| 100.0 * attempts as f64 / LEVEL.attempts_for(100) as f64;

    let ours = |watch: &mut Stopwatch| {
        cluster
            .run(&Job::Presign(scheme.presigners(committee.holders(), signers).clone(), 4))
            .unwrap();
        if counted == Counted::Offline {
            return watch.add(slowest(cluster.report()), signatures(LEVEL.attempts_for(4)));
        }
        while cluster.presigned(signers) > 1 {
            count += 1;
            let message = cluster.public_key().message(b"", &count.to_le_bytes()).unwrap();
            let mut openings = 0;
            let count_w1 = |packet: Packet| {
                openings += usize::from(packet.route().ends_with("/w1"));
                vec![packet]
            };
            cluster
                .run_and_keep(
                    Conditions::new().tamper(count_w1),
                    &Job::Sign(signers.clone(), message),
                )
                .unwrap();
            // One that ran out of attempts has made more.
            if cluster.report().total().bytes < 100_000_000 {
                let computing = if scheme.helpers().is_empty() { threshold } else { 2 };
                watch.add(
                    slowest(cluster.report()),
                    signatures(openings / (computing * (computing - 1))),
                );
            }
        }
    };
    race_for(3, ours, mldsa::single_signer())
}

/// From the message and the request's file to the response's.
fn signer() -> Times {
    let (mut site, holders, pair) =
        (Site::default(), &Parties::first(5).unwrap(), &Parties::numbered([6, 7]).unwrap());
    let identity = |id: PartyId| Identity::random(&mut seeded_rng(id.get().into()));
    let identities = holders.iter().map(|id| (id, identity::public(&identity(id)))).collect();
    let committee = Holders::new(
        &Committee::new(3, holders.clone()).unwrap(),
        &Roster { identities, ..Roster::default() },
    );
    let shares = split(
        &SigningKey::random(LEVEL, &mut seeded_rng(1)),
        &committee.unwrap(),
        &mut seeded_rng(2),
    )
    .unwrap();
    let signers = Vec::from_iter(
        shares
            .into_iter()
            .map(|(id, share)| Signer::new(id, identity(id), pair).unwrap().load(share).unwrap()),
    );
    let computers = Vec::from_iter(
        pair.iter().map(|id| Computer::new(id, pair).unwrap().load(signers[0].package().clone())),
    );
    site.run_among(7, |index, session| match signers.get(index) {
        Some(key) => key.make_pads(session, holders, 64),
        None => computers[index - 5].make_pads(session, holders, 64),
    });

    let (stores, now) = ([(); 5].map(|()| MemoryStore::default()), SystemTime::now());
    let ours = |watch: &mut Stopwatch| {
        for _ in 0..5 {
            let mu = || signers[0].verifying_key().mu(b"", b"message").unwrap();
            let request = site
                .run(|index, session| computers[index].request(session, holders, &mu(), now))[0]
                .request()
                .to_bytes();
            for (key, store) in signers.iter().zip(&stores) {
                watch.once(|| {
                    key.respond(&Request::from_bytes(&request).unwrap(), &mu(), now, store)
                        .unwrap()
                        .to_bytes()
                });
            }
        }
    };
    race_for(3, ours, mldsa::single_signer())
}
