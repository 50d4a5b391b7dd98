//! Opens the sealed links. A signer sends only a random challenge until the evidence has passed.
//!
//! The enclave's ML-KEM key serves one session and never leaves its memory, so all that is sealed
//! under these links belongs to this one running enclave.

use serde::{Deserialize, Serialize};
use tss_core::{
    ByParty, Bytes, Channel, Digest, Error, MAX_PARTIES, PartyId, PublicIdentity, Result, Seed,
    codec::{self, List},
};
use tss_mldsa::threshold::{identity, kem};

use crate::{
    Enclave, Signer,
    link::{Link, Links},
};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Offer {
    key: kem::PublicKey,
    challenges: List<Digest, MAX_PARTIES>,
    evidence: Bytes,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Acceptance {
    ciphertext: kem::Ciphertext,
    /// Without it the host could pose as a holder, and be dealt that holder's share.
    signature: Bytes,
}

impl Enclave {
    /// Links up with every peer on `channel`, whose identities `identity_of` knows.
    pub(crate) async fn link<'a>(
        &self,
        channel: &Channel,
        identity_of: impl Fn(PartyId) -> Option<&'a PublicIdentity>,
    ) -> Result<Links> {
        let (signers, mut rng) = (channel.peers(), channel.rng());
        let challenges: ByParty<Digest> = channel.receive_all("challenge", &signers).await?;
        let mut challenges = challenges.into_values().collect();
        channel.fault_point("challenges", &mut challenges);
        let (secret_key, key) = kem::generate(&mut rng);
        let binding = binding(channel, &key, &challenges);
        let offer = Offer { key, challenges, evidence: self.attester.attest(&binding, &mut rng)? };
        signers.iter().try_for_each(|to| channel.send("offer", to, &offer))?;

        let accept = |peer, Acceptance { ciphertext, signature }| {
            let statement = statement(channel, &binding, peer, &ciphertext);
            if !identity_of(peer).is_some_and(|key| identity::verify(key, &statement, &signature)) {
                return Err(Error::fault(peer, "it did not sign with the identity of that holder"));
            }
            let secret = secret_key.decapsulate(peer, &ciphertext)?;
            Ok(Link { peer, key: link_key(channel, &statement, &secret) })
        };
        channel.receive_quorum("acceptance", &signers, signers.len(), accept).await.map(Links)
    }
}

impl Signer {
    pub(crate) async fn link(&self, channel: &Channel) -> Result<Link> {
        let (peer, mut rng) = (self.coordinator, channel.rng());
        let challenge = Digest(*Seed::random(&mut rng).expose());
        channel.send("challenge", peer, &challenge)?;

        let Offer { key, challenges, evidence } = channel.receive("offer", peer).await?;
        let binding = binding(channel, &key, &challenges);
        let untrusted = |reason| Error::Untrusted { peer, reason };
        if !challenges.contains(&challenge) {
            return Err(untrusted("its evidence is not fresh".into()));
        }
        self.policy.verify(&binding, &evidence).map_err(untrusted)?;

        let (ciphertext, secret) = key.encapsulate(peer, &mut rng)?;
        let statement = statement(channel, &binding, self.id, &ciphertext);
        let signature = identity::sign(&self.identity, &statement, &mut rng);
        channel.send("acceptance", peer, &Acceptance { ciphertext, signature })?;
        Ok(Link { peer, key: link_key(channel, &statement, &secret) })
    }
}

fn binding(
    channel: &Channel,
    key: &kem::PublicKey,
    challenges: &List<Digest, MAX_PARTIES>,
) -> Digest {
    channel.transcript("enclave offer").bulk("offer", &codec::encode(&(key, challenges))).digest()
}

fn statement(
    channel: &Channel,
    binding: &Digest,
    signer: PartyId,
    ciphertext: &kem::Ciphertext,
) -> Digest {
    let transcript = channel.transcript("signer acceptance").field("offer", &(binding, signer));
    transcript.bulk("ciphertext", &ciphertext.0).digest()
}

fn link_key(channel: &Channel, statement: &Digest, secret: &Seed) -> Seed {
    channel.transcript("link key").field("secret", &(statement, secret)).seed()
}
