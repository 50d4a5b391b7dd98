//! Cheating parties. They alter values inside the sealed links, so they need the private types.

mod coordinator;
mod nonces;
mod signers;

use tss_core::{
    ByParty, Committee, Error, Parties, Party, PartyId, Result, Session, SessionId, StateMachine,
    seeded_rng,
};
use tss_mldsa::Level;
use tss_sim::{Cluster, Conditions, Job, Output, Packet};

use crate::MlDsaTee;

const LEVEL: Level = Level::MlDsa44;

fn id(number: u64) -> PartyId {
    PartyId::new(number).unwrap()
}

fn ids<const N: usize>(numbers: [u64; N]) -> Parties {
    Parties::numbered(numbers).unwrap()
}

/// Signers 1 to 5, of whom three are needed, and coordinator 6.
fn cluster() -> Cluster<'static> {
    Cluster::generate(&MlDsaTee(LEVEL), &Committee::new(3, ids([1, 2, 3, 4, 5])).unwrap(), 1)
        .unwrap()
}

fn prepare() -> Job {
    Job::Presign(ids([1, 2, 3, 4, 5]), 4)
}

fn prepared() -> Cluster<'static> {
    let mut cluster = cluster();
    cluster.run(&prepare()).unwrap();
    cluster
}

fn sign(cluster: &Cluster<'_>, signers: Parties) -> Job {
    Job::Sign(signers, cluster.public_key().message(b"", b"message").unwrap())
}

/// Makes one party cheat.
type Cheat = fn(&mut Party<Output>);

struct Run {
    results: ByParty<Result<Output>>,
    packets: Vec<Packet>,
}

impl Run {
    fn new(cluster: &mut Cluster<'_>, job: &Job, cheats: &[(u64, Cheat)]) -> Self {
        Self::with(cluster, job, 1, |party| {
            let me = party.id();
            cheats
                .iter()
                .filter(|(cheater, _)| id(*cheater) == me)
                .for_each(|(_, cheat)| cheat(party));
        })
    }

    fn with(
        cluster: &mut Cluster<'_>,
        job: &Job,
        seed: u64,
        mut corrupt: impl FnMut(&mut Party<Output>),
    ) -> Self {
        let mut rng = seeded_rng(seed);
        let session = SessionId::random(&mut rng);
        let start = |id| cluster.party(id, Session::new(session, &mut rng), job).unwrap();
        let mut parties: Vec<_> = cluster.participants(job).unwrap().iter().map(start).collect();
        parties.iter_mut().for_each(&mut corrupt);
        let mut packets = Vec::new();
        let results =
            cluster.network().run_under(Conditions::new().record(&mut packets), parties).results;
        Self { results, packets }
    }

    fn error(&self, party: u64) -> &Error {
        self.results[&id(party)]
            .as_ref()
            .err()
            .unwrap_or_else(|| panic!("party {party} did not fail"))
    }

    /// The labels of what `party` sent, in order.
    fn sent(&self, party: u64) -> Vec<&str> {
        let packets = self.packets.iter().filter(|packet| packet.from == id(party));
        let mut labels: Vec<_> =
            packets.filter_map(|packet| packet.route().rsplit('/').next()).collect();
        labels.dedup();
        labels
    }

    /// `witness` names exactly `cheaters` for `reason`, and every other honest party fails and names
    /// either them or nobody.
    #[track_caller]
    fn assert_named(&self, witness: u64, cheaters: Parties, reason: &str) {
        let error = self.error(witness);
        assert!(
            error.culprits() == cheaters.as_slice() && error.to_string().contains(reason),
            "{reason}: {error}"
        );
        for &honest in self.results.keys().filter(|&&id| !cheaters.contains(id)) {
            let error = self.error(honest.get().into());
            assert!(
                error.culprits().iter().all(|&id| cheaters.contains(id)),
                "{reason}: party {honest}: {error}"
            );
        }
    }
}
