//! TECLA's sessions and typed steps, with honest and cheating parties.

mod cheaters;
mod honest;
mod lossy;
mod presigned;
mod retiring;

mod conformance {
    tss_sim::conformance!(tss_ecdsa::two_party::PairScheme(tss_tecla::Tecla(tss_curve::NistP224)), 2 of 2);
}

use std::sync::LazyLock;

use tss_core::{Error, Parties, Party, PartyId, Result, Session, SessionId, Transcript};
use tss_curve::Secp256k1 as C;
use tss_ecdsa::{Hashed, Signed};
use tss_sim::Network;
use tss_tecla::{Setup, Share, TeclaCurve, setup};

const MESSAGE: &[u8] = b"a message";

static SETUP: LazyLock<Setup<C>> = LazyLock::new(|| agree("set-up"));
static SHARES: LazyLock<[Share<C>; 2]> = LazyLock::new(|| run(keygen(&SETUP, "key")));

/// The first party has index 0.
fn id(index: usize) -> PartyId {
    PartyId::new([7, 300][index]).unwrap()
}

fn pair() -> Parties {
    Parties::new([id(0), id(1)]).unwrap()
}

fn start<T>(
    name: &str,
    mut party: impl FnMut(usize, Session) -> Result<Party<T>>,
) -> [Party<T>; 2] {
    let rng = &mut Transcript::new("tests").field("name", name).rng();
    [0, 1].map(|index| party(index, Session::new(SessionId::named(name), rng)).unwrap())
}

fn run_on<T: Send>(network: &mut Network, parties: [Party<T>; 2]) -> [Result<T>; 2] {
    let mut results = network.run(parties).results;
    [0, 1].map(|index| results.remove(&id(index)).unwrap())
}

fn run<T: Send>(parties: [Party<T>; 2]) -> [T; 2] {
    run_on(&mut Network::new(), parties).map(Result::unwrap)
}

fn agree<C: TeclaCurve>(name: &str) -> Setup<C> {
    let [first, second] = run(start(name, |index, session| setup(session, id(index), &pair())));
    assert_eq!(first, second);
    first
}

fn keygen<C: TeclaCurve>(setup: &Setup<C>, name: &str) -> [Party<Share<C>>; 2] {
    start(name, |index, session| setup.keygen(session, id(index)))
}

fn reload(shares: &[Share<C>; 2]) -> [Share<C>; 2] {
    shares.each_ref().map(|share| Share::from_bytes(&share.to_bytes()).unwrap())
}

/// The common key, on machines that no other test uses.
fn shares() -> [Share<C>; 2] {
    reload(&SHARES)
}

fn sign<C: TeclaCurve>(shares: &[Share<C>; 2], name: &str) -> [Party<Signed<C>>; 2] {
    start(name, |index, session| shares[index].signer().sign(session, &Hashed::new(MESSAGE)))
}

fn fault<T>(culprit: usize, reason: &'static str) -> Result<T> {
    Err(Error::fault(id(culprit), reason))
}
