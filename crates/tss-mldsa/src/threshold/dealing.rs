//! Every dealer deals a sharing, and every holder keeps the sum: the heart of the nonce DKG, of refresh
//! and of a transfer.
//!
//! Any T − 1 evaluations of a dealer's polynomial are uniform, so those for the T − 1 holders after
//! the dealer travel as seeds. The dealer broadcasts a salted hash of every evaluation, and each
//! recipient checks its own on receipt, so that later blame is never one word against another.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tss_core::{
    Broadcast, ByParty, Channel, Committee, Digest, Error, Parties, PartyId, Result, Seed,
    Transcript,
    codec::{self, List},
};

use super::{
    MAX_HOLDERS,
    shamir::{self, Polynomial},
};
use crate::ring::{Packed, Term, Vector};

/// One dealer's polynomial at one holder's point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    /// The salt of its commitment, and if it is one of the uniform ones, its seed.
    pub seed: Seed,
    /// Empty if it is one of the uniform ones.
    pub values: Packed,
}

/// What one holder received, from each dealer in turn. They open its side of the dealings.
pub type Evaluations = List<Evaluation, MAX_HOLDERS>;

/// A dealer's hash of its evaluation for each holder in turn.
pub(super) type Commitments = List<Digest, MAX_HOLDERS>;

/// The public record of one round of dealings.
#[derive(Debug)]
pub struct Dealings {
    channel: Digest,
    dealers: Parties,
    holders: Committee,
    len: usize,
    commitments: ByParty<Commitments>,
}

impl Dealings {
    /// Each of `dealers` passes its `secret` of `len` polynomials, and each of `holders` gets what it
    /// received and its share of the sum. Other parties on the channel only keep the record.
    pub(super) async fn run(
        board: &impl Broadcast,
        dealers: &Parties,
        holders: &Committee,
        len: usize,
        secret: Option<Vector>,
    ) -> Result<(Self, Option<(Evaluations, Vector)>)> {
        let (channel, me) = (board.channel(), board.channel().me());
        let mut record = Self {
            channel: channel.id(),
            dealers: dealers.clone(),
            holders: holders.clone(),
            len,
            commitments: ByParty::new(),
        };
        let (mut commitments, mut mine) = Default::default();
        if let Some(secret) = secret {
            let mut dealt = record.deal(channel, secret);
            channel.fault_point("dealing", &mut dealt);
            let commit = |(&to, evaluation)| record.commitment(me, to, evaluation);
            commitments = List(dealt.par_iter().map(commit).collect());
            channel.fault_point::<Commitments>("commitments", &mut commitments);
            mine = dealt.remove(&me);
            dealt
                .into_iter()
                .try_for_each(|(to, evaluation)| channel.send("evaluation", to, &evaluation))?;
        }
        record.hear(board, commitments).await?;
        if !holders.holders().contains(me) {
            return Ok((record, None));
        }

        let mut received = channel.receive_all("evaluation", &dealers.without(me)).await?;
        received.extend(mine.map(|mine| (me, mine)));
        let received: Evaluations = received.into_values().collect();
        let sum = record.sum(me, &received).map_err(|dealer| {
            Error::fault(dealer, "its evaluation is malformed or does not match its commitment")
        })?;
        Ok((record, Some((received, sum))))
    }

    /// The share of `holder`, if `opened` is exactly what the dealers committed to.
    pub fn open(&self, holder: PartyId, opened: &Evaluations) -> Option<Vector> {
        (opened.len() == self.dealers().len()).then(|| self.sum(holder, opened).ok())?
    }

    /// The dealers whose evaluations lie on no polynomial of degree below T, or with `of_zero`, on
    /// none through zero. Each entry of `opened` must have passed [`Dealings::open`].
    pub fn bad_dealers(&self, opened: &ByParty<Evaluations>, of_zero: bool) -> Parties {
        let zero = of_zero.then(|| Vector::zero(self.len));
        let mut index = 0..;
        self.dealers().filter(|dealer| {
            let index = index.next().expect("there is no end");
            let expand =
                |(&to, all): (_, &Evaluations)| Some((to, self.expand(dealer, to, &all[index])?));
            let points = opened.par_iter().filter_map(expand).collect();
            !shamir::is_consistent(zero.as_deref(), &points, self.holders.threshold())
        })
    }

