//! Forms beside schoolbook composition, known class numbers, and PARI/GP's results.

use std::assert_matches;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tss_classgroup::{
    ClassGroup, Error, Form, Integer, Suborder, Table, product,
    rug::{integer::Order, ops::RemRounding},
};

/// Dirichlet's formula, and reduction by the definition.
fn schoolbook(x: &Form, y: &Form) -> [Integer; 3] {
    let (delta, s) = (x.group().discriminant(), (x.b().clone() + y.b()) / 2u32);
    let (g, u, v) = x.a().clone().extended_gcd(y.a().clone(), Integer::new());
    let (d, t, w) = g.extended_gcd(s, Integer::new());
    let mut a = x.a().clone() * y.a() / d.clone().square();
    let sum =
        (u * x.a() * y.b() + v * y.a() * x.b()) * t + w * ((x.b().clone() * y.b() + delta) / 2);
    let mut b: Integer = sum / d;
    loop {
        b = a.clone() - (a.clone() - b).rem_euc(a.clone() * 2);
        let c = (b.clone().square() - delta) / 4 / &a;
        if a < c || a == c && b >= 0 {
            return [a, b, c];
        }
        (a, b) = (c, -b);
    }
}

fn coefficients(form: &Form) -> [Integer; 3] {
    [form.a(), form.b(), form.c()].map(Clone::clone)
}

fn square_and_multiply(base: &Form, exponent: &Integer) -> Form {
    let (mut power, magnitude) = (base.group().identity(), exponent.clone().abs());
    for bit in (0..magnitude.significant_bits()).rev() {
        power.square_mut();
        if magnitude.get_bit(bit) {
            power.compose_mut(base);
        }
    }
    if *exponent < 0 { power.inverse() } else { power }
}

fn all_forms(group: &ClassGroup) -> Vec<Form> {
    let most = group.discriminant().clone().abs().sqrt().to_i32().unwrap();
    let pairs = (0..=most).flat_map(|a| (-a..=a).map(move |b| (a, b)));
    pairs.filter_map(|(a, b)| group.form(a.into(), b.into()).ok()).collect()
}

fn group(discriminant: i64) -> ClassGroup {
    ClassGroup::new(discriminant.into()).unwrap()
}

fn toy() -> Suborder {
    Suborder::new(group(-1_009_000_087_783), 1009.into()).unwrap()
}

#[test]
fn small_groups_have_their_class_numbers_and_whole_tables() {
    for (discriminant, classes) in
        [(-3, 1), (-4, 1), (-20, 2), (-23, 3), (-71, 7), (-163, 1), (-5460, 16)]
    {
        assert_eq!(all_forms(&group(discriminant)).len(), classes, "{discriminant}");
    }
    for group in (-1500..0).filter_map(|delta| ClassGroup::new(delta.into()).ok()) {
        let forms = all_forms(&group);
        for x in &forms {
            assert!(x.pow(&forms.len().into()).is_identity());
            assert_eq!(group.decode(&x.to_bytes()).as_ref(), Ok(x));
            forms.iter().for_each(|y| assert_eq!(coefficients(&(x * y)), schoolbook(x, y)));
        }
    }
}

#[test]
fn each_form_of_a_small_group_has_one_encoding() {
    let group = group(-10_007);
    assert_eq!(group.encoded_size(), 2);
    let decoded = (0..=u16::MAX).filter_map(|bytes| group.decode(&bytes.to_le_bytes()).ok());
    assert_eq!(decoded.count(), all_forms(&group).len());
}

