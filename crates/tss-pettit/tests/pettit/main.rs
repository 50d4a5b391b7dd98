//! Pettit's scheme among real parties, honest and not.

mod robustness;
mod signing;

mod conformance {
    tss_sim::conformance!(tss_pettit::Pettit(tss_curve::Secp256k1));
}

use std::sync::Arc;

use tss_core::{
    ByParty, Committee, Identity, MemoryStore, Parties, Party, PartyId, Result, Roster, Seat,
    Session, SessionId, seeded_rng,
};
use tss_curve::{Secp256k1 as C, Secret, split};
use tss_ecdsa::{Hashed, Signed};
use tss_mldsa::threshold::identity;
use tss_pettit::{Member, Presignature, Report, Rule, Signer};
use tss_sim::Network;

type Scalar = <C as tss_curve::Curve>::Scalar;
type Point = <C as tss_curve::Curve>::Point;
type Presigned = (Vec<Presignature<C>>, Report);

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn ids<const N: usize>(numbers: [u64; N]) -> Parties {
    Parties::numbered(numbers).unwrap()
}

fn session(name: &str, id: PartyId) -> Session {
    Session::new(SessionId::named(name), &mut seeded_rng(id.get().into()))
}

fn members(count: usize) -> ByParty<Member> {
    let (everyone, identity) = (Parties::first(count).unwrap(), |id: PartyId| {
        Identity::random(&mut seeded_rng(id.get().into()))
    });
    let identities = everyone.iter().map(|id| (id, identity::public(&identity(id)))).collect();
    let roster = Arc::new(Roster { identities, ..Roster::default() });
    everyone
        .iter()
        .map(|id| (id, Member::new(&Seat { id, identity: identity(id), roster: roster.clone() })))
        .collect()
}

fn committee(threshold: usize, count: usize) -> Committee {
    Committee::new(threshold, Parties::first(count).unwrap()).unwrap()
}

fn key() -> Secret<C> {
    Secret::random(&mut seeded_rng(99))
}

/// Holders of [`key`].
fn signers(threshold: usize, count: usize) -> ByParty<Signer<C>> {
    let (mut shares, lineage) = (ByParty::new(), tss_curve::bip32::Lineage::master([7; 32]));
    shares.extend(
        split(&key(), Some(lineage), &committee(threshold, count), &mut seeded_rng(2)).unwrap(),
    );
    members(count)
        .into_iter()
        .map(|(id, member)| (id, Signer::new(member, shares.remove(&id).unwrap()).unwrap()))
        .collect()
}

fn presigning(signers: &ByParty<Signer<C>>, rule: Rule, count: usize) -> Vec<Party<Presigned>> {
    let everyone = Parties::new(signers.keys().copied()).unwrap();
    signers
        .iter()
        .map(|(&id, signer)| {
            signer.presign(session("presign", id), &everyone, rule.clone(), count).unwrap()
        })
        .collect()
}

/// The last presignature of each.
fn presign(signers: &ByParty<Signer<C>>, rule: Rule, count: usize) -> ByParty<Presignature<C>> {
    let made = Network::new().run(presigning(signers, rule, count)).outputs().unwrap();
    made.into_iter().map(|(id, (mut made, _))| (id, made.pop().unwrap())).collect()
}

fn message(text: &str) -> Hashed<C> {
    Hashed::new(text.as_bytes())
}

/// All claim, and the last `threshold` release.
fn sign(presignatures: ByParty<Presignature<C>>, threshold: usize) -> Result<Signed<C>> {
    let (offer, message) = (presignatures.values().next().unwrap().offer().clone(), message("pay"));
    let claim =
        |presignature: Presignature<C>| presignature.claim(&message, &MemoryStore::default());
    let (claims, claimed): (Vec<_>, Vec<_>) =
        presignatures.into_values().map(claim).collect::<Result<_>>()?;
    let shares: Vec<_> = claimed
        .iter()
        .rev()
        .take(threshold)
        .map(|claimed| claimed.release(&claims))
        .collect::<Result<_>>()?;
    Ok(offer.combine(&message, &shares)?.0)
}
