//! The whole private key: generation, encoding and signing (algorithms 6, 7, 24 and 25).

use std::fmt;

use shake::{ExtendableOutput, Shake256, Update, XofReader};
use subtle::ConstantTimeEq;
use tss_core::{
    Bytes, Error, Result, Seed,
    rand_core::{CryptoRng, TryCryptoRng},
};
use zeroize::Zeroizing;

use super::attempt::{Attempt, Challenge};
use crate::{
    Level, Mu, Signature, VerifyingKey,
    level::{D, packed_len},
    ring::{Vector, pack, rounding, sample},
};

/// An ML-DSA private key of any level, whole, on one machine.
#[derive(Clone)]
pub struct SigningKey {
    public: VerifyingKey,
    /// ξ, unless the key was read in expanded form.
    seed: Option<Seed>,
    /// K.
    nonce_key: Seed,
    s1_hat: Vector,
    s2_hat: Vector,
    t0_hat: Vector,
}

impl SigningKey {
    /// A fresh key.
    pub fn random(level: Level, rng: &mut (impl CryptoRng + ?Sized)) -> Self {
        Self::from_seed(level, &Seed::random(rng))
    }

    /// The key that the seed ξ determines.
    pub fn from_seed(level: Level, seed: &Seed) -> Self {
        let shape = [level.k() as u8, level.l() as u8];
        let mut reader = Shake256::default().chain(seed.expose()).chain(shape).finalize_xof();
        let (mut rho, mut secret_seed) = ([0; 32], Zeroizing::new([0; 64]));
        let mut nonce_key = Zeroizing::new([0; 32]);
        reader.read(&mut rho);
        reader.read(&mut *secret_seed);
        reader.read(&mut *nonce_key);
        let (s1, s2) = sample::expand_s(level, &secret_seed);
        Self { seed: Some(seed.clone()), ..Self::assemble(level, &rho, &nonce_key, s1, s2) }
    }

    /// Reads FIPS 204's expanded encoding, and checks that its parts belong together.
    pub fn from_expanded(bytes: &[u8]) -> Result<Self> {
        let len = bytes.len();
        let level = Level::with_len(len, Level::private_key_len)
            .ok_or_else(|| Error::invalid(format!("no ML-DSA private key has {len} bytes")))?;
        let [rho, nonce_key, ..] = bytes.as_chunks().0 else { unreachable!("the length is known") };
        let s = pack::unpack_signed(&bytes[128..][..s_len(level)], level.eta(), level.eta_bits());
        let (s1, s2) = s.split_at(level.l());
        let key = Self::assemble(level, rho, nonce_key, s1.into(), s2.into());
        // Encoding again compares tr and t0 with what the rest implies.
        let sound = s.is_below(level.eta() + 1) & key.to_expanded().ct_eq(bytes);
        let damaged = || Error::invalid("the parts of this ML-DSA private key do not fit together");
        bool::from(sound).then_some(key).ok_or_else(damaged)
    }

    /// FIPS 204's expanded encoding.
    pub fn to_expanded(&self) -> Bytes {
        let level = self.level();
        let mut bytes = Bytes::zeroed(level.private_key_len());
        bytes[..32].copy_from_slice(self.public.rho());
        bytes[32..64].copy_from_slice(self.nonce_key.expose());
        bytes[64..128].copy_from_slice(self.public.tr());
        let (s_bytes, t0_bytes) = bytes[128..].split_at_mut(s_len(level));
        let (s1_bytes, s2_bytes) = s_bytes.split_at_mut(level.l() * packed_len(level.eta_bits()));
        for (part_hat, top, bits, bytes) in [
            (&self.s1_hat, level.eta(), level.eta_bits(), s1_bytes),
            (&self.s2_hat, level.eta(), level.eta_bits(), s2_bytes),
            (&self.t0_hat, 1 << (D - 1), D, t0_bytes),
        ] {
            pack::pack_signed(&part_hat.clone().inverse_ntt(), top, bits, bytes);
        }
        bytes
    }

