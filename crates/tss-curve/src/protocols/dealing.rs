//! Several dealers each share a secret, and the new holders keep the sum.
//!
//! In key generation the secrets are random. In a refresh or reshare they are the old shares, each
//! with its Lagrange weight, so that they add up to the key.
//!
//! Each dealer first broadcasts a hash of its dealing. So all see the same dealings, and the last to
//! speak can neither cancel, copy nor bias what the others dealt.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tss_core::{
    Broadcast, ByParty, Bytes, Channel, Committee, Digest, Error, Parties, PartyId, Result,
    Transcript, codec, scheme::Handover,
};

use crate::{Curve, Feldman, Package, Polynomial, Proof, Secret, Share, bip32::Lineage, lagrange};

/// What a dealer shows everyone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Dealing<C: Curve> {
    /// Its commitment to its polynomial.
    pub commitment: Feldman<C>,
    /// Shows that it knows the constant term.
    pub proof: Proof<C>,
}

/// An encoded [`Dealing`], and for a new holder the polynomial's value at its id.
pub(super) type Parcel<C> = (Bytes, Option<Secret<C>>);

/// Makes a key among the parties of `channel`, who are the committee's holders. Stores nothing.
pub async fn generate<C: Curve>(channel: &Channel, committee: &Committee) -> Result<Share<C>> {
    let secret = Secret::random(&mut channel.rng());
    let dealt = Dealt::run(channel, committee.holders(), Some(secret), committee).await?;
    // Each constant term was fixed before any was seen, and none of them is ever published.
    let constants = Vec::from_iter(dealt.commitments.values().map(|c| c.coefficients().first()));
    let chain_code = channel.transcript("chain code").field("constants", &constants).digest();
    let lineage = Some(Lineage::master(chain_code.0));
    let package = Package::new(committee.clone(), dealt.sum()?, lineage)?;
    dealt.share(channel.me(), &package)?.ok_or(Error::misuse("only holders make a key"))
}

/// Shares the key of `old` anew. `share` is needed by those who hand it over. Stores nothing.
pub async fn redeal<C: Curve>(
    channel: &Channel,
    old: &Package<C>,
    share: Option<&Share<C>>,
    Handover { from, to }: &Handover,
) -> Result<(Package<C>, Option<Share<C>>)> {
    old.committee().check_quorum(from)?;
    let weight = |id| lagrange::<C>(id, from, None);
    let me = channel.me();
    let dealer =
        share.filter(|share| from.contains(me) && (share.id(), share.package()) == (me, old));
    if from.contains(me) && dealer.is_none() {
        return Err(Error::misuse(format!("party {me} needs its share to hand the key over")));
    }
    let secret = dealer.map(|share| Secret::new(weight(share.id()) * share.secret().expose()));
    let dealt = Dealt::run(channel, from, secret, to).await?;

    let constant = |id| dealt.commitments[&id].coefficients()[0].point();
    // Errors that cancel leave a right sharing of the right key, so the sum decides.
    if from.iter().map(constant).sum::<C::Point>() != old.key().point() {
        let due = |id| old.verifying_share(id).map(|share| share * weight(id));
        let cheaters = from.filter(|id| Some(constant(id)) != due(id));
        return Err(Error::fault(cheaters, "it dealt something else than its share"));
    }
    let package = old.successor(to.clone(), dealt.sum()?)?;
    let share = dealt.share(me, &package)?;
    Ok((package, share))
}

/// Every dealer's commitment, which has the right length and a proof, and for a new holder every
/// value, which is not yet checked.
struct Dealt<C: Curve> {
    commitments: ByParty<Feldman<C>>,
    values: ByParty<Secret<C>>,
}

