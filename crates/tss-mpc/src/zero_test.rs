//! Opens whether many shared bits are all zero, and nothing else about them.
//!
//! A public random combination folds them into one element f of GF(2^128). That would show which bits
//! are set, so the parties open f·s for a secret s: zero, or else uniform.

use std::sync::LazyLock;

use tss_core::{Channel, Result, Transcript, rand_core::Rng as _};

use crate::{
    Bits, Engine, Factory,
    circuit::{Circuit, multiply_polynomials},
    field,
    shares::Element,
};

const DEGREE: usize = 128;

pub(crate) static PRODUCT: LazyLock<Circuit> = LazyLock::new(|| {
    Circuit::new(2 * DEGREE, |g, wires| multiply_polynomials(g, &wires[..DEGREE], &wires[DEGREE..]))
});

/// A triple in GF(2^128).
pub(crate) struct ZeroTest {
    mask: Element,
    secret: Element,
    product: Element,
}

impl ZeroTest {
    pub(crate) async fn prepare(factory: &mut Factory, count: usize) -> Result<Vec<Self>> {
        let factors = factory.random_bits(2 * DEGREE, count).await?;
        let (product, powers) =
            (factory.evaluate(&PRODUCT, factors.clone()).await?, field::powers(2 * DEGREE));
        let test = |lane| {
            let pack =
                |wires: &[Bits]| Bits::across(wires, lane).combine(0, &powers[..wires.len()]);
            Self {
                mask: pack(&factors[..DEGREE]),
                secret: pack(&factors[DEGREE..]),
                product: pack(&product),
            }
        };
        Ok(Vec::from_fn(count, test))
    }

    /// Takes two rounds. Nobody may know the hash of `coin` before the bits are fixed.
    pub(crate) async fn all_zero(
        self,
        engine: &Engine,
        channel: &Channel,
        bits: &Bits,
        coin: Transcript,
    ) -> Result<bool> {
        let mut weights = vec![0u128; bits.lanes()];
        coin.rng().fill_bytes(bytemuck::cast_slice_mut(&mut weights));
        let masked = engine
            .open_element(channel, "masked fold", &bits.combine(0, &weights).plus(&self.mask))
            .await?;
        let product = self.secret.times(masked).plus(&self.product);
        Ok(engine.open_element(channel, "verdict", &product).await? == 0)
    }
}
