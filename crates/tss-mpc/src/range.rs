//! Whether shared numbers are all small, in six rounds.
//!
//! The parties open m = x + r for an edaBit r. With a = m − B + 1 and b = m + B mod q, |x| < B exactly
//! when [r < a] ⊕ [r < b] ⊕ [a > b]. Tables of r's digits make each digit's comparison local, and a tree
//! of three layers joins them.

use std::{fmt, ops::BitXor, sync::LazyLock};

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use tss_core::{Channel, Result};

use crate::{
    Bits, Engine, Evaluator, Factory, Lane, Numbers,
    circuit::{Circuit, Gates},
    modular::{self, BITS, MODULUS},
    zero_test::{self, ZeroTest},
};

const DIGIT_BITS: usize = 3;
const DIGITS: usize = BITS.div_ceil(DIGIT_BITS);

/// [digit < v] for v from 1 to 7. The top digit has fewer.
const ENTRIES: usize = (1 << DIGIT_BITS) - 1;

static TABLES: LazyLock<Circuit> = LazyLock::new(|| Circuit::new(BITS, tables));
static COMPARISON: LazyLock<Circuit> =
    LazyLock::new(|| Circuit::new(2 * (2 * DIGITS - 1), comparison));

/// All that one check needs. Running it uses it up.
pub struct RangeCheck<E> {
    masks: Numbers,
    tables: Vec<Bits>,
    comparison: E,
    zero_test: ZeroTest,
}

impl Factory {
    /// A check for each of these numbers of `lanes`. Together they are one conversion.
    pub async fn range_checks<E: Evaluator>(
        &mut self,
        lanes: &[usize],
    ) -> Result<Vec<RangeCheck<E>>> {
        let (masks, mut bits) = self.edabits(lanes.iter().sum()).await?;
        self.next_channel("masks").fault_point("mask bits", &mut bits);
        let tables = self.evaluate(&TABLES, bits).await?;
        let (mut checks, mut first) = (Vec::new(), 0);
        for (&lanes, zero_test) in lanes.iter().zip(ZeroTest::prepare(self, lanes.len()).await?) {
            checks.push(RangeCheck {
                masks: masks.slice(first..first + lanes),
                tables: tables.iter().map(|entry| entry.slice(first..first + lanes)).collect(),
                comparison: E::prepare(self, &COMPARISON, lanes).await?,
                zero_test,
            });
            first += lanes;
        }
        Ok(checks)
    }
}

impl<E: Evaluator> RangeCheck<E> {
    /// Whether each of `values`, centred, is smaller in size than its bound. It opens that one bit, and
    /// otherwise only fresh masks.
    ///
    /// # Panics
    /// Unless there is a value, and a bound from 1 to q/2, for each lane.
    pub async fn all_within(
        self,
        engine: &Engine,
        channel: &Channel,
        values: &Numbers,
        bounds: &[u32],
    ) -> Result<bool> {
        let Self { mut masks, tables, comparison, zero_test } = self;
        let lanes = masks.lanes();
        assert!(
            bounds.len() == lanes && bounds.iter().all(|bound| (1..=MODULUS / 2).contains(bound)),
            "bad bounds"
        );
        masks += values;
        channel.fault_point("masked values", &mut masks);
        let masked = engine.open_numbers(channel, "masked values", &masks).await?;

        let (ends, one) = (ends(&masked, bounds), engine.constant(true, lanes));
        let inputs = look_up(tables, one, &ends, |table, digits| select(engine, table, digits));
        let mut failures = comparison.evaluate(engine, channel, inputs).await?.remove(0);
        engine.add_to_bits(&mut failures, &is_in_order(&ends));
        channel.fault_point("failures", &mut failures);
        let coin = channel.transcript("fold").bulk("masked values", bytemuck::cast_slice(&masked));
        zero_test.all_zero(engine, channel, &failures, coin).await
    }
}

impl<E> fmt::Debug for RangeCheck<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RangeCheck({} lanes)", self.masks.lanes())
    }
}

