//! The Lagrange coefficient λ = ∏ j/(j − i), over the other signers j.

use crypto_bigint::U256;

use crate::{
    Fault, MAX_PARTIES,
    field::{Field, Number},
};

/// How a card finds its Lagrange coefficient.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lagrange {
    /// With two modular products for each other signer.
    Modular,
    /// In machine words, which hold 12!, and then one modular division.
    #[default]
    Words,
    /// As [`Lagrange::Words`], and it keeps λ times its share until the signers change.
    Cached,
}

/// A set of ids, with a bit for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Signers(u16);

impl Signers {
    /// The ids are in `1..=MAX_PARTIES`.
    pub(crate) fn new(ids: impl IntoIterator<Item = u8>) -> Self {
        Self(ids.into_iter().fold(0, |bits, id| bits | 1 << id))
    }

    pub(crate) fn contains(self, id: u8) -> bool {
        self.0 >> id & 1 == 1
    }
}

impl Lagrange {
    pub(crate) fn coefficient(
        self,
        field: Field<'_>,
        me: u8,
        signers: Signers,
    ) -> Result<Number, Fault> {
        let others = || (1..=MAX_PARTIES).filter(move |&id| id != me && signers.contains(id));
        let numerator = self.product(field, others())?;
        let denominator = self.product(field, others().map(|id| id.abs_diff(me)))?;
        let magnitude = field.divide(&numerator, &denominator)?;
        let is_negative = others().filter(|&id| id < me).count() % 2 == 1;
        Ok(if is_negative { field.negate(&magnitude) } else { magnitude })
    }

    fn product(
        self,
        field: Field<'_>,
        mut factors: impl Iterator<Item = u8>,
    ) -> Result<Number, Fault> {
        match self {
            Self::Modular => factors.try_fold(Number::new(U256::ONE), |product, factor| {
                field.multiply(&product, &U256::from_u8(factor))
            }),
            Self::Words | Self::Cached => {
                Ok(U256::from_u32(factors.map(u32::from).product()).into())
            }
        }
    }
}
