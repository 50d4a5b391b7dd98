//! Nodes under load, with 10,000 keys in their stores. It reads Linux's `/proc`.
//!
//! `cargo bench -p tss-cli --bench service -- [WORD]` prints the rows that have WORD in their names.

#[path = "../tests/service/site.rs"]
mod site;

use std::{
    fs,
    time::{Duration, Instant},
};

use cpu_time::ProcessTime;
use futures_util::{StreamExt, stream};
use site::{OPEN, Site};
use tss::{
    Committee, Parties,
    node::{Body, Client, Job, Shape, Task},
    sim::Cluster,
};

const MACHINES: [&str; 6] = ["a", "b", "c", "coordinator", "garbler", "evaluator"];
/// The stored keys, half of each scheme.
const STORED: (usize, [&str; 2]) = (10_000, ["frost-ed25519", "ml-dsa-65-tee"]);

/// The scheme, the keys that sign in turn, the requests at once, and the requests in all.
const ROWS: [(&str, usize, usize, usize); 11] = [
    ("frost-ed25519", 1, 1000, 20_000),
    ("frost-ed25519", 5000, 1000, 20_000),
    ("ml-dsa-65-tee", 1, 1000, 10_000),
    ("ml-dsa-65-tee", 5000, 1000, 5000),
    ("dkls23-secp256k1", 1, 1000, 3000),
    ("pettit-secp256k1", 1, 1000, 3000),
    ("dkls18-secp256k1", 1, 1000, 3000),
    ("tecla-p256", 1, 1000, 1000),
    ("lindell17-p256", 1, 200, 200),
    ("ml-dsa-65-mpc", 1, 8, 8),
    ("ml-dsa-65-2pc", 1, 8, 8),
];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let word = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!(
        "| Row | Keys | At once | Per second | Median | 99% | Alone | CPU | In memory | Peak MB |"
    );
    for link in ["tls", "nats"] {
        let rows = ROWS.iter().filter(|(scheme, ..)| format!("{link}/{scheme}").contains(&word));
        let mut site = None;
        for &(scheme, keys, at_once, count) in rows {
            let site = match &mut site {
                Some(site) => site,
                none => none.insert(stocked(link == "nats").await),
            };
            print!("| `{link}/{scheme}` | {keys} | {at_once} ");
            measure(site, scheme, keys, at_once, count).await;
        }
    }
}

async fn stocked(has_broker: bool) -> Site {
    let site = Site::new(&MACHINES, has_broker);
    let (count, schemes) = STORED;
    submit(&site, 200, (0..count).map(|n| keygen(schemes[n % 2], n / 2))).await;
    site
}

async fn measure(site: &mut Site, scheme: &str, keys: usize, at_once: usize, count: usize) {
    // Each row's peak memory is its own.
    MACHINES.iter().for_each(|machine| site.restart(machine, OPEN));
    MACHINES.iter().for_each(|machine| site.await_links(machine));
    if !STORED.1.contains(&scheme) {
        submit(site, 1, [keygen(scheme, 0)]).await;
    }
    let signing = |n: usize| {
        let body = Body::Bytes(n.to_le_bytes()[..].into());
        task(scheme, n % keys, Job::Sign { context: Default::default(), body })
    };
    let alone = submit(site, 1, (0..(count / 8).clamp(3, 101)).map(signing)).await;
    let (start, cpu_before) = (Instant::now(), cpu(site));
    let times = submit(site, at_once, (0..count).map(signing)).await;
    let (rate, cpu) = (count as f64 / start.elapsed().as_secs_f64(), cpu(site) - cpu_before);

    let ms = |time: Duration| time.as_secs_f64() * 1e3;
    println!(
        "| {rate:.1} | {:.0} | {:.0} | {:.1} | {:.2} | {:.2} | {} |",
        ms(times[count / 2]),
        ms(times[count * 99 / 100]),
        ms(alone[alone.len() / 2]),
        ms(cpu) / count as f64,
        ms(in_memory(scheme, (count / 8).min(500))),
        peak_megabytes(site),
    );
}

fn task(scheme: &str, number: usize, job: Job) -> Task {
    Task { key: format!("{scheme} {number}").parse().unwrap(), job, wait: Duration::from_secs(600) }
}

fn holders(scheme: &str) -> usize {
    tss::find_scheme(scheme).unwrap().default_shape().1.min(3)
}

fn keygen(scheme: &str, number: usize) -> Task {
    let holders = MACHINES[..holders(scheme)].iter().map(|name| name.parse().unwrap()).collect();
    task(
        scheme,
        number,
        Job::Keygen { scheme: scheme.into(), shape: Shape { threshold: Some(2), holders } },
    )
}

/// How long each task took, in rising order.
async fn submit(
    site: &Site,
    at_once: usize,
    tasks: impl IntoIterator<Item = Task>,
) -> Vec<Duration> {
    let client = Client::connect(&site.home("a")).unwrap();
    let timed = stream::iter(tasks).map(|task| async {
        let start = Instant::now();
        client.submit(task, &|_| {}).await.unwrap();
        start.elapsed()
    });
    let mut times: Vec<_> = timed.buffer_unordered(at_once).collect().await;
    times.sort();
    times
}

/// The CPU time of all parties for one signature in the simulator, with whatever it needs prepared.
fn in_memory(name: &str, count: usize) -> Duration {
    let scheme = tss::find_scheme(name).unwrap();
    let committee = Committee::new(2, Parties::first(holders(name)).unwrap()).unwrap();
    let mut cluster = Cluster::generate(scheme, &committee, 1).unwrap();
    let few = committee.first_quorum();
    let signers = if scheme.signs_afresh(&committee, &few) { &few } else { committee.holders() };
    let start = ProcessTime::now();
    for n in 0..count {
        let message = cluster.public_key().message(b"", &n.to_le_bytes()).unwrap();
        cluster.sign(signers, &message).unwrap();
    }
    start.elapsed() / count as u32
}

fn process_files<'a>(site: &'a Site, name: &'a str) -> impl Iterator<Item = String> + 'a {
    let ids = MACHINES.iter().map(|&machine| site.running[machine].0.id());
    ids.map(move |id| fs::read_to_string(format!("/proc/{id}/{name}")).unwrap())
}

/// Of all nodes together, in user and kernel mode. The broker's does not count.
fn cpu(site: &Site) -> Duration {
    let ticks = |stat: String| {
        stat.split(' ').skip(13).take(2).map(|n| n.parse::<u32>().unwrap()).sum::<u32>()
    };
    Duration::from_millis(10) * process_files(site, "stat").map(ticks).sum()
}

fn peak_megabytes(site: &Site) -> u64 {
    let kibibytes = |status: String| {
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    process_files(site, "status").filter_map(kibibytes).max().unwrap() * 1024 / 1_000_000
}
