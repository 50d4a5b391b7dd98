//! Coefficients as bit strings (FIPS 204, algorithms 16 to 19), and whole ring elements as bytes.

use fearless_simd::{Bytes as _, prelude::*};
use serde::{Deserialize, Serialize};
use tss_core::Bytes;

use super::{N, Poly, Q, Vector};
use crate::{
    level::packed_len,
    simd::{lift, load, offsets, splat, store, width, with_simd},
};

/// A vector as it is sent and stored: three little-endian bytes for each coefficient.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Packed(pub Bytes);

impl Packed {
    const BITS: usize = 24;

    /// The bytes that one polynomial takes.
    pub const POLY_LEN: usize = packed_len(Self::BITS);

    /// Packs `polys`.
    pub fn new(polys: &[Poly]) -> Self {
        let mut bytes = Bytes::zeroed(polys.len() * Self::POLY_LEN);
        pack(polys, Self::BITS, &mut bytes);
        Self(bytes)
    }

    /// The vector, if these are exactly `len` polynomials with every coefficient below q.
    pub fn unpack(&self, len: usize) -> Option<Vector> {
        let mut vector = self.holds(len).then(|| Vector::zero(len))?;
        self.unpack_into(0, &mut vector).then_some(vector)
    }

    pub(super) fn holds(&self, len: usize) -> bool {
        self.0.len() == len * Self::POLY_LEN
    }

    /// Reads the polynomials from the `first`-th on, and says whether all are below q.
    pub(super) fn unpack_into(&self, first: usize, polys: &mut [Poly]) -> bool {
        unpack_into(&self.0[first * Self::POLY_LEN..], Self::BITS, polys) < Q
    }
}

/// SimpleBitPack.
pub(crate) fn pack(polys: &[Poly], bits: usize, bytes: &mut [u8]) {
    assert_eq!(bytes.len(), polys.len() * packed_len(bits));
    let pack_poly = match bits {
        3 => pack_poly::<3>,
        4 => pack_poly::<4>,
        6 => pack_poly::<6>,
        10 => pack_poly::<10>,
        13 => pack_poly::<13>,
        18 => pack_poly::<18>,
        20 => pack_poly::<20>,
        24 => pack_poly::<24>,
        _ => unreachable!("ML-DSA has no field of {bits} bits"),
    };
    for (poly, bytes) in polys.iter().zip(bytes.chunks_exact_mut(packed_len(bits))) {
        pack_poly(poly, bytes);
    }
}

/// Eight coefficients make `BITS` bytes.
fn pack_poly<const BITS: usize>(poly: &Poly, bytes: &mut [u8]) {
    for (group, bytes) in poly.0.as_chunks::<8>().0.iter().zip(bytes.as_chunks_mut::<BITS>().0) {
        let mut words = [0u64; 4];
        for (index, &coefficient) in group.iter().enumerate() {
            let shifted = u128::from(coefficient as u32) << (index * BITS % 64);
            words[index * BITS / 64] |= shifted as u64;
            words[index * BITS / 64 + 1] |= (shifted >> 64) as u64;
        }
        for (bytes, word) in bytes.chunks_mut(8).zip(words) {
            bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
        }
    }
}

/// SimpleBitUnpack. The coefficients are below 2^`bits`, which may be more than q.
pub(crate) fn unpack(bytes: &[u8], bits: usize) -> Vector {
    let mut vector = Vector::zero(bytes.len() / packed_len(bits));
    unpack_into(bytes, bits, &mut vector);
    vector
}

/// Returns the largest coefficient.
fn unpack_into(bytes: &[u8], bits: usize, polys: &mut [Poly]) -> i32 {
    with_simd!(simd => {
        let (fields, mut largest) = (Fields::new(simd, bits), splat(simd, 0));
        for (index, Poly(poly)) in polys.iter_mut().enumerate() {
            for at in offsets(simd) {
                let values = fields.read(simd, bytes, index * N + at);
                largest = largest.max(values);
                store(values, poly, at);
            }
        }
        largest.reduce_max()
    })
}

/// BitPack, for coefficients in (`top` − 2^`bits`, `top`].
pub(crate) fn pack_signed(polys: &[Poly], top: i32, bits: usize, bytes: &mut [u8]) {
    pack(&subtract_from(top, polys.into()), bits, bytes);
}

/// BitUnpack.
pub(crate) fn unpack_signed(bytes: &[u8], top: i32, bits: usize) -> Vector {
    subtract_from(top, unpack(bytes, bits))
}

pub(super) fn subtract_from(top: i32, mut vector: Vector) -> Vector {
    with_simd!(simd => for Poly(poly) in vector.iter_mut() {
        for at in offsets(simd) {
            store(lift(simd, splat(simd, top) - load(simd, poly, at)), poly, at);
        }
    });
    vector
}

/// Reads a vector's worth of fields, each of at most 24 bits.
pub(super) struct Fields<S: Simd> {
    bits: usize,
    /// Gathers into each lane the four bytes from the one in which its field starts.
    gather: S::u8s,
    shifts: S::i32s,
}

impl<S: Simd> Fields<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, bits: usize) -> Self {
        // From a table, since the compiler would otherwise rebuild them in every turn of a loop.
        const LAYOUTS: &[([u8; 64], [i32; 16]); 25] = &{
            let (mut layouts, mut entry) = ([([0; 64], [0; 16]); 25], 0);
            while entry < 25 * 64 {
                let (bits, lane, byte) = (entry / 64, entry % 64 / 4, entry % 4);
                layouts[bits].0[4 * lane + byte] = (lane * bits / 8 + byte) as u8;
                layouts[bits].1[lane] = (lane * bits % 8) as i32;
                entry += 1;
            }
            layouts
        };
        let (gather, shifts) = &LAYOUTS[bits];
        let gather = S::u8s::from_slice(simd, &gather[..4 * width(simd)]);
        Self { bits, gather, shifts: load(simd, shifts, 0) }
    }

    /// The fields from the `first`-th on. Those past the end of `bytes` are zero.
    #[inline(always)]
    pub(super) fn read(&self, simd: S, bytes: &[u8], first: usize) -> S::i32s {
        let (start, len) = (first * self.bits, 4 * width(simd));
        let rest = &bytes[start / 8..];
        let window = if let Some(window) = rest.get(..len) {
            S::u8s::from_slice(simd, window)
        } else {
            let mut padded = [0; 64];
            padded[..rest.len()].copy_from_slice(rest);
            S::u8s::from_slice(simd, &padded[..len])
        };
        let mut lanes: S::i32s = window.swizzle_dyn(self.gather).bitcast();
        if cfg!(target_endian = "big") {
            lanes = lanes.swap_bytes();
        }
        // Only four lanes of an odd size can start within a byte.
        let within_byte = if width(simd) < 8 { start as i32 % 8 } else { 0 };
        (lanes >> (self.shifts + within_byte)) & ((1 << self.bits) - 1)
    }
}
