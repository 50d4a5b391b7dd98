//! The circuits in the clear, against integers.

use proptest::{prelude::*, test_runner::RngSeed};
use tss_mpc::{
    BITS, MODULUS,
    circuit::{self, Circuit, Clear, Run},
};

fn subtracts(a: &[u32], b: &[u32]) {
    let (x, y) = (Clear::wires(a, BITS), Clear::wires(b, BITS));
    let exact = Clear::numbers(&circuit::subtract(&mut Clear, &x, &y));
    let lazy = Clear::numbers(&circuit::subtract_lazily(&mut Clear, &x, &y));
    for (lane, (&a, &b)) in a.iter().zip(b).enumerate() {
        assert!(a >= MODULUS || exact[lane] == (a + MODULUS - b) % MODULUS, "{a} − {b}");
        assert_eq!(lazy[lane] % MODULUS, (a + MODULUS - b - 1) % MODULUS, "{a} − {b} − 1");
    }
}

/// Each element on either side: against one far off, one with its high bits, and the ends.
#[test]
fn subtraction_is_right_on_all_of_z_q() {
    for first in (0..1 << BITS).step_by(64) {
        let all = Vec::from_iter(first..first + 64);
        let reduced = Vec::from_iter(all.iter().map(|a| a % MODULUS));
        let others: [fn(u32) -> u32; 3] =
            [|a| a.wrapping_mul(0x9e37_79b9), |a| a ^ 0x1555, |a| a % 2 * (MODULUS - 1)];
        for other in others {
            let other = Vec::from_iter(all.iter().map(|&a| other(a) % MODULUS));
            subtracts(&all, &other);
            subtracts(&other, &reduced);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_recorded_product_is_the_schoolbook_one(inputs in prop::collection::vec(any::<u64>(), 64)) {
        let circuit = Circuit::new(64, |g, wires| circuit::multiply_polynomials(g, &wires[..32], &wires[32..]));
        let mut run = Run::new(&circuit, inputs.clone(), |bit| u64::from(bit).wrapping_neg());
        while let Some(pairs) = run.factors() {
            run.advance(pairs.iter().map(|&[a, b]| a & b).collect());
        }
        let mut expected = vec![0; 64];
        (0..32 * 32).for_each(|pair| expected[pair / 32 + pair % 32] ^= inputs[pair / 32] & inputs[32 + pair % 32]);
        prop_assert_eq!(run.finish(), expected);
    }
}
