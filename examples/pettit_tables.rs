//! Tables 2 to 4 of Pettit's paper, on secp256k1 with N = 2t + 1, on one thread.
//!
//!     cargo run --release --example pettit_tables

use std::time::Instant;

use tss::{
    ByParty, Committee, MemoryStore, Parties, Session, SessionId, codec,
    curve::{Secp256k1, Share},
    ecdsa::Hashed,
    pettit::{Member, Pettit, Rule, Signer},
    sim::{Cluster, Network},
};

/// For t from 1 to 9: the whole protocol in ms, its last step in ms, and kB. The paper leaves the checks out.
const PAPER: [[&str; 3]; 9] = [
    ["3.35", "0.12", "2.01"],
    ["6.12", "0.25", "5.45"],
    ["9.48", "0.44", "10.57"],
    ["13.78", "0.68", "17.38"],
    ["21.90", "0.96", "25.87"],
    ["28.18", "1.29", "36.04"],
    ["33.31", "1.70", "47.90"],
    ["40.35", "2.13", "61.44"],
    ["48.52", "2.90", ""],
];

/// The presignatures in a batch, for each of the threshold.
const SETS: usize = 6;

fn main() -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    println!("For each signature, with every check. Times are all parties' together, in ms.\n");
    println!(
        "| t + 1 | Alone | In a batch | Paper | Last step | Paper | kB, one party | kB, all | Paper |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (threshold, [whole, last, size]) in (2..).zip(PAPER) {
        let committee = Committee::new(threshold, Parties::first(2 * threshold - 1)?)?;
        let cluster = Cluster::generate(&Pettit(Secp256k1), &committee, 1)?;
        let load = |(id, stored): (_, tss::StoredShare)| {
            Ok((
                id,
                Signer::new(Member::new(&cluster.seat(id)), Share::from_bytes(&stored.bytes)?)?,
            ))
        };
        let signers = cluster.stored().into_iter().map(load).collect::<tss::Result<_>>()?;
        // The first run also builds tables.
        let [_, alone, batch] =
            [1, 1, SETS * threshold].map(|count| measure(&signers, &committee, count));
        let ([alone, ..], [batch, step, bytes]) = (alone?, batch?);
        let (all, one) = (bytes / 1e3, bytes / 1e3 / committee.holders().len() as f64);
        println!(
            "| {threshold} | {alone:.1} | {batch:.1} | {whole} | {step:.2} | {last} | {one:.1} | {all:.0} | {size} |"
        );
    }
    Ok(())
}

/// For each of `count` signatures: the time of it all, that of combining, and the bytes.
fn measure(
    signers: &ByParty<Signer<Secp256k1>>,
    committee: &Committee,
    count: usize,
) -> anyhow::Result<[f64; 3]> {
    let (start, quorum, rng) = (Instant::now(), committee.first_quorum(), &mut tss::system_rng());
    let (id, rule) = (SessionId::random(rng), Rule::Reserved(quorum.clone()));
    let parties = signers.values().map(|signer| {
        signer.presign(Session::new(id, rng), committee.holders(), rule.clone(), count)
    });
    let outcome = Network::new().run(parties.collect::<tss::Result<Vec<_>>>()?);
    let (mut bytes, mut made, mut last_step) =
        (outcome.report.total().bytes, outcome.outputs()?, 0.0);

    for index in 0..count {
        let message = Hashed::new(&index.to_le_bytes());
        let presignatures =
            Vec::from_iter(made.values_mut().take(quorum.len()).filter_map(|(made, _)| made.pop()));
        let offer = presignatures[0].offer().clone();
        let claimed = presignatures
            .into_iter()
            .map(|presignature| presignature.claim(&message, &MemoryStore::default()));
        let (claims, claimed): (Vec<_>, Vec<_>) = claimed.collect::<tss::Result<_>>()?;
        let shares = claimed
            .iter()
            .map(|claimed| claimed.release(&claims))
            .collect::<tss::Result<Vec<_>>>()?;
        bytes += codec::encode(&claims).len() * (1 + quorum.len()) + codec::encode(&shares).len();
        let start = Instant::now();
        offer.combine(&message, &shares)?;
        last_step += start.elapsed().as_secs_f64() * 1e3;
    }
    Ok([start.elapsed().as_secs_f64() * 1e3, last_step, bytes as f64]
        .map(|total| total / count as f64))
}
