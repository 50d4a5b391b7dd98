//! Pedersen's verifiable secret sharing, whose commitment hides the secret perfectly.

use std::{
    any::Any,
    sync::{Mutex, PoisonError},
};

use tss_core::{Committee, PartyId, Transcript, rand_core::CryptoRng};

use crate::{Curve, Element, Encoding, Feldman, Multiplier, Polynomial, Secret};

/// A second generator H, whose logarithm nobody knows.
#[derive(Clone)]
pub struct Pedersen<C: Curve>(Element<C>, Multiplier<C>);

/// A secret polynomial, and the one that blinds it.
#[derive(Clone, Debug)]
pub struct Dealing<C: Curve> {
    /// Its constant term is the secret.
    pub value: Polynomial<C>,
    /// It is uniform.
    pub blinding: Polynomial<C>,
    /// Each coefficient of `value` times G, plus that of `blinding` times H.
    pub commitment: Feldman<C>,
}

impl<C: Curve> Pedersen<C> {
    /// Hashes a counter until the hash is the encoding of a point. A process does that once for each curve.
    pub fn derive() -> Self {
        static DERIVED: Mutex<Vec<Box<dyn Any + Send>>> = Mutex::new(Vec::new());
        let mut derived = DERIVED.lock().unwrap_or_else(PoisonError::into_inner);
        derived.iter().find_map(|it| it.downcast_ref().cloned()).unwrap_or_else(|| {
            let found = Self::search();
            derived.push(Box::new(found.clone()));
            found
        })
    }

    fn search() -> Self {
        let start = Transcript::new("Pedersen generator").field("curve", C::NAME);
        let attempt = |counter: u64| {
            let mut bytes = Encoding::<C>::default();
            start.clone().field("counter", &counter).fill(bytes.as_mut());
            Element::from_bytes(bytes.as_ref()).ok()
        };
        let generator = (0..).find_map(attempt).expect("some hash is a point");
        Self(generator, C::multiplier(generator.point()))
    }

    /// H.
    pub fn generator(&self) -> &Element<C> {
        &self.0
    }

    /// `value`·G + `blinding`·H.
    pub fn commit(&self, value: &Secret<C>, blinding: &Secret<C>) -> C::Point {
        value.public() + self.blind(blinding)
    }

    /// `blinding`·H.
    pub fn blind(&self, blinding: &Secret<C>) -> C::Point {
        self.1(blinding.expose())
    }

    /// Shares `secret`, which may be zero, among `committee`.
    pub fn deal(
        &self,
        secret: Secret<C>,
        committee: &Committee,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Dealing<C> {
        let [value, blinding] = [secret, Secret::random(rng)]
            .map(|constant| Polynomial::random(constant, committee.threshold(), rng));
        let points: Vec<_> =
            value.0.iter().zip(&blinding.0).map(|(a, b)| self.commit(a, b)).collect();
        let commitment = Feldman::from_points(&points).expect("the points are uniform");
        Dealing { value, blinding, commitment }
    }

    /// Whether `commitment` has the committee's threshold, and these are its values at `id`.
    pub fn verify(
        &self,
        commitment: &Feldman<C>,
        committee: &Committee,
        id: PartyId,
        (value, blinding): (&Secret<C>, &Secret<C>),
    ) -> bool {
        commitment.coefficients().len() == committee.threshold()
            && self.commit(value, blinding) == commitment.evaluate(id)
    }
}

impl<C: Curve> std::fmt::Debug for Pedersen<C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pedersen").field(&self.0).finish()
    }
}
