//! A signer's answers to one coordinator.

use tss_core::{Bytes, Error, PartyId, Result};

use super::{Answer, Run};
use crate::{CommitmentList, Signature, Suite};

impl<S: Suite> Run<'_, S> {
    /// Ends only on an error.
    pub(super) async fn serve(self, coordinator: PartyId) -> Result<Signature<S>> {
        let (roast, rng) = (self.roast, &mut self.channel.rng());
        let cosigner = roast.cosigner()?;
        let mut fresh = cosigner.pledge(rng)?;
        self.channel.send("commitment", coordinator, fresh.commitment())?;

        // Each other signer holds up at most two attempts: one for lost nonces, and one for good.
        for turn in 0..=2 * self.signers.len() as u64 {
            let channel = self.turn(coordinator, turn);
            let request: Bytes = channel.receive("request", coordinator).await?;
            let bad_list = || Error::fault(coordinator, "it sent a bad list of commitments");
            let list = CommitmentList::from_bytes_with(&request, fresh.commitment()).ok();
            let list = list.filter(|list| list.0.keys().all(|&id| self.signers.contains(id)));
            let round = list.and_then(|list| roast.group.round(list, self.message).ok());
            let round = round.ok_or_else(bad_list)?;
            let listed = round.list().0.get(&roast.me).ok_or_else(bad_list)?;

            let mut share = if listed == fresh.commitment() {
                // A device may hold one pair of nonces, so it answers before it commits again.
                let share = fresh.respond(&round)?;
                fresh = cosigner.pledge(rng)?;
                Some(share)
            } else if turn > 0 {
                return Err(bad_list());
            } else if let Some((pledge, spending)) = roast.stock.take_pledge(coordinator, listed) {
                channel.persist(spending).await;
                Some(pledge.respond(&round)?)
            } else {
                None
            };
            channel.fault_point("share", &mut share);
            let answer: Answer<S> = (share, *fresh.commitment());
            channel.send("answer", coordinator, &answer)?;
        }
        Err(Error::fault(coordinator, "it started more attempts than any run needs"))
    }
}
