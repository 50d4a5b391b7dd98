//! Both protocols, with honest and cheating parties. The code is the same on every curve.

mod any_threshold;
mod two_parties;

mod conformance_23 {
    tss_sim::conformance!(tss_dkls::Dkls23(tss_curve::Secp256k1));
}

mod conformance_18 {
    use tss_ecdsa::two_party::PairScheme;
    tss_sim::conformance!(PairScheme(tss_dkls::Dkls18(tss_curve::Secp256k1)), 2 of 2);
}

use tss_core::{Error, Party, PartyId, Result, Session, SessionId, Transcript};
use tss_curve::Secp256k1 as C;
use tss_ecdsa::Hashed;
use tss_sim::Network;

fn id(index: usize) -> PartyId {
    PartyId::new(index as u64 + 1).unwrap()
}

fn message() -> Hashed<C> {
    Hashed::new(b"a message")
}

fn start<T>(
    name: &str,
    count: usize,
    mut party: impl FnMut(usize, Session) -> Result<Party<T>>,
) -> Vec<Party<T>> {
    let rng = &mut Transcript::new("tests").field("name", name).rng();
    (0..count)
        .map(|index| party(index, Session::new(SessionId::named(name), rng)).unwrap())
        .collect()
}

fn run<T: Send>(parties: Vec<Party<T>>) -> Vec<T> {
    Network::new().run(parties).outputs().unwrap().into_values().collect()
}

/// The error of party `index`.
fn error_of<T: Send>(index: usize, network: &mut Network, parties: Vec<Party<T>>) -> Option<Error> {
    network.run(parties).results.remove(&id(index)).unwrap().err()
}
