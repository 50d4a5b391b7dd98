//! Decrypting.

use std::{
    fmt,
    sync::{Mutex, PoisonError},
};

use tss_classgroup::{Form, Integer, Table, product};
use tss_core::{Bytes, Error, Result, rand_core::CryptoRng};
use zeroize::Zeroizing;

use crate::{Ciphertext, Parameters, PublicKey, SecretInteger, integer};

/// sk, with its public key.
pub struct SecretKey {
    exponent: SecretInteger,
    public: PublicKey,
    /// (h^ρ, pk^ρ) for a secret ρ that doubles with each use, after Kocher.
    blinding: Mutex<Option<[Zeroizing<Form>; 2]>>,
}

/// Nearly all the work of a decryption, done from the first half of the ciphertext.
pub struct Pad {
    parameters: Parameters,
    /// c₁^−sk.
    form: Zeroizing<Form>,
}

impl SecretKey {
    /// A fresh key.
    pub fn random(parameters: &Parameters, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::new(parameters, SecretInteger::random(parameters.level().exponent_bits(), rng))
    }

    /// Reads what [`SecretKey::to_bytes`] wrote.
    pub fn from_bytes(parameters: &Parameters, bytes: &[u8]) -> Result<Self> {
        let exponent =
            integer::decode(bytes, parameters.level().exponent_bits()).filter(|e| *e != 0);
        let exponent = exponent.ok_or(Error::invalid("this is no secret key of this level"))?;
        Ok(Self::new(parameters, exponent.into()))
    }

    /// The exponent, little-endian and of a fixed size. It is not encrypted.
    pub fn to_bytes(&self) -> Bytes {
        integer::encode(&self.exponent, self.public.parameters().level().exponent_bits())
    }

    /// Its public key.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// The plaintext, from 0 to q − 1. Fails if `ciphertext` is not one under this key.
    pub fn decrypt(
        &self,
        ciphertext: &Ciphertext,
        rng: &mut (impl CryptoRng + ?Sized),
    ) -> Result<Integer> {
        self.pad(&ciphertext.c1, rng)?.open(&ciphertext.c2)
    }

    /// Starts a decryption before the second half is known. `rng` blinds `c1`, so that whoever chose
    /// it cannot tell the time that any step takes.
    pub fn pad(&self, c1: &Form, rng: &mut (impl CryptoRng + ?Sized)) -> Result<Pad> {
        let parameters = self.public.parameters();
        parameters.check_square(parameters.generator().group(), c1)?;
        let ([blind, unblind], bits) =
            (self.next_blinding(rng), parameters.level().exponent_bits());
        let table = Table::new(&(c1 * &*blind).inverse(), bits, 1);
        let mut form = product(&[table.power(&self.exponent, bits)]);
        form.compose_mut(&unblind);
        Ok(Pad { parameters: parameters.clone(), form: parameters.embed(form).into() })
    }

    pub(crate) fn new(parameters: &Parameters, exponent: SecretInteger) -> Self {
        let form =
            product(&[parameters.table().power(&exponent, parameters.level().exponent_bits())]);
        Self { exponent, public: PublicKey::new(parameters, form), blinding: Mutex::default() }
    }

    pub(crate) fn exponent(&self) -> &Integer {
        &self.exponent
    }

    fn next_blinding(&self, rng: &mut (impl CryptoRng + ?Sized)) -> [Zeroizing<Form>; 2] {
        let lock = || self.blinding.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pair) = &mut *lock() {
            pair.iter_mut().for_each(|form| form.square_mut());
            return pair.clone();
        }
        let parameters = self.public.parameters();
        let rho = SecretInteger::random(parameters.level().bits(), rng);
        let power = |base: &Form| Zeroizing::new(base.pow(&rho));
        let pair = rayon::join(|| power(parameters.generator()), || power(self.public.form()));
        lock().insert(pair.into()).clone()
    }
}

impl Pad {
    /// The plaintext, from 0 to q − 1. Fails if the halves are no ciphertext under this key.
    pub fn open(self, c2: &Form) -> Result<Integer> {
        let suborder = self.parameters.suborder();
        self.parameters.check_square(suborder.group(), c2)?;
        let plaintext = suborder.kernel_log(&Zeroizing::new(c2 * &*self.form));
        plaintext.ok_or_else(|| Error::invalid("this is not a ciphertext under this key"))
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretKey(redacted)")
    }
}

impl fmt::Debug for Pad {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Pad(redacted)")
    }
}
