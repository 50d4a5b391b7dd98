//! Decoding forms, and computing with those that decode. The input picks the discriminant too, so
//! that small ones let the fuzzer past the checks.
#![no_main]

use tss::classgroup::{ClassGroup, Integer, rug::integer::Order};

libfuzzer_sys::fuzz_target!(|input: (&[u8], &[u8], u64)| {
    let (discriminant, bytes, exponent) = input;
    let magnitude = Integer::from_digits(&discriminant[..discriminant.len().min(300)], Order::Lsf);
    let Ok(group) = ClassGroup::new(-magnitude) else { return };
    let mut bytes = bytes.to_vec();
    bytes.resize(group.encoded_size(), 0);
    let decoded = group.decode(&bytes).ok();
    assert!(decoded.iter().all(|form| form.to_bytes() == bytes));

    for form in decoded.into_iter().chain([2, 3].into_iter().filter_map(|l| group.prime_form(l))) {
        let power = form.pow(&exponent.into());
        assert_eq!(group.decode(&power.to_bytes()).as_ref(), Ok(&power));
        assert_eq!(&power * &form.inverse(), form.pow(&(Integer::from(exponent) - 1)));
    }
});
