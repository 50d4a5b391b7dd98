//! The life of a key, with every party in this process: sign, refresh, and replace a lost machine.
//!
//!     cargo run --release --example in_memory
//!
//! The simulator's randomness is seeded, so its keys are for trying things out.

use tss::{
    Committee, Parties, Result,
    scheme::Handover,
    sim::{Cluster, Job},
};

fn main() -> Result<()> {
    let scheme = tss::find_scheme("ml-dsa-65-tee")?;
    let holders = Parties::first(5)?;
    let mut cluster = Cluster::generate(scheme, &Committee::new(3, holders.clone())?, 1)?;
    let key = scheme.public_key(&cluster.public_key().to_bytes())?;
    let message = key.message(b"", b"pay 5 coins")?;

    let sign = |cluster: &mut Cluster<'_>, signers: [u64; 3]| -> Result<()> {
        let signers = Parties::numbered(signers)?;
        let signature = cluster.sign(&signers, &message)?;
        assert!(key.verify(&message, &signature));
        let (rounds, cost) = (cluster.report().rounds, cluster.report().total());
        println!(
            "{signers} signed: {rounds} rounds, {} bytes, {:.1?} of CPU",
            cost.bytes, cost.cpu
        );
        Ok(())
    };

    println!("With the offline work done ahead:");
    cluster.run(&Job::Presign(holders, 10))?;
    sign(&mut cluster, [1, 3, 4])?;

    println!("After a refresh, which leaves the signers to do that work as they sign:");
    cluster.run(&Job::Refresh)?;
    sign(&mut cluster, [2, 4, 5])?;

    println!("After machine 9 takes the place of machine 1:");
    let to = Committee::new(3, Parties::numbered([2, 3, 4, 5, 9])?)?;
    cluster.enrol(to.holders());
    cluster.run(&Job::Reshare(Handover { from: Parties::numbered([2, 3, 4])?, to }))?;
    sign(&mut cluster, [3, 5, 9])
}
