//! `delete-checks [CRATE...]` deletes each check in turn, and lists those that no test misses.
//!
//! One build holds all the mutants. A first run notes which tests make each check refuse, and only
//! those run again without it. With crates named, only their own tests count.

mod copy;
mod sites;
mod suite;

use std::{env, fs, path::Path, time::Duration};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::{copy::Check, suite::Baseline};

/// The checks that may go unnoticed, each after its reason.
const ACCEPTED: &str = "tools/checks/accepted.txt";
/// A check whose quickest tests take this long to miss it needs a test of its own.
const PATIENCE: Duration = Duration::from_secs(15);

fn main() -> Result<()> {
    let (crates, copy) = (Vec::from_iter(env::args().skip(1)), Path::new("target/checks"));
    let is_chosen = |name: &str| crates.is_empty() || crates.iter().any(|it| it == name);
    let accepted = fs::read_to_string(ACCEPTED)?;
    let mut checks = copy::make(copy)?;
    checks.retain(|check| check.file.split('/').nth(1).is_some_and(is_chosen));
    let count = checks.len();
    checks.retain(|Check { file, name, .. }| !accepted.contains(&format!("{file}: {name}\n")));

    let logs = copy.canonicalize()?.join("logs");
    fs::create_dir_all(&logs)?;
    let tests = suite::build(copy)?.into_iter().filter(|test| is_chosen(&test.package));
    let observe = |(index, test): (usize, suite::Test)| test.observe(&logs.join(index.to_string()));
    let observed = Vec::from_par_iter(tests.enumerate().par_bridge().map(observe));
    let failures = observed.iter().filter_map(|it| it.as_ref().err());
    let failures = failures.inspect(|failure| println!("{failure}")).count();
    let mut baselines = Vec::from_iter(observed.into_iter().flatten());
    baselines.sort_by_key(|baseline| baseline.time);

    let unnoticed = (checks.iter().par_bridge())
        .filter_map(|check| Some((check, survives(check, &baselines)?)))
        .inspect(|(Check { file, line, name, .. }, why)| println!("{file}:{line}: {why}: {name}"))
        .count();
    println!("{count} checks: {} accepted, {unnoticed} unnoticed", count - checks.len());
    ensure!(failures == 0, "{failures} tests fail with every check in place");
    ensure!(unnoticed == 0, "give each a test, or a reason in {ACCEPTED}");
    Ok(())
}

fn survives(check: &Check, baselines: &[Baseline]) -> Option<&'static str> {
    let mut spent = Duration::ZERO;
    for baseline in baselines.iter().filter(|it| it.refusals.lines().any(|id| id == check.id)) {
        if spent < PATIENCE && baseline.notices(&check.id) {
            return None;
        }
        spent += baseline.time;
    }
    Some(if spent.is_zero() { "never refuses" } else { "not missed" })
}
