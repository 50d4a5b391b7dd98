//! What both parties know of a key.

use serde::{Deserialize, Serialize};
use tss_cl::{Ciphertext, PublicKey};
use tss_core::{Bytes, Digest, Error, Result, Session, Transcript, codec};
use tss_curve::{
    Element, Secp256k1,
    bip32::{Lineage, Xpub},
};
use tss_ecdsa::VerifyingKey;

use crate::{Setup, TeclaCurve};

/// The data that both parties have in common in one epoch.
///
/// It holds the BIP-32 chain code, so whoever has it can link the key's children.
#[derive(Clone, Debug)]
pub struct Package<C: TeclaCurve> {
    pub(crate) setup: Setup<C>,
    pub(crate) head: Head<C>,
    pub(crate) encryption_key: PublicKey,
    /// x₁, under that key.
    pub(crate) encrypted_share: Ciphertext,
    digest: Digest,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Head<C: TeclaCurve> {
    pub(crate) epoch: u64,
    pub(crate) key: Element<C>,
    /// x₁·G.
    pub(crate) first_point: Element<C>,
    pub(crate) chain_code: Digest,
}

impl<C: TeclaCurve> Package<C> {
    /// The public key.
    pub fn key(&self) -> VerifyingKey<C> {
        VerifyingKey(self.head.key)
    }

    /// The set-up, with which the same two parties can make more keys.
    pub fn setup(&self) -> &Setup<C> {
        &self.setup
    }

    /// How many refreshes lie behind it.
    pub fn epoch(&self) -> u64 {
        self.head.epoch
    }

    /// Names the key in a store, in every epoch.
    pub fn key_id(&self) -> Digest {
        let key = (C::SCHEME, self.head.key, self.head.chain_code);
        Transcript::new("TECLA key").field("key", &key).digest()
    }

    /// The hash of all that is here.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub(crate) fn new(setup: Setup<C>, head: Head<C>, key: PublicKey, share: Ciphertext) -> Self {
        let mut package = Self {
            setup,
            head,
            encryption_key: key,
            encrypted_share: share,
            digest: Digest([0; 32]),
        };
        package.digest =
            Transcript::new("TECLA package").bytes("package", &package.encode()).digest();
        package
    }

    pub(crate) fn encode(&self) -> Bytes {
        let (key, share) = (self.encryption_key.to_bytes(), self.encrypted_share.to_bytes());
        let parts =
            [self.setup.to_bytes().into(), codec::encode(&self.head), key.into(), share.into()];
        codec::encode::<[Bytes; 4]>(&parts)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let [setup, head, key, share]: [Bytes; 4] = codec::decode(bytes)?;
        let setup = Setup::from_bytes(&setup)?;
        let key = PublicKey::from_bytes(setup.parameters(), &key)?;
        let share = Ciphertext::from_bytes(setup.parameters(), &share)?;
        Ok(Self::new(setup, codec::decode(&head)?, key, share))
    }

    /// The head of the next epoch.
    pub(crate) fn next_head(&self, first_point: Element<C>) -> Result<Head<C>> {
        let epoch = self.epoch().checked_add(1).ok_or(Error::invalid("the epoch is too high"))?;
        Ok(Head { epoch, first_point, ..self.head })
    }

    pub(crate) fn bind(&self, session: Session) -> Session {
        session
            .bind("key", &self.key_id())
            .bind("epoch", &self.epoch())
            .bind("sharing", &self.digest)
    }
}

impl Package<Secp256k1> {
    /// The extended public key, for the main network.
    pub fn xpub(&self) -> Xpub {
        let lineage = Lineage::master(self.head.chain_code.0);
        Xpub { key: self.head.key, lineage, is_testnet: false }
    }
}
