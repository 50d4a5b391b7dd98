//! This profile behind the traits of [`tss_core::scheme`].

use tss_core::{
    Committee, Error, Identity, Parties, Party, PublicIdentity, Result, Rng, Roster, Seat, Session,
    scheme::{Handover, Key, KeyParty, Message, Operation, PublicKey, Scheme, Split},
};
use tss_mldsa::{
    Level, Mu, VerifyingKey,
    threshold::{Holders, Package, Share, identity},
};
use tss_mldsa_mpc::computation::Stock;

use crate::{Computer, ComputerKey, Signer, SignerKey};

/// A batch of pads costs six spares, so even one signature's worth is this many.
const FEWEST_PADS: usize = 8;

/// Threshold ML-DSA whose two helpers are the computation parties.
#[derive(Clone, Copy, Debug)]
pub struct MlDsa2pc(pub Level);

enum Role<S, C> {
    Signer(S),
    Computer(C),
}

type Either = Role<SignerKey, ComputerKey>;

/// Does the same with either kind of key.
macro_rules! either {
    ($role:expr, $key:ident => $body:expr) => {
        match $role {
            Role::Signer($key) => $body,
            Role::Computer($key) => $body,
        }
    };
}

fn role(seat: &Seat) -> Result<Role<Signer, Computer>> {
    match &seat.roster.helpers {
        helpers if helpers.contains(seat.id) => Computer::new(seat.id, helpers).map(Role::Computer),
        helpers => Signer::new(seat.id, seat.identity.clone(), helpers).map(Role::Signer),
    }
}

impl From<SignerKey> for Box<dyn Key> {
    fn from(key: SignerKey) -> Self {
        Box::new(Either::Signer(key))
    }
}

impl From<ComputerKey> for Box<dyn Key> {
    fn from(key: ComputerKey) -> Self {
        Box::new(Either::Computer(key))
    }
}

impl Scheme for MlDsa2pc {
    fn name(&self) -> &'static str {
        match self.0 {
            Level::MlDsa44 => "ml-dsa-44-2pc",
            Level::MlDsa65 => "ml-dsa-65-2pc",
            Level::MlDsa87 => "ml-dsa-87-2pc",
        }
    }

    fn helpers(&self) -> &'static [&'static str] {
        &["garbler", "evaluator"]
    }

    fn caveat(&self) -> Option<&'static str> {
        Some(
            "The garbler and the evaluator share a machine here. Together they could compute the key.",
        )
    }

    fn supports(&self, operation: Operation) -> bool {
        operation != Operation::Repair
    }

    fn presign_batch(&self) -> usize {
        1
    }

    fn footprint(&self) -> usize {
        150 << 20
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
        Ok(either!(role(seat)?, party => party.keygen(session, self.0, &holders)?.map(Into::into)))
    }

    fn split(
        &self,
        file: &[u8],
        roster: &Roster,
        committee: &Committee,
        rng: &mut Rng,
    ) -> Result<Split> {
        Share::split_file(self.0, file, &Holders::new(committee, roster)?, rng)
    }

    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>> {
        let key = match role(seat)? {
            Role::Signer(signer) => Role::Signer(signer.load(Share::from_bytes(stored)?)?),
            Role::Computer(computer) => Role::Computer(computer.load(Package::from_bytes(stored)?)),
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
            return Err(Error::misuse("a computation party cannot become a holder"));
        };
        let (package, to) =
            (Package::from_bytes(package)?, Holders::new(&handover.to, &seat.roster)?);
        self.0.require(package.level())?;
        Ok(signer.join(session, &package, &handover.from, &to)?.map(Into::into))
    }

    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>> {
        let key = VerifyingKey::from_file_contents(file)?;
        self.0.require(key.level())?;
        Ok(Box::new(key))
    }
}

impl Either {
    fn public(&self) -> &Package {
        either!(self, key => key.package())
    }
}

impl Key for Either {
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
        Ok(either!(self, key => key.sign(session, signers, &Mu::try_from(message)?))?
            .map(Vec::from))
    }

    fn presign(&self, session: Session, holders: &Parties, count: usize) -> Result<Party<()>> {
        let (pads, attempts) = (count.max(FEWEST_PADS), self.public().level().attempts_for(count));
        let pair = match self {
            Self::Signer(key) => &key.signer.pair,
            Self::Computer(key) => &key.computer.pair,
        };
        Stock::<ComputerKey>::check_size(self.public(), &pair.0, attempts)?;
        let session = session.bind("number of attempts", &(attempts as u64));
        match self {
            Self::Signer(key) => key.make_pads(session, holders, pads),
            Self::Computer(key) => key.make_pads_and_attempts(session, holders, pads, attempts),
        }
    }

    fn presigned(&self, signers: &Parties) -> usize {
        match self {
            Self::Signer(key) => key.pads(),
            Self::Computer(key) => {
                key.pads(signers).min(key.package.level().signatures_from(key.attempts()))
            }
        }
    }

    fn refresh(&self, session: Session) -> Result<KeyParty> {
        Ok(either!(self, key => key.refresh(session)?.map(Into::into)))
    }

    fn reshare(
        &self,
        session: Session,
        roster: &Roster,
        handover: &Handover,
    ) -> Result<Party<Option<Box<dyn Key>>>> {
        let (from, to) = (&handover.from, &Holders::new(&handover.to, roster)?);
        Ok(match self {
            Self::Signer(key) => key.reshare(session, from, to)?.map(|key| key.map(Into::into)),
            Self::Computer(key) => key.reshare(session, from, to)?.map(|key| Some(key.into())),
        })
    }
}
