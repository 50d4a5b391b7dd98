//! Euclid's algorithm on machine words, several quotients at a time.
//!
//! Each step waits for one division. So we let the division yield twelve bits of the fraction too,
//! and look up the quotients that all fractions with those bits begin with.

use std::hint::select_unpredictable;

/// Words have this many bits, so that a negative remainder shows.
pub(crate) const WORD_BITS: u32 = 63;

/// A remainder of 2³² or more outweighs the error of cofactors, which then stay below 2³¹.
pub(crate) const WORD_FLOOR: u32 = 32;

const FRACTION_BITS: u32 = 12;

/// For each fraction r/y, a matrix that takes (y, r) to later remainders.
static CONTINUATIONS: [[[i8; 2]; 2]; 1 << FRACTION_BITS] = {
    let mut table = [[[0; 2]; 2]; 1 << FRACTION_BITS];
    let mut fraction = 0;
    while fraction < table.len() {
        table[fraction] = continuation(fraction as i32);
        fraction += 1;
    }
    table
};

/// Steps for as long as both ends of the interval keep their remainders from falling below zero.
const fn continuation(fraction: i32) -> [[i8; 2]; 2] {
    let (mut upper, mut lower) = ([1, 0], [0, 1]);
    let (mut low, mut high) = ((1 << FRACTION_BITS, fraction), (1 << FRACTION_BITS, fraction + 1));
    while low.1 > 0 && high.1 > 0 {
        let (of_low, of_high) = (low.0 / low.1, high.0 / high.1);
        let quotient = if of_low < of_high { of_low } else { of_high };
        let next = [upper[0] - quotient * lower[0], upper[1] - quotient * lower[1]];
        if quotient == 0 || next[1].abs() > i8::MAX as i32 {
            break;
        }
        (upper, lower) = (lower, next);
        (low, high) = ((low.1, low.0 - quotient * low.1), (high.1, high.0 - quotient * high.1));
    }
    [[upper[0] as i8, upper[1] as i8], [lower[0] as i8, lower[1] as i8]]
}

/// A product of steps. In each row and each column, the signs are opposite.
#[derive(Clone, Copy)]
pub(crate) struct Matrix(pub(crate) [[i64; 2]; 2]);

impl Matrix {
    /// Euclid on the words of x and y above `shift`, while the remainders stay above 2^`floor`.
    #[inline(always)]
    pub(crate) fn of([x, y]: [u128; 2], shift: u32, floor: u32) -> Self {
        let (mut x, mut y, floor) =
            ((x >> shift) as i64, (y >> shift) as i64, floor.saturating_sub(shift));
        // Coming close to the caller's floor spares the reduction that follows some steps.
        let is_last = floor >= WORD_FLOOR;
        let floor = 1 << floor.clamp(WORD_FLOOR, WORD_BITS - 1);
        // Each row's two entries share a word.
        let (mut upper, mut lower) = (1i64, 1i64 << 32);
        let dot = |[a, b]: [i8; 2], x: i64, y: i64| {
            x.wrapping_mul(a.into()).wrapping_add(y.wrapping_mul(b.into()))
        };
        while y >= floor {
            // It may be a little high, and then a remainder may come out negative.
            let ratio = x as u64 / (y as u64 >> FRACTION_BITS);
            let quotient = (ratio >> FRACTION_BITS) as i64;
            let step = |x: i64, y: i64| x.wrapping_sub(y.wrapping_mul(quotient));
            let (rest, row) = (step(x, y), step(upper, lower));
            let [first, second] = CONTINUATIONS[ratio as usize % CONTINUATIONS.len()];
            let (next_x, next_y) = (dot(first, y, rest), dot(second, y, rest));
            if next_x < floor || next_y < floor {
                let takes_one = rest >= floor;
                if is_last && takes_one {
                    (x, y, upper, lower) = (y, rest, lower, row);
                    continue;
                }
                upper = select_unpredictable(takes_one, lower, upper);
                lower = select_unpredictable(takes_one, row, lower);
                break;
            }
            (x, y, upper, lower) =
                (next_x, next_y, dot(first, lower, row), dot(second, lower, row));
        }
        let unpack = |row: i64| [(row as i32).into(), (row + (1 << 31)) >> 32];
        Self([unpack(upper), unpack(lower)])
    }

    pub(crate) fn is_identity(&self) -> bool {
        self.0[1][0] == 0
    }

    /// Whether its determinant is −1.
    pub(crate) fn is_odd(&self) -> bool {
        self.0[1][0] > 0
    }

    pub(crate) fn apply(&self, x: u128, y: u128) -> [u128; 2] {
        // Both results are below 2¹²⁸, so wrapping loses nothing.
        let row =
            |[a, b]: [i64; 2]| x.wrapping_mul(a as u128).wrapping_add(y.wrapping_mul(b as u128));
        [row(self.0[0]), row(self.0[1])]
    }

    pub(crate) fn after(&self, first: &Self) -> Self {
        let [[a, b], [c, d]] = first.0;
        let row = |[u, v]: [i64; 2]| [u * a + v * c, u * b + v * d];
        Self([row(self.0[0]), row(self.0[1])])
    }

    pub(crate) fn magnitudes(&self) -> [[u64; 2]; 2] {
        let [[a, b], [c, d]] = self.0;
        [[a.unsigned_abs(), b.unsigned_abs()], [c.unsigned_abs(), d.unsigned_abs()]]
    }
}
