//! Multiplication from oblivious transfer: vector OLE with DKLs's check.
//!
//! Bob's scalar is Σ gⱼ·βⱼ, for a public gadget g and his choices β. Alice has `L` scalars. Each gets an
//! additive share of every product. One more column, with a random input, masks the check.

use std::array;

use serde::{Deserialize, Serialize};
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};
use tss_core::{Bytes, Digest, Rng, Seed, Transcript};
use tss_curve::{Field, PrimeField, PublicScalar, Secret, hash_to_scalar};
use tss_ecdsa::EcdsaCurve;
use tss_ot::{Extension, Pads, Pairing, Refusal, Rows};
use zeroize::Zeroizing;

pub(crate) const BAD_EXTENSION: &str = "its extension of the OTs is inconsistent";
pub(crate) const BAD_PRODUCT: &str = "its multiplication is inconsistent";

/// Alice's message.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Product<C: EcdsaCurve> {
    /// Keeps the pads fresh even if a session id is used again.
    pub nonce: Digest,
    /// For each OT and column, her input plus the difference of the two pads.
    pub masked: Bytes,
    /// η: her inputs, combined under the challenge.
    pub combined: PublicScalar<C>,
    /// μ: the hash of her pads, combined likewise.
    pub check: Digest,
}

/// Bob, between his message and Alice's.
pub(crate) struct Bob {
    choices: Bytes,
    rows: Rows,
    extension: Digest,
}

/// Public uniform scalars.
pub(crate) fn gadget<C: EcdsaCurve>(
    scope: Digest,
    count: usize,
) -> impl Iterator<Item = C::Scalar> {
    let mut rng = Transcript::new("gadget").field("scope", &scope).rng();
    (0..count).map(move |_| *Secret::<C>::random(&mut rng).expose())
}

/// Σ gⱼ·βⱼ.
pub(crate) fn decode<C: EcdsaCurve>(gadget: &[C::Scalar], choices: &[u8]) -> Secret<C> {
    Secret::new(gadget.iter().enumerate().map(|(j, g)| times_bit(g, choices, j)).sum())
}

impl Bob {
    /// `index` sets a session's multiplications apart.
    pub(crate) fn start(
        pairing: &Pairing,
        index: usize,
        choices: Bytes,
        rng: &mut Rng,
    ) -> (Extension, Self) {
        let transcript = pairing.transcript(pairing.peer).field("index", &(index as u64));
        let (extension, rows) = pairing.link.receiver.choose(&transcript, &choices, rng);
        let bob = Self { choices, rows, extension: extension.id(&transcript) };
        (extension, bob)
    }

    pub(crate) fn scalar<C: EcdsaCurve>(&self, gadget: &[C::Scalar]) -> Secret<C> {
        decode(gadget, &self.choices)
    }

    /// His shares, if Alice used the same inputs in every OT.
    pub(crate) fn finish<C: EcdsaCurve, const L: usize>(
        &self,
        gadget: &[C::Scalar],
        product: &Product<C>,
    ) -> Result<[Secret<C>; L], Refusal> {
        let size = PublicScalar::<C>::size();
        if product.masked.len() != gadget.len() * (L + 1) * size {
            return Err(Refusal::Malformed);
        }
        let pads = Pads::new(&self.extension, &product.nonce);
        let mut table = expand::<C>(&pads, self.rows[..gadget.len()].iter().copied(), L + 1);
        for (at, (entry, masked)) in table.iter_mut().zip(product.masked.chunks(size)).enumerate() {
            let mut repr = <C::Scalar as PrimeField>::Repr::default();
            repr.as_mut().copy_from_slice(masked);
            let masked = C::Scalar::from_repr_vartime(repr).ok_or(Refusal::Malformed)?;
            *entry += times_bit(&masked, &self.choices, at / (L + 1));
        }
        let theta = challenge::<C, L>(&pads, &product.masked);
        let own =
            |(j, row)| combine(&theta, row) - times_bit(&product.combined.0, &self.choices, j);
        let expected = hash::<C>(&pads, table.chunks(L + 1).enumerate().map(own));
        bool::from(expected.0.ct_eq(&product.check.0))
            .then(|| weigh(gadget, &table))
            .ok_or(Refusal::Cheat)
    }
}

