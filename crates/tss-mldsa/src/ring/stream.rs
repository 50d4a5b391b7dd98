//! Long vectors that come from seeds and from the wire, summed a cache-sized piece at a time.

use aes::{
    Aes256, Block,
    cipher::{BlockCipherEncrypt, KeyInit},
};
use rayon::prelude::*;
use tss_core::{Bytes, Seed};

use super::{N, Packed, Poly, Vector, poly, sample::keep_below_q};

/// The polynomials in one piece. Each piece of a uniform vector has its own run of counters.
const PIECE: usize = 16;

/// A piece's candidates and some spares, in whole batches of the cipher's 30 parallel blocks.
const KEYSTREAM_LEN: usize = (PIECE * 3 * N + 128).next_multiple_of(30 * 16);

/// One term of a sum.
pub enum Term<'a> {
    /// Add [`Vector::uniform`] of this seed.
    PlusUniform(Seed),
    /// Subtract it.
    MinusUniform(Seed),
    /// Add this.
    Plus(&'a Packed),
}

impl Vector {
    /// `len` uniform polynomials, by rejection from AES-256 in counter mode.
    pub fn uniform(seed: &Seed, len: usize) -> Self {
        let (mut vector, cipher) = (Self::zero(len), Aes256::new(seed.expose().into()));
        let mut keystream = Bytes::zeroed(KEYSTREAM_LEN);
        for (index, piece) in vector.chunks_mut(PIECE).enumerate() {
            fill_uniform(&cipher, index, &mut keystream, piece);
        }
        vector
    }

    /// Adds `terms`, or gives the index of the first that is not a vector of this length. The sum is
    /// then of no use.
    pub fn add_terms(&mut self, terms: &[Term<'_>]) -> Result<(), usize> {
        let len = self.len();
        let fits = |term: &Term<'_>| !matches!(term, Term::Plus(packed) if !packed.holds(len));
        terms.iter().position(|term| !fits(term)).map_or(Ok(()), Err)?;

        let scratch = || (Vector::zero(PIECE), Bytes::zeroed(KEYSTREAM_LEN));
        let pieces = self.par_chunks_mut(PIECE).enumerate().with_min_len(4);
        let malformed = pieces.map_init(scratch, |(buffer, keystream), (index, sum)| {
            let buffer = &mut buffer[..sum.len()];
            terms.iter().position(|term| {
                let is_valid = term.read(index, keystream, buffer);
                match term {
                    Term::MinusUniform(_) => poly::subtract(sum, buffer),
                    _ => poly::add(sum, buffer),
                }
                !is_valid
            })
        });
        malformed.flatten().min().map_or(Ok(()), Err)
    }
}

impl Term<'_> {
    /// Says whether the piece is well formed.
    fn read(&self, index: usize, keystream: &mut [u8], piece: &mut [Poly]) -> bool {
        match self {
            Self::Plus(packed) => return packed.unpack_into(index * PIECE, piece),
            Self::PlusUniform(seed) | Self::MinusUniform(seed) => {
                fill_uniform(&Aes256::new(seed.expose().into()), index, keystream, piece);
            }
        }
        true
    }
}

fn fill_uniform(cipher: &Aes256, index: usize, keystream: &mut [u8], piece: &mut [Poly]) {
    let (mut counter, mut read) = ((index as u128) << 64, keystream.len());
    for Poly(poly) in piece {
        let mut filled = 0;
        while filled < N {
            if read == keystream.len() {
                let blocks = Block::slice_as_chunks_mut(keystream).0;
                for block in &mut *blocks {
                    (*block, counter) = (counter.to_le_bytes().into(), counter + 1);
                }
                cipher.encrypt_blocks(blocks);
                read = 0;
            }
            let progress = keep_below_q(&keystream[read..], &mut poly[filled..]);
            (filled, read) = (filled + progress.0, read + progress.1);
        }
    }
}
