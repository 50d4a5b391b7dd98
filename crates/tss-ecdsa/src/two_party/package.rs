//! What both parties know of a key.

use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Committee, Digest, Error, Parties, Result, Session, Transcript, codec};
use tss_curve::{
    Element, Secp256k1,
    bip32::{Lineage, Xpub},
};

use super::{TwoParty, committee};
use crate::{EcdsaCurve, VerifyingKey};

/// The data that both parties have in common in one epoch.
///
/// It holds the BIP-32 chain code, so whoever has it can link the key's children.
#[derive(Debug)]
pub struct Package<S: TwoParty> {
    committee: Committee,
    pub(super) head: Head<S::Curve>,
    common: S::Common,
    digest: Digest,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Head<C: EcdsaCurve> {
    pub(super) epoch: u64,
    pub(super) key: Element<C>,
    /// x₁·G.
    pub(super) first_point: Element<C>,
    pub(super) chain_code: Digest,
}

impl<S: TwoParty> Package<S> {
    /// The public key.
    pub fn key(&self) -> VerifyingKey<S::Curve> {
        VerifyingKey(self.head.key)
    }

    /// The two parties.
    pub fn committee(&self) -> &Committee {
        &self.committee
    }

    /// The set-up, with which the same two parties can make more keys.
    pub fn setup(&self) -> S::Setup {
        S::setup_of(&self.common)
    }

    /// The scheme's own part.
    pub fn common(&self) -> &S::Common {
        &self.common
    }

    /// How many refreshes lie behind it.
    pub fn epoch(&self) -> u64 {
        self.head.epoch
    }

    /// Names the key in a store, in every epoch.
    pub fn key_id(&self) -> Digest {
        let key = (S::name(), self.head.key, self.head.chain_code);
        Transcript::new("two-party key").field("key", &key).digest()
    }

    /// The hash of all that is here.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub(super) fn new(committee: Committee, head: Head<S::Curve>, common: S::Common) -> Self {
        let package = Self { committee, head, common, digest: Digest([0; 32]) };
        let digest = Transcript::new("two-party package").bytes("all", &package.encode()).digest();
        Self { digest, ..package }
    }

    pub(super) fn encode(&self) -> Bytes {
        let (head, common) = (codec::encode(&self.head), S::encode_common(&self.common));
        codec::encode(&(S::name(), self.committee.holders(), head, common))
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        let (name, pair, head, common): (Bytes, Parties, Bytes, Bytes) = codec::decode(bytes)?;
        if *name != *S::name().as_bytes() {
            return Err(Error::invalid(format!(
                "this was made for another scheme than {}",
                S::name()
            )));
        }
        let committee = committee::<S>(&pair).map_err(|error| Error::invalid(error.to_string()))?;
        Ok(Self::new(committee, codec::decode(&head)?, S::decode_common(&common)?))
    }

    pub(super) fn bind(&self, session: Session) -> Session {
        session
            .bind("key", &self.key_id())
            .bind("epoch", &self.epoch())
            .bind("sharing", &self.digest)
    }
}

impl<S: TwoParty<Curve = Secp256k1>> Package<S> {
    /// The extended public key, for the main network.
    pub fn xpub(&self) -> Xpub {
        let lineage = Lineage::master(self.head.chain_code.0);
        Xpub { key: self.head.key, lineage, is_testnet: false }
    }
}
