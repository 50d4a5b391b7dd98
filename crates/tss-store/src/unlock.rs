//! What guards the store key.

use std::{fmt, fs, io::Write, path::Path};

use argon2::{Algorithm, Argon2, Params, Version};
use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Error, Result, Seed, codec};
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use crate::{cipher, private};

/// A way to wrap the key of a store. Implement it to use a KMS or an HSM.
pub trait Unlock {
    /// What it is, as in "this store is locked by a passphrase". The store records it.
    fn kind(&self) -> &'static str;

    /// Encrypts `key`.
    fn wrap(&self, key: &Seed) -> Result<Bytes>;

    /// Decrypts what [`Unlock::wrap`] gave.
    fn unwrap(&self, wrapped: &[u8]) -> Result<Seed>;
}

/// A passphrase, stretched by Argon2id with 64 MiB, three passes and four lanes (RFC 9106).
pub struct Passphrase(Zeroizing<String>);

#[derive(Serialize, Deserialize)]
struct Stretching {
    kibibytes: u32,
    passes: u32,
    lanes: u32,
    salt: [u8; 32],
}

impl Passphrase {
    /// The fewest characters.
    pub const MIN_LEN: usize = 8;

    /// Space around `text` does not count, nor how its accents are composed.
    pub fn new(text: &str) -> Result<Self> {
        // Composing at most triples the length, so this never moves and leaves a copy.
        let mut normal = Zeroizing::new(String::with_capacity(3 * text.len()));
        normal.extend(trim(text).nfc());
        match normal.is_empty() {
            true => Err(Error::misuse("the passphrase is empty")),
            false => Ok(Self(normal)),
        }
    }

    fn stretch(&self, how: &Stretching) -> Result<Seed> {
        let refused = |error| Error::Storage(format!("Argon2 refuses its settings: {error}"));
        let mut key = Zeroizing::new([0; 32]);
        // The caps keep a damaged header from taking all memory or time.
        let params = Params::new(how.kibibytes.min(1 << 22), how.passes.min(64), how.lanes, None);
        Argon2::new(Algorithm::Argon2id, Version::V0x13, params.map_err(refused)?)
            .hash_password_into(self.0.as_bytes(), &how.salt, &mut *key)
            .map_err(refused)?;
        Ok((*key).into())
    }
}

impl Unlock for Passphrase {
    fn kind(&self) -> &'static str {
        "passphrase"
    }

    fn wrap(&self, key: &Seed) -> Result<Bytes> {
        if self.0.chars().count() < Self::MIN_LEN {
            return Err(Error::misuse(format!("a passphrase needs {} characters", Self::MIN_LEN)));
        }
        let salt = *Seed::random(&mut tss_core::system_rng()).expose();
        let how = Stretching { kibibytes: 1 << 16, passes: 3, lanes: 4, salt };
        let sealed = Bytes::from(cipher::seal(&self.stretch(&how)?, &self.kind(), key.expose()));
        Ok(codec::encode(&(how, sealed)))
    }

    fn unwrap(&self, wrapped: &[u8]) -> Result<Seed> {
        let (how, sealed): (Stretching, Bytes) = codec::decode(wrapped)?;
        open_key(&self.stretch(&how)?, self.kind(), &sealed)
    }
}

impl fmt::Debug for Passphrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Passphrase(redacted)")
    }
}

/// A random key in a file, as 64 hexadecimal digits.
#[derive(Debug)]
pub struct KeyFile(Seed);

impl KeyFile {
    /// Writes a fresh key to a new, private file.
    pub fn create(path: &Path) -> Result<Self> {
        let key = Seed::random(&mut tss_core::system_rng());
        let digits = Zeroizing::new(hex::encode(key.expose()));
        let write = || {
            let mut file = private::new_file(path)?;
            writeln!(file, "{}", *digits)?;
            file.sync_all().and(private::sync_parent(path))
        };
        write().map_err(|error| Error::misuse(format!("cannot write {path:?}: {error}")))?;
        Ok(Self(key))
    }

    /// Reads one, in any letter case and with any space around it.
    pub fn read(path: &Path) -> Result<Self> {
        let bad = |why: &dyn fmt::Display| Error::invalid(format!("the key file {path:?}: {why}"));
        let digits = "it must hold 64 hexadecimal digits, as from `openssl rand -hex 32`";
        if fs::metadata(path).map_err(|error| bad(&error))?.len() > 4096 {
            return Err(bad(&digits));
        }
        let bytes = Bytes::from(fs::read(path).map_err(|error| bad(&error))?);
        let (text, mut key) = (str::from_utf8(&bytes).unwrap_or_default(), Zeroizing::new([0; 32]));
        hex::decode_to_slice(trim(text), &mut *key).map_err(|_| bad(&digits))?;
        Ok(Self((*key).into()))
    }
}

impl Unlock for KeyFile {
    fn kind(&self) -> &'static str {
        "key file"
    }

    fn wrap(&self, key: &Seed) -> Result<Bytes> {
        Ok(cipher::seal(&self.0, &self.kind(), key.expose()).into())
    }

    fn unwrap(&self, wrapped: &[u8]) -> Result<Seed> {
        open_key(&self.0, self.kind(), wrapped)
    }
}

fn open_key(outer: &Seed, kind: &str, sealed: &[u8]) -> Result<Seed> {
    let key = cipher::open(outer, &kind, sealed);
    codec::decode(&key.ok_or_else(|| Error::Storage(format!("the {kind} is wrong")))?)
}

/// Some editors start a file with a byte order mark.
fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}
