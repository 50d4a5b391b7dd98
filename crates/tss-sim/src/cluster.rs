//! All the machines of one deployment of a scheme, in one process.

use std::sync::Arc;

use cpu_time::ThreadTime;
use tss_core::{
    ByParty, Committee, Effect, Error, Identity, Parties, Party, PartyId, Result, Rng, Roster,
    Seat, Session, SessionId, Store, StoredShare, Transcript,
    rand_core::Rng as _,
    scheme::{Handover, Key, Message, PublicKey, Scheme},
    seeded_rng,
};

use crate::{Conditions, Network, Outcome, Report};

/// One operation on a key.
#[derive(Clone, Debug)]
pub enum Job {
    /// Make a key for this committee.
    Keygen(Committee),
    /// These holders work ahead for this many signatures.
    Presign(Parties, usize),
    /// These holders work ahead for this many signatures by those signers.
    Reserve(Parties, Parties, usize),
    /// These holders sign.
    Sign(Parties, Message),
    /// Replace all shares.
    Refresh,
    /// Move the key.
    Reshare(Handover),
    /// These holders give that one its share again.
    Repair(Parties, PartyId),
}

impl Job {
    /// The work ahead, among such of `holders` as it takes, for `count` signatures by `signers`.
    pub fn ahead(scheme: &dyn Scheme, holders: &Parties, signers: &Parties, count: usize) -> Self {
        Self::Reserve(scheme.presigners(holders, signers).clone(), signers.clone(), count)
    }
}

/// What one party has at the end of a [`Job`].
pub enum Output {
    /// Its part of a new key or epoch.
    Key(Box<dyn Key>),
    /// The signature.
    Signature(Vec<u8>),
    /// It presigned, helped in a repair, or left the committee.
    Nothing,
}

/// The holders and helpers of one key, each with its own identity, state and store.
pub struct Cluster<'a> {
    scheme: &'a dyn Scheme,
    seed: u64,
    rng: Rng,
    roster: Arc<Roster>,
    keys: ByParty<Box<dyn Key>>,
    network: Network,
    report: Report,
}

impl<'a> Cluster<'a> {
    /// Machines for `holders` and for the scheme's helpers, which take the lowest ids left.
    pub fn new(scheme: &'a dyn Scheme, holders: &Parties, seed: u64) -> Result<Self> {
        let helpers = (1..).map_while(|n| PartyId::new(n).ok()).filter(|&id| !holders.contains(id));
        let helpers = Parties::new(helpers.take(scheme.helpers().len()))?;
        let roster =
            Roster { helpers: helpers.clone(), trusts_unattested: true, ..Roster::default() };
        let roster = Arc::new(roster);
        let (keys, network, report) = Default::default();
        let mut cluster =
            Self { scheme, seed, rng: seeded_rng(seed), roster, keys, network, report };
        cluster.enrol(&holders.union(&helpers)?);
        Ok(cluster)
    }

    /// A cluster that has made a key.
    pub fn generate(scheme: &'a dyn Scheme, committee: &Committee, seed: u64) -> Result<Self> {
        scheme.check_committee(committee)?;
        let mut cluster = Self::new(scheme, committee.holders(), seed)?;
        cluster.run(&Job::Keygen(committee.clone()))?;
        Ok(cluster)
    }

    /// Adds machines to the roster, so that a reshare can reach them.
    pub fn enrol(&mut self, parties: &Parties) {
        let public = |id| Some((id, self.scheme.public_identity(&self.seat(id).identity)?));
        let identities: Vec<_> = parties.iter().filter_map(public).collect();
        Arc::make_mut(&mut self.roster).identities.extend(identities);
    }

    /// The machine `id`.
    pub fn seat(&self, id: PartyId) -> Seat {
        let identity = Transcript::new("simulated identity").field("seat", &(self.seed, id)).seed();
        Seat { id, identity: Identity(identity), roster: self.roster.clone() }
    }

    /// The helpers' ids.
    pub fn helpers(&self) -> &Parties {
        &self.roster.helpers
    }

    /// What `id` has of the key.
    pub fn key(&self, id: PartyId) -> Option<&dyn Key> {
        self.keys.get(&id).map(Box::as_ref)
    }

    /// The ordinary public key.
    ///
    /// # Panics
    /// If no key was made.
    pub fn public_key(&self) -> &dyn PublicKey {
        self.any_key().expect("the cluster has a key").public_key()
    }

    /// About how many signatures by `signers` the work is done for.
    pub fn presigned(&self, signers: &Parties) -> usize {
        let keys = signers.iter().chain(self.helpers()).filter_map(|id| self.key(id));
        keys.map(|key| key.presigned(signers)).min().unwrap_or(0)
    }

    /// The network, and with it every party's store.
    pub fn network(&mut self) -> &mut Network {
        &mut self.network
    }

    /// The cost of the last job.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Signs `message` by `signers`. If they are too few to do that alone, all holders work ahead first.
    pub fn sign(&mut self, signers: &Parties, message: &Message) -> Result<Vec<u8>> {
        let committee = self.any_key()?.committee();
        if !self.scheme.signs_afresh(committee, signers) && self.presigned(signers) == 0 {
            self.run(&Job::ahead(self.scheme, committee.holders(), signers, 1))?;
        }
        let signature = self.run(&Job::Sign(signers.clone(), message.clone()))?;
        signature.ok_or(Error::misuse("no party returned a signature"))
    }