    /// The seed ξ, unless the key was read in expanded form.
    pub fn seed(&self) -> Option<&Seed> {
        self.seed.as_ref()
    }

    /// The parameter set.
    pub fn level(&self) -> Level {
        self.public.level()
    }

    /// The public key.
    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.public
    }

    /// Signs the message that `mu` stands for, hedged with fresh randomness as FIPS 204 advises.
    pub fn sign_mu(&self, mu: &Mu, rng: &mut (impl CryptoRng + ?Sized)) -> Signature {
        self.sign_mu_with(mu, &Seed::random(rng))
    }

    /// Signs with FIPS 204's `rnd` given. All zeros give its deterministic variant.
    pub fn sign_mu_with(&self, mu: &Mu, rnd: &Seed) -> Signature {
        let mut seed = Zeroizing::new([0; 64]);
        let hash = Shake256::default().chain(self.nonce_key.expose()).chain(rnd.expose());
        hash.chain(mu.0).finalize_xof_into(&mut *seed);

        let signature = (0..=u16::MAX).step_by(self.level().l()).find_map(|kappa| {
            let attempt = Attempt::start(&self.public, &[(&seed, kappa)]).pop()?;
            let challenge = Challenge::derive(self.level(), mu, &[attempt.w1()]).pop()?;
            let c_s1 = challenge.c_hat().times(&self.s1_hat).inverse_ntt();
            let c_s2 = challenge.c_hat().times(&self.s2_hat).inverse_ntt();
            attempt.finish(&challenge, &c_s1, &c_s2, &self.t0_hat)
        });
        signature.expect("9,000 rejections in a row have probability below 2^-2000")
    }

    pub(crate) fn s1_hat(&self) -> &Vector {
        &self.s1_hat
    }

    /// A·s1 + s2.
    pub(crate) fn t(&self) -> Vector {
        let mut t_hat = self.public.a_hat().times(self.s1_hat.clone());
        t_hat += &self.s2_hat;
        t_hat.inverse_ntt()
    }

    fn assemble(
        level: Level,
        rho: &[u8; 32],
        nonce_key: &[u8; 32],
        s1: Vector,
        s2: Vector,
    ) -> Self {
        let (a_hat, s1_hat) = (sample::expand_a(level, rho, None), s1.ntt());
        let mut t = a_hat.times(s1_hat.clone()).inverse_ntt();
        t += &s2;
        let (t1, t0) = rounding::power2round(&t);
        Self {
            public: VerifyingKey::encode(level, rho, &t1, Some(a_hat)),
            seed: None,
            nonce_key: (*nonce_key).into(),
            s1_hat,
            s2_hat: s2.ntt(),
            t0_hat: t0.ntt(),
        }
    }
}

fn s_len(level: Level) -> usize {
    (level.l() + level.k()) * packed_len(level.eta_bits())
}

/// The deterministic variant, with an empty context.
impl signature::Signer<Signature> for SigningKey {
    fn try_sign(&self, message: &[u8]) -> signature::Result<Signature> {
        let mu = self.public.mu(&[], message).map_err(signature::Error::from_source)?;
        Ok(self.sign_mu_with(&mu, &[0; 32].into()))
    }
}

/// The hedged variant, with an empty context.
impl signature::RandomizedSigner<Signature> for SigningKey {
    fn try_sign_with_rng<R: TryCryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        message: &[u8],
    ) -> signature::Result<Signature> {
        let mu = self.public.mu(&[], message).map_err(signature::Error::from_source)?;
        let mut rnd = Zeroizing::new([0; 32]);
        rng.try_fill_bytes(&mut *rnd).map_err(|_| signature::Error::new())?;
        Ok(self.sign_mu_with(&mu, &(*rnd).into()))
    }
}

impl AsRef<VerifyingKey> for SigningKey {
    fn as_ref(&self) -> &VerifyingKey {
        &self.public
    }
}

impl signature::KeypairRef for SigningKey {
    type VerifyingKey = VerifyingKey;
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("public", &self.public).finish_non_exhaustive()
    }
}