#[test]
fn bad_numbers_are_refused_with_their_cause() {
    for discriminant in [0.into(), 5.into(), (-5).into(), (-6).into(), Integer::from(-1) << 65_536]
    {
        assert_eq!(ClassGroup::new(discriminant), Err(Error::Discriminant));
    }
    for (discriminant, conductor) in [
        (-23 * 3, 2),
        (-23 * 5, 7),
        (-23 * 5, 23),
        (-9 * 1007, 3),
        (-15 * 1009, 15),
        (-87, -3),
        (-84, 3),
        (-103, 3),
    ] {
        let suborder =
            ClassGroup::new(discriminant.into()).map(|k| Suborder::new(k, conductor.into()));
        assert_matches!(suborder, Ok(Err(Error::Conductor)) | Err(Error::Discriminant));
    }
    let form = |discriminant, a: i32, b: i32| group(discriminant).form(a.into(), b.into()).err();
    for (discriminant, a, b) in [
        (-23, 0, 1),
        (-23, -2, 1),
        (-23, 2, 3),
        (-23, 1, -1),
        (-23, 3, 1),
        (-15, 2, -1),
        (-23, 2, 4),
        (-23, 2, -2),
        (-23, 1000, 0),
    ] {
        assert_eq!(form(discriminant, a, b), Some(Error::NotReduced), "({a}, {b})");
    }
    assert_eq!(form(-23, 2, 0), Some(Error::OtherDiscriminant));
    assert_eq!(group(-23).class_of((-2).into(), 1.into()), Err(Error::OtherDiscriminant));
    assert_eq!([1, 5, 23].map(|prime| group(-23).prime_form(prime)), [None, None, None]);
    assert_eq!(form(-23 * 9, 6, 3), Some(Error::NotPrimitive));
    assert_eq!(group(-23).decode(&[0; 9]), Err(Error::Length { expected: 1, found: 9 }));
}

#[test]
fn the_toy_suborder_agrees_with_pari() {
    let (toy, expect) = (toy(), |form: &Form, abc: [i64; 3]| assert_eq!(coefficients(form), abc));
    let h = toy.group().prime_form(2).unwrap().pow(&2018.into());
    expect(&h, [477_531_274, -346_989_963, 600_822_352]);
    expect(&toy.kernel_power(&777.into()), [1_018_081, 741_615, 252_250_157_002]);
    expect(&toy.project(&h.pow(&654_321.into())), [368_624, 84_315, 689_123]);
    assert!(toy.project(&h).pow(&349_310.into()).is_identity());

    let cube = Integer::from(1009u32.pow(3));
    let of_order_two = toy.group().class_of(cube.clone(), cube).unwrap();
    expect(&of_order_two, [506_810_954, 13_621_821, 506_810_954]);
    assert_eq!([toy.character(&h), toy.character(&of_order_two)], [1, -1]);
    assert_eq!(toy.group().decode(&of_order_two.to_bytes()), Ok(of_order_two));

    // From the low end: g's length, g, j, a/g, the sign and t/g, for (238765637, 2, 7318, 0).
    let packed = Integer::from_digits(&h.to_bytes(), Order::Lsf);
    assert_eq!(packed, 2u64 | 238_765_637 << 8 | 7318 << 38);
}

#[test]
fn the_kernel_has_order_q_and_easy_logarithms() {
    let (toy, h) = (toy(), toy().group().prime_form(2).unwrap());
    let (f, mut power) = (toy.kernel_power(&1.into()), toy.group().identity());
    for m in 0..1009 {
        assert_eq!(toy.kernel_power(&(m - 1009).into()), power);
        assert_eq!(
            (toy.kernel_log(&power), toy.kernel_log(&(&power * &h))),
            (Some(m.into()), None)
        );
        assert_eq!(f.pow(&m.into()), power);
        assert!(toy.project(&power).is_identity() && toy.character(&power) == 1);
        assert_eq!(toy.group().decode(&power.to_bytes()).as_ref(), Ok(&power));
        power.compose_mut(&f);
    }
}

#[test]
#[should_panic(expected = "different groups")]
fn forms_of_two_groups_do_not_compose() {
    drop(&group(-23).identity() * &group(-71).identity());
}

