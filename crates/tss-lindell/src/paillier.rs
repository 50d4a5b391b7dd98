//! Paillier encryption with the generator 1 + N. Every power of a secret takes constant time.

use std::fmt;

use rug::{Integer, ops::RemRounding};
use tss_cl::{SecretInteger, decode_integer, encode_integer};
use tss_core::{Bytes, Rng};

/// The crate's own tests make hundreds of keys, so theirs are short.
pub(crate) const MODULUS_BITS: u32 = if cfg!(test) { 768 } else { 3072 };

const PRIME_BITS: u32 = MODULUS_BITS / 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PublicKey {
    pub(crate) n: Integer,
    pub(crate) square: Integer,
}

/// The first party's Paillier key.
pub struct SecretKey {
    pub(crate) public: PublicKey,
    primes: [Prime; 2],
}

/// One prime p ≡ 3 mod 4, where the other is q.
struct Prime {
    p: SecretInteger,
    square: SecretInteger,
    order: SecretInteger,
    other: SecretInteger,
    /// 1 mod p², and 0 mod q².
    unit: SecretInteger,
}

impl PublicKey {
    /// Checks only that N is odd and of full length.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let n = decode_integer(bytes, MODULUS_BITS)?;
        (n.is_odd() && n.significant_bits() == MODULUS_BITS).then(|| Self::new(n))
    }

    pub(crate) fn to_bytes(&self) -> Bytes {
        encode_integer(&self.n, MODULUS_BITS)
    }

    pub(crate) fn new(n: Integer) -> Self {
        Self { square: n.clone().square(), n }
    }

    /// A unit mod N².
    pub(crate) fn read_ciphertext(&self, bytes: &[u8]) -> Option<Integer> {
        decode_integer(bytes, 2 * MODULUS_BITS).filter(|c| *c < self.square && self.is_unit(c))
    }

    /// A unit mod N.
    pub(crate) fn read_residue(&self, bytes: &[u8]) -> Option<Integer> {
        decode_integer(bytes, MODULUS_BITS).filter(|r| *r < self.n && self.is_unit(r))
    }

    /// Adds `plaintext` to that of `ciphertext`.
    pub(crate) fn add_plaintext(&self, ciphertext: &Integer, plaintext: &Integer) -> Integer {
        let power = SecretInteger::from(Integer::from(plaintext * &self.n) + 1u32);
        self.add(ciphertext, &power)
    }

    pub(crate) fn add(&self, one: &Integer, other: &Integer) -> Integer {
        Integer::from(&*SecretInteger::from(Integer::from(one * other)) % &self.square)
    }

    /// Encrypts zero.
    pub(crate) fn noise(&self, randomness: &Integer) -> SecretInteger {
        power(randomness, &self.n, &self.square)
    }

    pub(crate) fn randomness(&self, rng: &mut Rng) -> SecretInteger {
        SecretInteger::below(&self.n, rng)
    }

    fn is_unit(&self, number: &Integer) -> bool {
        number.clone().gcd(&self.n) == 1
    }
}

impl SecretKey {
    pub(crate) fn random(rng: &mut Rng) -> Self {
        let mut start = || {
            let low = SecretInteger::random(PRIME_BITS - 2, rng);
            SecretInteger::from((Integer::from(3) << (PRIME_BITS - 2)) + &*low)
        };
        let prime = |mut candidate: SecretInteger| loop {
            candidate = Integer::from(candidate.next_prime_ref()).into();
            if candidate.mod_u(4) == 3 {
                return candidate;
            }
        };
        let (p, q) = (start(), start());
        let (p, q) = rayon::join(|| prime(p), || prime(q));
        Self::new(&p, &q).expect("two random primes differ")
    }

    /// Reads one prime, which must divide N.
    pub(crate) fn from_bytes(public: &PublicKey, bytes: &[u8]) -> Option<Self> {
        let p = SecretInteger::from(decode_integer(bytes, PRIME_BITS)?);
        let divides = p.significant_bits() == PRIME_BITS && public.n.is_divisible(&p);
        divides.then(|| Self::new(&p, &SecretInteger::from(Integer::from(&public.n / &*p))))?
    }

    pub(crate) fn to_bytes(&self) -> Bytes {
        encode_integer(&self.primes[0].p, PRIME_BITS)
    }

    pub(crate) fn new(p: &Integer, q: &Integer) -> Option<Self> {
        Some(Self {
            public: PublicKey::new((p * q).into()),
            primes: [Prime::new(p, q)?, Prime::new(q, p)?],
        })
    }

    /// Three times as fast as without the primes: mod p², r^N depends only on r^q mod p.
    pub(crate) fn encrypt(&self, plaintext: &Integer, randomness: &Integer) -> Integer {
        let noise = self.by_crt(&self.public.square, |Prime { p, square, other, .. }| {
            power(&power(randomness, other, p), p, square)
        });
        self.public.add_plaintext(&noise, plaintext)
    }

    /// Mod p², c^(p−1) is 1 − m·q·p. The inverse of q mod p is `unit` / q.
    pub(crate) fn decrypt(&self, ciphertext: &Integer) -> SecretInteger {
        self.by_crt(&self.public.n, |Prime { p, square, order, other, unit }| {
            let quotient =
                SecretInteger::from(Integer::from(&*power(ciphertext, order, square) / &**p));
            let inverse = SecretInteger::from(Integer::from(&**unit / &**other));
            (-Integer::from(&*quotient * &*inverse)).into()
        })
    }

    /// The N-th root mod N.
    pub(crate) fn root(&self, residue: &Integer) -> SecretInteger {
        self.by_crt(&self.public.n, |Prime { p, order, other, .. }| {
            let exponent = other.invert_ref(order).expect("primes of one length divide no order");
            power(residue, &SecretInteger::from(Integer::from(exponent)), p)
        })
    }

    /// A square root of `residue` or of its negation, if its Jacobi symbol is 1.
    pub(crate) fn square_root(&self, residue: &Integer) -> SecretInteger {
        self.by_crt(&self.public.n, |Prime { p, .. }| {
            power(residue, &SecretInteger::from(Integer::from(&**p >> 2u32) + 1u32), p)
        })
    }

    fn by_crt(
        &self,
        modulus: &Integer,
        part: impl Fn(&Prime) -> SecretInteger + Sync,
    ) -> SecretInteger {
        let term = |prime: &Prime| SecretInteger::from(Integer::from(&*part(prime) * &*prime.unit));
        let (one, other) = rayon::join(|| term(&self.primes[0]), || term(&self.primes[1]));
        Integer::from(&*one + &*other).rem_euc(modulus).into()
    }
}

impl Prime {
    fn new(p: &Integer, q: &Integer) -> Option<Self> {
        let [square, other_square] =
            [p, q].map(|prime| SecretInteger::from(prime.clone().square()));
        let unit = Integer::from(other_square.invert_ref(&square)?) * &*other_square;
        let [p, order, other, unit] =
            [p.clone(), p.clone() - 1u32, q.clone(), unit].map(Into::into);
        Some(Self { p, square, order, other, unit })
    }
}

/// The exponent is positive, and the modulus odd.
pub(crate) fn power(base: &Integer, exponent: &Integer, modulus: &Integer) -> SecretInteger {
    Integer::from(base.secure_pow_mod_ref(exponent, modulus)).into()
}

pub(crate) fn write_ciphertext(ciphertext: &Integer) -> Bytes {
    encode_integer(ciphertext, 2 * MODULUS_BITS)
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretKey(redacted)")
    }
}
