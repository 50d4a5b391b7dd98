//! One turn of the signing loop (algorithm 7, lines 11 to 31), for a single signer or an enclave.

use serde::{Deserialize, Serialize};
use tss_core::Bytes;

use crate::{
    Level, Mu, Signature, VerifyingKey,
    keccak::{self, Job},
    ring::{Multiplier, Poly, Scalar, Vector, pack, rounding, sample},
};

/// The encoded commitment w1 of one attempt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct W1(pub Bytes);

impl W1 {
    /// w1Encode.
    pub fn encode(level: Level, w1: &[Poly]) -> Self {
        let mut bytes = Bytes::zeroed(level.w1_len());
        pack::pack(w1, level.w1_bits(), &mut bytes);
        Self(bytes)
    }
}

/// A secret nonce y and the commitment that follows from it. It serves one challenge.
#[derive(Debug)]
pub struct Attempt {
    level: Level,
    y: Vector,
    w1: Vector,
    /// w − 2γ2·w1.
    w0: Vector,
}

impl Attempt {
    /// One attempt for each seed ρ″ and counter κ of ExpandMask. No pair may ever serve twice.
    pub fn start(key: &VerifyingKey, seeds: &[(&[u8; 64], u16)]) -> Vec<Self> {
        let level = key.level();
        let commit = |y: Vector| {
            let w = key.a_hat().times(y.clone().ntt()).inverse_ntt();
            let (w1, w0) = rounding::decompose(w, level.gamma2());
            Self { level, y, w1, w0 }
        };
        sample::expand_masks(level, seeds).into_iter().map(commit).collect()
    }

    /// The commitment.
    pub fn w1(&self) -> W1 {
        W1::encode(self.level, &self.w1)
    }

    /// The signature, if the attempt is accepted. Which of the two range checks rejected it, and
    /// where, does not show.
    pub fn finish(
        self,
        challenge: &Challenge,
        c_s1: &[Poly],
        c_s2: &[Poly],
        t0_hat: &[Poly],
    ) -> Option<Signature> {
        let Self { level, y: mut z, w1, w0: mut r0 } = self;
        z += c_s1;
        // With |c·s2| ≤ β, this is LowBits(w − c·s2) whenever either is below γ2 − β.
        r0 -= c_s2;
        let accepted =
            z.is_below(level.gamma1() - level.beta()) & r0.is_below(level.gamma2() - level.beta());
        if !bool::from(accepted) {
            return None;
        }

        r0 += &Vector::combine(w1.len(), [(Scalar::new(2 * i64::from(level.gamma2())), &*w1)]);
        challenge.sign_vartime(level, &z, &w1, r0, t0_hat)
    }
}

/// The challenge that a message and a commitment determine.
#[derive(Debug)]
pub struct Challenge {
    c_tilde: Vec<u8>,
    c_hat: Multiplier,
}

impl Challenge {
    /// One challenge for each commitment.
    pub fn derive(level: Level, mu: &Mu, commitments: &[W1]) -> Vec<Self> {
        let sample =
            |c_tilde: &[u8]| Self { c_tilde: c_tilde.into(), c_hat: c_hat(level, c_tilde) };
        c_tildes(level, mu, commitments).chunks(level.c_tilde_len()).map(sample).collect()
    }

    /// Turns each pad u_i into the response u_i + c·s1_i to its challenge.
    ///
    /// # Panics
    /// Unless there is one pad for each challenge.
    pub fn respond(challenges: &[Self], s1_hat: &[Poly], pads_hat: &mut [Poly]) {
        assert_eq!(challenges.len() * s1_hat.len(), pads_hat.len(), "one pad for each challenge");
        for (challenge, pad_hat) in challenges.iter().zip(pads_hat.chunks_mut(s1_hat.len())) {
            challenge.c_hat.add_times(s1_hat, pad_hat);
        }
    }

    /// The signature with an accepted `z`, unless its hint fails. `r` is w − c·s2, which is A·z − c·t.
    /// Everything here follows from z, c and t.
    pub fn sign_vartime(
        &self,
        level: Level,
        z: &[Poly],
        w1: &[Poly],
        mut r: Vector,
        t0_hat: &[Poly],
    ) -> Option<Signature> {
        let c_t0 = self.c_hat.times(t0_hat).inverse_ntt();
        if !bool::from(c_t0.is_below(level.gamma2())) {
            return None;
        }
        r += &c_t0;
        let hints = rounding::make_hints_vartime(w1, &rounding::decompose(r, level.gamma2()).0);
        Signature::encode(level, &self.c_tilde, z, &hints)
    }

    /// Whether `signature` claims this challenge. It may still be invalid.
    pub fn is_answered_by(&self, signature: &Signature) -> bool {
        signature.as_bytes().starts_with(&self.c_tilde)
    }

    /// The polynomial c, in the NTT domain.
    pub fn c_hat(&self) -> &Multiplier {
        &self.c_hat
    }
}

/// H(μ ‖ w1) for each commitment, one after another.
pub(crate) fn c_tildes(level: Level, mu: &Mu, commitments: &[W1]) -> Vec<u8> {
    let inputs: Vec<_> = commitments.iter().map(|w1| [&mu.0[..], &w1.0].concat()).collect();
    let mut hashes = vec![0; inputs.len() * level.c_tilde_len()];
    let outputs = hashes.chunks_mut(level.c_tilde_len());
    keccak::run(inputs.iter().zip(outputs).map(|(input, output)| Job::shake256(input, output)));
    hashes
}

pub(crate) fn c_hat(level: Level, c_tilde: &[u8]) -> Multiplier {
    Multiplier::new(&sample::sample_in_ball_vartime(level, c_tilde).ntt()[0])
}
