//! The one encoding of messages, hash inputs and stored data.
//!
//! It is [BCS](https://docs.rs/bcs) over serde: integers have a fixed width, and a value has
//! exactly one encoding. Sequences from outside are declared as [`Bytes`] or [`List`], whose
//! lengths are checked before anything is allocated. A message gets its version from its
//! [`Envelope`](crate::Envelope), and stored data from its [`Format`].

use std::{fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned},
};

use crate::{Bytes, Error, Result};

/// Deeper than any of our types nest.
const MAX_DEPTH: usize = 32;

/// Encodes `value`.
///
/// # Panics
/// If its type holds something that has no canonical form, such as a float.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Bytes {
    encode_between(&[], value, 0)
}

/// Encodes `value` after `prefix`, and leaves `spare` zero bytes at the end, in one allocation.
///
/// # Panics
/// As [`encode`] does.
pub fn encode_between<T: Serialize + ?Sized>(prefix: &[u8], value: &T, spare: usize) -> Bytes {
    let encodable = "the type has a canonical encoding";
    let len = prefix.len() + bcs::serialized_size(value).expect(encodable) + spare;
    let mut bytes = Vec::with_capacity(len);
    bytes.extend_from_slice(prefix);
    bcs::serialize_into(&mut bytes, value).expect(encodable);
    bytes.resize(len, 0);
    bytes.into()
}

/// Decodes all of `bytes`, and refuses any encoding but the canonical one.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    bcs::from_bytes_with_limit(bytes, MAX_DEPTH).map_err(|error| Error::invalid(error.to_string()))
}

/// A parser as a fuzzer calls it: it must not panic on any input.
pub type Parser = fn(&[u8]);

/// The [`Parser`] for `T`.
///
/// # Panics
/// If `bytes` decode to a value whose encoding is not `bytes`.
pub fn check_round_trip<T: Serialize + DeserializeOwned>(bytes: &[u8]) {
    if let Ok(value) = decode::<T>(bytes) {
        assert!(*encode(&value) == *bytes, "a value has two encodings");
    }
}

/// A kind of stored data: its name, a zero byte, its version, the value, and a BLAKE3 checksum.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// What the data is, in words that read well in an error.
    pub name: &'static str,
    /// Raised whenever the layout changes.
    pub version: u8,
}

impl Format {
    /// Encodes `value` for storage.
    pub fn encode<T: Serialize + ?Sized>(&self, value: &T) -> Bytes {
        let prefix = [self.name.as_bytes(), &[0, self.version]].concat();
        let mut bytes = encode_between(&prefix, value, blake3::OUT_LEN);
        let (body, checksum) = bytes.split_last_chunk_mut().expect("room was left");
        *checksum = blake3::hash(body).into();
        bytes
    }

    /// Decodes what [`Format::encode`] wrote.
    pub fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        let name = self.name;
        let Some([0, version, rest @ ..]) = bytes.strip_prefix(name.as_bytes()) else {
            return Err(Error::invalid(format!("this is not a {name}")));
        };
        if *version != self.version {
            return Err(Error::invalid(format!(
                "this {name} has format version {version}, and this release reads {}",
                self.version
            )));
        }
        match rest.split_last_chunk::<{ blake3::OUT_LEN }>() {
            Some((value, sum)) if blake3::hash(&bytes[..bytes.len() - sum.len()]) == *sum => {
                decode(value).map_err(|error| Error::invalid(format!("bad {name}: {error}")))
            }
            _ => Err(Error::invalid(format!("this {name} is damaged: its checksum is wrong"))),
        }
    }
}

/// A sequence that decodes only if it has at most `MAX` items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct List<T, const MAX: usize>(pub Vec<T>);

impl<T, const MAX: usize> Default for List<T, MAX> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const MAX: usize> Deref for List<T, MAX> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const MAX: usize> FromIterator<T> for List<T, MAX> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Deserialize<'de> for List<T, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ListVisitor(PhantomData))
    }
}

struct ListVisitor<T, const MAX: usize>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const MAX: usize> de::Visitor<'de> for ListVisitor<T, MAX> {
    type Value = List<T, MAX>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at most {MAX} items")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let announced = seq.size_hint().unwrap_or(0);
        if announced > MAX {
            return Err(de::Error::invalid_length(announced, &self));
        }
        let mut items = Vec::with_capacity(announced);
        while let Some(item) = seq.next_element()? {
            // Formats such as JSON announce no length.
            if items.len() == MAX {
                return Err(de::Error::invalid_length(MAX + 1, &self));
            }
            items.push(item);
        }
        Ok(List(items))
    }
}
