//! The engine among real parties, honest and not.

mod cheaters;
mod circuits;
mod honest;

use tss_core::{Channel, Parties, Party, Result, Session, SessionId, seeded_rng};

/// `protocol` for so many parties.
fn parties<T, F>(count: usize, protocol: impl Fn(Channel) -> F) -> Vec<Party<T>>
where
    F: Future<Output = Result<T>> + Send + 'static,
{
    let everyone = Parties::numbered((1..=count as u64).map(|n| n * n)).unwrap();
    let start = |me: tss_core::PartyId| {
        let session = Session::new(SessionId::named("test"), &mut seeded_rng(me.get().into()));
        session.start("test", me, &everyone, &protocol).unwrap()
    };
    everyone.iter().map(start).collect()
}
