//! Times tss beside other libraries, on one thread, in one run.

mod charts;
mod curves;
mod ecdsa;
mod frost;
mod mldsa;
mod mpc;
mod pettit;
mod race;
mod site;
mod tecla;

use std::path::PathBuf;

use clap::Parser;
use serde::Serialize;

use crate::race::Times;

/// One speed target: our CPU time over the peer's must be at most `max_ratio`.
struct Target {
    name: &'static str,
    max_ratio: f64,
    measure: fn() -> Times,
}

macro_rules! targets {
    ($($name:literal, $max_ratio:literal, $measure:expr;)*) => {
        &[$(Target { name: $name, max_ratio: $max_ratio, measure: || $measure }),*]
    };
}
use targets;

#[derive(Serialize)]
struct Row {
    name: &'static str,
    ours_us: f64,
    peer_us: f64,
}

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// Print an array of {"name", "ours_us", "peer_us"}
    #[arg(long)]
    json: bool,
    /// Also measure signing against group size and latency, and draw all charts into DIR
    #[arg(long, value_name = "DIR", conflicts_with = "prefix")]
    charts: Option<PathBuf>,
    /// Measure only the rows whose names start with this
    #[arg(value_name = "NAME-PREFIX", default_value = "")]
    prefix: String,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Arguments { json, charts, prefix } = Arguments::parse();
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let all = [
        mldsa::TARGETS,
        frost::TARGETS,
        tecla::TARGETS,
        ecdsa::TARGETS,
        pettit::TARGETS,
        mpc::TARGETS,
    ]
    .into_iter()
    .flatten();
    let targets: Vec<_> = all.filter(|row| row.name.starts_with(&prefix)).collect();
    if targets.is_empty() {
        eprintln!("error: no row's name starts with {prefix:?}");
        std::process::exit(2);
    }

    if !json {
        println!(
            "{:<32} {:>10} {:>10} {:>7} {:>7}",
            "name", "ours (µs)", "peer (µs)", "ratio", "target"
        );
    }
    let mut rows = Vec::new();
    for &Target { name, max_ratio, measure } in targets {
        let Times { ours_us, peer_us } = measure();
        if !json {
            let ratio = ours_us / peer_us;
            let verdict = if ratio <= max_ratio { "holds" } else { "falls short" };
            println!(
                "{name:<32} {ours_us:>10.1} {peer_us:>10.1} {ratio:>7.3} {max_ratio:>7}  {verdict}"
            );
        }
        rows.push(Row { name, ours_us, peer_us });
    }
    if json {
        println!("{}", serde_json::to_string_pretty(&rows)?);
    }
    if let Some(directory) = charts {
        std::fs::create_dir_all(&directory)?;
        charts::peers(&directory.join("peers.svg"), &rows)?;
        charts::lines(&directory.join("group-size.svg"), &curves::by_group_size()?)?;
        charts::lines(&directory.join("latency.svg"), &curves::by_latency()?)?;
    }
    Ok(())
}
