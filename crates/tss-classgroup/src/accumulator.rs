//! The running value of a power, and the packed forms that multiply it.

use rug::{Integer, integer::Order::Lsf};

use crate::{
    ClassGroup, Form,
    compose::{Coefficients, Workspace, negate_if},
    suborder::Conductor,
    tag::Tag,
};

/// Where the powers of a group are computed: in the group itself, or under tags in its maximal order.
#[derive(Clone, Copy)]
pub(crate) struct Domain<'a> {
    group: &'a ClassGroup,
    conductor: Option<&'a Conductor>,
}

#[derive(Clone)]
pub(crate) struct Accumulator<'a> {
    domain: Domain<'a>,
    form: Coefficients,
    tag: Option<Tag<'a>>,
    /// An unpacked factor: a, b, and its tag's fraction.
    factor: [Integer; 4],
}

impl<'a> Domain<'a> {
    pub(crate) fn new(group: &'a ClassGroup, is_tagged: bool) -> Self {
        Self { group, conductor: group.0.conductor.as_ref().filter(|_| is_tagged) }
    }

    pub(crate) fn enter(self, form: &Form) -> Accumulator<'a> {
        let mut tag = self.conductor.map(|conductor| Tag::zero(&conductor.prime));
        let mut form =
            self.conductor.map_or_else(|| form.coefficients.clone(), |c| c.project(form));
        Workspace::with(|work| work.reduce(&mut form, &mut tag));
        Accumulator { domain: self, form, tag, factor: Default::default() }
    }

    /// The words of a packed form: its signs, and then each number.
    pub(crate) fn packed_words(self) -> usize {
        1 + self.widths().iter().sum::<usize>()
    }

    fn widths(self) -> [usize; 4] {
        let form = self.working_group().0.coefficient_bits.div_ceil(64) as usize;
        let tag = self.conductor.map_or(0, |c| c.prime.value.significant_digits::<u64>());
        [form, form, tag, tag]
    }

    fn working_group(self) -> &'a ClassGroup {
        self.conductor.map_or(self.group, |conductor| &conductor.maximal)
    }
}

impl Accumulator<'_> {
    pub(crate) fn square(&mut self, work: &mut Workspace) {
        self.tag.iter_mut().for_each(Tag::double);
        work.square(&mut self.form, self.domain.working_group().quarter_bits(), &mut self.tag);
    }

    /// Multiplies by a packed form, or by its inverse.
    pub(crate) fn multiply(&mut self, work: &mut Workspace, packed: &[u64], is_inverted: bool) {
        // Inverting negates b and the numerator. Their own signs hide whether it happened.
        let signs = packed[0] ^ (0b0110 * u64::from(is_inverted));
        let mut words = &packed[1..];
        for (i, (number, width)) in self.factor.iter_mut().zip(self.domain.widths()).enumerate() {
            number.assign_digits(words.split_off(..width).expect("it was packed so"), Lsf);
            negate_if(signs >> i & 1 == 1, number);
        }
        let [a, b, numerator, denominator] = &self.factor;
        self.tag.iter_mut().for_each(|tag| tag.add([numerator, denominator]));
        let quarter = self.domain.working_group().quarter_bits();
        work.compose(&mut self.form, [a, b], quarter, &mut self.tag);
    }

    pub(crate) fn pack(&mut self) -> Vec<u64> {
        let mut packed = vec![0; self.domain.packed_words()];
        self.pack_into(&mut packed);
        packed
    }

    /// Composition needs no c of its second factor, so none is packed.
    pub(crate) fn pack_into(&mut self, packed: &mut [u64]) {
        self.tag.iter_mut().for_each(Tag::reduce);
        let fraction = self.tag.iter().flat_map(|tag| &tag.fraction);
        let numbers = [&self.form.a, &self.form.b].into_iter().chain(fraction);
        let (signs, mut words) = packed.split_first_mut().expect("the signs have a word");
        *signs = 0;
        for (i, (number, width)) in numbers.zip(self.domain.widths()).enumerate() {
            *signs |= u64::from(number.is_negative()) << i;
            number.write_digits(words.split_off_mut(..width).expect("there is room"), Lsf);
        }
    }

    /// Fails if a tag was lost, which is likely only for a small conductor or a crafted form.
    pub(crate) fn leave(self) -> Option<Form> {
        let Domain { group, conductor } = self.domain;
        let Some((conductor, tag)) = conductor.zip(self.tag) else {
            return Some(Form::reduced(group, self.form));
        };
        let [numerator, denominator] = tag.fraction;
        let inverse = Some(conductor.invert(denominator)).filter(|inverse| *inverse != 0)?;
        let in_kernel = conductor.kernel_power(group, &-(numerator * inverse));
        Some(&conductor.lift(group, &self.form) * &in_kernel)
    }
}