    /// Runs `job` on a perfect network, and takes up any new keys. Returns any signature.
    pub fn run(&mut self, job: &Job) -> Result<Option<Vec<u8>>> {
        self.run_and_keep(Conditions::new(), job)
    }

    /// As [`run`](Cluster::run), under `conditions`.
    pub fn run_and_keep(
        &mut self,
        conditions: Conditions<'_>,
        job: &Job,
    ) -> Result<Option<Vec<u8>>> {
        let outputs = self.run_under(conditions, job)?.outputs()?;
        if matches!(job, Job::Keygen(_) | Job::Refresh | Job::Reshare(_)) {
            self.keys.clear();
        }
        let mut signature = None;
        for (id, output) in outputs {
            match output {
                Output::Key(key) => drop(self.keys.insert(id, key)),
                Output::Signature(bytes) => signature = Some(bytes),
                Output::Nothing => {}
            }
        }
        Ok(signature)
    }

    /// Runs `job`, and leaves any new keys to the caller.
    pub fn run_under(&mut self, conditions: Conditions<'_>, job: &Job) -> Result<Outcome<Output>> {
        let (session, mut parties) = (SessionId::random(&mut self.rng), Vec::new());
        let mut setting_up = ByParty::new();
        for id in &self.participants(job)? {
            let (start, seed) = (ThreadTime::now(), self.rng.next_u64());
            parties.push(self.party(id, Session::new(session, &mut seeded_rng(seed)), job)?);
            setting_up.insert(id, start.elapsed());
        }
        let mut outcome = self.network.run_under(conditions, parties);
        outcome.report.parties.iter_mut().for_each(|(id, usage)| usage.cpu += setting_up[id]);
        self.report = outcome.report.clone();
        Ok(outcome)
    }

    /// Everyone who takes part in `job`.
    pub fn participants(&self, job: &Job) -> Result<Parties> {
        self.helpers().union(&match job {
            Job::Keygen(committee) => committee.holders().clone(),
            Job::Presign(holders, _) | Job::Reserve(holders, ..) | Job::Sign(holders, _) => {
                holders.clone()
            }
            Job::Refresh => self.any_key()?.committee().holders().clone(),
            Job::Reshare(handover) => handover.from.union(handover.to.holders())?,
            Job::Repair(from, lost) => from.union(&(*lost).into())?,
        })
    }

    /// The side of machine `id` in `job`.
    pub fn party(&self, id: PartyId, session: Session, job: &Job) -> Result<Party<Output>> {
        let seat = self.seat(id);
        Ok(match (job, self.key(id)) {
            (Job::Keygen(committee), _) => {
                self.scheme.keygen(session, &seat, committee)?.map(Output::Key)
            }
            (Job::Presign(holders, count), Some(key)) => {
                key.presign(session, holders, *count)?.map(|()| Output::Nothing)
            }
            (Job::Reserve(holders, signers, count), Some(key)) => {
                key.reserve(session, holders, signers, *count)?.map(|()| Output::Nothing)
            }
            (Job::Sign(signers, message), Some(key)) => {
                key.sign(session, signers, message)?.map(Output::Signature)
            }
            (Job::Refresh, Some(key)) => key.refresh(session)?.map(Output::Key),
            (Job::Reshare(handover), Some(key)) => {
                let party = key.reshare(session, &self.roster, handover)?;
                party.map(|key| key.map_or(Output::Nothing, Output::Key))
            }
            (Job::Reshare(handover), None) => {
                let package = self.any_key()?.package();
                self.scheme.join(session, &seat, &package, handover)?.map(Output::Key)
            }
            (Job::Repair(from, lost), _) if id == *lost => {
                let package = self.any_key()?.package();
                self.scheme.recover(session, &seat, &package, from)?.map(Output::Key)
            }
            (Job::Repair(from, lost), Some(key)) => {
                key.repair(session, from, *lost)?.map(|()| Output::Nothing)
            }
            (_, None) => return Err(Error::misuse(format!("party {id} does not have the key"))),
        })
    }

    /// New machines that start from these holders' stored shares, and have nothing else.
    pub fn restarted(&self, shares: &ByParty<StoredShare>) -> Result<Self> {
        let (keys, network, report) = Default::default();
        let (scheme, seed, roster) = (self.scheme, self.seed, self.roster.clone());
        let mut cluster =
            Self { scheme, seed, rng: seeded_rng(!seed), roster, keys, network, report };
        for (&id, share) in shares {
            cluster.keys.insert(id, scheme.load(&self.seat(id), &share.bytes)?);
            cluster.network.store(id).apply(Effect::Keep(share.clone()))?;
        }
        if let Ok(package) = cluster.any_key().map(Key::package) {
            for id in self.helpers() {
                cluster.keys.insert(id, scheme.load(&self.seat(id), &package)?);
            }
        }
        Ok(cluster)
    }

    /// Each current holder's newest stored share.
    pub fn stored(&self) -> ByParty<StoredShare> {
        self.keys.keys().filter_map(|&id| Some((id, self.network.shares(id).pop()?))).collect()
    }

    fn any_key(&self) -> Result<&dyn Key> {
        self.keys.values().next().map(Box::as_ref).ok_or(Error::misuse("there is no key yet"))
    }
}
