//! Reduction, and Shanks's NUCOMP and NUDUPL. Once its buffers have grown, nothing here allocates.

use std::{cell::RefCell, cmp::Ordering, mem};

use rug::{
    Assign, Integer,
    ops::{DivRoundingAssign, NegAssign, RemRoundingAssign},
};

use crate::{euclid::Euclid, tag::Tag};

/// aX² + bXY + cY².
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Coefficients {
    pub(crate) a: Integer,
    pub(crate) b: Integer,
    pub(crate) c: Integer,
}

#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) euclid: Euclid,
    rows: Rows,
    spare: [Integer; 8],
    copy: [Integer; 2],
}

/// The partial Euclid's result, and the quotients N₀ and N₁ that follow from it.
#[derive(Default)]
struct Rows {
    r0: Integer,
    y0: Integer,
    r1: Integer,
    y1: Integer,
    n0: Integer,
    n1: Integer,
    is_odd: bool,
}

impl Workspace {
    /// Lends out this thread's buffers.
    pub(crate) fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static WORKSPACE: RefCell<Workspace> = RefCell::default());
        WORKSPACE.with_borrow_mut(work)
    }

    /// Multiplies `form` by the form (a₁, b₁, ·). `quarter` is a quarter of the discriminant's bits.
    pub(crate) fn compose(
        &mut self,
        form: &mut Coefficients,
        [a1, b1]: [&Integer; 2],
        quarter: u32,
        tag: &mut Option<Tag<'_>>,
    ) {
        let [s, m, g, k, v1, d, m0, m1] = &mut self.spare;
        let Coefficients { a: v2, b, c } = form;
        s.assign(b1 + &*b);
        *s >>= 1;
        m.assign(b1 - &*s);
        self.euclid.gcd(a1, v2, [g, m0]);
        k.assign(&*m0 * &*m);
        v1.assign(a1);
        if *g != 1 {
            // With d = gcd(s, g) = x·s + y·g, k becomes y·k − x·c₂.
            let (x, y) = (&mut *m0, &mut *m1);
            y.assign(&*s % &*g);
            self.euclid.gcd(g, y, [d, x]);
            y.assign(&*d - &*x * &*s);
            y.div_exact_mut(g);
            *k %= a1;
            *k *= &*y;
            *k -= &*x * &*c;
            if *d != 1 {
                v1.div_exact_mut(d);
                v2.div_exact_mut(d);
                *c *= &*d;
            }
        }
        k.rem_euc_assign(&*v1);

        let stop = (2 * quarter + v1.significant_bits()).saturating_sub(v2.significant_bits()) / 2;
        self.rows.find(&mut self.euclid, [v1, k], stop, [s, c]);
        let Rows { r0, y0, r1, y1, n0, n1, is_odd } = &self.rows;
        tag.iter_mut().for_each(|tag| tag.moved([v2, b], [r0, y0]));
        m1.assign(&*v2 * r1);
        *m1 -= &*m * y1;
        m1.div_exact_mut(v1);
        self.rows.previous(m0, m1, v2);

        dot(&mut form.a, [r0, m0], [y0, n0]);
        dot(&mut form.c, [r1, m1], [y1, n1]);
        dot(&mut form.b, [r1, m0], [y1, n0]);
        form.b <<= 1;
        negate_if(*is_odd, &mut form.b);
        form.b -= b1;
        self.reduce(form, tag);
    }

    pub(crate) fn square(
        &mut self,
        form: &mut Coefficients,
        quarter: u32,
        tag: &mut Option<Tag<'_>>,
    ) {
        let [g, inverse, k, cross, ..] = &mut self.spare;
        let Coefficients { a, b, c } = form;
        self.euclid.gcd(a, b, [g, inverse]);
        if *g != 1 {
            let mut copy = mem::take(&mut self.copy);
            copy[0].assign(&*a);
            copy[1].assign(&*b);
            self.compose(form, copy.each_ref(), quarter, tag);
            self.copy = copy;
            return;
        }
        inverse.neg_assign();
        k.assign(&*inverse * &*c);
        k.rem_euc_assign(&*a);

        self.rows.find(&mut self.euclid, [a, k], quarter, [b, c]);
        let Rows { r0, y0, r1, y1, n0, n1, is_odd } = &self.rows;
        tag.iter_mut().for_each(|tag| tag.moved([a, b], [r0, y0]));
        dot(a, [r0, r0], [y0, n0]);
        dot(c, [r1, r1], [y1, n1]);
        dot(cross, [r0, r1], [y0, n1]);
        *cross <<= 1;
        negate_if(*is_odd, cross);
        *b += &*cross;
        self.reduce(form, tag);
    }

    pub(crate) fn reduce(&mut self, form: &mut Coefficients, tag: &mut Option<Tag<'_>>) {
        let [k, product, ..] = &mut self.spare;
        let Coefficients { a, b, c } = form;
        loop {
            if b.cmp_abs(a) != Ordering::Less {
                // k = ⌊(a − b) / 2a⌋ brings b into (−a, a].
                k.assign(&*a - &*b);
                k.div_floor_assign(&*a);
                *k >>= 1;
                product.assign(&*a * &*k);
                *b += &*product;
                *c += &*k * &*b;
                *b += &*product;
            }
            if a < c || a == c && !b.is_negative() {
                return;
            }
            tag.iter_mut().for_each(|tag| tag.add([Integer::ONE, b]));
            mem::swap(a, c);
            b.neg_assign();
        }
    }
}

impl Rows {
    /// Runs Euclid on (v, k), and sets N₁ = (s·R₁ + c·Y₁) / v and N₀.
    fn find(
        &mut self,
        euclid: &mut Euclid,
        [v, k]: [&Integer; 2],
        stop: u32,
        [s, c]: [&Integer; 2],
    ) {
        // Euclid stops short of the floor, so this leaves the form nearest to reduced.
        euclid.partial(v, k, stop.saturating_sub(2));
        euclid.row(0, &mut self.r0, &mut self.y0);
        euclid.row(1, &mut self.r1, &mut self.y1);
        self.is_odd = euclid.is_odd();
        dot(&mut self.n1, [s, &self.r1], [c, &self.y1]);
        self.n1.div_exact_mut(v);
        let mut n0 = mem::take(&mut self.n0);
        self.previous(&mut n0, &self.n1, s);
        self.n0 = n0;
    }

    /// Sets `row0` to (`row1`·Y₀ + ε·`determinant`) / Y₁.
    fn previous(&self, row0: &mut Integer, row1: &Integer, determinant: &Integer) {
        row0.assign(row1 * &self.y0);
        if self.is_odd {
            *row0 -= determinant
        } else {
            *row0 += determinant
        }
        row0.div_exact_mut(&self.y1);
    }
}

/// Sets `sum` to a·b + c·d.
pub(crate) fn dot(sum: &mut Integer, [a, b]: [&Integer; 2], [c, d]: [&Integer; 2]) {
    sum.assign(a * b);
    *sum += c * d;
}

pub(crate) fn negate_if(condition: bool, number: &mut Integer) {
    if condition {
        number.neg_assign();
    }
}
