//! The cryptography of letters: HPKE with X-Wing for secrecy, and ML-DSA-65 for the sender's name.

use aws_lc_rs::signature::{ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey};
use hpke::{
    Deserializable, Kem, OpModeR, OpModeS, Serializable, aead::ChaCha20Poly1305, kdf::HkdfSha256,
    kem::XWing,
};
use serde::{Deserialize, Serialize};
use tss_core::{
    Bytes, Digest, Identity, PublicIdentity, Transcript,
    codec::{self, List},
};

use crate::{MAX_LETTER_BYTES, subject::Route};

/// What sealing adds to a letter's length.
const TAG_LEN: usize = 16;
const SIGNATURE_LEN: usize = 3309;
const MAX_PARTS: usize = 2048;

/// Starts all that we sign. TLS signs with the same key, and its input starts with 64 spaces.
const PREFIX: &[u8] = b"tss-nats 1\0";

pub(crate) type PublicKey = <XWing as Kem>::PublicKey;

/// What a sender signs of a letter. It is stored last, so an unfinished letter is never read.
#[derive(Serialize, Deserialize)]
pub(crate) struct Head {
    pub(crate) id: u128,
    /// In milliseconds since 1970.
    pub(crate) expires: u64,
    encapsulation: Bytes,
    /// The length and hash of the ciphertext.
    pub(crate) len: u32,
    hash: Digest,
    /// The ciphertext is this, and then the messages with these sequence numbers.
    pub(crate) inline: Bytes,
    pub(crate) parts: List<u64, MAX_PARTS>,
}

impl Head {
    /// Seals `bytes` to `key`. The caller has yet to say where the ciphertext is.
    pub(crate) fn seal(
        route: Route,
        key: &PublicKey,
        bytes: &[u8],
        expires: u64,
    ) -> Option<(Self, Vec<u8>)> {
        let id = random_id();
        let info = info(route, id, expires);
        let (encapsulation, ciphertext) = hpke::single_shot_seal::<
            ChaCha20Poly1305,
            HkdfSha256,
            XWing,
        >(&OpModeS::Base, key, &info.0, bytes, &[])
        .ok()?;
        let encapsulation = encapsulation.to_bytes().as_slice().into();
        let (len, hash) = (ciphertext.len().try_into().ok()?, hash(&ciphertext));
        let (inline, parts) = Default::default();
        Some((Self { id, expires, encapsulation, len, hash, inline, parts }, ciphertext))
    }

    /// Reads a head that `sender` signed for this `route`.
    pub(crate) fn verify(route: Route, sender: &PublicIdentity, signed: &[u8]) -> Option<Self> {
        let head: Self = codec::decode(verify(sender, head_context(route), signed)?).ok()?;
        (head.len as usize <= MAX_LETTER_BYTES + TAG_LEN).then_some(head)
    }

    /// What the recipient's store knows the letter by.
    pub(crate) fn pool(&self, route: Route) -> Digest {
        Transcript::new("NATS letter id").field("route", &route).field("id", &self.id).digest()
    }
}

/// One machine's secrets, which all come from its identity.
pub(crate) struct Keys {
    signing: PqdsaKeyPair,
    opening: <XWing as Kem>::PrivateKey,
}

impl Keys {
    pub(crate) fn derive(identity: &Identity) -> Self {
        let seed = Transcript::new("NATS letter key").field("identity", &identity.0).seed();
        let signing = PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, identity.0.expose());
        let (opening, _) = XWing::derive_keypair(seed.expose());
        Self { signing: signing.expect("any seed is valid"), opening }
    }

    /// Our public key, signed.
    pub(crate) fn signed_key(&self) -> Vec<u8> {
        self.sign(key_context(), &XWing::sk_to_pk(&self.opening).to_bytes())
    }

    pub(crate) fn sign_head(&self, route: Route, head: &Head) -> Vec<u8> {
        self.sign(head_context(route), &codec::encode(head))
    }

    pub(crate) fn open(&self, route: Route, head: &Head, ciphertext: &[u8]) -> Option<Bytes> {
        if hash(ciphertext) != head.hash {
            return None;
        }
        let opened = hpke::single_shot_open::<ChaCha20Poly1305, HkdfSha256, XWing>(
            &OpModeR::Base,
            &self.opening,
            &Deserializable::from_bytes(&head.encapsulation).ok()?,
            &info(route, head.id, head.expires).0,
            ciphertext,
            &[],
        );
        opened.ok().map(Bytes::from)
    }

    /// `body`, and then its signature.
    fn sign(&self, context: Transcript, body: &[u8]) -> Vec<u8> {
        let mut signature = [0; SIGNATURE_LEN];
        self.signing.sign(&message(context, body), &mut signature).expect("the signature fits");
        [body, &signature].concat()
    }
}

/// Reads a public key that `owner` signed.
pub(crate) fn verify_key(owner: &PublicIdentity, signed: &[u8]) -> Option<PublicKey> {
    PublicKey::from_bytes(verify(owner, key_context(), signed)?).ok()
}

pub(crate) fn random_id() -> u128 {
    let mut id = [0; 16];
    aws_lc_rs::rand::fill(&mut id).expect("the system gives randomness");
    u128::from_le_bytes(id)
}

fn verify<'a>(signer: &PublicIdentity, context: Transcript, signed: &'a [u8]) -> Option<&'a [u8]> {
    let (body, signature) = signed.split_last_chunk::<SIGNATURE_LEN>()?;
    let key = UnparsedPublicKey::new(&ML_DSA_65, signer.as_bytes());
    key.verify(&message(context, body), signature).is_ok().then_some(body)
}

fn message(context: Transcript, body: &[u8]) -> Vec<u8> {
    [PREFIX, &context.bulk("body", body).digest().0].concat()
}

fn key_context() -> Transcript {
    Transcript::new("NATS public key")
}

fn head_context(route: Route) -> Transcript {
    Transcript::new("NATS letter head").field("route", &route)
}

/// Binds the ciphertext to its sender too, so that nobody can sign another's letter as their own.
fn info(route: Route, id: u128, expires: u64) -> Digest {
    let transcript = Transcript::new("NATS letter").field("route", &route);
    transcript.field("id", &id).field("expires", &expires).digest()
}

fn hash(ciphertext: &[u8]) -> Digest {
    Transcript::new("NATS letter body").bulk("ciphertext", ciphertext).digest()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::Name;

    #[test]
    fn a_signed_head_cannot_announce_more_than_a_letter_holds() {
        let identity = Identity([1; 32].into());
        let (keys, public) = (Keys::derive(&identity), tss_transport::public_identity(&identity));
        let route = Route { to: Name::of(&public), from: Name::of(&public) };
        let key = verify_key(&public, &keys.signed_key()).unwrap();
        let verifies = [0, 1].map(|excess| {
            let (mut head, _) = Head::seal(route, &key, b"", 0).unwrap();
            head.len = (MAX_LETTER_BYTES + TAG_LEN + excess) as u32;
            Head::verify(route, &public, &keys.sign_head(route, &head)).is_some()
        });
        assert_eq!(verifies, [true, false]);
    }
}
