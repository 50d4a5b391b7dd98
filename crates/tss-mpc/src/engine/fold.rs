//! Folding the MACs of 64 bits into two, so that far less is hashed.
//!
//! With tags as polynomials, the fold is Σ xᵏ·tagₖ, unreduced. To flip the bits e(x), a cheater must
//! add e(x)·Δ, which determines Δ. So forging is as hard as it was.

use fearless_simd::{Level, dispatch};
use tss_core::Bytes;
use zeroize::{Zeroize, Zeroizing};

use crate::{Bits, Buffer, Mac, field};

/// The lanes that fold together. Their shares make one word, with the first at the top.
pub(crate) const GROUP: usize = 64;

/// The low and the high halves of the products.
pub(crate) type Folded = [Mac; 2];

#[inline(always)]
pub(crate) fn fold(macs: impl Iterator<Item = Mac>) -> Folded {
    let (mut low, mut high) = ([0u64; 4], [0u64; 4]);
    for Mac(words) in macs {
        high = std::array::from_fn(|i| high[i] << 1 | low[i] >> 63);
        low = std::array::from_fn(|i| low[i] << 1 ^ words[i]);
    }
    [Mac(low), Mac(high)]
}

/// Zeros and ones as they are sent.
pub fn bits_to_bytes(bits: &[u8]) -> Bytes {
    bytemuck::cast_slice(&Opening::pack(bits)).into()
}

/// The other way, if there are so many `lanes`.
pub fn bits_from_bytes(bytes: &[u8], lanes: usize) -> Option<Vec<u8>> {
    super::read_words(bytes, lanes.div_ceil(GROUP)).map(|words| unpack_bits(&words, lanes))
}

/// `lanes` bits out of their words.
pub(crate) fn unpack_bits(words: &[u64], lanes: usize) -> Vec<u8> {
    let mut bits = vec![0; lanes];
    unpack_bits_into(words, &mut bits);
    bits
}

pub(crate) fn unpack_bits_into(words: &[u64], bits: &mut [u8]) {
    for (bits, word) in bits.chunks_mut(GROUP).zip(words) {
        let bytes = (word << (GROUP - bits.len())).to_be_bytes();
        for (bits, byte) in bits.chunks_mut(8).zip(bytes) {
            // Spreads the bits of a byte over eight, the top one first.
            let spread =
                u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7 & 0x0101_0101_0101_0101;
            bits.iter_mut().zip(spread.to_le_bytes()).for_each(|(bit, spread)| *bit = spread);
        }
    }
}

/// Shared bits in the form in which they are opened.
pub struct Opening {
    pub(crate) lanes: usize,
    pub(crate) words: Vec<u64>,
    /// By peer, and then by word.
    pub(crate) folded: Vec<Buffer<Folded>>,
}

impl Opening {
    /// Of `bits` as they are.
    pub fn of(bits: &Bits) -> Self {
        Self::of_sum([bits])
    }

    /// Of the sum of `terms`, which is never written out.
    pub fn of_sum<const N: usize>(terms: [&Bits; N]) -> Self {
        let lanes = terms[0].lanes();
        assert!(terms.iter().all(|term| term.lanes() == lanes), "the lanes differ");
        let mut words = Self::pack(&terms[0].shares);
        for term in &terms[1..] {
            words
                .iter_mut()
                .zip(&*Zeroizing::new(Self::pack(&term.shares)))
                .for_each(|(sum, term)| *sum ^= term);
        }
        let folded = (0..terms[0].macs.len()).map(|peer| {
            let mut folded = Buffer::zeroed(words.len());
            dispatch!(Level::new(), _ => for (folded, first) in folded.iter_mut().zip((0..).step_by(GROUP)) {
                let len = GROUP.min(lanes - first);
                let terms = terms.map(|term| &term.macs[peer][first..][..len]);
                *folded = fold((0..len).map(|lane| terms.iter().fold(Mac::ZERO, |sum, term| sum ^ term[lane])));
            });
            folded
        });
        Self { lanes, folded: folded.collect(), words }
    }

    pub(crate) fn pack(bits: &[u8]) -> Vec<u64> {
        let word = |bits: &[u8]| {
            let (eights, rest) = bits.as_chunks();
            // Gathers the low bits of eight bytes, the first at the top.
            let byte = |bits| u64::from_le_bytes(bits).wrapping_mul(0x8040_2010_0804_0201) >> 56;
            let word = eights.iter().fold(0, |word, &bits| word << 8 | byte(bits));
            rest.iter().fold(word, |word, &bit| word << 1 | u64::from(bit))
        };
        bits.chunks(GROUP).map(word).collect()
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        self.words.zeroize();
    }
}

/// Makes carry-less products with the two words of Δ. They are too short for the field to reduce them.
pub(super) struct Multiples(Zeroizing<[u128; 2]>);

impl Multiples {
    pub(super) fn new(delta: u128) -> Self {
        Self([delta << 64 >> 64, delta >> 64].map(field::from_polynomial).into())
    }

    /// The folded tags of a peer whose shares are `word`, which may be secret.
    pub(super) fn expected(&self, [low, high]: Folded, word: u64) -> [u128; 2] {
        let mut products = [word.into(); 2];
        field::multiply_each(&mut products, &*self.0);
        let [a, b] = products;
        [low.key() ^ (a << 64 >> 64 | b << 64), high.key() ^ (a >> 64 | b >> 64 << 64)]
    }
}
