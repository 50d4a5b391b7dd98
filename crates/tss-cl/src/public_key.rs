//! Encrypting, re-randomising and scaling.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use tss_classgroup::{Form, Integer, Power, Table, product, rug::ops::RemRounding};
use tss_core::{Error, Result, rand_core::CryptoRng};

use crate::{Ciphertext, Parameters, SecretInteger, parameters::cached};

/// An encryption with its proof takes this many powers of the key.
const KEY_USES: u32 = 3;

/// pk = h^sk. It makes small tables when it is first used, which clones share.
#[derive(Clone)]
pub struct PublicKey {
    parameters: Parameters,
    form: Form,
    /// For h and for pk.
    tables: Arc<OnceLock<[Arc<Table>; 2]>>,
}

/// Scales one ciphertext many times, fast.
#[derive(Debug)]
pub struct Scaler {
    key: PublicKey,
    tables: [Table; 2],
}

impl PublicKey {
    /// Reads what [`PublicKey::to_bytes`] wrote. Only a [`KeyProof`](crate::KeyProof) shows that it
    /// is a power of the generator.
    pub fn from_bytes(parameters: &Parameters, bytes: &[u8]) -> Result<Self> {
        let form = parameters.decode_c1(bytes)?;
        if form.is_identity() {
            return Err(Error::invalid("the public key is the identity"));
        }
        Ok(Self::new(parameters, form))
    }

    /// The compressed form.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.form.to_bytes()
    }

    /// Its group.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// The same key, with the tables that are fastest for about `uses` encryptions.
    #[must_use]
    pub fn with_tables(&self, uses: u32) -> Self {
        let table = |base| Arc::new(Table::new(base, self.exponent_bits(), uses));
        let tables = rayon::join(|| table(self.parameters.generator()), || table(&self.form));
        Self { tables: Arc::new(OnceLock::from(<[_; 2]>::from(tables))), ..self.clone() }
    }

    /// Encrypts `plaintext` mod q.
    pub fn encrypt(&self, plaintext: &Integer, rng: &mut (impl CryptoRng + ?Sized)) -> Ciphertext {
        let bits = self.exponent_bits();
        self.encrypt_with(plaintext, &SecretInteger::random(bits, rng), bits)
    }

    /// A fresh ciphertext of the same plaintext.
    pub fn rerandomize(
        &self,
        ciphertext: &Ciphertext,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Ciphertext {
        ciphertext.add(&self.encrypt(&Integer::ZERO, rng))
    }

    /// A fresh ciphertext of the plaintext times `factor`.
    ///
    /// If `factor` is a secret from the key's owner, first verify its [`KeyProof`](crate::KeyProof),
    /// and a [`PlaintextProof`](crate::PlaintextProof) for any ciphertext that it made. Otherwise
    /// it can plant a form in either, and read that form's power.
    pub fn scale(
        &self,
        ciphertext: &Ciphertext,
        factor: &Integer,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Ciphertext {
        Scaler::new(self.clone(), ciphertext, 1).scale(factor, rng)
    }

    /// The tables that are fastest for scaling `ciphertext` about `uses` times.
    pub fn scaler(&self, ciphertext: &Ciphertext, uses: u32) -> Scaler {
        Scaler::new(self.with_tables(uses), ciphertext, uses)
    }

    pub(crate) fn new(parameters: &Parameters, form: Form) -> Self {
        Self { parameters: parameters.clone(), form, tables: Arc::default() }
    }

    pub(crate) fn form(&self) -> &Form {
        &self.form
    }

    pub(crate) fn encrypt_with(&self, plaintext: &Integer, r: &Integer, bits: u32) -> Ciphertext {
        self.combine(plaintext, (r, bits), None)
    }

    /// (h^r, f^m·pk^r) times `scaled`, the powers of a ciphertext's halves.
    pub(crate) fn combine(
        &self,
        m: &Integer,
        (r, bits): (&Integer, u32),
        scaled: Option<[Power<'_>; 2]>,
    ) -> Ciphertext {
        let ([h, pk], parameters) = (self.tables(), &self.parameters);
        let shared = |base: &Table, other| {
            product(&Vec::from_iter([base.power(r, bits)].into_iter().chain(other)))
        };
        let second = || match scaled {
            // The compact variant's powers lie in different groups.
            Some([_, c2]) if parameters.is_compact() => {
                &parameters.embed(shared(pk, None)) * &product(&[c2])
            }
            _ => parameters.embed(shared(pk, scaled.map(|[_, c2]| c2))),
        };
        let (c1, mut c2) = rayon::join(|| shared(h, scaled.map(|[c1, _]| c1)), second);
        c2.compose_mut(&parameters.suborder().kernel_power(m));
        Ciphertext { c1, c2 }
    }

    pub(crate) fn tables(&self) -> &[Arc<Table>; 2] {
        cached(&self.tables, || {
            let own = || Table::new(&self.form, self.parameters.level().response_bits(), KEY_USES);
            rayon::join(|| self.parameters.table().clone(), || own().into()).into()
        })
    }

    fn exponent_bits(&self) -> u32 {
        self.parameters.level().exponent_bits()
    }
}

impl Scaler {
    /// As [`PublicKey::scale`].
    pub fn scale(&self, factor: &Integer, rng: &mut (impl CryptoRng + ?Sized)) -> Ciphertext {
        let (q, bits) = (self.key.parameters.modulus(), self.key.exponent_bits());
        let factor = SecretInteger::from(Integer::from(factor.rem_euc(q)));
        let scaled = self.tables.each_ref().map(|table| table.power(&factor, q.significant_bits()));
        self.key.combine(&Integer::ZERO, (&SecretInteger::random(bits, rng), bits), Some(scaled))
    }

    /// The memory that its tables take, in bytes.
    pub fn size(&self) -> usize {
        self.key.tables().iter().map(Arc::as_ref).chain(&self.tables).map(Table::size).sum()
    }

    fn new(key: PublicKey, Ciphertext { c1, c2 }: &Ciphertext, uses: u32) -> Self {
        let table = |base| Table::new(base, key.parameters.modulus().significant_bits(), uses);
        Self { tables: rayon::join(|| table(c1), || table(c2)).into(), key }
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.form == other.form
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PublicKey").field(&self.parameters).finish_non_exhaustive()
    }
}
