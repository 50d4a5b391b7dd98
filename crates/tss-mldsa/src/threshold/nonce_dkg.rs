//! The Shamir nonce DKG (the paper's algorithm 2), with contributions that are uniform in R_q^l.
//!
//! The sum u is no nonce but a one-time pad: the coordinator draws the true nonce itself. A profile
//! calls [`NonceDkg::run`], takes each [`NonceDkg::masked`] share to its coordinator, and then runs
//! the [`NonceDkg::check`], which shows that the degree is below T and that the coordinator has u.

use futures_util::future::try_join;
use tss_core::{Broadcast, Committee, Identity, Parties, PartyId, Result, Seed};

use super::{Dealings, Evaluations, LinearCheck, MaskSeeds, Package, SeedHashes, shamir};
use crate::ring::{Packed, Vector};

/// The public record of one batch of pads.
#[derive(Debug)]
pub struct NonceDkg {
    package: Package,
    count: usize,
    /// The commitments to all evaluations.
    pub dealings: Dealings,
    /// The hashes of all mask seeds.
    pub seed_hashes: SeedHashes,
}

/// One holder's secrets from one batch.
#[derive(Debug)]
pub struct NonceShares {
    /// Its share u_i of each pad, and then of each spare.
    pub values: Vector,
    /// What it received.
    pub evaluations: Evaluations,
    /// Its pairwise seeds.
    pub seeds: MaskSeeds,
}

impl NonceDkg {
    /// Deals `count` pads among `holders`. A coordinator listens, and gets no shares.
    pub async fn run(
        board: &impl Broadcast,
        package: &Package,
        holders: &Parties,
        count: usize,
    ) -> Result<(Self, Option<NonceShares>)> {
        package.committee().check_quorum(holders)?;
        let channel = board.channel();
        let dealers = Committee::new(package.committee().threshold(), holders.clone())?;
        let len = (count + LinearCheck::SPARES) * package.level().l();
        let contribution = holders
            .contains(channel.me())
            .then(|| Vector::uniform(&Seed::random(&mut channel.rng()), len));

        let dealing = Dealings::run(board, holders, &dealers, len, contribution);
        let ((dealings, mine), (seed_hashes, seeds)) =
            try_join(dealing, SeedHashes::agree(board, holders)).await?;
        let shares = mine.map(|(evaluations, values)| NonceShares { values, evaluations, seeds });
        Ok((Self { package: package.clone(), count, dealings, seed_hashes }, shares))
    }

    /// The polynomials in one holder's shares, spares included.
    pub fn polys(&self) -> usize {
        (self.count + LinearCheck::SPARES) * self.package.level().l()
    }

    /// U_i = λ_i·u_i + m_i, for the coordinator alone. These sum to u.
    pub fn masked(&self, holder: PartyId, values: &Vector, seeds: &MaskSeeds) -> Packed {
        let mut masked = shamir::additive(self.dealings.dealers(), holder, values);
        self.seed_hashes.add_mask(holder, seeds, &mut masked);
        Packed::new(&masked)
    }

    /// Tosses and confirms the coin. A coordinator calls this only once it has every U_i.
    pub async fn check(
        &self,
        board: &impl Broadcast,
        identity: Option<&Identity>,
    ) -> Result<LinearCheck> {
        let transcript = self.dealings.append_to(board.channel().transcript("nonce dkg"));
        let transcript = self.seed_hashes.append_to(transcript);
        let shape = (self.count, self.package.level().l());
        LinearCheck::agree(board, self.package.holders(), identity, transcript, shape).await
    }
}
