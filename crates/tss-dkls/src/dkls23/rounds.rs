//! The two rounds that do not depend on the message.
//!
//! Each signer draws kᵢ and a mask φᵢ. Multiplying pairwise, they get shares of k·φ and of x·φ.

use futures_util::future::try_join_all;
use rayon::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tss_core::{
    ByParty, Bytes, Channel, Digest, Error, PartyId, Result, Rng, Seed, codec::List,
    rand_core::Rng as _,
};
use tss_curve::{Element, PublicScalar, Secret, hash_to_scalar, lagrange};
use tss_ecdsa::{EcdsaCurve, Nonce};
use tss_ot::{Extension, Pairing, Refusal};

use super::{Signer, presignature::Multiplied};
use crate::multiply::{BAD_EXTENSION, BAD_PRODUCT, Bob, Product, alice};

/// The most signatures whose messages travel together.
pub(super) const MAX_BATCH: usize = 8;

pub(crate) type Batch<T> = List<T, MAX_BATCH>;

/// What a signer sends each other in round 1, as Bob.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Round1 {
    /// Commits to Rᵢ.
    pub commitment: Digest,
    /// Chooses a random χ.
    pub extension: Extension,
}

/// What it sends in round 2, as Alice with the inputs kᵢ and xᵢ.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Round2<C: EcdsaCurve> {
    /// The multiplication.
    pub product: Product<C>,
    /// Rᵢ and Xᵢ: its inputs times the generator.
    pub inputs: [Element<C>; 2],
    /// Opens the commitment.
    pub salt: Seed,
    /// Its shares of the products, times the generator.
    pub outputs: [Element<C>; 2],
    /// ψ = φᵢ − χ, for the χ that it chose as Bob.
    pub adjustment: PublicScalar<C>,
}

/// One signer's secrets for one signature.
struct Own<C: EcdsaCurve> {
    k: Secret<C>,
    phi: Secret<C>,
    point: Element<C>,
    salt: Seed,
}

/// One peer after round 1.
struct Peer {
    pairing: Pairing,
    /// Where its round 2 comes, which is named after our round 1.
    inbox: Channel,
    bobs: Vec<Bob>,
    heard: Batch<Round1>,
}

/// What one peer adds to one signature.
struct Contribution<C: EcdsaCurve> {
    inputs: [Element<C>; 2],
    adjustment: C::Scalar,
    shares: [Secret<C>; 2],
}

impl<C: EcdsaCurve> Signer<C> {
    pub(super) async fn multiply(
        &self,
        channel: &Channel,
        count: usize,
    ) -> Result<Vec<Multiplied<C>>> {
        let rng = &mut channel.rng();
        let own = Vec::from_fn(count, |_| Own::random(rng));
        // No Rᵢ is opened until every commitment is here.
        let peers = try_join_all(Vec::from_iter(
            channel.peers().iter().map(|peer| self.round_1(channel, peer, &own)),
        ))
        .await?;

        let mut x = self.additive_share(channel, &peers);
        channel.fault_point("share", &mut x);
        let public = Element::new(x.public()).expect("the share is masked");
        let sent = self.round_2(&peers, &own, (&x, public)).await?;
        let heard = self.check_round_2(channel, &peers).await?;

        let finish = |(index, own): (usize, &Own<C>)| {
            let others = || heard.iter().map(|all| &all[index]);
            let total = |own: Element<C>, i: usize| {
                others().fold(own.point(), |sum, other| sum + other.inputs[i].point())
            };
            if total(public, 1) != self.share().package().key().point() {
                return Err(unattributed(channel, "the signers' shares do not add up to the key"));
            }
            let nonce = Element::new(total(own.point, 0))
                .ok_or(Error::Unattributed("the nonces cancel"))?;
            let mask = Secret::<C>::new(
                others().fold(*own.phi.expose(), |sum, other| sum + other.adjustment),
            );
            let share = |input: &Secret<C>, i: usize| {
                let shares = others()
                    .map(|other| &other.shares[i])
                    .chain(sent.iter().map(|all| &all[index][i]));
                Secret::new(
                    shares.fold(*input.expose() * mask.expose(), |sum, share| sum + share.expose()),
                )
            };
            Ok(Multiplied {
                nonce: Nonce::new(nonce)?,
                phi: own.phi.clone(),
                u: share(&own.k, 0),
                v: share(&x, 1),
            })
        };
        own.iter().enumerate().map(finish).collect()
    }

