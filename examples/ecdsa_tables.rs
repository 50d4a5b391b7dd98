//! Every two-party ECDSA scheme on every curve, as in tables 3 to 5 of Nikita Snetkov's thesis,
//! *Practical Implementability of Two-Party ECDSA Signature Schemes* (2020). It takes about a minute.
//!
//! Times are the CPU time of both parties, on one thread. Key generation includes the class group and
//! the set-up for oblivious transfer. Bytes include headers.

use anyhow::Result;
use tss::{
    Committee, Parties,
    sim::{Cluster, Usage},
};

const CURVES: [&str; 5] = ["p224", "secp256k1", "p256", "p384", "p521"];
const FAMILIES: [&str; 4] = ["lindell17", "tecla", "dkls18", "dkls23"];

/// The thesis's figures on P-256, P-384 and P-521. It cites those of the first two schemes, and its
/// bytes for the class-group scheme are misprints.
const THESIS: [[&str; 3]; 3] = [
    ["2456, 2440, 3535", "9350, 35491, 103095", "50, 713, 1322"],
    ["36.8, 47.1, 78.2", "170, 649, 1888", "8.3, 26.2, 68.9"],
    ["0.77, 0.90, 1.04", "", "176, 382, 681"],
];

/// Key generation in ms, signing in ms, and signing in kB.
fn measure(name: &str) -> Result<[f64; 3]> {
    const RUNS: u32 = 8;
    let pair = Parties::first(2)?;
    let mut cluster =
        Cluster::generate(tss::find_scheme(name)?, &Committee::new(2, pair.clone())?, 1)?;
    let (keygen, message) =
        (cluster.report().total(), cluster.public_key().message(b"", b"message")?);
    let mut sign = |_| cluster.sign(&pair, &message).map(|_| cluster.report().total());
    // The first signatures make the set-ups and tables.
    let early = (0..3).map(&mut sign).collect::<Result<Vec<_>, _>>()?;
    let later = (0..RUNS).map(sign).sum::<Result<Usage, _>>()?;
    let set_up = if name.starts_with("dkls") {
        early[0].cpu.saturating_sub(later.cpu / RUNS)
    } else {
        Default::default()
    };
    let [keygen, signing] =
        [keygen.cpu + set_up, later.cpu / RUNS].map(|time| time.as_secs_f64() * 1e3);
    Ok([keygen, signing, later.bytes as f64 / f64::from(RUNS) / 1e3])
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let row = |family| CURVES.iter().map(|curve| measure(&format!("{family}-{curve}"))).collect();
    let rows = FAMILIES.iter().map(row).collect::<Result<Vec<Vec<_>>>>()?;
    for (table, title) in ["Key generation (ms)", "Signing (ms)", "Signing (kB)"].iter().enumerate()
    {
        println!("| {title} | {} | Thesis: p256, p384, p521 |", CURVES.join(" | "));
        println!("|---{}|", "|--:".repeat(CURVES.len() + 1));
        for (index, (family, row)) in FAMILIES.iter().zip(&rows).enumerate() {
            let cell = |costs: &[f64; 3]| {
                format!("{:.*}", usize::from(costs[table] < 100.0), costs[table])
            };
            let thesis = THESIS[table].get(index).unwrap_or(&"");
            println!(
                "| {family} | {} | {thesis} |",
                Vec::from_iter(row.iter().map(cell)).join(" | ")
            );
        }
        println!();
    }
    Ok(())
}
