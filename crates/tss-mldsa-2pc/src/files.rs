//! The request and the response, which may pass through anyone's hands.
//!
//! A request bears a tag from each computation party for each signer. A response is encrypted to both, and
//! bears a tag for each, so that neither can forge one to the other.

use std::time::{Duration, SystemTime};

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tss_core::{
    Bytes, Digest, Error, Parties, PartyId, Result, Seed, Store, Transcript,
    codec::{self, Format, List},
};
use tss_mldsa::{
    Mu,
    ring::Packed,
    threshold::{Challenge, MAX_HOLDERS, SpentPads, W1},
};

use crate::{SignerKey, pads::Keys};

const REQUEST: Format = Format { name: "tss ML-DSA request", version: 1 };
const RESPONSE: Format = Format { name: "tss ML-DSA response", version: 1 };

pub(crate) type Tag = [u8; 16];

/// What both computation parties vouch for. It binds one pad to one (μ, w1), for good.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Question {
    pub(crate) sharing: Digest,
    pub(crate) batch: Digest,
    pub(crate) pad: u32,
    pub(crate) mu: Bytes,
    pub(crate) w1: W1,
    /// In seconds since 1970. A session has none, as its driver keeps the time.
    pub(crate) closes: Option<u64>,
}

impl Question {
    pub(crate) fn digest(&self) -> Digest {
        Transcript::new("question").bulk("question", &codec::encode(self)).digest()
    }

    pub(crate) fn check_open(&self, now: SystemTime) -> Result<()> {
        match self.closes.map(|closes| seconds(now).saturating_sub(closes)) {
            Some(late @ 1..) => {
                Err(Error::invalid(format!("the window of this request closed {late} s ago")))
            }
            _ => Ok(()),
        }
    }
}

pub(crate) fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// Asks the signers to approve one message. It holds no secret, and not the message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub(crate) question: Question,
    pub(crate) tags: List<(PartyId, [Tag; 2]), MAX_HOLDERS>,
}

impl Request {
    /// Reads what [`Request::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        REQUEST.decode(bytes)
    }

    /// The file: about 1 kB, and 34 bytes for each signer.
    pub fn to_bytes(&self) -> Vec<u8> {
        REQUEST.encode(self).to_vec()
    }

    /// Who may answer.
    pub fn signers(&self) -> Parties {
        Parties::new(self.tags.iter().map(|(id, _)| *id)).unwrap_or_default()
    }

    /// The last second in which an answer counts.
    pub fn closes(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(self.question.closes?))
    }

    /// The same without the tags for other signers.
    pub(crate) fn for_signer(&self, signer: PartyId) -> Self {
        Self {
            question: self.question.clone(),
            tags: self.tags.iter().filter(|(id, _)| *id == signer).copied().collect(),
        }
    }
}

/// One signer's approval: its z_i = u_i + c·s1_i, encrypted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Response {
    pub(crate) question: Digest,
    signer: PartyId,
    ciphertext: Bytes,
    seal: Tag,
    tags: [Tag; 2],
}

impl Response {
    /// Reads what [`Response::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        RESPONSE.decode(bytes)
    }

    /// The file: 3,977 bytes for ML-DSA-65.
    pub fn to_bytes(&self) -> Vec<u8> {
        RESPONSE.encode(self).to_vec()
    }

    /// Whose it claims to be.
    pub fn signer(&self) -> PartyId {
        self.signer
    }

    /// The hash of all but its tags.
    fn digest(&self) -> Digest {
        let hash =
            Transcript::new("response").field("header", &(self.question, self.signer, self.seal));
        hash.bulk("ciphertext", &self.ciphertext).digest()
    }

    /// z_i, if the signer made this for the computation party at `index`.
    pub(crate) fn open(&self, keys: &Keys, index: usize) -> Option<Packed> {
        bool::from(tag(&keys.tags, "response", &self.digest()).ct_eq(&self.tags[index]))
            .then_some(())?;
        let (mut bytes, cipher) = (self.ciphertext.clone(), cipher(keys, &self.question));
        cipher
            .decrypt_inout_detached(
                &Default::default(),
                &[],
                (&mut *bytes).into(),
                &self.seal.into(),
            )
            .ok()?;
        Some(Packed(bytes))
    }
}

