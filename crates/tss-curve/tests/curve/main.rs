//! Groups, sharing, the protocols, and BIP-32.

/// Declares a test for each curve, which calls each generic function.
macro_rules! on_every_curve {
    ($($test:ident),* $(,)?) => {$(
        #[test]
        fn $test() {
            use tss_curve::*;
            on::$test::<Secp256k1>();
            on::$test::<NistP224>();
            on::$test::<NistP256>();
            on::$test::<NistP384>();
            on::$test::<NistP521>();
            on::$test::<Ed25519>();
            on::$test::<Ristretto255>();
            on::$test::<Ed448>();
        }
    )*};
}

mod bip32;
mod cheaters;
mod groups;
mod life_cycle;
mod sharing;

use tss_core::{ByParty, Committee, Parties, PartyId, Session, SessionId, seeded_rng};
use tss_curve::{Curve, Secret, Share, lagrange, split};

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn parties<const N: usize>(numbers: [u64; N]) -> Parties {
    Parties::numbered(numbers).unwrap()
}

fn committee<const N: usize>(threshold: usize, numbers: [u64; N]) -> Committee {
    Committee::new(threshold, parties(numbers)).unwrap()
}

fn session(name: &str, me: PartyId) -> Session {
    Session::new(SessionId::named(name), &mut seeded_rng(me.get().into()))
}

/// A key, and its shares.
fn dealt<C: Curve>(committee: &Committee) -> (Secret<C>, ByParty<Share<C>>) {
    let rng = &mut seeded_rng(7);
    let key = Secret::random(rng);
    (key.clone(), split(&key, None, committee, rng).unwrap())
}

fn rebuild<C: Curve>(shares: &ByParty<Share<C>>, from: &Parties) -> C::Scalar {
    from.iter().map(|id| lagrange::<C>(id, from, None) * shares[&id].secret().expose()).sum()
}

fn json(name: &str) -> serde_json::Value {
    serde_json::from_str(&tss_sim::public_vector(name)).unwrap()
}

fn bytes(value: &serde_json::Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}
