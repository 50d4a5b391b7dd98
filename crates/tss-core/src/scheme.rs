//! One interface to every scheme, so that programs, benchmarks and tests are written once.
//!
//! The traits are object-safe and speak in encoded keys and signatures. Each scheme's crate also
//! has a typed interface of its own.

use std::{any::Any, fmt, sync::Arc};

use crate::{
    ByParty, Bytes, Committee, Error, Identity, Parties, Party, PartyId, PublicIdentity, Result,
    Rng, Roster, Seat, Session, attestation::Attestation,
};

/// A threshold signature scheme with all its parameters fixed.
pub trait Scheme: Send + Sync {
    /// Its name on the command line, such as `ml-dsa-65-tee`.
    fn name(&self) -> &'static str;

    /// The roles that join every session and hold no share, such as a coordinator.
    fn helpers(&self) -> &'static [&'static str] {
        &[]
    }

    /// What to call the holders, by rising id, if their work differs.
    fn holder_roles(&self) -> &'static [&'static str] {
        &[]
    }

    /// What someone who runs every party as a plain process must be told, in a line or two.
    fn caveat(&self) -> Option<&'static str> {
        None
    }

    /// Whether a helper could compute the key, and so must prove what it is.
    fn trusts_helper(&self) -> bool {
        false
    }

    /// This scheme with `attestation` in place of a pinned identity, if it trusts a helper.
    fn attested(&self, _attestation: Attestation) -> Option<Box<dyn Scheme>> {
        None
    }

    /// Whether it has this operation. All schemes generate keys and sign.
    fn supports(&self, operation: Operation) -> bool;

    /// Who should presign for `signers`: all holders, unless only those who made a presignature
    /// together can use it.
    fn presigners<'a>(&self, holders: &'a Parties, _signers: &'a Parties) -> &'a Parties {
        holders
    }

    /// Whether `signers` can sign with no work done ahead. If not, more holders must [`Key::reserve`] first.
    fn signs_afresh(&self, _committee: &Committee, _signers: &Parties) -> bool {
        true
    }

    /// Whether some sessions finish although a party stops or lies.
    fn is_robust(&self) -> bool {
        false
    }

    /// How many signatures to presign at a time, for a user who names no number.
    fn presign_batch(&self) -> usize {
        18
    }

    /// About how many bytes of memory a key in use takes, with one batch presigned.
    fn footprint(&self) -> usize {
        1 << 18
    }

    /// The threshold and the number of holders, for a user who names neither.
    fn default_shape(&self) -> (usize, usize) {
        (3, 5)
    }

    /// Refuses a committee that the scheme cannot serve.
    fn check_committee(&self, committee: &Committee) -> Result<()>;

    /// Refuses a context string that the scheme cannot sign under.
    fn check_context(&self, context: &[u8]) -> Result<()>;

    /// Refuses a message of more bytes than the scheme can sign.
    fn check_length(&self, _bytes: u64) -> Result<()> {
        Ok(())
    }

    /// The public half of `identity`, if the scheme uses identities.
    fn public_identity(&self, _identity: &Identity) -> Option<PublicIdentity> {
        None
    }

    /// Makes a key. All holders and helpers take part.
    fn keygen(&self, session: Session, seat: &Seat, committee: &Committee) -> Result<KeyParty>;

    /// Splits the key in a private key file into shares that [`Scheme::load`] opens. Whoever calls
    /// this has seen the key, and must erase it.
    fn split(
        &self,
        _file: &[u8],
        _roster: &Roster,
        _committee: &Committee,
        _rng: &mut Rng,
    ) -> Result<Split> {
        Err(Error::misuse(format!("{} cannot split a key that exists already", self.name())))
    }

    /// Opens a holder's [`StoredShare`](crate::StoredShare), or for a helper a [`Key::package`].
    fn load(&self, seat: &Seat, stored: &[u8]) -> Result<Box<dyn Key>>;

    /// A new holder's side of [`Key::reshare`]. `package` is the old holders' [`Key::package`].
    fn join(
        &self,
        _session: Session,
        _seat: &Seat,
        _package: &[u8],
        _handover: &Handover,
    ) -> Result<KeyParty> {
        Err(Operation::Reshare.unsupported())
    }

    /// The side of [`Key::repair`] that gets its share back from the holders `from`.
    fn recover(
        &self,
        _session: Session,
        _seat: &Seat,
        _package: &[u8],
        _from: &Parties,
    ) -> Result<KeyParty> {
        Err(Operation::Repair.unsupported())
    }

    /// Parses a public key file: raw, or where the scheme has one, SPKI as DER or PEM.
    fn public_key(&self, file: &[u8]) -> Result<Box<dyn PublicKey>>;
}

/// What [`Scheme::split`] makes.
#[derive(Debug)]
pub struct Split {
    /// As [`PublicKey::to_bytes`] gives it.
    pub public_key: Vec<u8>,
    /// Each holder's share, in its stored form.
    pub shares: ByParty<Bytes>,
}

/// A party whose output is its part of a key.
pub type KeyParty = Party<Box<dyn Key>>;

