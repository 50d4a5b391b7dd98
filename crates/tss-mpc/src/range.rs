//! Whether shared numbers are all small, in six rounds.
//!
//! The parties open m = x + r for an edaBit r. With a = m − B + 1 and b = m + B mod q, |x| < B exactly
//! when [r < a] ⊕ [r < b] ⊕ [a > b]. Tables of r's digits make each digit's comparison local, and a tree
//! of three layers joins them.

use std::{fmt, sync::LazyLock};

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

        let (ends, constants) =
            (ends(&masked, bounds), [false, true].map(|bit| engine.constant(bit, lanes)));
        let inputs = look_up(&tables, &constants, &ends, select);
        drop((tables, constants));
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

/// The inputs of [`comparison`]. In each lane, `select` takes the entry that a public digit names, and
/// if it is asked for equality, adds the next one.
fn look_up<W: Sync, V: Send>(
    tables: &[W],
    [zero, one]: &[W; 2],
    ends: &[Vec<u32>; 2],
    select: impl Fn(&[&W], &[u8], bool) -> V + Sync,
) -> Vec<V> {
    use rayon::prelude::*;
    let inputs = tables.par_chunks(ENTRIES).enumerate().flat_map_iter(|(index, table)| {
        let entries = Vec::from_iter([zero].into_iter().chain(table).chain([one]));
        let (select, shift) = (&select, index * DIGIT_BITS);
        let digits = ends
            .each_ref()
            .map(|end| Vec::from_iter(end.iter().map(|end| (end >> shift) as u8 & ENTRIES as u8)));
        // Nothing depends on whether the lowest digits are equal.
        let kinds = [false, true].into_iter().take(1 + index.min(1));
        Vec::from_iter(kinds.flat_map(|is_equality| {
            digits.each_ref().map(|digits| select(&entries, digits, is_equality))
        }))
    });
    inputs.collect()
}

fn select(entries: &[&Bits], digits: &[u8], is_equality: bool) -> Bits {
    #[inline(always)]
    fn plane<T: Lane>(selected: &mut [T], entries: Vec<&[T]>, digits: &[u8], is_equality: bool) {
        for (lane, (selected, &digit)) in selected.iter_mut().zip(digits).enumerate() {
            let entry = |offset: usize| entries[usize::from(digit) + offset][lane];
            *selected = if is_equality { entry(0) ^ entry(1) } else { entry(0) };
        }
    }
    let mut selected = entries[0].zeros(digits.len());
    fearless_simd::dispatch!(fearless_simd::Level::new(), _ => {
        plane(&mut selected.shares, entries.iter().map(|entry| entry.shares()).collect(), digits, is_equality);
        for (peer, macs) in selected.macs.iter_mut().enumerate() {
            plane(macs, entries.iter().map(|entry| entry.macs(peer)).collect(), digits, is_equality);
        }
    });
    selected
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
    use rayon::prelude::*;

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
        let inputs = look_up(&tables, &[0, u64::MAX], &ends, |entries, digits, is_equality| {
            digits.iter().enumerate().fold(0, |word, (lane, &digit)| {
                let (entry, next) = (entries[usize::from(digit)], entries[usize::from(digit) + 1]);
                word | (entry ^ if is_equality { *next } else { 0 }) & 1 << lane
            })
        });
        comparison(&mut Clear, &inputs)[0]
            ^ lanes(&mut is_in_order(&ends).into_iter().map(u64::from))
    }

    /// Each x, under a mask that looks random; and each mask, with an x on either side of each bound.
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
                for (values, masks) in [(&all, &scattered), (&edges, &all)] {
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
