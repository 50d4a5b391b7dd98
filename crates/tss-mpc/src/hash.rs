//! A tweakable hash that stays pseudorandom on inputs that differ by a secret Δ.

use tss_core::Digest;
use tss_ot::Aes;

/// H(x, τ) = π(π(x) ⊕ τ) ⊕ π(x), of Guo, Katz, Wang and Yu, with π AES under a public key.
///
/// With n calls under one key, finding Δ takes 2^128/n trials. So each few hundred take a new key, and a
/// tweak must name one use only.
#[derive(Clone, Debug)]
pub struct TweakableHash(Aes);

impl TweakableHash {
    /// Number `index` of those that `seed` names.
    pub fn new(seed: &Digest, index: u64) -> Self {
        let seed = u128::from_le_bytes(*seed.0.first_chunk().expect("it is longer"));
        Self(Aes::new(&(seed ^ u128::from(index)).to_le_bytes()))
    }

    /// Hashes each of `inputs` under the tweak of its index, and leaves them scrambled.
    #[inline(always)]
    pub fn hash(&self, inputs: &mut [u128], tweak: impl Fn(usize) -> u128, outputs: &mut [u128]) {
        assert_eq!(inputs.len(), outputs.len(), "the lengths differ");
        self.permute(inputs);
        outputs.iter_mut().zip(&*inputs).enumerate().for_each(|(i, (out, x))| *out = x ^ tweak(i));
        self.permute(outputs);
        outputs.iter_mut().zip(&*inputs).for_each(|(out, x)| *out ^= x);
    }

    fn permute(&self, blocks: &mut [u128]) {
        self.0.encrypt(bytemuck::cast_slice_mut(blocks));
    }
}
