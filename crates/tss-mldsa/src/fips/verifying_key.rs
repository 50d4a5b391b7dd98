//! The public key, and verification (algorithms 8, 22 and 23).

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use tss_core::{Digest, Error, Result, Transcript};

use super::{
    attempt::{self, W1},
    signature::Parts,
};
use crate::{
    Level, Mu, Signature,
    keccak::{self, Job},
    level::{D, T1_BITS},
    ring::{Matrix, Poly, Scalar, Vector, pack, rounding, sample},
};

/// An ML-DSA public key of any level.
///
/// Its first use expands it to about 40 kB, which makes later ones three times as fast. Clones
/// share that.
#[derive(Clone)]
pub struct VerifyingKey(Arc<Inner>);

struct Inner {
    level: Level,
    bytes: Vec<u8>,
    expanded: OnceLock<(Matrix, [u8; 64])>,
    /// NTT(−t1·2^d).
    minus_t1_hat: OnceLock<Vector>,
}

impl VerifyingKey {
    /// Reads FIPS 204's encoding, and tells the level from the length.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let len = bytes.len();
        let level = Level::with_len(len, Level::public_key_len)
            .ok_or_else(|| Error::invalid(format!("no ML-DSA public key has {len} bytes")))?;
        Ok(Self::new(level, bytes.to_vec(), OnceLock::new()))
    }

    /// The parameter set.
    pub fn level(&self) -> Level {
        self.0.level
    }

    /// FIPS 204's encoding.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The name of this key in a [`Store`](tss_core::Store).
    pub fn id(&self) -> Digest {
        Transcript::new("ml-dsa key id").bulk("key", self.as_bytes()).digest()
    }

    /// Verifies `signature` on `message` under `context`.
    pub fn verify_with_context(
        &self,
        context: &[u8],
        message: &[u8],
        signature: &Signature,
    ) -> Result<()> {
        self.verify_mu(&self.mu(context, message)?, signature)
    }

    /// Verifies `signature` on the message that `mu` stands for.
    pub fn verify_mu(&self, mu: &Mu, signature: &Signature) -> Result<()> {
        let parts = (signature.level() == self.level()).then(|| signature.decode()).flatten();
        let valid = parts.is_some_and(|parts| self.accepts(mu, parts));
        valid.ok_or_else(|| Error::invalid("the signature is not valid"))
    }

    fn accepts(&self, mu: &Mu, Parts { c_tilde, z, hints }: Parts<'_>) -> bool {
        let level = self.level();
        if !bool::from(z.is_below(level.gamma1() - level.beta())) {
            return false;
        }
        let mut w_hat = self.a_hat().times(z.ntt());
        attempt::c_hat(level, c_tilde).add_times(self.minus_t1_hat(), &mut w_hat);
        let w1 = rounding::use_hints_vartime(w_hat.inverse_ntt(), &hints, level.gamma2());
        attempt::c_tildes(level, mu, &[W1::encode(level, &w1)]) == c_tilde
    }

    /// pkEncode. A caller who has expanded Â already passes it on.
    pub(crate) fn encode(level: Level, rho: &[u8; 32], t1: &[Poly], a_hat: Option<Matrix>) -> Self {
        let mut bytes = rho.to_vec();
        bytes.resize(level.public_key_len(), 0);
        pack::pack(t1, T1_BITS, &mut bytes[rho.len()..]);
        let expanded = a_hat.map_or_else(OnceLock::new, |a_hat| {
            let mut tr = [0; 64];
            keccak::run([Job::shake256(&bytes, &mut tr)]);
            (a_hat, tr).into()
        });
        Self::new(level, bytes, expanded)
    }

    fn new(level: Level, bytes: Vec<u8>, expanded: OnceLock<(Matrix, [u8; 64])>) -> Self {
        Self(Arc::new(Inner { level, bytes, expanded, minus_t1_hat: OnceLock::new() }))
    }

    pub(crate) fn rho(&self) -> &[u8; 32] {
        self.0.bytes.first_chunk().expect("the length was checked")
    }

    /// The matrix Â.
    pub fn a_hat(&self) -> &Matrix {
        &self.expanded().0
    }

    pub(crate) fn tr(&self) -> &[u8; 64] {
        &self.expanded().1
    }

    fn expanded(&self) -> &(Matrix, [u8; 64]) {
        self.0.expanded.get_or_init(|| {
            let mut tr = [0; 64];
            let hash_key = Job::shake256(self.as_bytes(), &mut tr);
            (sample::expand_a(self.level(), self.rho(), Some(hash_key)), tr)
        })
    }

    fn minus_t1_hat(&self) -> &Vector {
        self.0.minus_t1_hat.get_or_init(|| {
            let t1 = pack::unpack(&self.as_bytes()[32..], T1_BITS);
            Vector::combine(t1.len(), [(Scalar::new(-(1 << D)), &*t1)]).ntt()
        })
    }
}

impl signature::Verifier<Signature> for VerifyingKey {
    fn verify(&self, message: &[u8], signature: &Signature) -> signature::Result<()> {
        self.verify_with_context(&[], message, signature).map_err(signature::Error::from_source)
    }
}

impl PartialEq for VerifyingKey {
    fn eq(&self, other: &Self) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl Eq for VerifyingKey {}

impl fmt::Debug for VerifyingKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VerifyingKey({}, {:.16}…)", self.level(), self.id())
    }
}
