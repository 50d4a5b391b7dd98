//! Either side's part of a key, behind the trait [`Key`].

use tss_core::{
    Committee, Parties, Party, Result, Roster, Session,
    scheme::{Handover, Key, KeyParty, Message, PublicKey},
};
use tss_mldsa::{
    Mu,
    threshold::{Holders, Package},
};

use crate::{EnclaveKey, SignerKey};

/// Four attempts to a round trip come to 6.1, 6.9 and 5.7 pads at the three levels.
const PADS_PER_SIGNATURE: usize = 7;

pub(crate) enum Role<S, E> {
    Signer(S),
    Enclave(E),
}

pub(crate) fn signer_key(key: SignerKey) -> Box<dyn Key> {
    Box::new(Role::Signer(key))
}

pub(crate) fn enclave_key(key: EnclaveKey) -> Box<dyn Key> {
    Box::new(Role::Enclave(key))
}

impl Role<SignerKey, EnclaveKey> {
    pub(crate) fn public(&self) -> &Package {
        match self {
            Self::Signer(key) => key.package(),
            Self::Enclave(key) => key.package(),
        }
    }
}

impl Key for Role<SignerKey, EnclaveKey> {
    fn public_key(&self) -> &dyn PublicKey {
        self.public().verifying_key()
    }

    fn committee(&self) -> &Committee {
        self.public().committee()
    }

    fn epoch(&self) -> u64 {
        self.public().epoch()
    }

    fn package(&self) -> Vec<u8> {
        self.public().to_bytes()
    }

    fn sign(
        &self,
        session: Session,
        signers: &Parties,
        message: &Message,
    ) -> Result<Party<Vec<u8>>> {
        let mu = Mu::try_from(message)?;
        let party = match self {
            Self::Signer(key) => key.sign(session, signers, &mu),
            Self::Enclave(key) => key.sign(session, signers, &mu),
        };
        Ok(party?.map(Vec::from))
    }

    fn presign(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        let pads = count.saturating_mul(PADS_PER_SIGNATURE);
        match self {
            Self::Signer(key) => key.prepare(session, holders, pads),
            Self::Enclave(key) => key.prepare(session, holders, pads),
        }
    }

    fn presigned(&self, signers: &Parties) -> usize {
        let pads = match self {
            Self::Signer(key) => key.pool.remaining(),
            Self::Enclave(key) => key.pads(signers),
        };
        pads / PADS_PER_SIGNATURE
    }

    fn refresh(&self, session: Session) -> Result<KeyParty> {
        Ok(match self {
            Self::Signer(key) => key.refresh(session)?.map(signer_key),
            Self::Enclave(key) => key.refresh(session)?.map(enclave_key),
        })
    }

    fn reshare(
        &self,
        session: Session,
        roster: &Roster,
        handover: &Handover,
    ) -> Result<Party<Option<Box<dyn Key>>>> {
        let (from, to) = (&handover.from, &Holders::new(&handover.to, roster)?);
        Ok(match self {
            Self::Signer(key) => key.reshare(session, from, to)?.map(|key| key.map(signer_key)),
            Self::Enclave(key) => key.reshare(session, from, to)?.map(|key| Some(enclave_key(key))),
        })
    }
}
