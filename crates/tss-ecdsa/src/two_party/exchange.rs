//! A Diffie–Hellman exchange between two parties that neither can bias, for keys and for nonces.
//!
//! The first party, who has the lower id, commits to its points. The second shows its own, and the
//! first opens. Each point comes with a proof that its sender knows the logarithm.

use serde::{Deserialize, Serialize};
use tss_core::{Channel, Digest, Error, PartyId, Result, Seed, Transcript, codec::List};
use tss_curve::{Curve, Element, Proof, Secret};

use super::roles;

/// The most points in one exchange.
pub const MAX_POINTS: usize = 16;

/// One party's end of an exchange.
#[derive(Debug)]
pub struct Exchanged<C: Curve> {
    /// This party's logarithm.
    pub secret: Secret<C>,
    /// The first party's point, and the second's.
    pub points: [Element<C>; 2],
    /// The product of both logarithms, times the generator.
    pub shared: Element<C>,
}

/// A point, and the proof for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Offer<C: Curve>(pub Element<C>, pub Proof<C>);

/// All that one party offers.
pub type Offers<C> = List<Offer<C>, MAX_POINTS>;

/// The first party's offers, and the salt of its commitment.
pub(super) type Opening<C> = (Offers<C>, Seed);

/// Exchanges `count` points, up to [`MAX_POINTS`], in three messages.
pub async fn exchange<C: Curve>(channel: &Channel, count: usize) -> Result<Vec<Exchanged<C>>> {
    let ((peer, is_first), rng) = (roles(channel), &mut channel.rng());
    let secrets = Vec::from_fn(count, |_| Secret::<C>::random(rng));
    let points = Element::batch(&Vec::from_iter(secrets.iter().map(Secret::public)));
    let offer = |(index, (secret, point))| {
        Offer(point, Proof::new(prover(channel, channel.me(), index), secret, &point, &[], rng))
    };
    let points = points.expect("the secrets are uniform");
    let mut mine: Offers<C> = secrets.iter().zip(points.clone()).enumerate().map(offer).collect();
    channel.fault_point("offers", &mut mine);

    let theirs = if is_first {
        let salt = Seed::random(rng);
        channel.send("commitment", peer, &commit(channel, &mine, &salt))?;
        let theirs = check(channel, count, channel.receive("offers", peer).await?)?;
        channel.fault_point("opening", &mut mine);
        channel.send("opening", peer, &(mine, salt))?;
        theirs
    } else {
        let commitment: Digest = channel.receive("commitment", peer).await?;
        channel.send("offers", peer, &mine)?;
        let (theirs, salt): Opening<C> = channel.receive("opening", peer).await?;
        if commit(channel, &theirs, &salt) != commitment {
            return Err(Error::fault(peer, "its points do not match its commitment"));
        }
        check(channel, count, theirs)?
    };

    let end = |((secret, mine), theirs): ((Secret<C>, _), Element<C>)| Exchanged {
        shared: Element::new(theirs.point() * secret.expose()).expect("the order is prime"),
        points: if is_first { [mine, theirs] } else { [theirs, mine] },
        secret,
    };
    Ok(secrets.into_iter().zip(points).zip(theirs).map(end).collect())
}

fn check<C: Curve>(channel: &Channel, count: usize, offers: Offers<C>) -> Result<Vec<Element<C>>> {
    let (peer, _) = roles(channel);
    if offers.len() != count {
        return Err(Error::fault(peer, "it sent the wrong number of points"));
    }
    let open = |(index, Offer(point, proof)): (usize, Offer<C>)| {
        let holds = proof.verify(prover(channel, peer, index), &point, &[]);
        holds
            .then_some(point)
            .ok_or(Error::fault(peer, "it did not prove that it knows its secret"))
    };
    offers.0.into_iter().enumerate().map(open).collect()
}

fn commit<C: Curve>(channel: &Channel, offers: &Offers<C>, salt: &Seed) -> Digest {
    channel.transcript("first party's points").field("offers", offers).field("salt", salt).digest()
}

fn prover(channel: &Channel, prover: PartyId, index: usize) -> Transcript {
    channel.transcript("exchanged point").field("prover", &(prover, index as u64))
}
