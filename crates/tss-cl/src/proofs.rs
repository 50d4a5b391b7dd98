//! Σ-protocols with partial extractability (Beaugrand, Castagnos and Laguillaumie, 2025), made
//! non-interactive by hashing.
//!
//! The group's order is unknown, so they show only that an exponent exists, and that under the
//! assumption that the order has no prime factor below 2^λ. A plaintext can be extracted.
//!
//! Each takes a transcript that must bind the session, the prover and the purpose.

use serde::{Deserialize, Serialize};
use tss_classgroup::{Form, Integer, Table, product, rug::ops::RemRounding};
use tss_core::{Bytes, Transcript, rand_core::CryptoRng};
use tss_curve::{Curve, Element, Secret};

use crate::{
    Ciphertext, Level, PublicKey, SecretInteger, SecretKey, curve_order, from_scalar,
    integer::{decode, encode},
    to_scalar,
};

/// Shows that a public key is a power of the generator.
///
/// Otherwise it could have a part in F, and re-randomising under it would not hide all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyProof(pub(crate) Answer);

/// Shows that a ciphertext is well formed, and that the prover knows its plaintext.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlaintextProof {
    pub(crate) randomness: Answer,
    /// u₂ = μ + e·m mod q.
    pub(crate) plaintext: Bytes,
}

/// The challenge e, and u = ρ + e·witness over the integers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) challenge: Bytes,
    pub(crate) response: Bytes,
}

impl SecretKey {
    /// Proves that its public key is a power of the generator.
    pub fn prove(&self, transcript: Transcript, rng: &mut (impl CryptoRng + ?Sized)) -> KeyProof {
        let level = self.public_key().parameters().level();
        self.prove_under(transcript, &SecretInteger::random(level.mask_bits(), rng))
    }

    pub(crate) fn prove_under(&self, transcript: Transcript, mask: &Integer) -> KeyProof {
        let (key, parameters) = (self.public_key(), self.public_key().parameters());
        let t = product(&[parameters.table().power(mask, parameters.level().mask_bits())]);
        let challenge = challenge(transcript, key, &[&t]);
        KeyProof(Answer::new(parameters.level(), &challenge, mask, self.exponent()))
    }
}

impl KeyProof {
    /// Whether the proof holds for `key`.
    pub fn verify(&self, transcript: Transcript, key: &PublicKey) -> bool {
        let level = key.parameters().level();
        self.0.read(level).is_some_and(|(e, u)| {
            let ([h, pk], minus_e) = (key.tables(), -e.clone());
            let t = product(&[h.power(&u, 0), pk.power(&minus_e, 0)]);
            challenge(transcript, key, &[&t]) == e
        })
    }
}

