//! A request that awaits its answers, at one computation party.

use std::{fmt, sync::Arc, time::SystemTime};

use tss_core::{ByParty, Digest, Error, Parties, Result};
use tss_garble::Garbled;
use tss_mldsa::{
    ring::{Multiplier, Vector},
    threshold::SpentPads,
};
use tss_mldsa_mpc::computation::{KeyCheck, Turn, Turns};

use crate::{ComputerKey, Request, Response, pads::ComputerBatch, search::Search};

/// It holds half a pad and a garbled attempt, in memory only. After a restart, ask again.
pub struct Pending {
    request: Request,
    pub(crate) digest: Digest,
    index: usize,
    pub(crate) batch: Arc<ComputerBatch>,
    pad: SpentPads,
    /// Of the challenge that the signers answer.
    inverse: Multiplier,
    pub(crate) turns: Turns,
    /// The attempt that has that challenge.
    pub(crate) first: Option<(Turn<Garbled>, KeyCheck<Garbled>)>,
    pub(crate) answers: ByParty<(Response, Vector)>,
    /// Those whose responses the other party has had.
    pub(crate) shown: Parties,
    pub(crate) search: Search,
}

impl Pending {
    /// What to send to the signers. It is the same at both parties.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Who has answered here.
    pub fn answered(&self) -> Parties {
        self.request.signers().filter(|id| self.answers.contains_key(&id))
    }

    /// Takes a response that arrived at `now`. An error says why not, and changes nothing.
    pub fn accept(&mut self, response: &Response, now: SystemTime) -> Result<()> {
        self.request.question.check_open(now)?;
        let signer = response.signer();
        if response.question != self.digest {
            return Err(Error::invalid("this response answers another request"));
        }
        let keys = self.batch.keys.get(&signer).filter(|_| self.request.signers().contains(signer));
        let z_hat =
            keys.and_then(|keys| response.open(keys, self.index)?.unpack(self.pad.values().len()));
        let z_hat = z_hat.ok_or_else(|| {
            Error::invalid(format!("this is no valid response of party {signer}"))
        })?;
        if self.answers.contains_key(&signer) {
            return Err(Error::invalid(format!("party {signer} has answered already")));
        }
        self.answers.insert(signer, (response.clone(), z_hat));
        Ok(())
    }

    pub(crate) fn new(
        key: &ComputerKey,
        request: Request,
        (batch, pad): (Arc<ComputerBatch>, SpentPads),
        inverse: Multiplier,
        turns: Turns,
        first: (Turn<Garbled>, KeyCheck<Garbled>),
    ) -> Self {
        let (answers, shown) = Default::default();
        let (digest, index, search) = (
            request.question.digest(),
            key.computer.index(),
            Search::new(key.package.committee().threshold()),
        );
        Self {
            request,
            digest,
            index,
            batch,
            pad,
            inverse,
            turns,
            first: Some(first),
            answers,
            shown,
            search,
        }
    }

    /// This party's additive share of NTT(s1), if `z_hat` is u + c·s1.
    pub(crate) fn share(&self, z_hat: Vector) -> Vector {
        let mut share = if self.index == 0 { z_hat } else { Vector::zero(z_hat.len()) };
        share -= self.pad.values();
        self.inverse.times(&share)
    }
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({:.16}…, answered by {})", self.digest, self.answered())
    }
}
