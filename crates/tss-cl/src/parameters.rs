//! The group that keys and ciphertexts live in.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize};
use tss_classgroup::{ClassGroup, Form, Integer, Suborder, Table, is_prime};
use tss_core::{Bytes, Digest, Error, Progress, Result, Transcript, codec::Format};

use crate::{Level, integer, search::find_prime};

const FORMAT: Format = Format { name: "tss CL group", version: 1 };

/// Making a key with its proofs takes about this many powers of the generator.
const GENERATOR_USES: u32 = 8;

/// The primes q and p, the class group of −pq³, and its generator h. Clones are cheap.
///
/// **Nobody may choose or steer p**: whoever does may know elements of small order, and forge proofs.
#[derive(Clone)]
pub struct Parameters(Arc<Group>);

struct Group {
    fields: Fields,
    suborder: Suborder,
    generator: Form,
    digest: Digest,
    table: OnceLock<Arc<Table>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Fields {
    level: Level,
    is_compact: bool,
    q: Bytes,
    p: Bytes,
}

impl Parameters {
    /// Finds p from `seed`, which must come from a coin toss or a public beacon. q is a prime of
    /// λ + 1 to 2λ + 16 bits.
    ///
    /// At the higher levels this takes seconds, and `report` hears how it goes.
    pub fn derive(
        level: Level,
        q: &Integer,
        seed: &[u8],
        report: impl Fn(Progress),
    ) -> Result<Self> {
        let bits = prime_bits(level, q)?;
        let seed =
            Transcript::new("CL prime").field("group", &(level, bytes(q))).bytes("seed", seed);
        let parameters = Self::assemble(level, q, &find_prime(bits, q, seed, report), false)?;
        parameters.table();
        Ok(parameters)
    }

    /// Checks primes that other software found. No check can show that p was not steered.
    pub fn from_primes(level: Level, q: &Integer, p: &Integer) -> Result<Self> {
        Self::check(level, q, p, false)
    }

    /// The variant whose keys, and the first half of each ciphertext, lie in the class group of −pq.
    /// They are a fifth smaller.
    pub fn compact(&self) -> Self {
        let p = self.0.suborder.maximal().discriminant().clone().abs() / self.modulus();
        Self::assemble(self.level(), self.modulus(), &p, true).expect("the primes are the same")
    }

