//! A wallet that a server and a phone hold together: addresses, a payment, and a refresh.

use anyhow::Result;
use tss::{
    ByParty, Parties, Party, PartyId, Session, SessionId,
    curve::Secp256k1,
    ecdsa::Hashed,
    sim::Network,
    tecla::{Share, setup},
};

/// Runs one session. On real machines, each would hand its own party to `Mesh::run`.
fn run<T: Send>(
    network: &mut Network,
    name: &str,
    mut start: impl FnMut(PartyId, Session) -> tss::Result<Party<T>>,
) -> Result<ByParty<T>> {
    let session = || Session::new(SessionId::named(name), &mut tss::system_rng());
    let parties =
        Parties::first(2)?.iter().map(|me| start(me, session())).collect::<Result<Vec<_>, _>>();
    let outcome = network.run(parties?);
    println!(
        "{name}: {} one-way trips, {} bytes",
        outcome.report.rounds,
        outcome.report.total().bytes
    );
    Ok(outcome.outputs()?)
}

fn main() -> Result<()> {
    // The lower id decrypts, which is the heavier work, so it is the server's.
    let (pair, server, network) = (Parties::first(2)?, PartyId::new(1)?, &mut Network::new());
    let setups = run(network, "set-up", |me, session| setup::<Secp256k1>(session, me, &pair))?;
    let shares = run(network, "key", |me, session| setups[&me].keygen(session, me))?;
    let xpub = shares[&server].package().xpub();
    println!("Any wallet can watch {xpub}");

    // The path is fixed now, and the message later.
    let path = "m/0/7".parse()?;
    let mut ready =
        run(network, "presign", |me, session| shares[&me].derive(&path)?.presign(session, 1))?;
    let message = Hashed::new(b"pay 5 coins");
    let signed = run(network, "payment", |me, session| {
        ready.get_mut(&me).and_then(Vec::pop).expect("one was made").sign(session, &message)
    })?;

    let key = secp256k1::PublicKey::from_slice(xpub.derive(&path)?.key.as_bytes())?;
    let signature = secp256k1::ecdsa::Signature::from_der(&signed[&server].to_der())?;
    let digest = secp256k1::Message::from_digest(message.as_ref().try_into()?);
    signature.verify(digest, &key)?;
    println!("libsecp256k1 accepts {signature}");

    // A copy of the phone's share is worthless after this. The stores now hold only the new shares.
    run(network, "refresh", |me, session| shares[&me].refresh(session))?;
    let stored = Share::<Secp256k1>::from_bytes(&network.shares(server)[0].bytes)?;
    assert_eq!((stored.package().epoch(), stored.package().xpub()), (1, xpub));
    Ok(())
}
