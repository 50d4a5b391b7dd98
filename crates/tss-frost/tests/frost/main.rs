//! FROST's steps and sessions, and other code's view of them.

mod cheaters;
mod conformance;
mod outside;
mod over_tls;
mod robust;
mod vectors;

use tss_core::{ByParty, Committee, Parties, PartyId, Session, SessionId, seeded_rng};
use tss_curve::{Secret, split};
use tss_frost::{CommitmentList, Signature, SignatureShare, Signer, Suite};

const MESSAGE: &[u8] = b"a message";

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn session(name: &str, me: PartyId) -> Session {
    Session::new(SessionId::named(name), &mut seeded_rng(me.get().into()))
}

fn signers_of<S: Suite>(
    key: &Secret<S::Curve>,
    threshold: usize,
    parties: usize,
) -> Vec<Signer<S>> {
    let committee = Committee::new(threshold, Parties::first(parties).unwrap()).unwrap();
    let shares = split(key, None, &committee, &mut seeded_rng(1)).unwrap();
    shares.into_values().map(Signer::new).collect()
}

fn signers<S: Suite>(threshold: usize, parties: usize) -> Vec<Signer<S>> {
    signers_of(&Secret::random(&mut seeded_rng(0)), threshold, parties)
}

/// Both rounds of all `signers`.
fn rounds<S: Suite>(
    signers: &[Signer<S>],
    message: &[u8],
    seed: u64,
) -> (CommitmentList<S>, ByParty<SignatureShare<S>>) {
    let rng = &mut seeded_rng(seed);
    let nonces: Vec<_> = signers.iter().map(|signer| signer.commit(rng)).collect();
    let list: CommitmentList<S> =
        signers.iter().zip(&nonces).map(|(s, n)| (s.id(), *n.commitment())).collect();
    let share =
        |(s, nonces): (&Signer<S>, _)| (s.id(), s.sign(nonces, list.clone(), message).unwrap());
    (list.clone(), signers.iter().zip(nonces).map(share).collect())
}

fn sign<S: Suite>(signers: &[Signer<S>], message: &[u8], seed: u64) -> Signature<S> {
    let (list, shares) = rounds(signers, message, seed);
    let list = CommitmentList::from_bytes(&list.to_bytes()).unwrap();
    signers[0].group().round(list, message).unwrap().aggregate(&shares).unwrap()
}
