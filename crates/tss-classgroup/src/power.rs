//! Products of powers, which share their squarings.

use std::cmp::Reverse;

use rug::{Integer, integer::Order::Lsf};
use zeroize::Zeroizing;

use crate::{Form, Table, accumulator::Domain, compose::Workspace, table::Shape};

/// One factor of a [`product`], made by [`Table::power`].
#[derive(Clone, Copy)]
pub struct Power<'a> {
    pub(crate) table: &'a Table,
    pub(crate) exponent: &'a Integer,
    pub(crate) bits: u32,
}

/// Multiplies `powers` together.
///
/// # Panics
/// If there are none, or they are of different groups.
pub fn product(powers: &[Power<'_>]) -> Form {
    let group = powers[0].table.base.group();
    assert!(powers.iter().all(|p| p.table.base.group() == group), "the groups differ");
    let is_alike = |power: &Power<'_>| power.table.base.group().conductor() == group.conductor();
    let tagged = powers.iter().all(is_alike).then(|| evaluate(powers, true)).flatten();
    tagged.unwrap_or_else(|| {
        let plain = |p: &Power<'_>| Table::build(&p.table.base, Shape::window(5), false);
        let tables: Vec<_> = powers.iter().map(plain).collect();
        let powers = powers.iter().zip(&tables).map(|(power, table)| Power { table, ..*power });
        evaluate(&Vec::from_iter(powers), false).expect("there is no tag to lose")
    })
}

/// Horner's rule, over the columns of all the combs.
fn evaluate(powers: &[Power<'_>], is_tagged: bool) -> Option<Form> {
    let recoded: Vec<_> = powers.iter().map(Recoded::new).collect();
    let mut columns: Vec<_> = recoded.iter().flat_map(Recoded::columns).collect();
    columns.sort_by_key(|column| Reverse(column.squarings));

    let group = powers[0].table.base.group();
    let domain = Domain::new(group, is_tagged);
    let mut result = domain.enter(&group.identity());
    let mut packed = Zeroizing::new(vec![0; domain.packed_words()]);
    Workspace::with(|work| {
        let mut due = columns[0].squarings;
        for Column { of, lowest, block, squarings } in columns {
            (squarings..due).for_each(|_| result.square(work));
            due = squarings;
            let (signs, is_inverted) = of.signs(lowest);
            of.table.entry(block, signs, &mut packed);
            result.multiply(work, &packed, is_inverted);
        }
        for Power { table, exponent, .. } in powers {
            table.low_power(exponent.is_odd(), &mut packed);
            result.multiply(work, &packed, false);
        }
    });
    result.leave()
}

/// The odd one of e − 1 and e − 2, as n digits ±1: the bits of 2ⁿ⁻¹ + ⌊e/2⌋ − 1.
struct Recoded<'a> {
    table: &'a Table,
    bits: Zeroizing<Vec<u64>>,
    /// How many blocks' worth of digits there are.
    spans: u32,
}

/// The digits that one entry stands for.
struct Column<'a> {
    of: &'a Recoded<'a>,
    lowest: u32,
    block: u32,
    /// How many squarings follow it.
    squarings: u32,
}

impl<'a> Recoded<'a> {
    fn new(&Power { table, exponent, bits }: &Power<'a>) -> Self {
        let span = table.shape.teeth * table.shape.stride;
        let spans = (bits + 1).max(2).div_ceil(span);
        let mut number = Integer::from(exponent >> 1) + (Integer::from(1) << (spans * span - 1));
        number -= 1;
        let mut bits = Zeroizing::new(vec![0; (spans * span).div_ceil(64) as usize]);
        number.write_digits(&mut bits, Lsf);
        crate::wipe(&mut number);
        Self { table, bits, spans }
    }

    fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        let Shape { teeth, stride, blocks } = self.table.shape;
        let column = move |span: u32, offset| {
            let (block, lowest) = (span % blocks, span * teeth * stride + offset);
            Column { of: self, lowest, block, squarings: lowest - block * teeth * stride }
        };
        (0..self.spans).flat_map(move |span| (0..stride).map(move |offset| column(span, offset)))
    }

    /// The entry for a column, and whether its top digit is −1, which inverts all.
    fn signs(&self, lowest: u32) -> (usize, bool) {
        let Shape { teeth, stride, .. } = self.table.shape;
        let bit = |tooth: u32| {
            let at = lowest + tooth * stride;
            (self.bits[at as usize / 64] >> (at % 64) & 1) as usize
        };
        let flip = bit(teeth - 1) ^ 1;
        ((0..teeth - 1).map(|tooth| (bit(tooth) ^ flip) << tooth).sum(), flip == 1)
    }
}
