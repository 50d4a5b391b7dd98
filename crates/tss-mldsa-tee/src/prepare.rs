//! The offline phase: the nonce DKG, in batches, with the enclave as its coordinator.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tss_core::{Channel, Error, Parties, Party, PartyId, Result, Session};
use tss_mldsa::{
    ring::{Packed, Term, Vector},
    threshold::{LinearCheck, NonceDkg, NonceShares, Package, Pads},
};

use crate::{
    EnclaveKey, MAX_PADS, SignerKey,
    blame::{self, Record},
    link::{Link, Links},
    pool::{Admission, EnclaveBatch, SignerBatch},
    relay::{Hub, Spoke},
    roles::with_coordinator,
};

/// The end of one batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Admitted(Admission),
    Blame,
}

impl SignerKey {
    /// Makes `count` pads that any threshold of `holders` can sign with later, in one round trip.
    /// A signature uses about seven.
    ///
    /// This is optional: [`sign`](Self::sign) makes its own pads when there are none.
    pub fn prepare(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        let (key, Plan { session, parties, batches }) = (
            self.clone(),
            Plan::new(session, self.package(), holders, self.signer.coordinator, count)?,
        );
        session.start("prepare", self.signer.id, &parties, |channel| async move {
            let link = key.signer.link(&channel).await?;
            for (index, count) in (0..).zip(batches) {
                key.make_batch(&channel.child("batch", index), &link, count).await?;
            }
            Ok(())
        })
    }

    pub(crate) async fn make_batch(
        &self,
        channel: &Channel,
        link: &Link,
        count: usize,
    ) -> Result<Arc<SignerBatch>> {
        let (board, holders) = (Spoke(channel, link), channel.parties().without(link.peer));
        let (dkg, shares) = NonceDkg::run(&board, self.package(), &holders, count).await?;
        let NonceShares { values, evaluations, seeds } = shares.expect("a holder gets shares");
        link.send(channel, "masked", dkg.masked(channel.me(), &values, &seeds))?;

        let check = dkg.check(&board, Some(&self.signer.identity)).await?;
        let (values, combinations) = check.open(values);

        let pads = Pads::new(check.id(), self.package().level(), values);
        let batch =
            Arc::new(SignerBatch { pads, link: link.for_batch(check.id()), evaluations, seeds });
        self.pool.expect(&batch);
        link.send(channel, "combinations", combinations)?;
        match link.receive(channel, "outcome").await? {
            Outcome::Admitted(admission) => self.pool.admit(batch.clone(), admission),
            Outcome::Blame => return Err(blame::answer(channel, &batch, None).await),
        }
        Ok(batch)
    }
}

impl EnclaveKey {
    /// The coordinator's side of [`SignerKey::prepare`].
    pub fn prepare(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        let (key, Plan { session, parties, batches }) =
            (self.clone(), Plan::new(session, &self.package, holders, self.enclave.id, count)?);
        session.start("prepare", self.enclave.id, &parties, |channel| async move {
            let held = key.pads(&Parties::default());
            if held + count > MAX_PADS {
                let reason = format!("the pool has {held} pads, and holds at most {MAX_PADS}");
                return Err(Error::misuse(reason));
            }
            let links = key.enclave.link(&channel, |id| key.package.holders().identity(id)).await?;
            for (index, count) in (0..).zip(batches) {
                key.make_batch(&channel.child("batch", index), &links, count, |_| ()).await?;
            }
            Ok(())
        })
    }

    /// `reserve` sees the batch before any other session can draw from it.
    pub(crate) async fn make_batch<T>(
        &self,
        channel: &Channel,
        links: &Links,
        count: usize,
        reserve: impl FnOnce(&Arc<EnclaveBatch>) -> T,
    ) -> Result<T> {
        let (board, holders) = (Hub(channel, links), channel.peers());
        let (dkg, _) = NonceDkg::run(&board, &self.package, &holders, count).await?;
        let mut sums = Vector::zero(dkg.polys());
        let add = |from, masked: Packed| {
            let malformed = |_| Error::fault(from, "its masked share is malformed");
            sums.add_terms(&[Term::Plus(&masked)]).map_err(malformed)?;
            Ok(blame::fingerprint(&masked))
        };
        let masked = links.receive_all(channel, "masked", &holders, add).await?;

        let check = dkg.check(&board, None).await?;
        let opened = links.receive_all(channel, "combinations", &holders, |_, c| Ok(c)).await?;
        let pads = check.verify(&opened, sums, self.package.committee().threshold());
        let combinations =
            opened.iter().map(|(&id, opened)| (id, blame::fingerprint(opened))).collect();
        let batch_links = links.for_batch(check.id());
        let record = Record { dkg, check, masked, combinations };
        let Some(values) = pads else {
            links.send_all(channel, "outcome", &Outcome::Blame)?;
            return Err(blame::judge(channel, &batch_links, &record, None).await);
        };

        let pads = Pads::new(record.check.id(), self.package.level(), values);
        let batch = Arc::new(EnclaveBatch { pads, links: batch_links, record });
        let reserved = reserve(&batch);
        let admission = self.pool.admit(batch, &mut channel.rng());
        links.send_all(channel, "outcome", &Outcome::Admitted(admission))?;
        Ok(reserved)
    }
}

/// What both sides work out from the arguments of `prepare`.
struct Plan {
    session: Session,
    parties: Parties,
    /// The pads in each batch.
    batches: Vec<usize>,
}

impl Plan {
    fn new(
        session: Session,
        package: &Package,
        holders: &Parties,
        coordinator: PartyId,
        count: usize,
    ) -> Result<Self> {
        package.committee().check_quorum(holders)?;
        if !(1..=MAX_PADS).contains(&count) {
            return Err(Error::misuse(format!("prepare makes 1 to {MAX_PADS} pads, not {count}")));
        }
        let batches = count.div_ceil(largest_batch(package, holders.len()));
        Ok(Self {
            session: package.bind(session).bind("number of pads", &(count as u64)),
            parties: with_coordinator(holders, coordinator)?,
            batches: Vec::from_fn(batches, |index| (count + index) / batches),
        })
    }
}

/// Larger batches spread the signatures and spares further, but in blame each holder must open all
/// that it received in one message, and the enclave must hold them all.
pub(crate) fn largest_batch(package: &Package, holders: usize) -> usize {
    const ONE_OPENING: usize = 16 << 20;
    const ALL_OPENINGS: usize = 512 << 20;

    let unseeded = holders - package.committee().threshold() + 1;
    let per_pad = unseeded * package.level().l() * Packed::POLY_LEN;
    let fitting = ONE_OPENING.min(ALL_OPENINGS / holders) / per_pad;
    fitting.saturating_sub(LinearCheck::SPARES).clamp(4, 256)
}