pub(crate) fn tag(key: &Seed, kind: &'static str, subject: &Digest) -> Tag {
    let mut tag = Tag::default();
    Transcript::new("tag").field(kind, &(key, subject)).fill(&mut tag);
    tag
}

/// A question has one answer, so each key encrypts one plaintext, and the nonce can be zero.
fn cipher(keys: &Keys, question: &Digest) -> ChaCha20Poly1305 {
    let key = Transcript::new("response key").field("for", &(&keys.cipher, question)).seed();
    ChaCha20Poly1305::new(key.expose().into())
}

/// A request that this signer has checked, and whose pad it has taken.
pub(crate) struct Admitted {
    pub(crate) pad: SpentPads,
    pub(crate) challenge: Vec<Challenge>,
    pub(crate) envelope: Envelope,
}

/// What turns z_i into a response.
pub(crate) struct Envelope {
    question: Digest,
    signer: PartyId,
    keys: [Keys; 2],
}

impl Envelope {
    pub(crate) fn seal(self, Packed(mut ciphertext): Packed) -> Response {
        let Self { question, signer, keys } = self;
        let sealed = cipher(&keys[0], &question).encrypt_inout_detached(
            &Default::default(),
            &[],
            (&mut *ciphertext).into(),
        );
        let seal = sealed.expect("it is below the cipher's limit").0;
        let mut response =
            Response { question, signer, ciphertext, seal, tags: Default::default() };
        let digest = response.digest();
        response.tags = keys.map(|keys| tag(&keys.tags, "response", &digest));
        response
    }
}

/// Why a signer does not answer.
pub(crate) enum Refusal {
    /// It has no part in those pads, or has lost them.
    NoPad,
    Because(&'static str),
}

impl SignerKey {
    /// Answers `request`, with no network. Calling this is the approval of `mu`, which the signer must
    /// compute from the message that it has seen. `store` records the pad as spent first.
    pub fn respond(
        &self,
        request: &Request,
        mu: &Mu,
        now: SystemTime,
        store: &dyn Store,
    ) -> Result<Response> {
        request.question.check_open(now)?;
        let Admitted { pad, challenge, envelope } =
            self.admit(request, mu).map_err(|refusal| match refusal {
                Refusal::NoPad => Error::invalid(
                    "this signer has no pad for this request: it was not asked, or has restarted",
                ),
                Refusal::Because(reason) => Error::invalid(reason),
            })?;
        Ok(envelope.seal(pad.respond_with(store, &self.share, &challenge)?))
    }

    pub(crate) fn admit(
        &self,
        Request { question, tags }: &Request,
        mu: &Mu,
    ) -> Result<Admitted, Refusal> {
        let require = |holds: bool, reason| holds.ok_or(Refusal::Because(reason));
        require(
            question.sharing == self.package().digest(),
            "the request is for another key or epoch",
        )?;
        require(*question.mu == mu.0, "the request is for another message or context")?;
        let (signer, digest, batch) =
            (self.signer.id, question.digest(), self.pads.find(question.batch));
        let (batch, (_, tags)) =
            batch.zip(tags.iter().find(|(id, _)| *id == signer)).ok_or(Refusal::NoPad)?;
        let expected = batch.keys.each_ref().map(|keys| tag(&keys.tags, "request", &digest));
        require(
            expected.as_flattened().ct_eq(tags.as_flattened()).into(),
            "the request does not come from both computation parties",
        )?;

        let pad = batch.pads.take(question.pad..question.pad.saturating_add(1));
        let pad = pad.ok_or(Refusal::Because("the request has been answered already"))?;
        let challenge =
            Challenge::derive(self.package().level(), mu, std::slice::from_ref(&question.w1));
        Ok(Admitted {
            pad,
            challenge,
            envelope: Envelope { question: digest, signer, keys: batch.keys.clone() },
        })
    }
}
