//! The public key behind the traits of [`tss_core::scheme`], for every profile.

use pkcs8::{EncodePublicKey, LineEnding};
use tss_core::{
    Error, Result,
    scheme::{Message, MessageHasher, PublicKey},
};

use crate::{Mu, MuHasher, Signature, VerifyingKey};

impl PublicKey for VerifyingKey {
    fn to_bytes(&self) -> Vec<u8> {
        self.as_bytes().to_vec()
    }

    fn to_pem(&self) -> Option<String> {
        self.to_public_key_pem(LineEnding::LF).ok()
    }

    fn signature_oid(&self) -> Option<&'static str> {
        Some(self.level().oid())
    }

    fn hasher(&self, context: &[u8]) -> Result<Box<dyn MessageHasher>> {
        Ok(Box::new(self.mu_hasher(context)?))
    }

    fn verify(&self, message: &Message, signature: &[u8]) -> bool {
        let verify = |mu| self.verify_mu(&mu, &Signature::from_bytes(signature)?);
        Mu::try_from(message).and_then(verify).is_ok()
    }
}

impl MessageHasher for MuHasher {
    fn update(&mut self, piece: &[u8]) -> Result<()> {
        self.update(piece);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Message {
        Vec::from(MuHasher::finish(*self).0).into()
    }
}

impl TryFrom<&Message> for Mu {
    type Error = Error;

    fn try_from(message: &Message) -> Result<Self> {
        let foreign = |_| Error::misuse("this message was not hashed for an ML-DSA key");
        message.as_ref().try_into().map(Self).map_err(foreign)
    }
}
