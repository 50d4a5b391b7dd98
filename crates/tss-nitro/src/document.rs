//! The fields of a document, and their bounds (§3.2.2).

use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use ciborium::Value;

use crate::{Reason, cose};

/// How many registers an enclave has.
pub(crate) const PCR_COUNT: u8 = 32;

/// What a document claims.
pub(crate) struct Document {
    /// Since the Unix epoch.
    pub(crate) timestamp: Duration,
    pub(crate) pcrs: BTreeMap<u8, Vec<u8>>,
    /// The root first, and last the certificate whose key signs the document.
    pub(crate) chain: Vec<Vec<u8>>,
    pub(crate) user_data: Option<Vec<u8>>,
    pub(crate) nonce: Option<Vec<u8>>,
}

impl Document {
    pub(crate) fn parse(payload: &[u8]) -> Result<Self, Reason> {
        let fields =
            cose::decode(payload).and_then(|all| map(all, |key| key.into_text().ok(), Some));
        Self::from_fields(fields.ok_or("its document is malformed")?)
            .ok_or("a field of its document is missing or out of bounds")
    }

    /// Ignores fields that AWS may add, which are signed like the rest.
    fn from_fields(mut fields: BTreeMap<String, Value>) -> Option<Self> {
        // The hardware writes null for an optional field that it leaves out.
        let mut take = |name| fields.remove(name).filter(|value| !value.is_null());
        take("module_id")?.as_text().filter(|id| !id.is_empty())?;
        take("digest")?.as_text().filter(|&digest| digest == "SHA384")?;
        optional(take("public_key"), 1..=1024)?;
        let millis = integer(take("timestamp")?).filter(|&millis| millis > 0)?;
        Some(Self {
            timestamp: Duration::from_millis(millis),
            pcrs: pcrs(take("pcrs")?)?,
            chain: chain(take("cabundle")?, take("certificate")?)?,
            user_data: optional(take("user_data"), 0..=512)?,
            nonce: optional(take("nonce"), 0..=512)?,
        })
    }
}

fn pcrs(value: Value) -> Option<BTreeMap<u8, Vec<u8>>> {
    let index = |key| integer(key).filter(|&index| index < PCR_COUNT);
    let pcr = |pcr: Value| pcr.into_bytes().ok().filter(|pcr| matches!(pcr.len(), 32 | 48 | 64));
    map(value, index, pcr).filter(|pcrs| !pcrs.is_empty())
}

fn chain(bundle: Value, leaf: Value) -> Option<Vec<Vec<u8>>> {
    let bundle = bundle.into_array().ok().filter(|bundle| !bundle.is_empty())?;
    bundle.into_iter().chain([leaf]).map(|der| bytes(der, 1..=1024)).collect()
}

/// A map in which no key comes twice.
fn map<K: Ord, V>(
    map: Value,
    key: impl Fn(Value) -> Option<K>,
    value: impl Fn(Value) -> Option<V>,
) -> Option<BTreeMap<K, V>> {
    let entries = map.into_map().ok()?;
    let count = entries.len();
    let entries = entries.into_iter().map(|(k, v)| key(k).zip(value(v)));
    entries.collect::<Option<BTreeMap<_, _>>>().filter(|map| map.len() == count)
}

fn integer<T: TryFrom<i128>>(value: Value) -> Option<T> {
    i128::from(value.as_integer()?).try_into().ok()
}

fn bytes(value: Value, len: RangeInclusive<usize>) -> Option<Vec<u8>> {
    value.into_bytes().ok().filter(|bytes| len.contains(&bytes.len()))
}

/// `Some(None)` for a field that is absent, and `None` for a bad one.
fn optional(value: Option<Value>, len: RangeInclusive<usize>) -> Option<Option<Vec<u8>>> {
    value.map_or(Some(None), |value| bytes(value, len).map(Some))
}