impl<C: Curve> Dealt<C> {
    async fn run(
        channel: &Channel,
        dealers: &Parties,
        secret: Option<Secret<C>>,
        to: &Committee,
    ) -> Result<Self> {
        let me = channel.me();
        let mine = secret.map(|secret| deal(channel, secret, to)).transpose()?;
        let mut encoded = mine.as_ref().map_or_else(Bytes::default, |(_, own)| codec::encode(own));
        let hashes = channel.broadcast("hash", &hash(channel, me, &encoded)).await?;

        let mut dealt = Self { commitments: ByParty::new(), values: ByParty::new() };
        if let Some((polynomial, dealing)) = mine {
            channel.fault_point("opening", &mut encoded);
            let value = |id| to.holders().contains(id).then(|| polynomial.evaluate(id));
            for peer in &channel.peers() {
                let mut value = value(peer);
                channel.fault_point("value", &mut value);
                channel.send("dealing", peer, &(&encoded, value))?;
            }
            dealt.commitments.insert(me, dealing.commitment);
            dealt.values.extend(value(me).map(|value| (me, value)));
        }

        let parcels: ByParty<Parcel<C>> =
            channel.receive_all("dealing", &dealers.without(me)).await?;
        let open = |(dealer, (encoded, value)): (PartyId, Parcel<C>)| {
            let require = |holds: bool, reason| holds.ok_or(Error::fault(dealer, reason));
            let is_promised = hash(channel, dealer, &encoded) == hashes[&dealer];
            require(is_promised, "its dealing does not match its hash")?;
            let commitment = check(channel, dealer, &encoded, to)?;
            require(value.is_some() == to.holders().contains(me), MALFORMED)?;
            Ok((dealer, commitment, value))
        };
        for opened in Vec::<Result<_>>::from_par_iter(parcels.into_par_iter().map(open)) {
            let (dealer, commitment, value) = opened?;
            dealt.commitments.insert(dealer, commitment);
            dealt.values.extend(value.map(|value| (dealer, value)));
        }
        Ok(dealt)
    }

    fn sum(&self) -> Result<Feldman<C>> {
        Feldman::sum(self.commitments.values()).ok_or(Error::Unattributed("the dealings cancel"))
    }

    /// Only the sum is kept, so one check of it serves unless it fails.
    fn share(&self, me: PartyId, package: &Package<C>) -> Result<Option<Share<C>>> {
        if !package.committee().holders().contains(me) {
            return Ok(None);
        }
        let sum = Secret::new(self.values.values().map(Secret::expose).sum());
        Share::new(package.clone(), me, sum).map(Some).or_else(|_| {
            let wrong =
                self.values.iter().filter(|(id, value)| !self.commitments[id].verify(me, value));
            let cheaters = Parties::new(wrong.map(|(&id, _)| id))?;
            Err(Error::fault(cheaters, "its value does not match its commitment"))
        })
    }
}

const MALFORMED: &str = "it sent a malformed dealing";

fn deal<C: Curve>(
    channel: &Channel,
    secret: Secret<C>,
    to: &Committee,
) -> Result<(Polynomial<C>, Dealing<C>)> {
    let rng = &mut channel.rng();
    let mut polynomial = Polynomial::random(secret, to.threshold(), rng);
    channel.fault_point("polynomial", &mut polynomial);
    let commitment = polynomial.commit()?;
    let (transcript, constant) = (prover(channel, channel.me()), &commitment.coefficients()[0]);
    let proof = Proof::new(transcript, &polynomial.0[0], constant, &[], rng);
    let mut dealing = Dealing { commitment, proof };
    channel.fault_point("dealing", &mut dealing);
    Ok((polynomial, dealing))
}

fn check<C: Curve>(
    channel: &Channel,
    dealer: PartyId,
    encoded: &[u8],
    to: &Committee,
) -> Result<Feldman<C>> {
    let fault = |reason| Error::fault(dealer, reason);
    let Dealing { commitment, proof } = codec::decode(encoded).map_err(|_| fault(MALFORMED))?;
    if commitment.coefficients().len() != to.threshold() {
        return Err(fault("its polynomial has the wrong degree"));
    }
    if !proof.verify(prover(channel, dealer), &commitment.coefficients()[0], &[]) {
        return Err(fault("it did not prove that it knows what it dealt"));
    }
    Ok(commitment)
}

fn hash(channel: &Channel, dealer: PartyId, encoded: &[u8]) -> Digest {
    channel.transcript("dealing").field("dealer", &dealer).bulk("dealing", encoded).digest()
}

fn prover(channel: &Channel, dealer: PartyId) -> Transcript {
    channel.transcript("dealt secret").field("dealer", &dealer)
}
