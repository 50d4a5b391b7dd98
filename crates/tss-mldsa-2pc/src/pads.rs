//! One-time pads: the nonce DKG among the signers, whose sum the computation parties hold in two halves.
//!
//! The computation parties' halves live in memory only. Each batch comes with the keys that protect its requests and responses.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde::{Deserialize, Serialize};
use tss_core::{
    ByParty, Bytes, Channel, Digest, Error, Parties, Party, PartyId, Result, Seed, Session,
    codec::{Format, List},
};
use tss_mldsa::{
    ring::{Packed, Term, Vector},
    threshold::{LinearCheck, NonceDkg, NonceShares, Package, Pads},
};

use crate::{Computer, ComputerKey, SignerKey, roles::Pair};

/// The most pads that one call makes. A signature takes one, and a key keeps its newest 64 batches.
pub const MAX_PADS: usize = 256;

const MAX_BATCHES: usize = 64;

const FORMAT: Format = Format { name: "tss ML-DSA pads", version: 1 };

/// The sharing, the signer, and its batches.
pub(crate) type Stored = (Digest, PartyId, List<StoredBatch, MAX_BATCHES>);
type StoredBatch = (Digest, List<Packed, MAX_PADS>, [Keys; 2]);

/// What one signer shares with one computation party.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Keys {
    /// Both computation parties have this one.
    pub(crate) cipher: Seed,
    pub(crate) tags: Seed,
}

/// The first computation party's half of a secret is a seed, and the second's is the rest.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Half {
    Seed(Seed),
    Rest(Packed),
}

impl Half {
    pub(crate) fn split(channel: &Channel, mut secret: Vector) -> [Self; 2] {
        channel.fault_point("secret to split", &mut secret);
        let seed = Seed::random(&mut channel.rng());
        secret.add_terms(&[Term::MinusUniform(seed.clone())]).expect("a seed cannot be malformed");
        [Self::Seed(seed), Self::Rest(Packed::new(&secret))]
    }

    pub(crate) fn add_to(&self, sum: &mut Vector, from: PartyId) -> Result<()> {
        let term = match self {
            Self::Seed(seed) => Term::PlusUniform(seed.clone()),
            Self::Rest(rest) => Term::Plus(rest),
        };
        sum.add_terms(&[term]).map_err(|_| Error::malformed(from))
    }
}

/// From a signer to a computation party.
pub(crate) type Parcel = (Half, Keys);

pub(crate) struct SignerBatch {
    pub(crate) pads: Pads,
    pub(crate) keys: [Keys; 2],
}

pub(crate) struct ComputerBatch {
    pub(crate) pads: Pads,
    pub(crate) keys: ByParty<Keys>,
    /// Those who are not known to have lost it.
    holders: Mutex<Parties>,
}

impl ComputerBatch {
    /// How many of `asked` can answer under these pads.
    fn overlap(&self, asked: &Parties) -> usize {
        lock(&self.holders).filter(|id| asked.contains(id)).len()
    }
}

/// The batches of one key, the oldest first.
pub(crate) struct Pool<B>(Mutex<VecDeque<(Digest, Arc<B>)>>);

impl<B> Pool<B> {
    fn add(&self, id: Digest, batch: B) {
        let mut batches = lock(&self.0);
        batches.push_back((id, Arc::new(batch)));
        if batches.len() > MAX_BATCHES {
            batches.pop_front();
        }
    }

    pub(crate) fn all(&self) -> Vec<Arc<B>> {
        lock(&self.0).iter().map(|(_, batch)| batch.clone()).collect()
    }

    pub(crate) fn find(&self, id: Digest) -> Option<Arc<B>> {
        lock(&self.0).iter().find(|(its, _)| *its == id).map(|(_, batch)| batch.clone())
    }