impl PublicKey {
    /// Encrypts `plaintext` mod q, with a proof.
    pub fn encrypt_and_prove(
        &self,
        transcript: Transcript,
        plaintext: &Integer,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> (Ciphertext, PlaintextProof) {
        let mask = SecretInteger::random(self.parameters().level().mask_bits(), rng);
        self.prove_under(plaintext, &mask, rng, |_| transcript)
    }

    /// Encrypts `secret`, with a proof that the plaintext is the logarithm of `point`.
    ///
    /// # Panics
    /// If q is not the curve's order.
    pub fn encrypt_logarithm<C: Curve>(
        &self,
        transcript: Transcript,
        secret: &Secret<C>,
        point: &Element<C>,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> (Ciphertext, PlaintextProof) {
        assert!(*self.parameters().modulus() == curve_order::<C>(), "q is not the curve's order");
        let mask = SecretInteger::random(self.parameters().level().mask_bits(), rng);
        let statement = |mu: &Integer| tie(transcript, point, to_scalar::<C>(mu).public());
        self.prove_under(&from_scalar(secret), &mask, rng, statement)
    }

    /// `transcript` is given the plaintext's mask μ.
    pub(crate) fn prove_under(
        &self,
        plaintext: &Integer,
        mask: &Integer,
        rng: &mut (impl CryptoRng + ?Sized),
        transcript: impl FnOnce(&Integer) -> Transcript,
    ) -> (Ciphertext, PlaintextProof) {
        let (level, q) = (self.parameters().level(), self.parameters().modulus());
        let r = SecretInteger::random(level.exponent_bits(), rng);
        let mu = SecretInteger::below(q, rng);
        let c = self.encrypt_with(plaintext, &r, level.exponent_bits());
        let t = self.encrypt_with(&mu, mask, level.mask_bits());

        let e = challenge(transcript(&mu), self, &[&c.c1, &c.c2, &t.c1, &t.c2]);
        let u2 = SecretInteger::from(Integer::from(&*mu + &e * plaintext));
        let plaintext = encode(&Integer::from((&*u2).rem_euc(q)), q.significant_bits());
        (c, PlaintextProof { randomness: Answer::new(level, &e, mask, &r), plaintext })
    }
}

impl PlaintextProof {
    /// Whether a proof from [`PublicKey::encrypt_and_prove`] holds.
    pub fn verify(&self, transcript: Transcript, key: &PublicKey, ciphertext: &Ciphertext) -> bool {
        self.check(key, ciphertext, |_, _| transcript)
    }

    /// Whether a proof from [`PublicKey::encrypt_logarithm`] holds.
    pub fn verify_logarithm<C: Curve>(
        &self,
        transcript: Transcript,
        key: &PublicKey,
        ciphertext: &Ciphertext,
        point: &Element<C>,
    ) -> bool {
        let statement = |e: &Integer, u2: &Integer| {
            let [e, u2] = [e, u2].map(|number| *to_scalar::<C>(number).expose());
            tie(transcript, point, C::vartime_mul_base_add(&u2, &-e, &point.point()))
        };
        *key.parameters().modulus() == curve_order::<C>() && self.check(key, ciphertext, statement)
    }

    /// `transcript` is given e and u₂.
    fn check(
        &self,
        key: &PublicKey,
        c: &Ciphertext,
        transcript: impl FnOnce(&Integer, &Integer) -> Transcript,
    ) -> bool {
        let (parameters, q) = (key.parameters(), key.parameters().modulus());
        let u2 = decode(&self.plaintext, q.significant_bits()).filter(|u2| u2 < q);
        let Some(((e, u1), u2)) = self.randomness.read(parameters.level()).zip(u2) else {
            return false;
        };
        if c.c1.group() != key.form().group() || c.c2.group() != parameters.suborder().group() {
            return false;
        }
        let tables = [&c.c1, &c.c2].map(|half| Table::new(half, parameters.level().bits(), 1));
        let minus_e = -e.clone();
        let t = key.combine(&u2, (&u1, 0), Some(tables.each_ref().map(|c| c.power(&minus_e, 0))));
        challenge(transcript(&e, &u2), key, &[&c.c1, &c.c2, &t.c1, &t.c2]) == e
    }
}

impl Answer {
    fn new(level: Level, challenge: &Integer, mask: &Integer, witness: &Integer) -> Self {
        let response = encode(&Integer::from(mask + challenge * witness), level.response_bits());
        Self { challenge: encode(challenge, level.bits()), response }
    }

    /// e and u, if they are in range.
    fn read(&self, level: Level) -> Option<(Integer, Integer)> {
        let [mask, product] = [level.mask_bits(), level.exponent_bits() + level.bits()];
        let bound = (Integer::from(1) << mask) + (Integer::from(1) << product);
        let response = decode(&self.response, level.response_bits()).filter(|u| *u <= bound);
        decode(&self.challenge, level.bits()).zip(response)
    }
}

pub(crate) fn tie<C: Curve>(transcript: Transcript, point: &Element<C>, t: C::Point) -> Transcript {
    transcript.field("point", &(C::NAME, point)).bytes("commitment", C::encode(&[t])[0].as_ref())
}

fn challenge(transcript: Transcript, key: &PublicKey, forms: &[&Form]) -> Integer {
    let transcript = transcript.field("group", &key.parameters().digest());
    let forms = [key.form()].into_iter().chain(forms.iter().copied());
    let transcript = forms.fold(transcript, |hash, form| hash.bytes("form", &form.to_bytes()));
    Integer::clone(&SecretInteger::random(key.parameters().level().bits(), &mut transcript.rng()))
}
