//! This profile behind the trait [`Scheme`].

use std::sync::Arc;

use tss_core::{
    Committee, Error, Identity, PublicIdentity, Result, Rng, Roster, Seat, Session,
    attestation::Attestation,
    scheme::{Handover, Key, KeyParty, Operation, PublicKey, Scheme, Split},
};
use tss_mldsa::{
    Level, Mu, VerifyingKey,
    threshold::{Holders, Package, Share, identity},
};

use crate::{
    Enclave, OwnKey, PinnedKey, Signer,
    key::{Role, enclave_key, signer_key},
};

/// Threshold ML-DSA whose one helper is the coordinator.
///
/// Use it through [`Scheme::attested`]. `MlDsaTee(level)` itself works on the same shares, but only
/// pins the coordinator's identity, and so needs [`Roster::trusts_unattested`].
#[derive(Clone, Copy, Debug)]
pub struct MlDsaTee<S = Level>(pub S);

/// A level, and any attestation that replaces the pinned identity.
trait Settings: Send + Sync {
    fn level(&self) -> Level;

    fn attestation(&self) -> Option<&Attestation>;

    fn role(&self, seat: &Seat) -> Result<Role<Signer, Enclave>> {
        let &[coordinator] = seat.roster.helpers.as_slice() else {
            return Err(Error::misuse("the roster must name one coordinator"));
        };
        if self.attestation().is_none() && !seat.roster.trusts_unattested {
            return Err(Error::misuse(
                "the coordinator could compute the key, so use `Scheme::attested`; for a key of no \
                 value, `Roster::trusts_unattested` will do",
            ));
        }
        if seat.id == coordinator {
            let attester = match self.attestation() {
                Some(attestation) => attestation.attester.clone(),
                None => Arc::new(OwnKey(seat.identity.clone())),
            };
            return Ok(Role::Enclave(Enclave::new(seat.id, attester)));
        }
        let policy = match self.attestation() {
            Some(attestation) => attestation.policy.clone(),
            None => Arc::new(PinnedKey(seat.roster.identity(coordinator)?.clone())),
        };
        Ok(Role::Signer(Signer::new(seat.id, seat.identity.clone(), coordinator, policy)))
    }
}

impl Settings for Level {
    fn level(&self) -> Level {
        *self
    }

    fn attestation(&self) -> Option<&Attestation> {
        None
    }
}

impl Settings for (Level, Attestation) {
    fn level(&self) -> Level {
        self.0
    }

    fn attestation(&self) -> Option<&Attestation> {
        Some(&self.1)
    }
}

impl<S: Settings> Scheme for MlDsaTee<S> {
    fn name(&self) -> &'static str {
        match self.0.level() {
            Level::MlDsa44 => "ml-dsa-44-tee",
            Level::MlDsa65 => "ml-dsa-65-tee",
            Level::MlDsa87 => "ml-dsa-87-tee",
        }
    }

    fn helpers(&self) -> &'static [&'static str] {
        &["coordinator"]
    }

    fn caveat(&self) -> Option<&'static str> {
        self.0.attestation().is_none().then_some(
            "The coordinator here is an ordinary process, not an enclave: the signers only pin its key.\n\
             It stores no key, but it could compute the key while it signs.",
        )
    }

    fn trusts_helper(&self) -> bool {
        true
    }

    fn attested(&self, attestation: Attestation) -> Option<Box<dyn Scheme>> {
        Some(Box::new(MlDsaTee((self.0.level(), attestation))))
    }

    fn supports(&self, operation: Operation) -> bool {
        operation != Operation::Repair
    }

    fn footprint(&self) -> usize {
        1 << 20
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
        Ok(match self.0.role(seat)? {
            Role::Signer(signer) => {
                signer.keygen(session, self.0.level(), &holders)?.map(signer_key)
            }
            Role::Enclave(enclave) => {
                enclave.keygen(session, self.0.level(), &holders)?.map(enclave_key)
            }
        })
    }

    fn split(
        &self,
        file: &[u8],
        roster: &Roster,
        committee: &Committee,
        rng: &mut Rng,
    ) -> Result<Split> {
        Share::split_file(self.0.level(), file, &Holders::new(committee, roster)?, rng)
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        let key = match self.0.role(seat)? {
            Role::Signer(signer) => Role::Signer(signer.load(Share::from_bytes(stored)?)?),
            Role::Enclave(enclave) => Role::Enclave(enclave.load(Package::from_bytes(stored)?)),
        };
        self.0.level().require(key.public().level())?;
        Ok(Box::new(key))
    }

    fn join(
        &self,
        session: Session,
        seat: &Seat,
        package: &[u8],
        handover: &Handover,
    ) -> Result<KeyParty> {
        let Role::Signer(signer) = self.0.role(seat)? else {
            return Err(Error::misuse("the coordinator cannot become a holder"));
        };
        let (package, to) =
            (Package::from_bytes(package)?, Holders::new(&handover.to, &seat.roster)?);
        self.0.level().require(package.level())?;
        Ok(signer.join(session, &package, &handover.from, &to)?.map(signer_key))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        let key = VerifyingKey::from_file_contents(file)?;
        self.0.level().require(key.level())?;
        Ok(Box::new(key))
    }
}
