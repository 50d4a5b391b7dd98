//! Pippenger's method for sums of many public points. It makes no tables, so it gains most from the short
//! weights of a batched check.

use group::{Curve as _, Group, ff::PrimeField};

use super::{
    Curve,
    windows::{digits, window_count},
};
use crate::scalar::to_little_endian;

/// No scalars are short enough to pay for the buckets with fewer.
const FEWEST_TERMS: usize = 16;

/// The sum, unless Straus's method is quicker. That takes about one addition for four bits of the order.
pub(super) fn vartime_sum<C>(terms: &[(C::Point, C::Scalar)]) -> Option<C::Point>
where
    C: Curve<Point: group::Curve<Affine: Default>>,
{
    if terms.len() < FEWEST_TERMS {
        return None;
    }
    let bits = terms.iter().map(|(_, scalar)| bit_width::<C>(scalar)).max()?;
    let additions = |&width: &usize| window_count(bits, width) * (terms.len() + (1 << width));
    let width = (4..=7).min_by_key(additions)?;
    if additions(&width) > terms.len() * C::Scalar::NUM_BITS as usize / 4 {
        return None;
    }

    let mut points = vec![Default::default(); terms.len()];
    C::Point::batch_normalize(&Vec::from_iter(terms.iter().map(|term| term.0)), &mut points);
    let digits = Vec::from_iter(terms.iter().map(|(_, scalar)| digits::<C>(scalar, width)));
    let mut sum = C::Point::identity();
    for window in (0..window_count(bits, width)).rev() {
        let mut buckets = vec![C::Point::identity(); 1 << (width - 1)];
        for (point, digits) in points.iter().zip(&digits) {
            match digits[window] {
                0 => {}
                digit @ 1.. => buckets[digit as usize - 1] += point,
                digit => buckets[-digit as usize - 1] -= point,
            }
        }
        sum = (0..width).fold(sum, |sum, _| sum.double());
        // Bucket k is in k of the running sums.
        let mut running = C::Point::identity();
        for bucket in buckets.iter().rev() {
            running += bucket;
            sum += running;
        }
    }
    Some(sum)
}

fn bit_width<C: Curve>(scalar: &C::Scalar) -> u32 {
    let bytes = to_little_endian::<C>(scalar);
    bytes
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |top| 8 * top as u32 + bytes[top].bit_width())
}
