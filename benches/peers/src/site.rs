//! Runs all our parties in memory, with a new seed for each session.

use tss_core::{Party, PartyId, Result, Session, SessionId, seeded_rng};
use tss_sim::Network;

#[derive(Default)]
pub struct Site(u64);

impl Site {
    /// Two parties.
    pub fn run<T: Send>(
        &mut self,
        start: impl FnMut(usize, Session) -> Result<Party<T>>,
    ) -> Vec<T> {
        self.run_among(2, start)
    }

    pub fn run_among<T: Send>(
        &mut self,
        count: usize,
        mut start: impl FnMut(usize, Session) -> Result<Party<T>>,
    ) -> Vec<T> {
        self.0 += 1;
        let (id, rng) = (SessionId::named(self.0.to_le_bytes()), &mut seeded_rng(self.0));
        let parties = (0..count).map(|index| start(index, Session::new(id, rng)).unwrap());
        Network::new().run(parties).outputs().unwrap().into_values().collect()
    }
}

pub fn id(index: usize) -> PartyId {
    PartyId::new(index as u64 + 1).unwrap()
}