    pub(crate) fn discard(&self, id: Digest) {
        lock(&self.0).retain(|(its, _)| *its != id);
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl<B> Default for Pool<B> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SignerKey {
    /// Makes `count` pads that any threshold of `holders` can answer under later. They and the
    /// computation parties must all be up for this, and need never be again.
    pub fn make_pads(
        &self,
        session: Session,
        holders: &Parties,
        count: usize,
    ) -> Result<Party<()>> {
        let ((session, parties), key) =
            (terms(session, self.package(), &self.signer.pair, holders, count)?, self.clone());
        session.start("2pc pads", key.signer.id, &parties, |channel| async move {
            key.make_batch(&channel, count).await
        })
    }

    /// An upper bound on the pads that are left, since others may have answered under some.
    pub fn pads(&self) -> usize {
        self.pads.all().iter().map(|batch| batch.pads.remaining()).sum()
    }

    /// The unspent pads, for a machine that is switched off between answers. **They are secret, and not
    /// encrypted.** An old copy does no harm: no honest computation party asks twice under one pad.
    pub fn pads_to_bytes(&self) -> Bytes {
        let stored = |batch: &Arc<SignerBatch>| {
            (batch.pads.batch(), batch.pads.to_packed(), batch.keys.clone())
        };
        FORMAT.encode(&(
            self.package().digest(),
            self.signer.id,
            Vec::from_iter(self.pads.all().iter().map(stored)),
        ))
    }

    /// Takes up what [`SignerKey::pads_to_bytes`] wrote, beside the pads that are here.
    pub fn load_pads(&self, bytes: &[u8]) -> Result<()> {
        let (sharing, id, batches): Stored = FORMAT.decode(bytes)?;
        if (sharing, id) != (self.package().digest(), self.signer.id) {
            return Err(Error::invalid("these pads are for another key, epoch or signer"));
        }
        let read = |(batch, packed, keys): StoredBatch| {
            Some(SignerBatch {
                pads: Pads::from_packed(batch, self.package().level(), &packed)?,
                keys,
            })
        };
        let batches: Option<Vec<_>> = batches.0.into_iter().map(read).collect();
        for batch in batches.ok_or(Error::invalid("these pads are malformed"))? {
            if self.pads.find(batch.pads.batch()).is_none() {
                self.pads.add(batch.pads.batch(), batch);
            }
        }
        Ok(())
    }

    pub(crate) async fn make_batch(&self, channel: &Channel, count: usize) -> Result<()> {
        let (pair, mut rng) = (&self.signer.pair, channel.rng());
        let holders = channel.parties().filter(|id| !pair.0.contains(id));
        let (dkg, shares) = NonceDkg::run(channel, self.package(), &holders, count).await?;
        let NonceShares { values, seeds, .. } = shares.expect("a holder gets shares");
        let masked = dkg
            .masked(channel.me(), &values, &seeds)
            .unpack(values.len())
            .expect("it was just packed");
        let cipher = Seed::random(&mut rng);
        let keys = [(); 2].map(|()| Keys { cipher: cipher.clone(), tags: Seed::random(&mut rng) });
        for ((id, half), keys) in pair.0.iter().zip(Half::split(channel, masked)).zip(&keys) {
            channel.send("parcel", id, &(half, keys))?;
        }

        let check = dkg.check(channel, Some(&self.signer.identity)).await?;
        let (values, combinations) = check.open(values);
        // A request may overtake the word that the check passed. An honest party asks under no other pads.
        self.pads.add(
            check.id(),
            SignerBatch { pads: Pads::new(check.id(), self.package().level(), values), keys },
        );
        pair.0.iter().try_for_each(|id| channel.send("combinations", id, &combinations))?;
        channel
            .receive_all::<()>("passed", &pair.0)
            .await
            .map(drop)
            .inspect_err(|_| self.pads.discard(check.id()))
    }
}

impl ComputerKey {
    /// A computation party's side of [`SignerKey::make_pads`].
    pub fn make_pads(
        &self,
        session: Session,
        holders: &Parties,
        count: usize,
    ) -> Result<Party<()>> {
        self.make_pads_and_attempts(session, holders, count, 0)
    }

    /// How many pads a threshold of `signers` can answer under.
    pub fn pads(&self, signers: &Parties) -> usize {
        self.usable(signers).iter().map(|batch| batch.pads.remaining()).sum()
    }

    pub(crate) fn make_pads_and_attempts(
        &self,
        session: Session,
        holders: &Parties,
        count: usize,
        attempts: usize,
    ) -> Result<Party<()>> {
        let ((session, parties), key) =
            (terms(session, &self.package, &self.computer.pair, holders, count)?, self.clone());
        session.start("2pc pads", key.computer.id, &parties, |channel| async move {
            key.make_batch(&channel, count).await?;
            key.garble(&key.computer.pair.apart(&channel)?, attempts).await
        })
    }

    /// Notes that `signer` has no pad of the batch `asked`. If it once had, it has restarted, and lost
    /// all older ones too.
    pub(crate) fn forget(&self, signer: PartyId, asked: &ComputerBatch) {
        if asked.overlap(&signer.into()) > 0 {
            let batches = self.pads.all();
            for batch in
                batches.iter().rev().skip_while(|batch| batch.pads.batch() != asked.pads.batch())
            {
                let mut holders = lock(&batch.holders);
                *holders = holders.without(signer);
            }
        }
    }

    /// The batches that enough of `asked` have: those that most have come first, and then the newest,
    /// which a restart is least likely to have lost.
    pub(crate) fn usable(&self, asked: &Parties) -> Vec<Arc<ComputerBatch>> {
        let mut batches = self.pads.all();
        batches.reverse();
        batches.retain(|batch| batch.overlap(asked) >= self.package.committee().threshold());
        batches.sort_by_cached_key(|batch| std::cmp::Reverse(batch.overlap(asked)));
        batches
    }

    pub(crate) async fn make_batch(&self, channel: &Channel, count: usize) -> Result<()> {
        let (Computer { pair, .. }, other) = (&self.computer, self.computer.other());
        let holders = channel.parties().filter(|id| !pair.0.contains(id));
        let (dkg, _) = NonceDkg::run(channel, &self.package, &holders, count).await?;
        let mut half = Vector::zero(dkg.polys());
        let add = |from, (part, keys): Parcel| part.add_to(&mut half, from).map(|()| keys);
        let keys = channel.receive_quorum("parcel", &holders, holders.len(), add).await?;

        let check = dkg.check(channel, None).await?;
        let (half, mine) = check.open(half);
        channel.send("combinations", other, &mine)?;
        let mut opened =
            channel.receive_all::<Packed>("combinations", &holders.union(&other.into())?).await?;
        let (theirs, mut sum) = (
            opened.remove(&other).expect("it was heard"),
            Vector::zero(LinearCheck::SPARES * self.package.level().l()),
        );
        sum.add_terms(&[Term::Plus(&mine), Term::Plus(&theirs)])
            .map_err(|_| Error::malformed(other))?;
        if !LinearCheck::opens_to(&opened, &sum, self.package.committee().threshold()) {
            return Err(Error::Unattributed("the pads were not dealt or sent rightly"));
        }

        // The first files it last, so that it asks under no pad that the second lacks.
        let mut told = holders.clone();
        if self.computer.index() == 0 {
            channel.receive::<()>("passed", other).await?;
        } else {
            told = told.union(&other.into())?;
        }
        let pads = Pads::new(check.id(), self.package.level(), half);
        self.pads.add(check.id(), ComputerBatch { pads, keys, holders: holders.into() });
        told.iter().try_for_each(|id| channel.send("passed", id, &()))
    }
}

fn terms(
    session: Session,
    package: &Package,
    pair: &Pair,
    holders: &Parties,
    count: usize,
) -> Result<(Session, Parties)> {
    package.committee().check_quorum(holders)?;
    if !(1..=MAX_PADS).contains(&count) {
        return Err(Error::misuse(format!("a batch has 1 to {MAX_PADS} pads, not {count}")));
    }
    pair.with(package.bind(session).bind("number of pads", &(count as u64)), holders)
}
