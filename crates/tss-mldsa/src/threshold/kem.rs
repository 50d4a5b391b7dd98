//! Secrets that two parties agree on by ML-KEM-1024, under a key that serves one session.

use ml_kem::{Decapsulate, Encapsulate, Kem, KeyExport, MlKem1024, TryKeyInit, ml_kem_1024};
use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Error, PartyId, Result, Rng, Seed};

/// The decapsulation key.
pub struct SecretKey(ml_kem_1024::DecapsulationKey);

/// The encapsulation key, as it is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PublicKey(pub Bytes);

/// An encapsulated secret, as it is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ciphertext(pub Bytes);

/// A fresh pair of keys.
pub fn generate(rng: &mut Rng) -> (SecretKey, PublicKey) {
    let (secret, public) = MlKem1024::generate_keypair_from_rng(rng);
    (SecretKey(secret), PublicKey(public.to_bytes().as_slice().into()))
}

impl PublicKey {
    /// A fresh secret for `owner`, who is at fault if its key is invalid.
    pub fn encapsulate(&self, owner: PartyId, rng: &mut Rng) -> Result<(Ciphertext, Seed)> {
        let key = ml_kem_1024::EncapsulationKey::new_from_slice(&self.0)
            .map_err(|_| Error::fault(owner, "its ML-KEM key is invalid"))?;
        let (ciphertext, secret) = key.encapsulate_with_rng(rng);
        Ok((Ciphertext(ciphertext.as_slice().into()), secret.0.into()))
    }
}

impl SecretKey {
    /// The secret from `sender`, who is at fault if the ciphertext has the wrong length.
    pub fn decapsulate(&self, sender: PartyId, ciphertext: &Ciphertext) -> Result<Seed> {
        let secret = self.0.decapsulate_slice(&ciphertext.0);
        Ok(secret.map_err(|_| Error::fault(sender, "its ML-KEM ciphertext is invalid"))?.0.into())
    }
}