/// Up to `words` words, many of them all zeros or all ones.
fn number(words: usize) -> impl Strategy<Value = Integer> {
    let word = prop_oneof![6 => any::<u64>(), 1 => Just(0), 1 => Just(u64::MAX), 1 => 0..9u64];
    vec(word, 1..=words).prop_map(|words| Integer::from_digits(&words, Order::Lsf))
}

/// Forms whose first coefficients share a factor of any size: (gu, b, vc) and (gv, ±b, uc).
fn related_forms() -> impl Strategy<Value = (Form, Form)> {
    let parts = ([number(6), number(9), number(9), number(16), number(8)], any::<bool>());
    parts.prop_filter_map("primitive", |(numbers, is_opposite)| {
        let [g, u, v, c, b] = numbers.map(|n| n + 1u32);
        let delta = b.clone().square() - 4 * g.clone() * &u * &v * c;
        let (group, other) =
            (ClassGroup::new(delta).ok()?, if is_opposite { -b.clone() } else { b.clone() });
        Some((group.class_of(u * &g, b).ok()?, group.class_of(v * g, other).ok()?))
    })
}

fn exponent() -> impl Strategy<Value = Integer> {
    (number(3), any::<bool>()).prop_map(|(n, is_negative)| if is_negative { -n } else { n })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn composition_is_the_schoolbook_s((mut x, mut y) in related_forms()) {
        let identity = x.group().identity();
        for _ in 0..6 {
            for (x, y) in [(&x, &y), (&y, &x), (&x, &x), (&x, &identity), (&identity, &x)] {
                prop_assert_eq!(coefficients(&(x * y)), schoolbook(x, y));
            }
            prop_assert!((&x * &x.inverse()).is_identity());
            prop_assert_eq!(&x.group().decode(&x.to_bytes()).unwrap(), &x);
            let expected = schoolbook(&x, &x);
            x.square_mut();
            prop_assert_eq!(coefficients(&x), expected);
            y.compose_mut(&x);
        }
    }

    #[test]
    fn every_table_gives_the_same_products((x, y) in related_forms(), e in exponent(), f in exponent(), bits in 0..300u32, uses in 0..40u32) {
        let expected = &square_and_multiply(&x, &e) * &square_and_multiply(&y, &f);
        let tables = [Table::new(&x, bits, uses), Table::new(&y, 192, 1)];
        prop_assert_eq!(product(&[tables[0].power(&e, bits), tables[1].power(&f, 200)]), expected);
    }

    /// With the small conductor a tag is often lost, and the power is done again without.
    #[test]
    fn tagged_powers_are_the_plain_ones(is_small: bool, seed in exponent(), m in exponent(), e in exponent(), uses in 1..300u32) {
        let large = |q: Integer| Suborder::new(ClassGroup::new(q.clone() * -((Integer::from(1) << 400u32) + 1u32))?, q);
        let suborder = if is_small { toy() } else { large((Integer::from(1) << 127u32) - 1).unwrap() };
        let prime = (2..99).find_map(|l| suborder.group().prime_form(l)).unwrap();
        let base = &square_and_multiply(&prime, &seed) * &suborder.kernel_power(&m);
        prop_assert_eq!(product(&[Table::new(&base, 192, uses).power(&e, 192)]), square_and_multiply(&base, &e));
        let q = suborder.conductor();
        prop_assert_eq!(suborder.lift(&suborder.project(&base)).pow(q), base.pow(q));
    }

    #[test]
    fn altered_bytes_are_refused_or_are_another_form((x, y) in related_forms(), at: prop::sample::Index, bit in 0..8) {
        let form = &x.pow(&99.into()) * &y;
        let mut bytes = form.to_bytes();
        *at.get_mut(&mut bytes) ^= 1u8 << bit;
        prop_assert!(x.group().decode(&bytes).ok().is_none_or(|other| other != form && other.to_bytes() == bytes));
    }
}
