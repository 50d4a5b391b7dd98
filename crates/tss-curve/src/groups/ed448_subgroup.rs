//! Whether a point of edwards448 has prime order, in one square root and one Jacobi symbol.
//!
//! The 2-torsion of E: x² + y² = 1 + dx²y² is cyclic of order 4, so that is whether it lies in 4E.
//! The idea of halving is Pornin's (ePrint 2022/1164).
//!
//! 1. If t is the y² of its half, then d(y + 1)t² − 2(dy + 1)t + y + 1 = 0. So it lies in 2E just when
//!    r = √((1 − d)(1 − dy²)) exists, and then t = n / d(y + 1) for n = dy + 1 ± r.
//! 2. The half must lie in 2E too: t and (1 − d)(1 − dt) are squares. At the other root neither is, so
//!    their product decides at either. As d and 1 − d are no squares, it is one just when n(y + 1 − n) is.

use elliptic_curve::bigint::{U448, const_monty_params, modular::ConstMontyForm};

const_monty_params!(
    Prime,
    U448,
    "fffffffffffffffffffffffffffffffffffffffffffffffffffffffeffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
);

/// ed448-goldilocks keeps its own type private.
type Field = ConstMontyForm<Prime, { U448::LIMBS }>;

const ONE: Field = Field::ONE;
const D: Field = Field::new(&U448::from_u32(39_081)).neg();

/// Whether the point with this encoding has prime order, given that it is on the curve.
pub(super) fn contains(encoding: &[u8]) -> bool {
    let y = Field::new(&U448::from_le_slice(&encoding[..U448::BYTES]));
    let square = (ONE - D) * (ONE - D * y.square());
    let root = pow_p_plus_1_over_4(square);
    let n = D * y + ONE + root;
    root.square() == square && (n * (y + ONE - n)).jacobi_symbol_vartime().is_one().into()
}

/// Raises to (2²²⁴ − 1)·2²²².
fn pow_p_plus_1_over_4(x: Field) -> Field {
    let shift = |x: Field, bits: usize| (0..bits).fold(x, |x, _| x.square());
    let seven_ones = (1..7).fold(x, |ones, _| ones.square() * x);
    shift([7, 14, 28, 56, 112].into_iter().fold(seven_ones, |ones, n| shift(ones, n) * ones), 222)
}
