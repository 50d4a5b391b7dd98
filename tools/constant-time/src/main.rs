//! `constant-time [SCHEME...]` lists each function whose compiled code branches on a secret, uses one as
//! an address, or divides, unless `accepted.txt` gives a reason. Run it from the workspace's root.

mod marks;
mod scenes;
mod sites;

use std::{collections::BTreeSet, env, fs};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::sites::Site;

const ACCEPTED: &str = "tools/constant-time/accepted.txt";
/// The argument with which this program runs itself under valgrind.
const INSIDE: &str = "--inside-valgrind";

/// The slowest come first. The other levels, and ECDSA's other curves, share their code with these.
const SCHEMES: [&str; 16] = [
    "ml-dsa-44-mpc",
    "ml-dsa-44-2pc",
    "dkls23-secp256k1",
    "dkls18-p256",
    "pettit-p224",
    "pettit-p384",
    "pettit-p521",
    "pettit-secp256k1",
    "ml-dsa",
    "ml-dsa-44-tee",
    "ml-dsa-65-tee",
    "frost-ed25519",
    "frost-ed448",
    "frost-p256",
    "frost-ristretto255",
    "frost-taproot",
];

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let schemes = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [INSIDE, name] => return Ok(scenes::play(name)?),
        [] => SCHEMES.to_vec(),
        ref chosen => chosen.to_vec(),
    };
    ensure!(!sites::branches("leak")?.is_empty(), "valgrind misses a deliberate leak");

    let accepted = fs::read_to_string(ACCEPTED)?;
    let report = |source: &str, sites: Vec<Site>| {
        let is_new = |site: &Site| !accepted.lines().any(|line| line == site.name);
        let new = BTreeSet::from_iter(sites.into_iter().filter(is_new));
        let lines = new.iter().map(|site| format!("\n{} (line {})", site.name, site.line));
        println!("{source}: {} places without a reason{}", new.len(), String::from_iter(lines));
        new.len()
    };
    let branches = |scheme| anyhow::Ok(report(scheme, sites::branches(scheme)?));
    let new = report("the program", sites::divisions()?)
        + schemes.into_iter().par_bridge().map(branches).sum::<Result<usize>>()?;
    ensure!(new == 0, "mend each, or give a reason in {ACCEPTED}");
    Ok(())
}
