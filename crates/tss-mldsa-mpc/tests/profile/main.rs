//! The profile at ML-DSA-44 and 2 of 3, where it is cheapest. The program's tests sign at every level and
//! larger sizes, over TLS and under outside verifiers.

mod cheaters;
mod circuits;
mod keys;
mod signing;

mod slow_conformance {
    tss_sim::conformance!(tss_mldsa_mpc::MlDsaMpc(tss_mldsa::Level::MlDsa44), 2 of 3, slow);
}

use std::sync::LazyLock;

use tss_core::{
    ByParty, Committee, Identity, Parties, Party, PartyId, Result, Roster, Session, SessionId,
    seeded_rng,
};
use tss_mldsa::{
    Level, Mu, SigningKey,
    threshold::{Holders, Share, identity, split},
};
use tss_mldsa_mpc::{Signer, SignerKey};
use tss_sim::Network;

const LEVEL: Level = Level::MlDsa44;

static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::random(LEVEL, &mut seeded_rng(1)));

fn ids<const N: usize>(numbers: [u64; N]) -> Parties {
    Parties::numbered(numbers).unwrap()
}

fn identity_of(id: PartyId) -> Identity {
    Identity::random(&mut seeded_rng(id.get().into()))
}

fn signer(id: PartyId) -> Signer {
    Signer::new(id, identity_of(id))
}

fn holders(threshold: usize, ids: Parties) -> Holders {
    let identities = ids.iter().map(|id| (id, identity::public(&identity_of(id)))).collect();
    Holders::new(
        &Committee::new(threshold, ids).unwrap(),
        &Roster { identities, ..Roster::default() },
    )
    .unwrap()
}

/// Shares of [`KEY`].
fn keys() -> ByParty<SignerKey> {
    let shares = split(&KEY, &holders(2, ids([1, 2, 3])), &mut seeded_rng(2)).unwrap();
    shares.into_iter().map(|(id, share)| (id, signer(id).load(share).unwrap())).collect()
}

/// The same share on a machine that has started anew.
fn restarted(key: &SignerKey) -> SignerKey {
    signer(key.share().id()).load(Share::from_bytes(&key.share().to_bytes()).unwrap()).unwrap()
}

fn mu(text: &str) -> Mu {
    KEY.verifying_key().mu(b"", text.as_bytes()).unwrap()
}

fn start<T>(
    name: &str,
    among: &Parties,
    start: impl Fn(PartyId, Session) -> Result<Party<T>>,
) -> Vec<Party<T>> {
    let session =
        |id: PartyId| Session::new(SessionId::named(name), &mut seeded_rng(id.get().into()));
    among.iter().map(|id| start(id, session(id)).unwrap()).collect()
}

fn prepare(name: &str, keys: &ByParty<SignerKey>, signers: &Parties, attempts: usize) {
    Network::new()
        .run(start(name, signers, |id, session| keys[&id].prepare(session, signers, attempts)))
        .outputs()
        .unwrap();
}

fn signing(
    text: &str,
    keys: &ByParty<SignerKey>,
    signers: &Parties,
) -> Vec<Party<tss_mldsa::Signature>> {
    start(text, signers, |id, session| keys[&id].sign(session, signers, &mu(text)))
}

/// Each coefficient in [0, q), centred.
fn centred(vector: &[tss_mldsa::ring::Poly]) -> Vec<i32> {
    let q = tss_mldsa::ring::Q;
    vector
        .iter()
        .flat_map(|poly| poly.coefficients())
        .map(|&c| if c > q / 2 { c - q } else { c })
        .collect()
}
