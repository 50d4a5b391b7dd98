//! AES-128 on many blocks. With VAES it has kernels of its own, which are twice as fast as going
//! through the `aes` crate, and elsewhere it does that.

use std::fmt;

use aes::{
    Aes128Enc,
    cipher::{BlockCipherEncrypt, KeyInit},
};

use crate::Block;

/// One key, expanded.
#[derive(Clone)]
pub struct Aes(Backend);

#[derive(Clone)]
enum Backend {
    /// Exists only where the instructions do.
    #[cfg(target_arch = "x86_64")]
    Vaes(x86::RoundKeys),
    Library(Box<Aes128Enc>),
}

// SAFETY: each kernel needs only AVX2, AES and VAES, which `new` has detected if there are round keys.
#[allow(unsafe_code)]
impl Aes {
    /// Expands `key`.
    pub fn new(key: &Block) -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("vaes")
            && is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("aes")
        {
            return Self(Backend::Vaes(unsafe { x86::expand(key) }));
        }
        Self::portable(key)
    }

    /// Encrypts each of `blocks`.
    pub fn encrypt(&self, blocks: &mut [Block]) {
        match &self.0 {
            #[cfg(target_arch = "x86_64")]
            Backend::Vaes(keys) => unsafe { x86::encrypt(keys, blocks) },
            Backend::Library(cipher) => {
                cipher.encrypt_blocks(aes::Block::cast_slice_from_core_mut(blocks))
            }
        }
    }

    /// Encrypts `counters` under four keys, sets `sum` to the sum of the streams, and adds each to the
    /// columns that the bits of its number name. Says whether there is a kernel for that.
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    pub(crate) fn add_four(
        ciphers: &[Self],
        counters: &[Block],
        sum: &mut [Block],
        columns: [&mut [Block]; 2],
    ) -> bool {
        #[cfg(target_arch = "x86_64")]
        if let [
            Self(Backend::Vaes(a)),
            Self(Backend::Vaes(b)),
            Self(Backend::Vaes(c)),
            Self(Backend::Vaes(d)),
        ] = ciphers
            && counters.len().is_multiple_of(x86::ABREAST)
        {
            unsafe { x86::add_four([a, b, c, d], counters, sum, columns) };
            return true;
        }
        false
    }

    fn portable(key: &Block) -> Self {
        Self(Backend::Library(Aes128Enc::new(key.into()).into()))
    }
}

impl fmt::Debug for Aes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Aes(redacted)")
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use zeroize::Zeroizing;

    use crate::Block;

    pub(super) type RoundKeys = Zeroizing<[u128; 11]>;

    /// The blocks under each of four keys that fill twelve of the sixteen registers.
    pub(super) const ABREAST: usize = 6;

    /// FIPS 197, algorithm 2. The last round of AES substitutes a word that fills all four columns.
    #[target_feature(enable = "avx2,aes")]
    pub(super) fn expand(key: &Block) -> RoundKeys {
        let (mut keys, mut key) = (Zeroizing::new([cast(*key); 11]), cast(*key));
        for (slot, constant) in keys[1..].iter_mut().zip([1, 2, 4, 8, 16, 32, 64, 128, 27, 54]) {
            let rotated = _mm_shuffle_epi8(key, _mm_set1_epi32(0x0c0f_0e0d));
            key = _mm_xor_si128(key, _mm_slli_si128::<4>(key));
            key = _mm_xor_si128(key, _mm_slli_si128::<8>(key));
            key = _mm_xor_si128(key, _mm_aesenclast_si128(rotated, _mm_set1_epi32(constant)));
            *slot = cast(key);
        }
        keys
    }

    #[inline]
    #[target_feature(enable = "avx2,vaes")]
    fn rounds<const KEYS: usize, const PAIRS: usize>(
        keys: [&RoundKeys; KEYS],
        input: [__m256i; PAIRS],
    ) -> [[__m256i; PAIRS]; KEYS] {
        let mut states = [input; KEYS];
        for round in 0..11 {
            for (states, keys) in states.iter_mut().zip(keys) {
                let key = _mm256_broadcastsi128_si256(cast(keys[round]));
                for state in states {
                    *state = match round {
                        0 => _mm256_xor_si256(*state, key),
                        10 => _mm256_aesenclast_epi128(*state, key),
                        _ => _mm256_aesenc_epi128(*state, key),
                    };
                }
            }
        }
        states
    }

    #[target_feature(enable = "avx2,vaes")]
    pub(super) fn encrypt(keys: &RoundKeys, blocks: &mut [Block]) {
        let (batches, rest) = blocks.as_chunks_mut::<24>();
        for batch in batches {
            *batch = cast(rounds::<1, 12>([keys], cast(*batch)));
        }
        for block in rest {
            *block = cast::<_, [Block; 2]>(rounds::<1, 1>([keys], cast([*block; 2])))[0];
        }
    }

    #[target_feature(enable = "avx2,vaes")]
    pub(super) fn add_four(
        keys: [&RoundKeys; 4],
        counters: &[Block],
        sum: &mut [Block],
        columns: [&mut [Block]; 2],
    ) {
        let xor = |a: [__m256i; 3], b: [__m256i; 3]| {
            [
                _mm256_xor_si256(a[0], b[0]),
                _mm256_xor_si256(a[1], b[1]),
                _mm256_xor_si256(a[2], b[2]),
            ]
        };
        let [odd, high] = columns.map(|column| column.as_chunks_mut::<ABREAST>().0);
        let outputs = sum.as_chunks_mut::<ABREAST>().0.iter_mut().zip(odd).zip(high);
        for (counters, ((sum, odd), high)) in counters.as_chunks::<ABREAST>().0.iter().zip(outputs)
        {
            let [a, b, c, d] = rounds(keys, cast(*counters));
            *odd = cast(xor(cast(*odd), xor(b, d)));
            *high = cast(xor(cast(*high), xor(c, d)));
            *sum = cast(xor(xor(a, b), xor(c, d)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_encrypts_as_the_library_does() {
        for len in 0..60u8 {
            let key = std::array::from_fn(|index| len.wrapping_mul(31) ^ (17 * index as u8));
            let mut blocks = [(); 2].map(|()| Vec::from_iter((0..len).map(|index| [index; 16])));
            Aes::new(&key).encrypt(&mut blocks[0]);
            Aes::portable(&key).encrypt(&mut blocks[1]);
            assert_eq!(blocks[0], blocks[1]);
        }
    }
}
