//! The card's share of a key.

use crypto_bigint::{CtEq, U256};

use crate::{
    Fault, Lagrange, Point, Status,
    apdu::Command,
    field::{Field, Number},
    group::Group,
    lagrange::Signers,
};

/// The most parties, and the largest id: 12! fits a machine word.
pub const MAX_PARTIES: u8 = 12;

pub(crate) fn check_id(id: u8) -> Result<(), Status> {
    Status::BAD_ID.unless((1..=MAX_PARTIES).contains(&id))
}

pub(crate) struct Key {
    pub(crate) threshold: u8,
    pub(crate) parties: u8,
    pub(crate) id: u8,
    pub(crate) share: Number,
    pub(crate) group_key: Point,
    cache: Option<(Signers, Number)>,
}

impl Key {
    /// Reads and checks the arguments of SETUP.
    pub(crate) fn parse(group: Group<'_>, setup: Command<'_>) -> Result<Self, Status> {
        let Command { p1: threshold, p2: parties, data, .. } = setup;
        Status::TOO_MANY_PARTIES.unless(parties <= MAX_PARTIES)?;
        Status::BAD_THRESHOLD.unless((1..=parties).contains(&threshold))?;
        let (&id, rest) = data.split_first().ok_or(Status::WRONG_LENGTH)?;
        let (share, group_key) = rest.split_first_chunk().ok_or(Status::WRONG_LENGTH)?;
        Status::WRONG_LENGTH.unless(matches!(group_key.len(), 33 | 65))?;
        check_id(id)?;
        let share = group.scalars().decode(share).ok_or(Status::BAD_SHARE)?;
        Status::BAD_SHARE.unless(share.ct_ne(&U256::ZERO).to_bool())?;
        Ok(Self { threshold, parties, id, share, group_key: group.decode(group_key)?, cache: None })
    }

    /// λ times the share.
    pub(crate) fn weighted_share(
        &mut self,
        field: Field<'_>,
        lagrange: Lagrange,
        signers: Signers,
    ) -> Result<Number, Fault> {
        if let Some((_, weighted)) = self.cache.as_ref().filter(|(set, _)| *set == signers) {
            return Ok(weighted.clone());
        }
        let coefficient = lagrange.coefficient(field, self.id, signers)?;
        let weighted = field.multiply(&coefficient, &self.share)?;
        if lagrange == Lagrange::Cached {
            self.cache = Some((signers, weighted.clone()));
        }
        Ok(weighted)
    }
}
