//! This profile behind the traits of [`tss_core::scheme`], with the pinned-key policy.

use std::sync::Arc;

use tss_core::{
    Committee, Error, Identity, Parties, Party, PublicIdentity, Result, Roster, Seat, Session,
    scheme::{Handover, Key, KeyParty, Message, Operation, PublicKey, Scheme},
};
use tss_mldsa::{
    Level, Mu, VerifyingKey,
    threshold::{Holders, Package, Share, identity},
};

use crate::{Enclave, EnclaveKey, OwnKey, PinnedKey, Signer, SignerKey};

/// Four attempts to a round trip come to 6.1, 6.9 and 5.7 pads at the three levels.
const PADS_PER_SIGNATURE: usize = 7;

/// Threshold ML-DSA whose one helper is the coordinator. Signers pin its identity in the roster.
#[derive(Clone, Copy, Debug)]
pub struct MlDsaTee(pub Level);

enum Role<S, E> {
    Signer(S),
    Enclave(E),
}

fn role(seat: &Seat) -> Result<Role<Signer, Enclave>> {
    let &[coordinator] = seat.roster.helpers.as_slice() else {
        return Err(Error::misuse("the roster must name one coordinator"));
    };
    if seat.id == coordinator {
        return Ok(Role::Enclave(Enclave::new(seat.id, Arc::new(OwnKey(seat.identity.clone())))));
    }
    let policy = PinnedKey(seat.roster.identity(coordinator)?.clone());
    Ok(Role::Signer(Signer::new(seat.id, seat.identity.clone(), coordinator, Arc::new(policy))))
}

impl Scheme for MlDsaTee {
    fn name(&self) -> &'static str {
        match self.0 {
            Level::MlDsa44 => "ml-dsa-44-tee",
            Level::MlDsa65 => "ml-dsa-65-tee",
            Level::MlDsa87 => "ml-dsa-87-tee",
        }
    }

    fn helpers(&self) -> &'static [&'static str] {
        &["coordinator"]
    }

    fn caveat(&self) -> Option<&'static str> {
        Some(
            "The coordinator here is an ordinary process, not an enclave: the signers only pin its key.\n\
             It stores no key, but it could compute the key while it signs.",
        )
    }

    fn supports(&self, operation: Operation) -> bool {
        operation != Operation::Repair
    }

    fn check_committee(&self, committee: &Committee) -> Result<()> {
        Holders::check_size(committee)
    }

    fn check_context(&self, context: &[u8]) -> Result<()> {
        Mu::context_len(context).map(drop)
    }

    fn public_identity(&self, secret: &Identity) -> Option<PublicIdentity> {
        Some(identity::public(secret))
    }

    fn keygen(&self, session: Session, seat: &Seat, committee: &Committee) -> Result<KeyParty> {
        let holders = Holders::new(committee, &seat.roster)?;
        Ok(match role(seat)? {
            Role::Signer(signer) => signer.keygen(session, self.0, &holders)?.map(signer_key),
            Role::Enclave(enclave) => enclave.keygen(session, self.0, &holders)?.map(enclave_key),
        })
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        let key = match role(seat)? {
            Role::Signer(signer) => Role::Signer(signer.load(Share::from_bytes(stored)?)?),
            Role::Enclave(enclave) => Role::Enclave(enclave.load(Package::from_bytes(stored)?)),
        };
        self.0.require(key.public().level())?;
        Ok(Box::new(key))
    }

    fn join(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        handover: &Handover,
    ) -> Result<KeyParty> {
        let Role::Signer(signer) = role(seat)? else {
            return Err(Error::misuse("the coordinator cannot become a holder"));
        };
        let (package, to) =
            (Package::from_bytes(package)?, Holders::new(&handover.to, &seat.roster)?);
        self.0.require(package.level())?;
        Ok(signer.join(session, &package, &handover.from, &to)?.map(signer_key))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        let key = VerifyingKey::from_file_contents(file)?;
        self.0.require(key.level())?;
        Ok(Box::new(key))
    }
}

fn signer_key(key: SignerKey) -> Box<dyn Key> {
    Box::new(Role::Signer(key))
}

fn enclave_key(key: EnclaveKey) -> Box<dyn Key> {
    Box::new(Role::Enclave(key))
}

impl Role<SignerKey, EnclaveKey> {
    fn public(&self) -> &Package {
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
