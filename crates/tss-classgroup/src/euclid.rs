//! Euclid's algorithm after Lehmer, where composition spends most of its time.
//!
//! A round finds about 60 bits of quotients from the numbers' top two words, and then applies them
//! to the whole numbers in one pass. The quotients need not be Euclid's exact ones: any unimodular
//! step that leaves both remainders non-negative is right, and the floors below ensure that.

use std::hint::{black_box, select_unpredictable};

use rug::{Integer, integer::Order, ops::NegAssign};

/// A word's remainder above 2³³ outweighs the error of cofactors below 2³¹.
const WORD_FLOOR: u32 = 33;

/// Remainders R₀, R₁ of (x, y), and cofactors with Rᵢ ≡ Yᵢ·y mod x. It keeps its buffers.
#[derive(Default)]
pub(crate) struct Euclid {
    remainders: Pair,
    /// Their magnitudes. The sign of Y₁ is ε, and that of Y₀ is −ε.
    cofactors: Pair,
    is_odd: bool,
    spare: [Integer; 4],
}

impl Euclid {
    /// Runs on |x| and |y| until the next remainder would have no more than `bits` bits.
    pub(crate) fn partial(&mut self, x: &Integer, y: &Integer, bits: u32) {
        self.start(x, y);
        while self.remainders.bits(1) > bits && !self.round(bits) {}
    }

    /// Sets `gcd`, and `cofactor` with cofactor·y ≡ gcd mod x. x is positive.
    pub(crate) fn gcd(&mut self, x: &Integer, y: &Integer, [gcd, cofactor]: [&mut Integer; 2]) {
        self.start(x, y);
        let last = loop {
            match &self.remainders.limbs() {
                [[r0], [r1]] if r0.checked_rem(*r1) == Some(0) => break 1,
                _ if self.remainders.bits(1) == 0 => break 0,
                _ => self.round(0),
            };
        };
        self.row(last, gcd, cofactor);
        if y.is_negative() {
            cofactor.neg_assign();
        }
    }

    /// Sets `remainder` to Rᵢ and `cofactor` to Yᵢ.
    pub(crate) fn row(&self, i: usize, remainder: &mut Integer, cofactor: &mut Integer) {
        self.remainders.get(i, remainder);
        self.cofactors.get(i, cofactor);
        if self.is_odd == (i == 1) {
            cofactor.neg_assign();
        }
    }

    /// Whether ε is −1.
    pub(crate) fn is_odd(&self) -> bool {
        self.is_odd
    }

    fn start(&mut self, x: &Integer, y: &Integer) {
        self.remainders.set([x, y]);
        self.cofactors.reserve(self.remainders.len);
        (self.cofactors.buffers[0][0], self.cofactors.buffers[1][0]) = (0, 1);
        (self.cofactors.len, self.is_odd) = (1, false);
    }

    /// Takes steps that keep the remainders above 2^`floor`. Says if that was what stopped it.
    #[inline(always)]
    fn round(&mut self, floor: u32) -> bool {
        let (bits, [x, y]) = self.remainders.top();
        // The floor, on the scale of the top words.
        let limit = (floor + 128).saturating_sub(bits);
        let first = steps((x >> 64) as u64, (y >> 64) as u64, limit.saturating_sub(64));
        let (mut matrix, mut is_at_floor) = (first, true);
        if limit < 64 + WORD_FLOOR {
            if first.is_identity() {
                self.divide();
                return false;
            }
            let [x, y] = first.apply(x, y);
            let shift = 64 - (x | y).leading_zeros();
            let floor = limit.max(2 * WORD_FLOOR).saturating_sub(shift);
            matrix = steps((x >> shift) as u64, (y >> shift) as u64, floor).after(&first);
            is_at_floor = limit >= (shift + WORD_FLOOR).max(2 * WORD_FLOOR);
        }
        self.remainders.subtract(&matrix);
        self.cofactors.add(&matrix);
        self.is_odd ^= matrix.is_odd;
        is_at_floor
    }

    /// One exact step, for a quotient that the top words cannot tell.
    #[cold]
    pub(crate) fn divide(&mut self) {
        let [quotient, r, y0, y1] = &mut self.spare;
        self.remainders.get(0, quotient);
        self.remainders.get(1, y0);
        self.remainders.get(1, r);
        quotient.div_rem_mut(r);
        self.remainders.set([y0, r]);
        self.cofactors.get(0, y0);
        self.cofactors.get(1, y1);
        *y0 += &*quotient * &*y1;
        self.cofactors.set([y1, y0]);
        self.is_odd ^= true;
    }
}

/// Maps (x, y) to ±(a·x − b·y, d·y − c·x), where the rows are [a, b] and [c, d].
#[derive(Clone, Copy)]
struct Matrix {
    rows: [[u64; 2]; 2],
    is_odd: bool,
}

impl Matrix {
    fn is_identity(&self) -> bool {
        self.rows[1][0] == 0
    }

    fn apply(&self, x: u128, y: u128) -> [u128; 2] {
        // Both results are below 2¹²⁸, so wrapping loses nothing.
        let row = |[a, b]: [u64; 2], is_negated: bool| {
            let value = x.wrapping_mul(a.into()).wrapping_sub(y.wrapping_mul(b.into()));
            select_unpredictable(is_negated, value.wrapping_neg(), value)
        };
        [row(self.rows[0], self.is_odd), row(self.rows[1], !self.is_odd)]
    }

    fn after(&self, first: &Self) -> Self {
        let [[a, b], [c, d]] = first.rows;
        let rows = self.rows.map(|[u, v]| [u * a + v * c, u * b + v * d]);
        Self { rows, is_odd: self.is_odd != first.is_odd }
    }
}

