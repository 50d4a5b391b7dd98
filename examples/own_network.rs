//! Splits an existing key, and signs with it from a network loop of your own, with no async runtime.
//! This one uses the typed interface, and threads with queues for a network.
//!
//!     cargo run --release --example own_network
//!
//! Your links must be private, must tell you truly who sent each message, and for ML-DSA should be
//! post-quantum.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use tss::{
    ByParty, Bytes, Committee, Identity, MemoryStore, Parties, PartyId, Result, Roster, Session,
    SessionId, StateMachine, Step, Store,
    mldsa::{
        Level, SigningKey,
        signature::Verifier,
        threshold::{Holders, identity, split},
    },
    mldsa_tee::{Enclave, OwnKey, PinnedKey, Signer},
    system_rng,
};

const PATIENCE: Duration = Duration::from_secs(30);

type Letter = (PartyId, Bytes);

/// All that a driver has to do.
fn drive<M: StateMachine>(
    mut party: M,
    store: &dyn Store,
    inbox: &mpsc::Receiver<Letter>,
    peers: &ByParty<mpsc::Sender<Letter>>,
) -> Result<M::Output> {
    let mut deadline = Instant::now() + PATIENCE;
    loop {
        match party.poll()? {
            Step::Send(to, bytes) => {
                // A peer who has gone shows up later, as a timeout.
                peers[&to].send((party.id(), bytes)).ok();
                deadline = Instant::now() + PATIENCE;
            }
            Step::Persist(effect) => {
                store.apply(effect)?;
                party.persisted();
            }
            Step::Wait => {
                match inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                    Ok((from, bytes)) => party.handle(from, &bytes)?,
                    Err(_) => party.give_up_on(&party.waiting_for()),
                }
            }
            Step::Done(output) => return Ok(output),
        }
    }
}

fn main() -> Result<()> {
    let rng = &mut system_rng();
    let (committee, coordinator) = (Committee::new(2, Parties::first(3)?)?, PartyId::new(4)?);
    let secrets: ByParty<_> =
        Parties::first(4)?.iter().map(|id| (id, Identity::random(rng))).collect();
    let identities = secrets.iter().map(|(&id, secret)| (id, identity::public(secret))).collect();
    let roster = Roster { identities, ..Roster::default() };

    // `SigningKey::from_file_contents` would read one from PKCS#8. Erase that file afterwards.
    let whole = SigningKey::random(Level::MlDsa65, rng);
    let shares = split(&whole, &Holders::new(&committee, &roster)?, rng)?;
    drop(whole);
    let package = shares[&PartyId::new(1)?].package().clone();

    let (signers, session) = (Parties::numbered([2, 3])?, SessionId::random(rng));
    let mu = package.verifying_key().mu(b"", b"pay 5 coins")?;
    let enclave = Enclave::new(coordinator, Arc::new(OwnKey(secrets[&coordinator].clone())));
    let mut parties =
        vec![enclave.load(package.clone()).sign(Session::new(session, rng), &signers, &mu)?];
    for (id, share) in shares.into_iter().filter(|(id, _)| signers.contains(*id)) {
        let policy = Arc::new(PinnedKey(roster.identity(coordinator)?.clone()));
        let key = Signer::new(id, secrets[&id].clone(), coordinator, policy).load(share)?;
        parties.push(key.sign(Session::new(session, rng), &signers, &mu)?);
    }

    let (senders, inboxes): (Vec<_>, Vec<_>) = parties.iter().map(|_| mpsc::channel()).unzip();
    let peers: ByParty<_> = parties.iter().map(StateMachine::id).zip(senders).collect();
    let spawn = |(party, inbox)| {
        let peers = peers.clone();
        thread::spawn(move || drive(party, &MemoryStore::default(), &inbox, &peers))
    };
    let threads: Vec<_> = parties.into_iter().zip(inboxes).map(spawn).collect();
    for thread in threads {
        let signature = thread.join().expect("no party panics")?;
        assert!(package.verifying_key().verify(b"pay 5 coins", &signature).is_ok());
    }
    println!("{signers} signed with the split key, and its public key is unchanged");
    Ok(())
}