    /// Who dealt.
    pub fn dealers(&self) -> &Parties {
        &self.dealers
    }

    /// Adds the record to `transcript`.
    pub(super) fn append_to(&self, transcript: Transcript) -> Transcript {
        transcript.bulk("dealings", &codec::encode(&self.commitments))
    }

    fn deal(&self, channel: &Channel, mut secret: Vector) -> ByParty<Evaluation> {
        channel.fault_point("contribution", &mut secret);
        let (me, mut rng) = (channel.me(), channel.rng());
        let seeds: ByParty<_> =
            self.holders.holders().iter().map(|to| (to, Seed::random(&mut rng))).collect();
        let seeded = seeds.par_iter().filter(|(to, _)| self.is_seeded(me, **to));
        let uniform: ByParty<_> =
            seeded.map(|(&to, seed)| (to, Vector::uniform(&stream_seed(seed), self.len))).collect();
        let polynomial = Polynomial::new(Some(&secret), &uniform);
        let evaluate = |(to, seed)| {
            let explicit =
                (!uniform.contains_key(&to)).then(|| Packed::new(&polynomial.share_of(to)));
            (to, Evaluation { seed, values: explicit.unwrap_or_default() })
        };
        seeds.into_par_iter().map(evaluate).collect()
    }

    async fn hear(&mut self, board: &impl Broadcast, mine: Commitments) -> Result<()> {
        let mut heard = board.broadcast("commitments", &mine).await?;
        heard.retain(|&id, _| self.dealers().contains(id));
        let wrong = self.dealers().filter(|id| heard[&id].len() != self.holders.holders().len());
        Error::blame(wrong, "it did not commit to one evaluation for each holder")?;
        self.commitments = heard;
        Ok(())
    }

    /// Adds up one evaluation from each dealer, or names a dealer whose evaluation is wrong.
    fn sum(&self, to: PartyId, evaluations: &[Evaluation]) -> Result<Vector, PartyId> {
        let position = self.holders.holders().position(to).expect("the recipient is a holder");
        let open = |(&dealer, evaluation)| {
            let committed =
                self.commitment(dealer, to, evaluation) == self.commitments[&dealer][position];
            self.term(dealer, to, evaluation).filter(|_| committed).ok_or(dealer)
        };
        let dealers = self.dealers().as_slice();
        let terms: Vec<_> = dealers.par_iter().zip_eq(evaluations).map(open).collect();
        let mut sum = Vector::zero(self.len);
        sum.add_terms(&terms.into_iter().collect::<Result<Vec<_>, _>>()?)
            .map_err(|index| dealers[index])?;
        Ok(sum)
    }

    fn expand(&self, dealer: PartyId, to: PartyId, evaluation: &Evaluation) -> Option<Vector> {
        let mut values = Vector::zero(self.len);
        values.add_terms(&[self.term(dealer, to, evaluation)?]).ok().map(|()| values)
    }

    fn term<'a>(
        &self,
        dealer: PartyId,
        to: PartyId,
        evaluation: &'a Evaluation,
    ) -> Option<Term<'a>> {
        if !self.is_seeded(dealer, to) {
            return Some(Term::Plus(&evaluation.values));
        }
        // Stray bytes would swell this holder's opening until it seemed to be at fault.
        evaluation.values.0.is_empty().then(|| Term::PlusUniform(stream_seed(&evaluation.seed)))
    }

    fn is_seeded(&self, dealer: PartyId, to: PartyId) -> bool {
        let holders = self.holders.holders().as_slice();
        let (position, count) = (|id| holders.partition_point(|&other| other < id), holders.len());
        (1..self.holders.threshold()).contains(&((position(to) + count - position(dealer)) % count))
    }

    fn commitment(&self, dealer: PartyId, to: PartyId, evaluation: &Evaluation) -> Digest {
        Transcript::new("evaluation commitment")
            .field("salted", &(self.channel, dealer, to, &evaluation.seed))
            .bulk("values", &evaluation.values.0)
            .digest()
    }
}

/// Keeps the seed's use as a cipher key apart from its use as a salt.
fn stream_seed(seed: &Seed) -> Seed {
    Transcript::new("evaluation").field("seed", seed).seed()
}
