//! Shortening numbers modulo q without dividing, which costs several times as much.

use rug::{Integer, integer::Order::Lsf};

use crate::compose::negate_if;

/// The longest number that is folded, in words.
const MAX_WORDS: usize = 128;

pub(crate) struct Modulus {
    pub(crate) value: Integer,
    /// For each word j of q, word j of 2^(64·i) mod q for every i beyond q's length.
    columns: Vec<[u64; MAX_WORDS]>,
}

impl Modulus {
    pub(crate) fn new(value: Integer) -> Self {
        let mut columns = vec![[0; MAX_WORDS]; value.significant_digits::<u64>()];
        let mut power = Integer::from(1) << (64 * columns.len());
        for i in 0..MAX_WORDS {
            power %= &value;
            columns
                .iter_mut()
                .zip(power.to_digits(Lsf))
                .for_each(|(column, word)| column[i] = word);
            power <<= 64;
        }
        Self { value, columns }
    }

    /// Leaves `number` congruent, and at most two words longer than q.
    pub(crate) fn fold(&self, number: &mut Integer, words: &mut Vec<u64>) {
        let (short, long) = (self.columns.len(), number.significant_digits::<u64>());
        if long > short + MAX_WORDS {
            *number %= &self.value;
        } else if long > short + 2 {
            words.resize(words.len().max(long), 0);
            number.write_digits(&mut words[..long], Lsf);
            let (low, high) = words[..long].split_at_mut(short);
            let mut carry = 0;
            for (word, column) in low.iter_mut().zip(&self.columns) {
                let (mut sum, mut overflows) = (carry + u128::from(*word), 0u64);
                for (&x, &y) in high.iter().zip(column) {
                    let (next, overflow) = sum.overflowing_add(u128::from(x) * u128::from(y));
                    (sum, overflows) = (next, overflows + u64::from(overflow));
                }
                (*word, carry) = (sum as u64, sum >> 64 | u128::from(overflows) << 64);
            }
            (high[0], high[1]) = (carry as u64, (carry >> 64) as u64);
            let is_negative = number.is_negative();
            number.assign_digits(&words[..short + 2], Lsf);
            negate_if(is_negative, number);
        }
    }
}
