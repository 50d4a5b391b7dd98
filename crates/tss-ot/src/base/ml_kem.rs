//! Base OT from ML-KEM-768, whose key (t, ρ) looks uniform. Both sides of an OT share ρ.

use ml_kem::{
    Decapsulate, Encapsulate, Kem, KeyExport, MlKem768, TryKeyInit,
    ml_kem_768::{DecapsulationKey, EncapsulationKey},
};
use rayon::prelude::*;
use subtle::{Choice, ConditionallySelectable};
use tss_core::{Rng, Seed, Transcript, rand_core::Rng as _};

use super::{BaseOt, children, oracle, order};

const Q: u32 = 3329;
const VECTOR_BYTES: usize = 1152;
const CIPHERTEXT_BYTES: usize = 1088;

/// Post-quantum base OT: 4,512 bytes each. Its proof is in the classical random-oracle model.
#[derive(Clone, Copy, Debug)]
pub struct MlKem;

impl BaseOt for MlKem {
    type State = Vec<(DecapsulationKey, Choice)>;

    const REQUEST_BYTES: usize = 2 * VECTOR_BYTES + 32;

    fn request(
        transcript: &Transcript,
        choices: &[Choice],
        rng: &mut Rng,
    ) -> (Self::State, Vec<u8>) {
        let one = |(index, mut rng): (usize, Rng)| {
            let (secret, public) = MlKem768::generate_keypair_from_rng(&mut rng);
            let (choice, public, other) = (choices[index], public.to_bytes(), pack(uniform(rng)));
            let (t, rho) = public.split_at(VECTOR_BYTES);
            let mask =
                uniform(oracle(transcript, index, choice.unwrap_u8(), &[&other, rho].concat()));
            let chosen = pack(unpack(t).zip(mask).map(|(t, mask)| reduce(t + Q - mask)));
            ((secret, choice), [&order(choice, chosen, other), rho].concat())
        };
        let (state, requests): (_, Vec<_>) =
            children(rng, choices.len()).into_par_iter().enumerate().map(one).unzip();
        (state, requests.concat())
    }

    fn respond(
        transcript: &Transcript,
        request: &[u8],
        rng: &mut Rng,
    ) -> Option<(Vec<[Seed; 2]>, Vec<u8>)> {
        let one = |(index, (request, mut rng)): (usize, (&[u8], Rng))| {
            let (values, rho) = request.split_at_checked(2 * VECTOR_BYTES)?;
            unpack(values).all(|coefficient| coefficient < Q).then_some(())?;
            let values: [&[u8]; 2] = values.split_at(VECTOR_BYTES).into();
            let mut side = |side: usize| {
                let mask = uniform(oracle(
                    transcript,
                    index,
                    side as u8,
                    &[values[side ^ 1], rho].concat(),
                ));
                let t =
                    pack(unpack(values[side]).zip(mask).map(|(value, mask)| reduce(value + mask)));
                Some(
                    EncapsulationKey::new_from_slice(&[&t, rho].concat())
                        .ok()?
                        .encapsulate_with_rng(&mut rng),
                )
            };
            let (zero, one) = (side(0)?, side(1)?);
            Some((
                [zero.1.0.into(), one.1.0.into()],
                [zero.0.as_slice(), one.0.as_slice()].concat(),
            ))
        };
        let requests = request.par_chunks(Self::REQUEST_BYTES);
        let rngs = children(rng, requests.len());
        let (secrets, replies): (_, Vec<_>) =
            requests.zip(rngs).enumerate().map(one).collect::<Option<_>>()?;
        Some((secrets, replies.concat()))
    }

    fn finish(state: &Self::State, reply: &[u8]) -> Option<Vec<Seed>> {
        (reply.len() == 2 * CIPHERTEXT_BYTES * state.len()).then_some(())?;
        let one = |((key, choice), both): (&(DecapsulationKey, Choice), &[u8])| {
            let (zero, one) = both.split_at(CIPHERTEXT_BYTES);
            let chosen = zero.iter().zip(one).map(|(x, y)| u8::conditional_select(x, y, *choice));
            Some(key.decapsulate_slice(&Vec::from_iter(chosen)).ok()?.0.into())
        };
        state.par_iter().zip(reply.par_chunks(2 * CIPHERTEXT_BYTES)).map(one).collect()
    }
}

/// 96 bits for each coefficient. The time of rejection sampling would show which side was hashed.
fn uniform(mut rng: Rng) -> impl Iterator<Item = u32> {
    let wide = move |_| u128::from(rng.next_u64()) << 32 | u128::from(rng.next_u32());
    (0..VECTOR_BYTES * 2 / 3).map(wide).map(|wide| ((wide * u128::from(Q)) >> 96) as u32)
}

/// From below 2q to below q.
fn reduce(sum: u32) -> u32 {
    let less = sum.wrapping_sub(Q);
    less.wrapping_add(Q & (less >> 31).wrapping_neg())
}

/// FIPS 203's ByteDecode₁₂, without its reduction.
fn unpack(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let pairs = bytes.as_chunks().0.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0]));
    pairs.flat_map(|pair| [pair & 0xfff, pair >> 12])
}

fn pack(coefficients: impl Iterator<Item = u32>) -> Vec<u8> {
    let coefficients = Vec::from_iter(coefficients);
    let pairs =
        coefficients.as_chunks().0.iter().map(|&[low, high]| (low | high << 12).to_le_bytes());
    pairs.flat_map(|[a, b, c, _]| [a, b, c]).collect()
}
