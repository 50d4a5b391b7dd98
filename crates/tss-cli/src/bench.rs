//! `tss bench`: every phase of a scheme on the in-memory network, on one thread.

use std::{
    io::{self, Write},
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde::Serialize;
use tss::{
    Committee, Parties,
    scheme::{Handover, Operation, Scheme},
    sim::{Cluster, Job, Report, Usage},
};

use crate::{arguments::Bench, units};

/// Each phase repeats for this long. Signing, whose cost varies with its retries, repeats at least
/// this often, unless that takes longer than a user would wait.
const PHASE_TIME: Duration = Duration::from_millis(700);
const MIN_SIGNATURES: usize = 50;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Serialize)]
struct Results {
    scheme: &'static str,
    threshold: usize,
    parties: usize,
    phases: Vec<Phase>,
}

/// Means over the runs of one phase.
#[derive(Serialize)]
struct Phase {
    name: &'static str,
    /// How many signatures one run serves, if it works ahead.
    #[serde(skip_serializing_if = "Option::is_none")]
    signatures: Option<usize>,
    runs: usize,
    /// One-way trips.
    rounds: f64,
    /// All parties together.
    cpu_us: f64,
    bytes: f64,
    roles: Vec<Role>,
}

/// Means for one party in a role.
#[derive(Serialize)]
struct Role {
    name: &'static str,
    parties: usize,
    cpu_us: f64,
    bytes: f64,
}

pub(crate) fn run(arguments: &Bench, json: bool) -> Result<ExitCode> {
    let scheme = tss::find_scheme(&arguments.scheme)?;
    let committee = arguments.shape.committee(scheme)?;
    // The meter sees only this thread.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let results = Results {
        scheme: scheme.name(),
        threshold: committee.threshold(),
        parties: committee.holders().len(),
        phases: measure(scheme, &committee)?,
    };
    let out = &mut io::stdout().lock();
    if json {
        writeln!(out, "{}", serde_json::to_string_pretty(&results)?)?;
    } else {
        print(&results, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn measure(scheme: &dyn Scheme, committee: &Committee) -> Result<Vec<Phase>> {
    let (holders, signers) = (committee.holders(), committee.first_quorum());
    let mut cluster = Cluster::new(scheme, holders, 1)?;
    let helpers = cluster.helpers().clone();
    let summary = |name, reports: &[Report]| summarise(name, reports, scheme, [holders, &helpers]);
    let mut phases =
        vec![summary("keygen", &repeat(&mut cluster, &Job::Keygen(committee.clone()))?)];

    let (mut presigning, mut signing, mut spent) = (Vec::new(), Vec::new(), Duration::ZERO);
    let batch = scheme.presign_batch();
    while spent < PHASE_TIME || signing.len() < MIN_SIGNATURES && spent < PATIENCE {
        let start = Instant::now();
        // With this many in hand, a signature seldom has to do offline work itself.
        while scheme.supports(Operation::Presign)
            && cluster.presigned(&signers) < (batch / 2).max(4)
        {
            cluster.run(&Job::ahead(scheme, holders, &signers, batch))?;
            presigning.push(cluster.report().clone());
        }
        let message = cluster.public_key().message(&[], &signing.len().to_le_bytes())?;
        let signature = cluster.sign(&signers, &message)?;
        ensure!(cluster.public_key().verify(&message, &signature), "a signature is not valid");
        signing.push(cluster.report().clone());
        spent += start.elapsed();
    }
    if !presigning.is_empty() {
        phases.push(Phase { signatures: Some(batch), ..summary("presign", &presigning) });
    }
    phases.push(summary("sign", &signing));

    let reshare = Job::Reshare(Handover { from: signers, to: committee.clone() });
    for (name, operation, job) in
        [("refresh", Operation::Refresh, Job::Refresh), ("reshare", Operation::Reshare, reshare)]
    {
        if scheme.supports(operation) {
            phases.push(summary(name, &repeat(&mut cluster, &job)?));
        }
    }
    Ok(phases)
}

fn repeat(cluster: &mut Cluster<'_>, job: &Job) -> Result<Vec<Report>> {
    let (start, mut reports) = (Instant::now(), Vec::new());
    while reports.is_empty() || start.elapsed() < PHASE_TIME {
        cluster.run(job)?;
        reports.push(cluster.report().clone());
    }
    Ok(reports)
}

fn summarise(
    name: &'static str,
    reports: &[Report],
    scheme: &dyn Scheme,
    [holders, helpers]: [&Parties; 2],
) -> Phase {
    let runs = reports.len() as f64;
    let role = |name, is_member: &dyn Fn(tss::PartyId) -> bool| {
        let usages =
            reports.iter().flat_map(|report| &report.parties).filter(|(id, _)| is_member(**id));
        let usages: Vec<Usage> = usages.map(|(_, usage)| *usage).collect();
        let (count, total) = (usages.len() as f64, usages.iter().copied().sum::<Usage>());
        let (cpu_us, bytes) = (total.cpu.as_secs_f64() * 1e6 / count, total.bytes as f64 / count);
        Role { name, parties: usages.len() / reports.len(), cpu_us, bytes }
    };
    let named =
        scheme.holder_roles().iter().zip(holders).chain(scheme.helpers().iter().zip(helpers));
    let alike =
        scheme.holder_roles().is_empty().then(|| role("signer", &|id| holders.contains(id)));
    let named = named.map(|(name, party)| role(name, &|id| id == party));
    let roles = Vec::from_iter(alike.into_iter().chain(named));
    let all =
        |part: fn(&Role) -> f64| roles.iter().map(|role| part(role) * role.parties as f64).sum();
    let rounds = reports.iter().map(|report| report.rounds as f64).sum::<f64>() / runs;
    let (cpu_us, bytes) = (all(|role| role.cpu_us), all(|role| role.bytes));
    Phase { name, signatures: None, runs: reports.len(), rounds, cpu_us, bytes, roles }
}

fn print(results: &Results, out: &mut impl Write) -> io::Result<()> {
    let Results { scheme, threshold, parties, phases } = results;
    writeln!(
        out,
        "{scheme}, {threshold} of {parties}: means on one thread; a round is a one-way trip"
    )?;
    for phase in phases {
        let Phase { name, runs, rounds, .. } = phase;
        let serves =
            phase.signatures.map(|count| format!(" for {count} signatures")).unwrap_or_default();
        writeln!(
            out,
            "\n{:<44}{:>10}{:>10}",
            format!("{name}{serves}: {rounds:.1} rounds"),
            "CPU",
            "sent"
        )?;
        let mut row = |who: String, cpu_us: f64, bytes: f64| {
            let (cpu, sent) =
                (units::time(Duration::from_secs_f64(cpu_us / 1e6)), units::size(bytes as u64));
            writeln!(out, "  {who:<42}{cpu:>10}{sent:>10}")
        };
        for Role { name, parties, cpu_us, bytes } in &phase.roles {
            let who =
                if *parties == 1 { name.to_string() } else { format!("each of {parties} {name}s") };
            row(who, *cpu_us, *bytes)?;
        }
        row(format!("all together, over {runs} runs"), phase.cpu_us, phase.bytes)?;
    }
    Ok(())
}