    async fn round_1(&self, channel: &Channel, peer: PartyId, own: &[Own<C>]) -> Result<Peer> {
        let start = |pairing: &Pairing| {
            let rng = &mut channel.rng();
            let choose = |(index, own): (usize, &Own<C>)| {
                let mut choices = Bytes::zeroed(self.gadget().len().div_ceil(8));
                rng.fill_bytes(&mut choices);
                let (extension, bob) = Bob::start(pairing, index, choices, rng);
                (
                    Round1 {
                        commitment: commit(channel, channel.me(), &own.point, &own.salt),
                        extension,
                    },
                    bob,
                )
            };
            let (mut round, bobs): (Vec<_>, Vec<_>) = own.iter().enumerate().map(choose).unzip();
            channel.fault_point("round 1", &mut round[0]);
            pairing
                .channel
                .send("round 1", peer, &round)
                .map(|()| (answering(pairing, &round), bobs))
        };
        let (pairing, (inbox, bobs)) =
            self.state.links.open(channel, self.share().package().digest(), peer, start).await?;
        let heard = receive(&pairing.channel, "round 1", peer, own.len()).await?;
        Ok(Peer { pairing, inbox, bobs, heard })
    }

    /// Its share with its Lagrange weight, plus its part of a fresh sharing of zero.
    fn additive_share(&self, channel: &Channel, peers: &[Peer]) -> Secret<C> {
        let weighted =
            lagrange::<C>(channel.me(), channel.parties(), None) * self.share().secret().expose();
        Secret::new(peers.iter().fold(weighted, |sum, Peer { pairing, .. }| {
            let zero =
                hash_to_scalar::<C>(channel.transcript("zero").field("seed", &pairing.link.seed));
            if channel.me() < pairing.peer { sum + zero } else { sum - zero }
        }))
    }

    /// Returns its shares as Alice, by peer and by signature.
    async fn round_2(
        &self,
        peers: &[Peer],
        own: &[Own<C>],
        (x, public): (&Secret<C>, Element<C>),
    ) -> Result<Vec<Vec<[Secret<C>; 2]>>> {
        let gadget = self.gadget();
        let answer = |peer: &Peer, index: usize, rng: &mut Rng| {
            let (Own { k, phi, point, salt }, extension) =
                (&own[index], &peer.heard[index].extension);
            let (product, shares) = alice(&peer.pairing, index, gadget, [k, x], extension, rng)?;
            let outputs = Element::batch(&shares.each_ref().map(Secret::public))
                .expect("the pads are uniform");
            let adjustment =
                PublicScalar(*phi.expose() - peer.bobs[index].scalar::<C>(gadget).expose());
            let (inputs, outputs) = ([*point, public], [outputs[0], outputs[1]]);
            Ok((Round2 { product, inputs, salt: salt.clone(), outputs, adjustment }, shares))
        };
        let mut sent = Vec::new();
        for (Peer { pairing, heard, .. }, answers) in
            peers.iter().zip(for_each(peers, BAD_EXTENSION, answer).await?)
        {
            let (mut round, shares): (Vec<_>, _) = answers.into_iter().unzip();
            pairing.channel.fault_point("round 2", &mut round[0]);
            answering(pairing, heard).send("round 2", pairing.peer, &round)?;
            sent.push(shares);
        }
        Ok(sent)
    }

