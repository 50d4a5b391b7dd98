//! Euclid's algorithm after Lehmer, where composition spends most of its time.
//!
//! A round finds about 60 bits of quotients from the numbers' top two words, and then applies them
//! to the whole numbers in one pass. The quotients need not be Euclid's exact ones: any unimodular
//! step that leaves both remainders non-negative is right, and the floors on words ensure that.

use std::hint::select_unpredictable;

use rug::{Integer, integer::Order, ops::NegAssign};

use crate::words::{Matrix, WORD_BITS, WORD_FLOOR};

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
        // The floor, on the scale of x and y.
        let (limit, dropped) = ((floor + 128).saturating_sub(bits), 128 - WORD_BITS);
        let first = Matrix::of([x, y], dropped, limit);
        let (mut matrix, mut is_at_floor) = (first, limit >= dropped + WORD_FLOOR);
        if first.is_identity() {
            if floor == 0 || !is_at_floor {
                self.divide();
            }
            return is_at_floor;
        }
        if !is_at_floor {
            // Both have 97 bits or more, of which the lowest 31 are uncertain.
            let [x, y] = first.apply(x, y);
            let shift = dropped - (((x | y) >> 64) as u64).leading_zeros();
            matrix = Matrix::of([x, y], shift, limit).after(&first);
            is_at_floor = limit >= shift + WORD_FLOOR;
        }
        self.remainders.subtract(&matrix);
        self.cofactors.add(&matrix);
        self.is_odd ^= matrix.is_odd();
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

/// Two natural numbers, padded to the length of the longer.
#[derive(Default)]
struct Pair {
    buffers: [Vec<u64>; 2],
    /// Which buffer holds the first number.
    first: usize,
    len: usize,
}

impl Pair {
    #[inline(always)]
    fn limbs(&self) -> [&[u64]; 2] {
        let first = self.first & 1;
        [&self.buffers[first][..self.len], &self.buffers[first ^ 1][..self.len]]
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

    #[inline(always)]
    fn bits(&self, i: usize) -> u32 {
        let limbs = self.limbs()[i];
        let top = limbs.iter().rposition(|&limb| limb != 0);
        top.map_or(0, |top| 64 * top as u32 + limbs[top].bit_width())
    }

    /// The length of the longer, and both scaled so that the longer has 128 bits.
    #[inline(always)]
    fn top(&self) -> (u32, [u128; 2]) {
        let word = |limbs: &[u64], depth| {
            limbs.get(self.len.wrapping_sub(depth)).map_or(0, |&w| u128::from(w))
        };
        let [x, y] = self.limbs();
        let zeros = ((word(x, 1) | word(y, 1)) as u64).leading_zeros() & 63;
        let scale = |limbs| {
            (word(limbs, 1) << 64 | word(limbs, 2)) << zeros | (word(limbs, 3) << zeros) >> 64
        };
        (64 * self.len as u32 - zeros, [scale(x), scale(y)])
    }

    #[inline(always)]
    fn subtract(&mut self, matrix: &Matrix) {
        // Exchanging the numbers and the columns undoes an odd matrix's sign.
        self.first ^= usize::from(matrix.is_odd());
        let pick = |odd, even| select_unpredictable(matrix.is_odd(), odd, even);
        let [[a, b], [c, d]] = matrix.magnitudes();
        let rows = [[pick(b, a), pick(a, b)], [pick(d, c), pick(c, d)]];
        // −y is !y + 1, modulo a power of two that the results stay below.
        self.multiply::<{ u64::MAX }>(rows, [rows[0][1], rows[1][0]]);
        while self.len > 1 && self.buffers[0][self.len - 1] | self.buffers[1][self.len - 1] == 0 {
            self.len -= 1;
        }
    }

    #[inline(always)]
    fn add(&mut self, matrix: &Matrix) {
        let [x, y] = self.multiply::<0>(matrix.magnitudes(), [0, 0]);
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
        let [even, odd] = &mut self.buffers;
        let (even, odd) = (&mut even[..self.len], &mut odd[..self.len]);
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

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    /// A pair with these quotients, among which are long runs of ones and some of many words.
    fn pair() -> impl Strategy<Value = (Integer, Integer)> {
        let huge = (0..200u32, -1..2).prop_map(|(bits, near)| (Integer::from(2) << bits) + near);
        let quotient = prop_oneof![9 => (1..3).prop_map(Integer::from), 9 => (1..99).prop_map(Integer::from), 1 => huge.clone()];
        (prop_oneof![Just(Integer::from(1)), huge], vec(quotient, 1..400)).prop_map(
            |(gcd, quotients)| {
                quotients.into_iter().fold((gcd, Integer::new()), |(x, y), q| (q * &x + y, x))
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_gcd_is_gmp_s((x, y) in pair(), is_swapped: bool, is_negated: bool) {
            let (x, y) = if is_swapped { (y, x) } else { (x, y) };
            let (y, [mut gcd, mut cofactor]) = (if is_negated { -y } else { y }, Default::default());
            Euclid::default().gcd(&x, &y, [&mut gcd, &mut cofactor]);
            prop_assert_eq!(&gcd, &x.clone().gcd(&y));
            prop_assert!((cofactor * y - gcd).is_divisible(&x));
        }

        #[test]
        fn a_partial_run_is_unimodular_and_goes_as_far_as_it_should((x, y) in pair(), floor in 0..900u32) {
            let (mut euclid, [mut r0, mut y0, mut r1, mut y1]) = (Euclid::default(), Default::default());
            euclid.partial(&x, &y, floor);
            euclid.row(0, &mut r0, &mut y0);
            euclid.row(1, &mut r1, &mut y1);
            let determinant = r0.clone() * &y1 - r1.clone() * &y0;
            prop_assert_eq!(determinant, if euclid.is_odd() { -x.clone() } else { x.clone() });
            prop_assert!((y0 * &y - &r0).is_divisible(&x) && (y1 * y - &r1).is_divisible(&x));
            prop_assert!(r1.significant_bits() <= floor + 64 && (r0 == x || r0.significant_bits() >= floor));
        }
    }
}