/// Alice's whole part: her message, and her shares.
pub(crate) fn alice<C: EcdsaCurve, const L: usize>(
    pairing: &Pairing,
    index: usize,
    gadget: &[C::Scalar],
    inputs: [&Secret<C>; L],
    extension: &Extension,
    rng: &mut Rng,
) -> Result<(Product<C>, [Secret<C>; L]), Refusal> {
    let (sender, me) = (&pairing.link.sender, pairing.channel.me());
    let transcript = pairing.transcript(me).field("index", &(index as u64));
    let rows = sender.accept(&transcript, gadget.len(), extension)?;
    let (nonce, mask) = (Digest(*Seed::random(rng).expose()), Secret::<C>::random(rng));
    let pads = Pads::new(&extension.id(&transcript), &nonce);
    let [zeros, ones] = [0, sender.delta()]
        .map(|delta| expand::<C>(&pads, rows.iter().map(|row| row ^ delta), L + 1));

    let inputs = Zeroizing::new(Vec::from_iter(
        inputs.into_iter().chain([&mask]).map(|input| *input.expose()),
    ));
    let masked = zeros.iter().zip(ones.iter()).zip(inputs.iter().cycle());
    let masked = encode::<C>(zeros.len(), masked.map(|((zero, one), input)| *zero - one + input));
    let theta = challenge::<C, L>(&pads, &masked);
    let check = hash::<C>(&pads, zeros.chunks(L + 1).map(|row| combine(&theta, row)));
    let product =
        Product { nonce, masked, combined: PublicScalar(combine(&theta, &inputs)), check };
    Ok((product, weigh::<C, L>(gadget, &zeros).map(|sum| Secret::new(-*sum.expose()))))
}

/// All columns of a row come from one OT, or Bob could choose for each.
fn expand<C: EcdsaCurve>(
    pads: &Pads,
    rows: impl ExactSizeIterator<Item = u128>,
    width: usize,
) -> Zeroizing<Vec<C::Scalar>> {
    let uniform = C::UNIFORM_BYTES;
    let (mut table, mut pad) =
        (Zeroizing::new(Vec::with_capacity(rows.len() * width)), Bytes::zeroed(width * uniform));
    for (j, row) in rows.enumerate() {
        pads.fill(j, row, &mut pad);
        pad.chunks_exact(uniform).for_each(|bytes| table.push(C::from_uniform(bytes)));
    }
    table
}

/// θ hashes the OTs as well as all the rows. Otherwise Alice could pick her pads after it.
fn challenge<C: EcdsaCurve, const L: usize>(pads: &Pads, masked: &[u8]) -> [C::Scalar; L] {
    let transcript =
        Transcript::new("multiplication").field("OTs", &pads.id()).bulk("rows", masked);
    array::from_fn(|column| {
        hash_to_scalar::<C>(transcript.clone().field("column", &(column as u8)))
    })
}

fn combine<F: Field>(theta: &[F], row: &[F]) -> F {
    theta.iter().zip(row).fold(row[theta.len()], |sum, (theta, entry)| sum + *theta * entry)
}

fn weigh<C: EcdsaCurve, const L: usize>(
    gadget: &[C::Scalar],
    table: &[C::Scalar],
) -> [Secret<C>; L] {
    array::from_fn(|column| {
        Secret::new(gadget.iter().zip(table.chunks(L + 1)).map(|(g, row)| *g * row[column]).sum())
    })
}

fn hash<C: EcdsaCurve>(pads: &Pads, scalars: impl ExactSizeIterator<Item = C::Scalar>) -> Digest {
    let bytes = encode::<C>(scalars.len(), scalars);
    Transcript::new("combined pads").field("OTs", &pads.id()).bulk("rows", &bytes).digest()
}

fn encode<C: EcdsaCurve>(count: usize, scalars: impl Iterator<Item = C::Scalar>) -> Bytes {
    let size = PublicScalar::<C>::size();
    let mut bytes = Bytes::zeroed(count * size);
    bytes
        .chunks_exact_mut(size)
        .zip(scalars)
        .for_each(|(to, scalar)| to.copy_from_slice(scalar.to_repr().as_ref()));
    bytes
}

fn times_bit<F: Field + ConditionallySelectable>(scalar: &F, bits: &[u8], index: usize) -> F {
    F::conditional_select(&F::ZERO, scalar, Choice::from(bits[index / 8] >> (index % 8) & 1))
}

#[cfg(test)]
mod tests {
    use tss_curve::Secp256k1;

    use super::*;

    #[test]
    fn the_challenge_hashes_the_ots_the_nonce_and_the_rows() {
        let challenges = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]].map(|[ots, nonce, rows]| {
            challenge::<Secp256k1, 2>(&Pads::new(&Digest([ots; 32]), &Digest([nonce; 32])), &[rows])
        });
        let distinct = challenges.as_flattened().iter().map(PrimeField::to_repr);
        assert_eq!(std::collections::BTreeSet::from_iter(distinct).len(), 8);
    }
}