    async fn check_round_2(
        &self,
        channel: &Channel,
        peers: &[Peer],
    ) -> Result<Vec<Vec<Contribution<C>>>> {
        let mut rounds = ByParty::new();
        for Peer { pairing: Pairing { peer, .. }, inbox, heard, .. } in peers {
            let round: Batch<Round2<C>> = receive(inbox, "round 2", *peer, heard.len()).await?;
            let opened =
                round.iter().map(|second| commit(channel, *peer, &second.inputs[0], &second.salt));
            if !opened.eq(heard.iter().map(|first| first.commitment)) {
                return Err(Error::fault(*peer, "its nonce does not match its commitment"));
            }
            rounds.insert(*peer, round);
        }
        let gadget = self.gadget();
        let check = |peer: &Peer, index: usize, _: &mut Rng| {
            let Round2 { product, inputs, outputs, adjustment, .. } =
                &rounds[&peer.pairing.peer][index];
            let (chi, shares) = (
                peer.bobs[index].scalar::<C>(gadget),
                peer.bobs[index].finish::<C, 2>(gadget, product)?,
            );
            let holds = [0, 1].map(|i| {
                inputs[i].point() * chi.expose() == outputs[i].point() + shares[i].public()
            });
            (holds == [true; 2])
                .then_some(Contribution { inputs: *inputs, adjustment: adjustment.0, shares })
                .ok_or(Refusal::Cheat)
        };
        for_each(peers, BAD_PRODUCT, check).await
    }
}

impl<C: EcdsaCurve> Own<C> {
    fn random(rng: &mut Rng) -> Self {
        let [k, phi] = [(); 2].map(|()| Secret::<C>::random(rng));
        Self {
            point: Element::new(k.public()).expect("k is uniform"),
            k,
            phi,
            salt: Seed::random(rng),
        }
    }
}

/// Does `work` for each peer and signature. Retires every peer who is caught, and then fails.
async fn for_each<T: Send>(
    peers: &[Peer],
    reason: &'static str,
    work: impl Fn(&Peer, usize, &mut Rng) -> Result<T, Refusal> + Sync,
) -> Result<Vec<Vec<T>>> {
    peers.iter().try_for_each(|peer| peer.pairing.require_whole())?;
    let rngs = Vec::from_iter(
        peers.iter().map(|peer| Vec::from_iter(peer.bobs.iter().map(|_| peer.inbox.rng()))),
    );
    let with_peer = |(peer, rngs): (&Peer, Vec<Rng>)| {
        Vec::from_par_iter(
            rngs.into_par_iter().enumerate().map(|(index, mut rng)| work(peer, index, &mut rng)),
        )
    };
    let results = Vec::from_par_iter(peers.par_iter().zip(rngs).map(with_peer));

    let (mut outputs, mut errors) = (Vec::new(), Vec::new());
    for (peer, results) in peers.iter().zip(results) {
        // A malformed item must not hide a cheat in another.
        let refusals = results.iter().filter_map(|result| result.as_ref().err().copied());
        match refusals.max_by_key(|refusal| *refusal == Refusal::Cheat) {
            Some(refusal) => errors.push(peer.pairing.retire(refusal, reason).await),
            None => outputs.push(results.into_iter().flatten().collect()),
        }
    }
    Error::first_hand(errors).map_or(Ok(outputs), Err)
}

async fn receive<T: DeserializeOwned>(
    channel: &Channel,
    label: &str,
    peer: PartyId,
    count: usize,
) -> Result<Batch<T>> {
    let batch: Batch<T> = channel.receive(label, peer).await?;
    (batch.len() == count)
        .then_some(batch)
        .ok_or(Error::fault(peer, "it sent a batch of the wrong size"))
}

/// An answer that is left over from another run is never checked, and so retires nothing.
fn answering(pairing: &Pairing, round: &[Round1]) -> Channel {
    pairing.channel.child_named("for", &round[0].extension.0.nonce.0)
}

fn commit<C: EcdsaCurve>(
    channel: &Channel,
    signer: PartyId,
    point: &Element<C>,
    salt: &Seed,
) -> Digest {
    channel.transcript("nonce").field("nonce", &(signer, point, salt)).digest()
}

/// Of two signers, only the other can be at fault.
pub(super) fn unattributed(channel: &Channel, reason: &'static str) -> Error {
    let peers = channel.peers();
    if peers.len() == 1 { Error::fault(peers, reason) } else { Error::Unattributed(reason) }
}
