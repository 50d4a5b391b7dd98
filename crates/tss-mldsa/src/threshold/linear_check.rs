//! Shows that many sharings are consistent, and nothing else about them.
//!
//! Once all that is under test has been delivered, everyone tosses one coin and signs it with the
//! transcript. Only then do the holders open six combinations with independent coefficients, each
//! hidden by a spare sharing of its own. One combination would give only 23 bits; and two honest
//! holders who opened under different coins would show a function of the secret.

use tss_core::{Broadcast, ByParty, Digest, Identity, Result, Transcript};

use super::{Holders, identity, shamir};
use crate::ring::{N, Packed, Poly, Scalar, Vector};

/// Coefficients that every holder has confirmed. Nothing can be opened without one.
#[derive(Debug)]
pub struct LinearCheck {
    id: Digest,
    width: usize,
    /// For each combination, a weight for each sharing.
    weights: Vec<Scalar>,
}

impl LinearCheck {
    /// The combinations, and so the spare sharings that come after those under test.
    pub const SPARES: usize = 6;

    /// Tosses and confirms the coin for `count` sharings of `width` polynomials each. Call it only
    /// with all that is under test in hand: no party can learn the coin sooner.
    pub(super) async fn agree(
        board: &impl Broadcast,
        holders: &Holders,
        identity: Option<&Identity>,
        transcript: Transcript,
        (count, width): (usize, usize),
    ) -> Result<Self> {
        let id = transcript.field("coin", &board.toss_coin().await?).digest();
        identity::confirm(board, "confirmation", holders, identity, &id).await?;

        let needed = Self::SPARES * count;
        let seed = Transcript::new("linear check").field("coin", &id).seed();
        let uniform = Vector::uniform(&seed, needed.div_ceil(N));
        let coefficients = uniform.iter().flat_map(Poly::coefficients).take(needed);
        Ok(Self { id, width, weights: coefficients.map(|&c| Scalar::new(c.into())).collect() })
    }

    /// The hash of the transcript and the coin, which no other run has.
    pub fn id(&self) -> Digest {
        self.id
    }

    /// Splits one party's `values` into those under test and its six combinations.
    pub fn open(&self, values: Vector) -> (Vector, Packed) {
        let (tested, combinations) = self.combine(values);
        (tested, Packed::new(&combinations))
    }

    /// Those of `secrets` that are under test, if the holders' combinations have a degree below
    /// `threshold` and open to the same combinations of `secrets`.
    pub fn verify(
        &self,
        opened: &ByParty<Packed>,
        secrets: Vector,
        threshold: usize,
    ) -> Option<Vector> {
        let (tested, expected) = self.combine(secrets);
        Self::opens_to(opened, &expected, threshold).then_some(tested)
    }

    /// Whether the holders' combinations have a degree below `threshold`, and open to `expected`.
    pub fn opens_to(opened: &ByParty<Packed>, expected: &[Poly], threshold: usize) -> bool {
        let unpack = |(&id, packed): (_, &Packed)| Some((id, packed.unpack(expected.len())?));
        let shares = opened.iter().map(unpack).collect::<Option<_>>();
        shares.is_some_and(|shares| shamir::is_consistent(Some(expected), &shares, threshold))
    }

    /// The spares are wiped, so they open once.
    pub(super) fn combine(&self, mut values: Vector) -> (Vector, Vector) {
        let count = self.weights.len() / Self::SPARES;
        let (tested, spares) = values.split_at(count * self.width);
        let mut combinations = Vector::zero(Self::SPARES * self.width);
        let outputs = combinations.chunks_mut(self.width);
        for (output, weights) in outputs.zip(self.weights.chunks(count)) {
            let terms = weights.iter().copied().zip(tested.chunks(self.width));
            output.clone_from_slice(&Vector::combine(self.width, terms));
        }
        combinations += spares;
        values.truncate(count * self.width);
        (values, combinations)
    }
}