/// Euclid on words, while the remainders stay at or above 2^`floor`.
#[inline(always)]
fn steps(mut x: u64, mut y: u64, floor: u32) -> Matrix {
    let floor = 1 << floor.clamp(WORD_FLOOR, 63);
    // Each row's two entries share a word.
    let (mut upper, mut lower, mut is_odd) = (1u64, 1u64 << 32, false);
    while y >= floor {
        // Unless the quotient seems needed here, the compiler divides again below.
        let (quotient, rest) = (black_box(x / y), x % y);
        // Two quotients in five are 1. Taking such a step along costs less than a division.
        let takes_two = rest > y >> 1;
        let next = select_unpredictable(takes_two, y - rest, rest);
        if next < floor {
            break;
        }
        let row = upper + quotient * lower;
        (x, y) = (select_unpredictable(takes_two, rest, y), next);
        upper = select_unpredictable(takes_two, row, lower);
        lower = select_unpredictable(takes_two, row + lower, row);
        is_odd ^= !takes_two;
    }
    Matrix { rows: [upper, lower].map(|row| [row & 0xffff_ffff, row >> 32]), is_odd }
}

/// Two natural numbers, padded to the length of the longer.
#[derive(Default)]
struct Pair {
    buffers: [Vec<u64>; 2],
    /// Which buffer holds the first number.
    first: usize,
    len: usize,
}

impl Pair {
    fn limbs(&self) -> [&[u64]; 2] {
        [0, 1].map(|i| &self.buffers[(i ^ self.first) & 1][..self.len])
    }

    /// Makes room for `len` limbs and a carry.
    fn reserve(&mut self, len: usize) {
        for buffer in self.buffers.iter_mut().filter(|buffer| buffer.len() <= len) {
            buffer.resize(len + 1, 0);
        }
    }

    fn set(&mut self, numbers: [&Integer; 2]) {
        self.len = numbers.map(Integer::significant_digits::<u64>).into_iter().fold(1, usize::max);
        self.reserve(self.len);
        self.first = 0;
        for (buffer, number) in self.buffers.iter_mut().zip(numbers) {
            number.write_digits(&mut buffer[..self.len], Order::Lsf);
        }
    }

    fn get(&self, i: usize, number: &mut Integer) {
        number.assign_digits(self.limbs()[i], Order::Lsf);
    }

    fn bits(&self, i: usize) -> u32 {
        let limbs = self.limbs()[i];
        let top = limbs.iter().rposition(|&limb| limb != 0);
        top.map_or(0, |top| 64 * (top as u32 + 1) - limbs[top].leading_zeros())
    }

    /// The length of the longer, and both scaled so that the longer has 128 bits.
    #[inline(always)]
    fn top(&self) -> (u32, [u128; 2]) {
        let word = |limbs: &[u64], depth| limbs.get(self.len.wrapping_sub(depth)).map_or(0, |&w| w);
        let [x, y] = self.limbs();
        let zeros = (word(x, 1) | word(y, 1)).leading_zeros() & 63;
        let scale = |limbs| {
            let [high, middle, low] = [1, 2, 3].map(|depth| u128::from(word(limbs, depth)));
            (high << 64 | middle) << zeros | (low << zeros) >> 64
        };
        (64 * self.len as u32 - zeros, [scale(x), scale(y)])
    }

    #[inline(always)]
    fn subtract(&mut self, matrix: &Matrix) {
        // Exchanging the numbers and the columns undoes an odd matrix's sign.
        self.first ^= usize::from(matrix.is_odd);
        let pick = |odd, even| select_unpredictable(matrix.is_odd, odd, even);
        let rows = matrix.rows.map(|[a, b]| [pick(b, a), pick(a, b)]);
        // −y is !y + 1, modulo a power of two that the results stay below.
        self.multiply::<{ u64::MAX }>(rows, [rows[0][1], rows[1][0]]);
        while self.len > 1 && self.buffers[0][self.len - 1] | self.buffers[1][self.len - 1] == 0 {
            self.len -= 1;
        }
    }

    #[inline(always)]
    fn add(&mut self, matrix: &Matrix) {
        let [x, y] = self.multiply::<0>(matrix.rows, [0, 0]);
        (self.buffers[0][self.len], self.buffers[1][self.len]) = (x, y);
        self.len += usize::from(x | y != 0);
    }

    /// (x, y) ← (a·x + b·(y ^ `FLIP`), c·(x ^ `FLIP`) + d·y) + `carries`. Returns the carries out.
    #[inline(always)]
    fn multiply<const FLIP: u64>(
        &mut self,
        rows: [[u64; 2]; 2],
        mut carries: [u64; 2],
    ) -> [u64; 2] {
        let limb = |[a, b]: [u64; 2], x: u64, y: u64, carry: &mut u64| {
            let sum = u128::from(a) * u128::from(x) + u128::from(b) * u128::from(y);
            let sum = sum + u128::from(*carry);
            *carry = (sum >> 64) as u64;
            sum as u64
        };
        let [even, odd] = self.buffers.each_mut().map(|buffer| &mut buffer[..self.len]);
        let (xs, ys) = if self.first == 0 { (even, odd) } else { (odd, even) };
        for (x, y) in xs.iter_mut().zip(ys) {
            (*x, *y) = (
                limb(rows[0], *x, *y ^ FLIP, &mut carries[0]),
                limb(rows[1], *x ^ FLIP, *y, &mut carries[1]),
            );
        }
        carries
    }
}