/// What one party has of a key: a holder's share, or a helper's public data; and its pools.
pub trait Key: Send + Sync {
    /// The ordinary public key.
    fn public_key(&self) -> &dyn PublicKey;

    /// Who holds the key.
    fn committee(&self) -> &Committee;

    /// How many refreshes and reshares lie behind it.
    fn epoch(&self) -> u64;

    /// The encoded public data that all its parties have in common.
    fn package(&self) -> Vec<u8>;

    /// Signs among `signers` and the helpers. Calling this is a signer's approval of `message`.
    fn sign(
        &self,
        session: Session,
        signers: &Parties,
        message: &Message,
    ) -> Result<Party<Vec<u8>>>;

    /// Does ahead of time, among `holders` and the helpers, the work for about `count` signatures.
    fn presign(&self, _session: Session, _holders: &Parties, _count: usize) -> Result<Party<()>> {
        Err(Operation::Presign.unsupported())
    }

    /// As [`Key::presign`], for signatures by exactly these `signers`.
    fn reserve(
        &self,
        session: Session,
        holders: &Parties,
        _signers: &Parties,
        count: usize,
    ) -> Result<Party<()>> {
        self.presign(session, holders, count)
    }

    /// About how many signatures by `signers` this party has done the work for.
    fn presigned(&self, _signers: &Parties) -> usize {
        0
    }

    /// Replaces every share and keeps the public key. All holders and helpers take part.
    fn refresh(&self, _session: Session) -> Result<KeyParty> {
        Err(Operation::Refresh.unsupported())
    }

    /// Moves the key to another committee, whose identities are in `roster`. The output is `None`
    /// for a holder who leaves.
    fn reshare(
        &self,
        _session: Session,
        _roster: &Roster,
        _handover: &Handover,
    ) -> Result<Party<Option<Box<dyn Key>>>> {
        Err(Operation::Reshare.unsupported())
    }

    /// As one of the holders `from`, at least a threshold, gives the holder `lost` its share again.
    fn repair(&self, _session: Session, _from: &Parties, _lost: PartyId) -> Result<Party<()>> {
        Err(Operation::Repair.unsupported())
    }
}

/// An ordinary public key.
pub trait PublicKey: Send + Sync {
    /// The raw key.
    fn to_bytes(&self) -> Vec<u8>;

    /// The key as SPKI in PEM, where a standard defines that.
    fn to_pem(&self) -> Option<String>;

    /// The dotted OID under which X.509 knows its signatures, if it does.
    fn signature_oid(&self) -> Option<&'static str> {
        None
    }

    /// Starts to read a message that is to be signed or verified under this key and `context`.
    fn hasher(&self, context: &[u8]) -> Result<Box<dyn MessageHasher>>;

    /// Whether `signature` is valid. One that does not parse is not.
    fn verify(&self, message: &Message, signature: &[u8]) -> bool;

    /// Reads a message that is in memory.
    fn message(&self, context: &[u8], bytes: &[u8]) -> Result<Message> {
        let mut hasher = self.hasher(context)?;
        hasher.update(bytes)?;
        Ok(hasher.finish())
    }
}

/// Reads a message in pieces.
pub trait MessageHasher: Send {
    /// Says that `more` bytes will come, so that a scheme with a limit can refuse them at once.
    fn reserve(&mut self, _more: u64) -> Result<()> {
        Ok(())
    }

    /// Takes the next piece. Fails only in a scheme that must hold the whole message, at its limit.
    fn update(&mut self, piece: &[u8]) -> Result<()>;

    /// Ends the message.
    fn finish(self: Box<Self>) -> Message;
}

/// What a scheme signs in place of the message, as its [`MessageHasher`] made it: μ for ML-DSA,
/// the hash for ECDSA, and all its bytes for FROST. Clones are cheap.
#[derive(Clone)]
pub struct Message(Arc<dyn Contents>);

trait Contents: Any + AsRef<[u8]> + Send + Sync {}

impl<T: Any + AsRef<[u8]> + Send + Sync> Contents for T {}

impl Message {
    /// Wraps what a hasher made.
    pub fn new(contents: impl Any + AsRef<[u8]> + Send + Sync) -> Self {
        Self(Arc::new(contents))
    }

    /// The contents, for a scheme that must know that its own hasher made them.
    pub fn downcast<T: Any>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl From<Vec<u8>> for Message {
    fn from(bytes: Vec<u8>) -> Self {
        Self::new(bytes)
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Message({} bytes)", self.as_ref().len())
    }
}

/// The plan of a reshare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handover {
    /// The old holders who hand the key over: at least a threshold of them.
    pub from: Parties,
    /// The new committee, all of whom take part.
    pub to: Committee,
}

/// The operations that only some schemes have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// [`Key::presign`].
    Presign,
    /// [`Key::refresh`].
    Refresh,
    /// [`Key::reshare`] and [`Scheme::join`].
    Reshare,
    /// [`Key::repair`] and [`Scheme::recover`].
    Repair,
}

impl Operation {
    /// The error of a scheme that lacks it.
    pub fn unsupported(self) -> Error {
        Error::misuse(format!("this scheme has no {self:?} operation").to_lowercase())
    }
}
