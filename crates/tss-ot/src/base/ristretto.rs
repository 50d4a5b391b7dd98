//! Base OT from Diffie–Hellman, as McQuoid, Rosulek and Roy batch it (ePrint 2021/682).

use curve25519_dalek::{
    RistrettoPoint, Scalar,
    ristretto::{CompressedRistretto, RistrettoBasepointTable},
    traits::IsIdentity,
};
use rayon::prelude::*;
use subtle::Choice;
use tss_core::{Rng, Seed, Transcript, rand_core::Rng as _};
use zeroize::Zeroizing;

use super::{BaseOt, children, oracle, order};

/// Base OT over ristretto255: 64 bytes each.
#[derive(Clone, Copy, Debug)]
pub struct Ristretto;

impl BaseOt for Ristretto {
    type State = Zeroizing<Vec<Scalar>>;

    const REQUEST_BYTES: usize = 64;

    fn request(
        transcript: &Transcript,
        choices: &[Choice],
        rng: &mut Rng,
    ) -> (Self::State, Vec<u8>) {
        let secrets = Zeroizing::new(Vec::from_iter(choices.iter().map(|_| scalar(rng))));
        let pair = |(index, mut rng): (usize, Rng)| {
            let (choice, other) = (choices[index], point(&mut rng).compress());
            let mask = point(&mut oracle(transcript, index, choice.unwrap_u8(), other.as_bytes()));
            let chosen = (RistrettoPoint::mul_base(&secrets[index]) - mask).compress();
            order(choice, chosen.0.into(), other.0.into())
        };
        let request =
            children(rng, choices.len()).into_par_iter().enumerate().flat_map_iter(pair).collect();
        (secrets, request)
    }

    fn respond(
        transcript: &Transcript,
        request: &[u8],
        rng: &mut Rng,
    ) -> Option<(Vec<[Seed; 2]>, Vec<u8>)> {
        let (secret, (values, rest)) = (Zeroizing::new(scalar(rng)), request.as_chunks::<32>());
        let shared = |at: usize| {
            let mask = point(&mut oracle(transcript, at / 2, at as u8 & 1, values.get(at ^ 1)?));
            Some(decode(&values[at])? + mask)
                .filter(|key| !key.is_identity())
                .map(|key| key * *secret)
        };
        let shared = Zeroizing::new(
            (0..values.len()).into_par_iter().map(shared).collect::<Option<Vec<_>>>()?,
        );
        let secrets = encode(&shared).as_chunks::<2>().0.to_vec();
        rest.is_empty().then(|| (secrets, RistrettoPoint::mul_base(&secret).compress().0.into()))
    }

    fn finish(secrets: &Self::State, reply: &[u8]) -> Option<Vec<Seed>> {
        let table = RistrettoBasepointTable::create(&decode(reply.try_into().ok()?)?);
        Some(encode(&Zeroizing::new(Vec::from_par_iter(
            secrets.par_iter().map(|secret| &table * secret),
        ))))
    }
}

fn decode(bytes: &[u8; 32]) -> Option<RistrettoPoint> {
    CompressedRistretto(*bytes).decompress().filter(|point| !point.is_identity())
}

/// Doubling first lets all share one inversion.
fn encode(points: &[RistrettoPoint]) -> Vec<Seed> {
    let encoded = Zeroizing::new(RistrettoPoint::double_and_compress_batch(points));
    encoded.iter().map(|point| point.0.into()).collect()
}

fn point(rng: &mut Rng) -> RistrettoPoint {
    RistrettoPoint::from_uniform_bytes(&uniform(rng))
}

fn scalar(rng: &mut Rng) -> Scalar {
    Scalar::from_bytes_mod_order_wide(&uniform(rng))
}

fn uniform(rng: &mut Rng) -> Zeroizing<[u8; 64]> {
    let mut bytes = Zeroizing::new([0; 64]);
    rng.fill_bytes(&mut *bytes);
    bytes
}