/// Those of one check, once it has its edaBits.
pub(crate) fn triples(lanes: usize) -> usize {
    lanes * (TABLES.ands() + COMPARISON.ands()) + zero_test::PRODUCT.ands()
}

/// a and b.
fn ends(masked: &[u32], bounds: &[u32]) -> [Vec<u32>; 2] {
    let pairs = masked.iter().zip(bounds);
    let a = pairs.clone().map(|(&m, &bound)| modular::subtract(m, bound - 1));
    [a.collect(), pairs.map(|(&m, &bound)| modular::add(m, bound)).collect()]
}

fn is_in_order([a, b]: &[Vec<u32>; 2]) -> Vec<u8> {
    a.iter().zip(b).map(|(a, b)| (a <= b).into()).collect()
}

fn tables<G: Gates>(g: &mut G, r: &[G::Bit]) -> Vec<G::Bit> {
    let mut table = |digit: &[G::Bit]| {
        digit.iter().fold(Vec::new(), |lower, &top| {
            let is_low = g.not(top);
            let (below, above): (Vec<_>, Vec<_>) =
                Iterator::unzip(lower.into_iter().map(|entry| {
                    let (below, either) = (g.and(is_low, entry), g.xor(is_low, entry));
                    (below, g.xor(either, below))
                }));
            [below, vec![is_low], above].concat()
        })
    };
    r.chunks(DIGIT_BITS).flat_map(&mut table).collect()
}

/// The inputs of [`comparison`]. `select` applies [`pick`] in each lane of one digit's table, in place.
fn look_up<W: Clone + Send + Sync>(
    mut tables: Vec<W>,
    one: W,
    ends: &[Vec<u32>; 2],
    select: impl Fn(&mut [W; ENTRIES], &[[u8; 2]]) + Sync,
) -> Vec<W> {
    tables.resize(DIGITS * ENTRIES, one);
    tables.as_chunks_mut().0.par_iter_mut().enumerate().for_each(|(index, table)| {
        let digit = |end: &u32| (end >> (index * DIGIT_BITS)) as u8 & ENTRIES as u8;
        select(
            table,
            &Vec::from_iter(ends[0].iter().zip(&ends[1]).map(|(a, b)| [digit(a), digit(b)])),
        );
    });
    // Nothing depends on whether the lowest digits are equal.
    let is_input = |index: usize| index % ENTRIES < if index < ENTRIES { 2 } else { 4 };
    tables
        .into_iter()
        .enumerate()
        .filter(|(index, _)| is_input(*index))
        .map(|(_, wire)| wire)
        .collect()
}

/// Whether a secret digit is less than each of two public ones, and then whether it is equal.
#[inline(always)]
fn pick<T: Pod + BitXor<Output = T>>(table: [T; ENTRIES], one: T, digits: [u8; 2]) -> [T; 4] {
    let mut entries = [T::zeroed(); ENTRIES + 2];
    entries[1..=ENTRIES].copy_from_slice(&table);
    entries[ENTRIES + 1] = one;
    let [a, b] = digits.map(|digit| usize::from(digit) & ENTRIES);
    [entries[a], entries[b], entries[a] ^ entries[a + 1], entries[b] ^ entries[b + 1]]
}

fn select(engine: &Engine, table: &mut [Bits; ENTRIES], digits: &[[u8; 2]]) {
    #[inline(always)]
    fn plane<T: Lane>(table: [&mut [T]; ENTRIES], one: T, digits: &[[u8; 2]]) {
        let mut table = table.map(|entry| &mut entry[..digits.len()]);
        for (lane, &digits) in digits.iter().enumerate() {
            let picked = pick(std::array::from_fn(|entry| table[entry][lane]), one, digits);
            table.iter_mut().zip(picked).for_each(|(output, picked)| output[lane] = picked);
        }
    }
    dispatch!(Level::new(), _ => {
        plane(table.each_mut().map(|entry| &mut *entry.shares), u8::from(engine.position == 0), digits);
        for peer in 0..engine.peers.len() {
            plane(table.each_mut().map(|entry| &mut *entry.macs[peer]), engine.one(peer), digits);
        }
    });
}

