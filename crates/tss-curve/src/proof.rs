//! Schnorr's and Chaum and Pedersen's proofs, made non-interactive by hashing.

use serde::{Deserialize, Serialize};
use tss_core::{Transcript, rand_core::CryptoRng};

use crate::{Curve, Element, PublicScalar, Secret, hash_to_scalar};

/// Shows knowledge of x with `public` = x·G, and with image = x·base for each (base, image) of
/// `also`. With no such pair it is Schnorr's proof, and with one it is Chaum and Pedersen's.
///
/// The transcript must bind the session, the prover and the purpose. The proof binds the rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Proof<C: Curve> {
    challenge: PublicScalar<C>,
    response: PublicScalar<C>,
}

impl<C: Curve> Proof<C> {
    /// Proves the statement, with `secret` as x.
    pub fn new(
        transcript: Transcript,
        secret: &Secret<C>,
        public: &Element<C>,
        also: &[(Element<C>, Element<C>)],
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Self {
        let nonce = Secret::<C>::random(rng);
        let others = also.iter().map(|(base, _)| base.point() * nonce.expose());
        let challenge = challenge(transcript, public, also, nonce.public(), others);
        Self { challenge, response: PublicScalar(challenge.0 * secret.expose() + nonce.expose()) }
    }

    /// Whether the proof holds for this statement.
    pub fn verify(
        &self,
        transcript: Transcript,
        public: &Element<C>,
        also: &[(Element<C>, Element<C>)],
    ) -> bool {
        let (z, minus_c) = (self.response.0, -self.challenge.0);
        let first = C::vartime_mul_base_add(&z, &minus_c, &public.point());
        let others = also
            .iter()
            .map(|(base, image)| C::vartime_sum(&[(base.point(), z), (image.point(), minus_c)]));
        challenge(transcript, public, also, first, others) == self.challenge
    }
}

fn challenge<C: Curve>(
    transcript: Transcript,
    public: &Element<C>,
    also: &[(Element<C>, Element<C>)],
    first: C::Point,
    others: impl Iterator<Item = C::Point>,
) -> PublicScalar<C> {
    let statement = transcript.field("statement", &(C::NAME, public, also));
    let commitments = C::encode(&Vec::from_iter([first].into_iter().chain(others)));
    let all =
        commitments.iter().fold(statement, |hash, point| hash.bytes("commitment", point.as_ref()));
    PublicScalar(hash_to_scalar::<C>(all))
}
