//! After a failed check, signers open their secrets to the enclave, which gives out names and
//! nothing else. A signer who stays silent is reported as late, never as guilty.

use serde::{Deserialize, Serialize};
use tss_core::{ByParty, Channel, Digest, Error, Parties, PartyId, Result, Transcript};
use tss_mldsa::{
    ring::{Packed, Vector},
    threshold::{
        Challenge, Evaluations, LinearCheck, MaskSeeds, NonceDkg, Package, Share, ShareSecret,
    },
};

use crate::{
    link::{Link, Links},
    pool::SignerBatch,
};

const GUILTY: &str = "the enclave found that what it sent does not follow from its commitments";

/// What the enclave keeps of a batch in order to assign blame.
pub(crate) struct Record {
    pub(crate) dkg: NonceDkg,
    pub(crate) check: LinearCheck,
    /// The [`fingerprint`] of each U_i.
    pub(crate) masked: ByParty<Digest>,
    /// The same of what each opened in the linear check.
    pub(crate) combinations: ByParty<Digest>,
}

/// Responses that did not add up.
pub(crate) struct Dispute {
    pub(crate) package: Package,
    pub(crate) first_pad: usize,
    pub(crate) challenges: Vec<Challenge>,
    pub(crate) responses: ByParty<Vector>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Opening {
    pub(crate) evaluations: Evaluations,
    pub(crate) seeds: MaskSeeds,
    /// Only if responses are in dispute.
    pub(crate) share: Option<ShareSecret>,
}

pub(crate) fn fingerprint(packed: &Packed) -> Digest {
    Transcript::new("fingerprint").bulk("vector", &packed.0).digest()
}

/// A signer's side. It returns the error with which the session ends.
pub(crate) async fn answer(channel: &Channel, batch: &SignerBatch, share: Option<&Share>) -> Error {
    let (evaluations, seeds) = (batch.evaluations.clone(), batch.seeds.clone());
    let opening = Opening { evaluations, seeds, share: share.map(Share::secret) };
    let heard = async {
        batch.link.send(channel, "opening", opening)?;
        hear_verdict(channel, &batch.link).await
    };
    heard.await.err().unwrap_or(nobody())
}

/// The enclave's side. It returns the error with which the session ends.
pub(crate) async fn judge(
    channel: &Channel,
    links: &Links,
    record: &Record,
    dispute: Option<Dispute>,
) -> Error {
    let (openings, absence) = links.receive_each::<Opening>(channel, "opening").await;
    let answered = channel.parties().filter(|id| openings.contains_key(&id));
    let honest: ByParty<_> = openings
        .into_iter()
        .filter(|(id, opening)| explains(record, dispute.as_ref(), *id, opening).is_some())
        .map(|(id, opening)| (id, opening.evaluations))
        .collect();
    let liars = answered.filter(|id| !honest.contains_key(&id));
    let culprits = record.dkg.dealings.bad_dealers(&honest, false).union(&liars);
    culprits
        .and_then(|culprits| announce(channel, links, culprits, absence))
        .err()
        .unwrap_or(nobody())
}

/// Recomputes all that `id` sent from what it opened.
fn explains(
    record: &Record,
    dispute: Option<&Dispute>,
    id: PartyId,
    opening: &Opening,
) -> Option<()> {
    let require = |holds: bool| holds.then_some(());
    let values = record.dkg.dealings.open(id, &opening.evaluations)?;
    require(record.dkg.seed_hashes.opens(id, &opening.seeds))?;
    require(fingerprint(&record.dkg.masked(id, &values, &opening.seeds)) == record.masked[&id])?;
    let (pads, combinations) = record.check.open(values);
    require(fingerprint(&combinations) == record.combinations[&id])?;

    let Some(Dispute { package, first_pad, challenges, responses }) = dispute else {
        return Some(());
    };
    let s1_hat = opening.share.as_ref()?.open(package, id)?;
    let mut expected = Vector::from(&pads[first_pad * s1_hat.len()..][..responses[&id].len()]);
    Challenge::respond(challenges, &s1_hat, &mut expected);
    require(expected.equals(&responses[&id]).into())
}

/// Tells the signers whom the enclave names, and fails unless that is nobody and all answered.
pub(crate) fn announce(
    channel: &Channel,
    links: &Links,
    culprits: Parties,
    absence: Option<Error>,
) -> Result<()> {
    match absence {
        Some(error) if culprits.is_empty() => Err(error),
        _ => links.send_all(channel, "verdict", &culprits).and_then(|()| acquit(culprits)),
    }
}

pub(crate) async fn hear_verdict(channel: &Channel, link: &Link) -> Result<()> {
    acquit(link.receive(channel, "verdict").await?)
}

fn acquit(culprits: Parties) -> Result<()> {
    if culprits.is_empty() { Ok(()) } else { Err(Error::fault(culprits, GUILTY)) }
}

/// Possible only if the commitments themselves are wrong, as after a refresh with no enclave.
fn nobody() -> Error {
    Error::Unattributed("a check failed although every signer kept to its commitments")
}