/// [r < a] ⊕ [r < b]. From the lowest digit up, the inputs are "less" for a and b, then "equal".
fn comparison<G: Gates>(g: &mut G, inputs: &[G::Bit]) -> Vec<G::Bit> {
    fn join<G: Gates>(g: &mut G, digits: &[[G::Bit; 2]]) -> [G::Bit; 2] {
        if let [digit] = digits {
            return *digit;
        }
        let (low, high) = digits.split_at(digits.len() / 2);
        let ([low_is_less, low_is_equal], [is_less, is_equal]) = (join(g, low), join(g, high));
        let is_less_below = g.and(is_equal, low_is_less);
        [g.xor(is_less, is_less_below), g.and(is_equal, low_is_equal)]
    }
    let unused = g.constant(false);
    let [a, b] = [0, 1].map(|end| {
        let higher = inputs[2..].chunks(4).map(|digit| [digit[end], digit[2 + end]]);
        join(g, &Vec::from_iter([[inputs[end], unused]].into_iter().chain(higher)))[0]
    });
    vec![g.xor(a, b)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::circuit::Clear;

    /// The lanes in which the check fails.
    fn failures(values: &[u32], masks: &[u32], bound: u32) -> u64 {
        let lanes = |bits: &mut dyn DoubleEndedIterator<Item = u64>| {
            bits.rfold(0, |word, bit| word << 1 | bit & 1)
        };
        let masked = Vec::from_iter(values.iter().zip(masks).map(|(&x, &r)| modular::add(x, r)));
        let (ends, tables) =
            (ends(&masked, &[bound; 64]), tables(&mut Clear, &Clear::wires(masks, BITS)));
        let inputs = look_up(tables, u64::MAX, &ends, |table, digits| {
            let mut outputs = [0; 4];
            for (lane, &digits) in digits.iter().enumerate() {
                let picked = pick(*table, u64::MAX, digits);
                outputs
                    .iter_mut()
                    .zip(picked)
                    .for_each(|(output, picked)| *output |= picked & 1 << lane);
            }
            table[..4].copy_from_slice(&outputs);
        });
        comparison(&mut Clear, &inputs)[0]
            ^ lanes(&mut is_in_order(&ends).into_iter().map(u64::from))
    }

    /// Each x, under a mask that looks random; and each mask, with an x on either side of a bound.
    #[test]
    fn the_circuits_agree_with_the_definition_on_all_of_z_q() {
        // γ1 − β and γ2 − β at each level of FIPS 204.
        for bound in [130_994, 95_154, 524_092, 261_692, 524_168, 261_768] {
            (0..MODULUS.div_ceil(64)).into_par_iter().for_each(|group| {
                let all = Vec::from_iter((0..64).map(|lane| (64 * group + lane) % MODULUS));
                let scattered =
                    Vec::from_iter(all.iter().map(|&x| modular::multiply_add(x, 5_179_373, bound)));
                let edges = [bound - 1, bound, MODULUS - bound, MODULUS - bound + 1];
                let edges = Vec::from_iter(scattered.iter().map(|x| edges[*x as usize % 4]));
                let cases = [(&all, &scattered), (&edges, &all)];
                for (values, masks) in cases.into_iter().take(if bound == 95_154 { 2 } else { 1 }) {
                    let expected = values
                        .iter()
                        .rfold(0, |word, &x| word << 1 | u64::from(x.min(MODULUS - x) >= bound));
                    assert_eq!(
                        failures(values, masks, bound),
                        expected,
                        "{values:?} under {masks:?}"
                    );
                }
            });
        }
    }

    #[test]
    fn the_circuits_have_the_planned_size() {
        let sizes = [&TABLES, &COMPARISON, &zero_test::PRODUCT]
            .map(|circuit| (circuit.ands(), circuit.depth()));
        assert_eq!(sizes, [(29, 2), (22, 3), (2187, 1)]);
    }
}
