//! A tweakable hash that stays pseudorandom on inputs that differ by a secret Δ.

use tss_core::Transcript;
use tss_ot::Aes;

/// H(x, τ) = π(π(x) ⊕ τ) ⊕ π(x), of Guo, Katz, Wang and Yu, with π AES under a public key.
///
/// Its security falls with the calls under one key, so each batch takes a new one. A tweak must name
/// one use only.
#[derive(Clone, Debug)]
pub struct TweakableHash(Aes);

impl TweakableHash {
    /// With the key that `transcript` hashes to.
    pub fn new(transcript: Transcript) -> Self {
        let mut key = [0; 16];
        transcript.fill(&mut key);
        Self(Aes::new(&key))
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
