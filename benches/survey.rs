//! `survey PROGRAM [WORD]` times every operation of every scheme whose name has WORD: in memory, over
//! TLS and through the `tss` PROGRAM. It does so at the usual sizes, and with each of the group, the
//! message and the batch ten times as large. It prints tab-separated rows.

mod site;

use std::{
    env, fs,
    process::Command,
    time::{Duration, Instant},
};

use cpu_time::ProcessTime;
use tokio::runtime::Runtime;
use tss::{
    Committee, Parties,
    scheme::{Handover, Operation, Scheme},
    sim::{Cluster, Conditions, Job},
};

use crate::site::Site;

const MESSAGE_BYTES: usize = 1 << 20;
/// A quick operation repeats for this long.
const LAP: Duration = Duration::from_millis(100);

struct Survey<'a> {
    runtime: &'a Runtime,
    program: &'a str,
    scheme: &'static dyn Scheme,
    committee: Committee,
}

fn main() {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|it| it != "--bench"));
    let (program, word) = (arguments.first().expect("give the program"), arguments.get(1));
    let runtime = &Runtime::new().unwrap();
    println!("scheme\tgroup\toperation\ttrips\tkB\tCPU in memory (ms)\tCPU (ms)\twall time (ms)");
    for &scheme in tss::SCHEMES.iter().filter(|it| word.is_none_or(|word| it.name().contains(word)))
    {
        let (threshold, holders) = scheme.default_shape();
        let survey = |(threshold, holders)| {
            let committee = Committee::new(threshold, Parties::first(holders).unwrap()).unwrap();
            scheme.check_committee(&committee).ok()?;
            Some(Survey { runtime, program, scheme, committee })
        };
        let batch = scheme.presign_batch();
        // Each further signer by MPC costs seconds.
        let threshold = if batch == 1 { 2 } else { threshold };
        let usual = survey((threshold, holders)).unwrap();
        usual.run(&[batch, 10 * batch], &[MESSAGE_BYTES, 10 * MESSAGE_BYTES]);
        let large = [10 * threshold, 5 * holders, threshold].map(|it| survey((it, 10 * holders)));
        large.iter().flatten().take(1).for_each(|large| large.run(&[1], &[MESSAGE_BYTES]));
    }
}

impl Survey<'_> {
    fn run(&self, batches: &[usize], lengths: &[usize]) {
        let Self { scheme, committee, .. } = self;
        let (holders, signers) = (committee.holders(), committee.first_quorum());
        let cluster = Cluster::generate(*scheme, committee, 1).unwrap();
        let site = &mut self.runtime.block_on(Site::start(cluster));
        // So that no row includes making the links.
        self.runtime.block_on(site.run(&Job::Refresh));
        let stored = site.cluster.stored();
        site.cluster = site.cluster.restarted(&stored).unwrap();
        self.time(site, "keygen", &Job::Keygen(committee.clone()), |_| {});

        for &count in batches.iter().filter(|_| scheme.supports(Operation::Presign)) {
            let job = Job::ahead(*scheme, holders, &signers, count);
            self.time(site, &format!("presign {count}"), &job, |_| {});
        }
        let ahead = Job::ahead(*scheme, holders, &signers, batches[0]);
        let restock = |site: &mut Site| {
            while scheme.supports(Operation::Presign) && site.cluster.presigned(&signers) == 0 {
                site.cluster.run(&ahead).unwrap();
            }
        };
        for &length in lengths {
            let (text, start) = (vec![7; length], Instant::now());
            let message = site.cluster.public_key().message(b"", &text).unwrap();
            let reading = millis(start.elapsed());
            self.print(&format!("read {} MiB", length >> 20), &format!("\t\t{reading:.2}\t\t"));
            let job = Job::Sign(signers.clone(), message);
            self.time(site, &format!("sign {} MiB", length >> 20), &job, restock);
            self.time_demo(&text);
        }

        let handover = Handover { from: signers.clone(), to: committee.clone() };
        let lost = holders.as_slice()[holders.len() - 1];
        for (name, operation, job) in [
            ("repair", Operation::Repair, Job::Repair(signers.clone(), lost)),
            ("reshare", Operation::Reshare, Job::Reshare(handover)),
            ("refresh", Operation::Refresh, Job::Refresh),
        ] {
            // A share that has been replaced refuses work.
            let reload = |site: &mut Site| site.cluster = site.cluster.restarted(&stored).unwrap();
            if scheme.supports(operation) {
                self.time(site, name, &job, reload);
            }
        }
    }

    fn time(&self, site: &mut Site, name: &str, job: &Job, prepare: impl Fn(&mut Site)) {
        let [memory, _] = mean(site, &prepare, |site| {
            site.cluster.run_under(Conditions::new(), job).unwrap().outputs().unwrap();
        });
        let report = site.cluster.report();
        let (trips, kilobytes) = (report.rounds, report.total().bytes as f64 / 1e3);
        let [cpu, wall] = mean(site, &prepare, |site| self.runtime.block_on(site.run(job)));
        self.print(name, &format!("{trips}\t{kilobytes:.1}\t{memory:.2}\t{cpu:.2}\t{wall:.2}"));
    }

    /// Starts the processes, makes a key, presigns, signs and verifies.
    fn time_demo(&self, text: &[u8]) {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("message"), text).unwrap();
        let mut demo = Command::new(self.program);
        demo.current_dir(&directory).args(["demo", "message", "--scheme", self.scheme.name()]);
        demo.arg(format!("--threshold={}", self.committee.threshold()));
        demo.arg(format!("--parties={}", self.committee.holders().len()));
        let (start, output) = (Instant::now(), demo.output().unwrap());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let wall = millis(start.elapsed());
        self.print(&format!("demo {} MiB", text.len() >> 20), &format!("\t\t\t\t{wall:.0}"));
    }

    fn print(&self, operation: &str, figures: &str) {
        let (threshold, holders) = (self.committee.threshold(), self.committee.holders().len());
        println!("{}\t{threshold} of {holders}\t{operation}\t{figures}", self.scheme.name());
    }
}

/// The CPU time and the wall time of `run`, in ms.
fn mean(site: &mut Site, prepare: impl Fn(&mut Site), run: impl Fn(&mut Site)) -> [f64; 2] {
    let (mut cpu, mut wall, mut runs, begun) = (Duration::ZERO, Duration::ZERO, 0, Instant::now());
    while runs == 0 || begun.elapsed() < LAP {
        prepare(site);
        let starts = (ProcessTime::now(), Instant::now());
        run(site);
        (cpu, wall, runs) = (cpu + starts.0.elapsed(), wall + starts.1.elapsed(), runs + 1);
    }
    [cpu, wall].map(|time| millis(time / runs))
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
