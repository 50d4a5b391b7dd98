//! ML-DSA inside [`tss_mpc`], for any parties who run it and any evaluator of its circuit.
//!
//! These are the parts from which profiles are built, and are not safe in every combination.

mod attempt;
mod circuits;
mod dealer;
mod key;
mod stock;
mod turns;

pub use attempt::{Accepted, Attempt, Committed};
pub use circuits::{high_bits, is_short_secret};
pub use dealer::Dealer;
pub use key::{KeyCheck, SharedKey};
pub(crate) use stock::Pick;
pub use stock::{MAX_STOCK_BYTES, Stock, Supply};
use tss_mldsa::ring::{N, Poly, Q, Vector};
use tss_mpc::{Buffer, MODULUS, Numbers};
pub use turns::{Turn, Turns};

const _: () = assert!(MODULUS == Q as u32);

/// Applies a public linear map, whose image has so many `polys`, to a shared vector.
fn map(numbers: &Numbers, polys: usize, linear: impl Fn(Vector) -> Vector) -> Numbers {
    numbers.map(polys * N, |plane, image| {
        linear(Vector::from_coefficients(plane)).write_coefficients(image)
    })
}

/// The coefficients of `polys`, one to a lane.
fn lanes(polys: &[Poly]) -> Buffer<u32> {
    Buffer::from_fn(polys.len() * N, |lane| polys[lane / N].coefficients()[lane % N] as u32)
}

/// The same public number, of either sign, in so many lanes.
fn constant(number: i32, lanes: usize) -> Vec<u32> {
    vec![number.rem_euclid(Q) as u32; lanes]
}