    /// Reads what [`Parameters::to_bytes`] wrote. Take them only from your own store.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Fields { level, is_compact, q, p } = FORMAT.decode(bytes)?;
        let read = |bytes: &[u8]| {
            let is_minimal = bytes.len() < 1024 && bytes.last() != Some(&0);
            let number = is_minimal.then(|| integer::decode(bytes, 8 * bytes.len() as u32));
            number.flatten().ok_or(Error::invalid("a prime of the group is malformed"))
        };
        Self::check(level, &read(&q)?, &read(&p)?, is_compact)
    }

    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(&self.0.fields).to_vec()
    }

    /// Its level of security.
    pub fn level(&self) -> Level {
        self.0.fields.level
    }

    /// q, the modulus of plaintexts.
    pub fn modulus(&self) -> &Integer {
        self.0.suborder.conductor()
    }

    /// The hash of all that is here.
    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    /// h, or in the compact variant γ. Keys and first halves of ciphertexts are its powers.
    pub fn generator(&self) -> &Form {
        &self.0.generator
    }

    /// The two class groups, and the subgroup F that carries plaintexts.
    pub fn suborder(&self) -> &Suborder {
        &self.0.suborder
    }

    /// Reads the first half of a ciphertext, with every check.
    pub fn decode_c1(&self, bytes: &[u8]) -> Result<Form> {
        self.decode(self.generator().group(), bytes)
    }

    /// Reads the second half of a ciphertext, with every check.
    pub fn decode_c2(&self, bytes: &[u8]) -> Result<Form> {
        self.decode(self.suborder().group(), bytes)
    }

    /// The element of order 2 is public, and would show the parity of a secret key.
    pub(crate) fn check_square(&self, group: &ClassGroup, form: &Form) -> Result<()> {
        if form.group() != group {
            return Err(Error::invalid("the form is of another group"));
        }
        let is_square = self.suborder().character(form) == 1;
        is_square.ok_or_else(|| Error::invalid("the form is not a square"))
    }

    pub(crate) fn is_compact(&self) -> bool {
        self.0.fields.is_compact
    }

    /// Takes a power of a key to where second halves lie. In the compact variant this is ψ.
    pub(crate) fn embed(&self, form: Form) -> Form {
        if self.is_compact() { self.suborder().lift(&form).pow(self.modulus()) } else { form }
    }

    /// A table for the generator, which all keys share.
    pub(crate) fn table(&self) -> &Arc<Table> {
        let bits = self.level().response_bits();
        cached(&self.0.table, || Table::new(self.generator(), bits, GENERATOR_USES).into())
    }

    fn decode(&self, group: &ClassGroup, bytes: &[u8]) -> Result<Form> {
        let form = group.decode(bytes).map_err(|error| Error::invalid(error.to_string()))?;
        self.check_square(group, &form).map(|()| form)
    }

    fn check(level: Level, q: &Integer, p: &Integer, is_compact: bool) -> Result<Self> {
        let bits = prime_bits(level, q)?;
        // These make the 2-part of the class group Z/2, so that the squares have odd order.
        let fits = || (p.clone() * q).mod_u(4) == 3 && q.kronecker(p) == -1 && is_prime(p);
        if *p < 0 || p.significant_bits() != bits || !fits() {
            return Err(Error::invalid(format!(
                "p must be a prime of {bits} bits, with pq = 3 mod 4 and (q | p) = -1"
            )));
        }
        Self::assemble(level, q, p, is_compact)
    }

    pub(crate) fn assemble(
        level: Level,
        q: &Integer,
        p: &Integer,
        is_compact: bool,
    ) -> Result<Self> {
        let suborder = ClassGroup::new(-p.clone() * q).and_then(|k| Suborder::new(k, q.clone()));
        let suborder = suborder.map_err(|error| Error::invalid(error.to_string()))?;
        let small_primes = (2..=u16::MAX).filter(|&l| is_prime(&l.into()));
        let first = small_primes.filter_map(|l| suborder.group().prime_form(l)).next();
        let h = first.ok_or(Error::invalid("no small prime splits"))?.pow(&(q.clone() << 1));
        let generator = if is_compact { suborder.project(&h).pow(q) } else { h };

        let fields = Fields { level, is_compact, q: bytes(q), p: bytes(p) };
        let digest = Transcript::new("CL group").field("fields", &fields);
        let digest = digest.bytes("generator", &generator.to_bytes()).digest();
        Ok(Self(Arc::new(Group { fields, suborder, generator, digest, table: OnceLock::new() })))
    }
}

/// As `get_or_init`, which could deadlock: a rayon thread that waits in `make` runs other jobs.
pub(crate) fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let made = make();
        cell.get_or_init(|| made)
    })
}

/// The length of p, if q suits the level. A challenge must lie below q.
fn prime_bits(level: Level, q: &Integer) -> Result<u32> {
    let (least, most) = (level.bits() + 1, 2 * level.bits() + 16);
    if *q < 0 || !(least..=most).contains(&q.significant_bits()) || !is_prime(q) {
        return Err(Error::invalid(format!("q must be a prime of {least} to {most} bits")));
    }
    Ok(level.discriminant_bits() - q.significant_bits())
}

fn bytes(number: &Integer) -> Bytes {
    integer::encode(number, number.significant_bits())
}

impl PartialEq for Parameters {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl Eq for Parameters {}

impl fmt::Debug for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Parameters({:?}, {:.16}…)", self.level(), self.digest())
    }
}
