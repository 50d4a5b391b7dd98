//! Forms in three quarters of the size of (a, b), after Dobson, Galbraith and Smith (ePrint 2020/196).
//!
//! b² ≡ Δ mod a. So a t below √a for which s = t·b mod a is below √a too gives s as the root of
//! t²Δ mod a, and with it b. The common factor g of a and t is sent apart, with j to fix b mod 2a.
//!
//! The fields are packed into one little-endian number of a fixed size. From the low end they are:
//! the length of g, g without its top bit, j, a/g, the sign of t, and |t|/g.

use rug::{Integer, integer::Order::Lsf, ops::RemRounding};

use crate::{
    ClassGroup, Error, Form,
    compose::{Workspace, negate_if},
};

impl Form {
    /// Its one compressed encoding, of [`ClassGroup::encoded_size`] bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (a, b, t) = (self.a(), self.b(), self.multiplier());
        let g = a.clone().gcd(&t);
        let (g_bits, a_part) = (g.significant_bits(), a.clone().div_exact(&g));
        let j = (b.clone() + a - 1u32) / &a_part;
        let (sign, t_part) = (t.is_negative().into(), t.abs().div_exact(&g));

        let fields = [g.keep_bits(g_bits - 1), j, a_part, sign, t_part];
        let fields = fields.into_iter().zip(self.group().widths(g_bits)).rev();
        let packed = fields.fold(Integer::new(), |high, (field, width)| high << width | field);
        let mut bytes = vec![0; self.group().encoded_size()];
        (packed << self.group().length_bits() | g_bits).write_digits(&mut bytes, Lsf);
        bytes
    }

    /// The cofactor of the first remainder of (a, b mod a) whose square is below a.
    fn multiplier(&self) -> Integer {
        let (a, [mut remainder, mut t]) = (self.a(), [Integer::new(), Integer::new()]);
        Workspace::with(|Workspace { euclid, .. }| {
            euclid.partial(a, &self.b().clone().rem_euc(a), a.significant_bits() / 2 + 2);
            loop {
                euclid.row(1, &mut remainder, &mut t);
                remainder.square_mut();
                if remainder < *a {
                    return t;
                }
                euclid.divide();
            }
        })
    }
}

impl ClassGroup {
    /// The size of each form's encoding.
    pub fn encoded_size(&self) -> usize {
        (self.length_bits() + self.widths(1).iter().sum::<u32>()).div_ceil(8) as usize
    }

    /// Reads what [`Form::to_bytes`] wrote and nothing else, with the checks of [`ClassGroup::form`].
    pub fn decode(&self, bytes: &[u8]) -> Result<Form, Error> {
        if bytes.len() != self.encoded_size() {
            return Err(Error::Length { expected: self.encoded_size(), found: bytes.len() });
        }
        let (a, b) = self.decompress(Integer::from_digits(bytes, Lsf)).ok_or(Error::Encoding)?;
        let form = self.form(a, b)?;
        if form.to_bytes() == bytes { Ok(form) } else { Err(Error::Encoding) }
    }

    fn decompress(&self, mut packed: Integer) -> Option<(Integer, Integer)> {
        let mut take = |width: u32| {
            let field = Integer::from(packed.keep_bits_ref(width));
            packed >>= width;
            field
        };
        let g_bits = take(self.length_bits()).to_u32();
        let g_bits = g_bits.filter(|bits| (1..=self.multiplier_bits()).contains(bits))?;
        let [mut g, j, a_part, sign, mut t_part] = self.widths(g_bits).map(take);
        g.set_bit(g_bits - 1, true);
        negate_if(sign == 1, &mut t_part);
        if a_part == 0 {
            return None;
        }

        let (a, t) = (a_part.clone() * &g, t_part.clone() * &g);
        let (s, rest) = (t.square() * self.discriminant()).rem_euc(&a).sqrt_rem(Integer::new());
        if rest != 0 || !s.is_divisible(&g) {
            return None;
        }
        let b_residue = s.div_exact(&g) * t_part.invert(&a_part).ok()?;
        let b = (b_residue - 1u32).rem_euc(&a_part) + j * a_part - &a + 1u32;
        Some((a, b))
    }

    /// The bits of each field after the first. Their sum does not depend on g.
    fn widths(&self, g_bits: u32) -> [u32; 5] {
        let quotient = |bits: u32| bits + 1 - g_bits;
        let [a, t] = [self.0.coefficient_bits, self.multiplier_bits()].map(quotient);
        [g_bits - 1, g_bits + 1, a, 1, t]
    }

    fn multiplier_bits(&self) -> u32 {
        self.0.coefficient_bits.div_ceil(2)
    }

    fn length_bits(&self) -> u32 {
        self.multiplier_bits().bit_width()
    }
}
