//! The base OTs with each peer, and the check that a party uses one Δ towards all.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tss_core::{
    Broadcast, Bytes, Channel, Error, MAX_PARTIES, PartyId, Result, Rng, Seed, Transcript,
    codec::List, rand_core::Rng as _,
};
use tss_ot::{MlKem, Receiver, Refusal, Reply, Sender, Setup};

use super::{Factory, vole};
use crate::{Engine, field};

/// Those of Δ, with five or six bits each. Digits of four bits take less than half the AES, and send
/// 32 bits for each OT in place of 22.
const DIGITS: usize = 22;

/// What this party has towards one peer.
pub(super) struct Link {
    pub(super) receiver: Receiver,
    pub(super) sender: Sender,
    pub(super) vole: vole::Seeds,
    /// A secret that the two share.
    seed: Seed,
}

/// The first message.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    for_bits: Bytes,
    for_numbers: Bytes,
    half: Seed,
}

type Requested = (Setup<MlKem>, Setup<MlKem>, Seed);

pub(super) async fn connect(channel: &Channel) -> Result<(Engine, Vec<Link>)> {
    let (me, peers, mut rng) = (channel.me(), channel.peers(), channel.rng());
    let (mut delta, mut alphas) = (Sender::random_key(&mut rng), Bytes::zeroed(vole::KEY_BYTES));
    // The low bits of all keys sum to one, so a sharing of x·ΣΔ holds a sharing of x.
    delta[0] = delta[0] & !1 | u8::from(channel.parties().as_slice()[0] == me);
    rng.fill_bytes(&mut alphas);
    let direction = |kind: &'static str, verifier: PartyId, owner: PartyId| {
        channel.transcript("base OT").field(kind, &(verifier, owner))
    };
    let with_rngs = || Vec::from_iter(peers.iter().map(|peer| (peer, channel.rng())));

    let keys = peers.iter().map(|_| {
        let mut delta = delta.clone();
        channel.fault_point("global key", &mut delta);
        delta
    });
    let request = |((peer, mut rng), delta): ((PartyId, Rng), Bytes)| {
        let (bits, for_bits) = Setup::request(&direction("bits", me, peer), &delta, &mut rng);
        let (numbers, for_numbers) =
            Setup::request(&direction("numbers", me, peer), &alphas, &mut rng);
        let half = Seed::random(&mut rng);
        ((bits.with_digits(DIGITS), numbers, half.clone()), Request { for_bits, for_numbers, half })
    };
    let (requested, requests): (Vec<Requested>, Vec<_>) =
        with_rngs().into_par_iter().zip(Vec::from_iter(keys)).map(request).unzip();
    peers
        .iter()
        .zip(requests)
        .try_for_each(|(peer, request)| channel.send("request", peer, &request))?;

    let requests = channel.receive_all::<Request>("request", &peers).await?;
    let respond = |(peer, mut rng): (PartyId, Rng)| {
        let Request { for_bits, for_numbers, .. } = &requests[&peer];
        let mut respond = |kind, shape, request| {
            Setup::<MlKem>::respond_with_digits(
                &direction(kind, peer, me),
                shape,
                request,
                &mut rng,
            )
            .map_err(|refusal| blame(peer, refusal))
        };
        let (bits, numbers) = (
            respond("bits", (128, DIGITS), for_bits)?,
            respond("numbers", vole::SHAPE, for_numbers)?,
        );
        Ok(((bits.0, numbers.0), (bits.1, numbers.1)))
    };
    let responses = Vec::from_par_iter(with_rngs().into_par_iter().map(respond));
    let (seeds, replies): (Vec<_>, Vec<_>) = responses.into_iter().collect::<Result<_>>()?;
    for (peer, mut reply) in peers.iter().zip(replies) {
        channel.fault_point("trees", &mut reply);
        channel.send("reply", peer, &reply)?;
    }

    let replies = channel.receive_all::<(Reply, Reply)>("reply", &peers).await?;
    let finish =
        |((&peer, (bits, numbers, half)), (for_bits, for_numbers)): ((&PartyId, Requested), _)| {
            let (replies, halves) = (&replies[&peer], [&half, &requests[&peer].half]);
            let halves = if me < peer { halves } else { [halves[1], halves[0]] };
            let refused = |refusal| blame(peer, refusal);
            Ok(Link {
                receiver: Receiver::new(for_bits),
                sender: Sender::new(bits.finish(&replies.0).map_err(refused)?),
                vole: vole::Seeds {
                    own: for_numbers,
                    theirs: numbers.finish(&replies.1).map_err(refused)?,
                },
                seed: Transcript::new("pair's secret").field("halves", &halves).seed(),
            })
        };
    let links =
        Vec::from_par_iter(peers.as_slice().par_iter().zip(requested).zip(seeds).map(finish));
    let links: Vec<Link> = links.into_iter().collect::<Result<_>>()?;
    let (id, delta) = (
        channel.toss_coin().await?,
        u128::from_le_bytes(*delta.first_chunk().expect("it has 16 bytes")),
    );
    Ok((Engine::new(id, channel, delta, vole::keys(&alphas)), links))
}

/// What passes between two parties alone shows which of them cheated.
pub(super) fn blame(peer: PartyId, refusal: Refusal) -> Error {
    match refusal {
        Refusal::Malformed => Error::malformed(peer),
        Refusal::Cheat | Refusal::Retired => {
            Error::fault(peer, "its oblivious transfers are inconsistent")
        }
    }
}

impl Factory {
    /// This party's share of zero, which is fresh for each channel.
    pub(super) fn share_of_zero(&self, channel: &Channel) -> u128 {
        self.links.iter().fold(0, |sum, link| {
            let mut term = [0; 16];
            channel.transcript("zero").field("seed", &link.seed).fill(&mut term);
            sum ^ u128::from_le_bytes(term)
        })
    }

    /// Opens only the sum ρ of random elements. A party's keys for the others' parts of ρ then add up
    /// to their tags, if it has one Δ. Knowing the parts, it could make them add up anyway.
    pub(super) async fn check_keys(&mut self) -> Result<()> {
        let step = self.begin("keys")?;
        let part = self.random_bits(1, 128).await?[0].combine(0, &field::powers(128));
        let hidden = step
            .channel
            .broadcast("sum", &(*part.share ^ self.share_of_zero(&step.channel)))
            .await?;
        let others = hidden.values().fold(*part.share, |sum, hidden| sum ^ hidden);

        let own = part
            .macs
            .iter()
            .fold(field::multiply(others, self.engine.delta()), |sum, mac| sum ^ mac.key());
        let term =
            |position| self.engine.peer_at(position).map_or(own, |peer| part.macs[peer].tag());
        let mut terms: List<u128, MAX_PARTIES> = (0..self.parties()).map(term).collect();
        step.channel.fault_point("terms", &mut terms.0);
        let mut sums = vec![0; self.parties()];
        for (id, terms) in step.channel.commit_and_toss(terms).await?.0 {
            (terms.len() == sums.len()).ok_or(Error::malformed(id))?;
            sums.iter_mut().zip(&*terms).for_each(|(sum, term)| *sum ^= term);
        }
        self.engine
            .require(sums.iter().all(|&sum| sum == 0), "a party has more than one global key")?;
        step.end(())
    }
}
