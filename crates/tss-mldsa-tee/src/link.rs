//! Messages that only one signer and one running enclave can read or write.
//!
//! The network's own encryption may end on the enclave's host, which is not trusted.

use std::any::Any;

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tss_core::{
    ByParty, Bytes, Channel, Digest, Error, Parties, PartyId, Result, Seed, Transcript, codec,
    rand_core::Rng,
};

const NONCE_LEN: usize = 24;
const TAG_LEN: usize = 16;

/// A random nonce, a ciphertext and its tag. No counter is involved, so no nonce can repeat even if
/// a session id does.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sealed(Bytes);

/// Tells one sealed message from every other, so that an answer can say what it answers.
pub(crate) type Receipt = [u8; TAG_LEN];

impl Sealed {
    pub(crate) fn receipt(&self) -> Receipt {
        self.0.last_chunk().copied().unwrap_or_default()
    }
}

/// One end of a sealed link.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub(crate) peer: PartyId,
    pub(crate) key: Seed,
}

impl Link {
    /// The link for one batch, so that nobody can redirect a request to another batch's pads.
    pub(crate) fn for_batch(&self, batch: Digest) -> Self {
        Self {
            peer: self.peer,
            key: Transcript::new("batch key").field("link", &(&self.key, batch)).seed(),
        }
    }

    pub(crate) fn send<T: Serialize + Any>(
        &self,
        channel: &Channel,
        label: &str,
        message: T,
    ) -> Result<()> {
        channel.send(label, self.peer, &self.seal(channel, label, message))
    }

    pub(crate) async fn receive<T: DeserializeOwned>(
        &self,
        channel: &Channel,
        label: &str,
    ) -> Result<T> {
        self.open(channel, label, channel.receive(label, self.peer).await?)
    }

    pub(crate) fn seal<T: Serialize + Any>(
        &self,
        channel: &Channel,
        label: &str,
        mut message: T,
    ) -> Sealed {
        channel.fault_point(label, &mut message);
        let mut nonce = [0; NONCE_LEN];
        channel.rng().fill_bytes(&mut nonce);
        let mut bytes = codec::encode_between(&nonce, &message, TAG_LEN);
        let (body, tag) = bytes[NONCE_LEN..].split_last_chunk_mut().expect("room was left");
        let context = context(channel, label, channel.me());
        let sealed = self.cipher().encrypt_inout_detached(&nonce.into(), &context, body.into());
        *tag = sealed.expect("the message is below the cipher's limit").0;
        Sealed(bytes)
    }

    pub(crate) fn open<T: DeserializeOwned>(
        &self,
        channel: &Channel,
        label: &str,
        sealed: Sealed,
    ) -> Result<T> {
        let Sealed(mut bytes) = sealed;
        self.decrypt(&context(channel, label, self.peer), &mut bytes)
            .ok_or(Error::fault(self.peer, "its message does not decrypt"))?;
        let mut opened = (label.to_owned(), bytes);
        channel.fault_point("opened", &mut opened);
        codec::decode(&opened.1[NONCE_LEN..opened.1.len() - TAG_LEN])
            .map_err(|_| Error::fault(self.peer, "it sealed a malformed message"))
    }

    fn decrypt(&self, context: &[u8], bytes: &mut [u8]) -> Option<()> {
        let (nonce, rest) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let (body, tag) = rest.split_last_chunk_mut::<TAG_LEN>()?;
        let (nonce, tag) = ((*nonce).into(), (*tag).into());
        self.cipher().decrypt_inout_detached(&nonce, context, body.into(), &tag).ok()
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(self.key.expose().into())
    }
}

/// The channel's id covers the session's terms, and so the whole package.
fn context(channel: &Channel, label: &str, from: PartyId) -> Bytes {
    codec::encode(&(channel.id(), from, label))
}

/// The enclave's ends of its links to some signers.
#[derive(Clone, Debug)]
pub(crate) struct Links(pub(crate) ByParty<Link>);

impl Links {
    pub(crate) fn for_batch(&self, batch: Digest) -> Self {
        Self(self.0.iter().map(|(&peer, link)| (peer, link.for_batch(batch))).collect())
    }

    pub(crate) fn send_all<T>(&self, channel: &Channel, label: &str, message: &T) -> Result<()>
    where
        T: Serialize + Any + Clone,
    {
        channel.peers().iter().try_for_each(|to| self.0[&to].send(channel, label, message.clone()))
    }

    /// Opens the message `label` of each of `from` as it arrives, and hands it to `read`.
    pub(crate) async fn receive_all<T: DeserializeOwned, U>(
        &self,
        channel: &Channel,
        label: &str,
        from: &Parties,
        mut read: impl FnMut(PartyId, T) -> Result<U>,
    ) -> Result<ByParty<U>> {
        let open = |peer, sealed| read(peer, self.0[&peer].open(channel, label, sealed)?);
        channel.receive_quorum(label, from, from.len(), open).await
    }

    /// Waits for every peer, and returns the messages that came and the gravest error of the rest.
    pub(crate) async fn receive_each<T: DeserializeOwned>(
        &self,
        channel: &Channel,
        label: &str,
    ) -> (ByParty<T>, Option<Error>) {
        let (mut messages, mut errors) = (ByParty::new(), Vec::new());
        let mut pending = channel.peers();
        while let Ok((peer, sealed)) = channel.receive_any(label, &pending).await {
            pending = pending.without(peer);
            match sealed.and_then(|sealed| self.0[&peer].open(channel, label, sealed)) {
                Ok(message) => drop(messages.insert(peer, message)),
                Err(error) => errors.push(error),
            }
        }
        (messages, errors.into_iter().min_by_key(|error| error.culprits().is_empty()))
    }
}
