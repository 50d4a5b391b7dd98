//! Five holders are asked to sign. One is down and one lies, and the other three still finish.

use anyhow::Result;
use tss::{
    Committee, Parties, Session, SessionId,
    curve::keygen,
    frost::{Ed25519, Roast, SignatureShare, Signer},
    sim::Network,
};

fn main() -> Result<()> {
    let session = |name| Session::new(SessionId::named(name), &mut tss::system_rng());
    let (holders, mut network) = (Parties::first(5)?, Network::new());
    let committee = Committee::new(3, holders.clone())?;
    let parties = holders.iter().map(|me| keygen(session("key"), me, &committee));
    let shares = network.run(parties.collect::<Result<Vec<_>, _>>()?).outputs()?;
    let machines: Vec<_> =
        shares.into_values().map(|share| Roast::signer(Signer::<Ed25519>::new(share))).collect();

    // Party 5 coordinates. Round one for the next hundred signatures happens now.
    let coordinator = Parties::numbered([5])?;
    let parties =
        machines.iter().map(|m| m.prepare(session("nonces"), &holders, &coordinator, 100));
    network.run(parties.collect::<Result<Vec<_>, _>>()?).outputs()?;

    // Party 1 does not start, and party 3 sends wrong shares.
    let sign = |m: &Roast<_>| m.sign(session("payment"), &holders, &coordinator, b"pay 5 coins");
    let mut parties = machines[1..].iter().map(sign).collect::<Result<Vec<_>, _>>()?;
    parties[1].cheat("share", |share: &mut Option<SignatureShare<Ed25519>>| {
        share.iter_mut().for_each(|share| share.0 += share.0);
    });
    let outcome = network.run(parties);
    println!("Finished after {} one-way trips, with no timeout.", outcome.report.rounds);
    let (_, signed) = outcome.outputs()?.pop_last().expect("party 5 took part");
    println!("Signature: {}", hex::encode(signed.signature.to_bytes()));
    println!("The coordinator names {}.", signed.culprits);
    assert_eq!(signed.culprits, Parties::numbered([3])?);
    Ok(())
}
