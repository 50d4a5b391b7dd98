//! The operations that run under valgrind.

use std::hint::black_box;

use tss::{
    Bytes, Committee, Error, Parties, Party, Result, Seed, Session, SessionId, find_scheme,
    mldsa::{Level, SigningKey, pkcs8::EncodePrivateKey, threshold::Share},
    mldsa_2pc, mldsa_mpc,
    scheme::{Handover, Operation, Scheme},
    seeded_rng,
    sim::{Cluster, Conditions, Job, Network, Output, Packet},
};

use crate::marks::{Secrets, hide_share, publish, receive};

pub fn play(name: &str) -> Result<()> {
    let rng = &mut Secrets(seeded_rng(1));
    match name {
        "leak" => leak(rng),
        "ml-dsa" => sign_alone(rng),
        "ml-dsa-44-mpc" | "ml-dsa-44-2pc" => attempt_once(find_scheme(name)?, rng),
        _ => live(find_scheme(name)?, rng),
    }
}

fn leak(rng: &mut Secrets) -> Result<()> {
    black_box(black_box([0; 256])[usize::from(Seed::random(rng).expose()[0])]);
    Ok(())
}

fn sign_alone(rng: &mut Secrets) -> Result<()> {
    for level in [Level::MlDsa44, Level::MlDsa65, Level::MlDsa87] {
        let key = SigningKey::random(level, rng);
        let key = SigningKey::from_expanded(&key.to_expanded())?;
        black_box(key.sign_mu(&key.verifying_key().mu(b"", b"text")?, rng));
    }
    Ok(())
}

fn live(scheme: &dyn Scheme, rng: &mut Secrets) -> Result<()> {
    let holders = Parties::first(scheme.default_shape().1.min(3))?;
    let committee = Committee::new(2, holders.clone())?;
    let (origin, signers) = (Cluster::generate(scheme, &committee, 1)?, committee.first_quorum());
    let shares = origin.stored();
    shares.values().for_each(|share| hide_share(&share.bytes));
    let mut cluster = origin.restarted(&shares)?;

    let handover = Handover { from: signers.clone(), to: committee.clone() };
    let last = holders.as_slice()[holders.len() - 1];
    let jobs = [
        (None, Job::Keygen(committee)),
        (Some(Operation::Presign), Job::ahead(scheme, &holders, &signers, 1)),
        (None, Job::Sign(signers.clone(), origin.public_key().message(b"", b"text")?)),
        (Some(Operation::Repair), Job::Repair(signers, last)),
        (Some(Operation::Reshare), Job::Reshare(handover)),
    ];
    for (operation, job) in jobs {
        if operation.is_none_or(|operation| scheme.supports(operation)) {
            run(&mut cluster, &job, rng)?;
        }
    }
    run(&mut origin.restarted(&shares)?, &Job::Refresh, rng)
}

/// Valgrind emulates AES so slowly that a whole signature would take an hour.
fn attempt_once(scheme: &dyn Scheme, rng: &mut Secrets) -> Result<()> {
    let (pair, key) = (Parties::first(2)?, SigningKey::random(Level::MlDsa44, &mut rng.0));
    let (mut cluster, committee) =
        (Cluster::new(scheme, &pair, 1)?, Committee::new(2, pair.clone())?);
    let (file, roster) =
        (key.to_pkcs8_der().expect("it encodes"), cluster.seat(pair.as_slice()[0]).roster);
    let stored = scheme.split(file.as_bytes(), &roster, &committee, &mut rng.0)?.shares;
    stored.values().for_each(|share| hide_share(share));
    let shares: Vec<_> = stored.values().map(|it| Share::from_bytes(it)).collect::<Result<_>>()?;
    let (mu, package) = (key.verifying_key().mu(b"", b"text")?, shares[0].package().clone());
    let identity = |share: &Share| cluster.seat(share.id()).identity;
    let mut session = |name| Session::new(SessionId::named(name), rng);

    let (helpers, mut preparing, mut signing) = (&roster.helpers, Vec::new(), Vec::new());
    if helpers.is_empty() {
        for share in shares {
            let key = mldsa_mpc::Signer::new(share.id(), identity(&share)).load(share)?;
            preparing.push(key.prepare(session("prepare"), &pair, 1)?);
            signing.push(key.sign(session("sign"), &pair, &mu)?);
        }
    } else {
        for share in shares {
            let key = mldsa_2pc::Signer::new(share.id(), identity(&share), helpers)?.load(share)?;
            signing.push(key.sign(session("sign"), &pair, &mu)?);
        }
        for id in helpers {
            let key = mldsa_2pc::Computer::new(id, helpers)?.load(package.clone());
            preparing.push(key.refill(session("prepare"), 1)?);
            signing.push(key.sign(session("sign"), &pair, &mu)?);
        }
    }
    carry(&mut Network::new(), preparing, |_| true)?;
    // A rejected attempt ends here, for want of another batch.
    match carry(&mut Network::new(), signing, |route| !route.contains("/prepare.")) {
        Ok(_) | Err(Error::Timeout { .. }) if helpers.is_empty() => {
            run(&mut cluster, &Job::Keygen(committee), rng)
        }
        Ok(_) | Err(Error::Timeout { .. }) => Ok(()),
        Err(error) => Err(error),
    }
}

fn run(cluster: &mut Cluster<'_>, job: &Job, rng: &mut Secrets) -> Result<()> {
    let id = SessionId::random(&mut rng.0);
    let start = |me| cluster.party(me, Session::new(id, rng), job);
    let parties = cluster.participants(job)?.iter().map(start).collect::<Result<_>>()?;
    for output in carry(cluster.network(), parties, |_| true)? {
        if let (Output::Signature(signature), Job::Sign(_, message)) = (output, job) {
            publish(&signature);
            assert!(cluster.public_key().verify(message, &signature));
        }
    }
    Ok(())
}

/// Only the routes that `passes` are delivered.
fn carry<T: Send>(
    network: &mut Network,
    mut parties: Vec<Party<T>>,
    passes: fn(&str) -> bool,
) -> Result<Vec<T>> {
    for party in &mut parties {
        party.cheat("opened", |(label, bytes): &mut (String, Bytes)| receive(label, bytes));
    }
    let deliver = |packet: Packet| {
        publish(&packet.bytes);
        receive(packet.route(), packet.envelope().payload);
        Vec::from_iter(passes(packet.route()).then_some(packet))
    };
    let outputs = network.run_under(Conditions::new().tamper(deliver), parties).outputs()?;
    Ok(outputs.into_values().collect())
}
