//! What a node knows of keys: their names, and which of their shares it has.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Committee, Digest, Transcript, codec::Format, scheme::Key};
use tss_store::DiskStore;

use crate::{Name, Result, request::Request};

const RECORDS: &str = "key/";

/// What is public of a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyInfo {
    /// What people call it.
    pub name: Name,
    /// The name of its scheme.
    pub scheme: String,
    /// The raw public key.
    pub public_key: Bytes,
    /// Who holds it, as far as this node knows.
    pub committee: Committee,
    /// How many refreshes and reshares lie behind that.
    pub epoch: u64,
}

impl KeyInfo {
    const FORMAT: Format = Format { name: "tss share label", version: 1 };

    /// A hash of the name, the scheme and the public key. It never changes.
    pub fn fingerprint(&self) -> Digest {
        let key = (self.name.folded(), &self.scheme, &self.public_key);
        Transcript::new("key fingerprint").field("key", &key).digest()
    }

    pub(crate) fn of(request: &Request, key: &dyn Key) -> Self {
        Self {
            name: request.name.clone(),
            scheme: request.scheme.clone(),
            public_key: key.public_key().to_bytes().into(),
            committee: key.committee().clone(),
            epoch: key.epoch(),
        }
    }

    pub(crate) fn to_label(&self) -> Bytes {
        Self::FORMAT.encode(self)
    }

    pub(crate) fn from_label(label: &[u8]) -> Result<Self> {
        Ok(Self::FORMAT.decode(label)?)
    }
}

/// One set of shares of a key. A refresh or reshare that was cut short leaves more than one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sharing {
    pub(crate) epoch: u64,
    pub(crate) digest: Digest,
    pub(crate) committee: Committee,
}

impl Sharing {
    pub(crate) fn of(key: &dyn Key) -> Self {
        let digest = Self::digest(&key.package());
        Self { epoch: key.epoch(), digest, committee: key.committee().clone() }
    }

    pub(crate) fn digest(package: &[u8]) -> Digest {
        Transcript::new("sharing").bulk("package", package).digest()
    }
}

/// A name belongs to the one key that is confirmed under it. Key generation that was cut short
/// leaves an unconfirmed key, whose share is kept because another holder may have finished.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) info: KeyInfo,
    pub(crate) is_confirmed: bool,
}

/// A change to one of the store's records.
pub(crate) type Record = (String, Option<Bytes>);

impl Entry {
    const FORMAT: Format = Format { name: "tss key record", version: 1 };

    pub(crate) fn record(&self) -> Record {
        (self.record_name(), Some(Self::FORMAT.encode(self)))
    }

    pub(crate) fn record_name(&self) -> String {
        format!("{}{}", prefix(&self.info.name), self.info.fingerprint())
    }
}

/// No name has a comma, so this is the prefix of no other.
fn prefix(name: &Name) -> String {
    format!("{RECORDS}{},", name.folded())
}

/// The keys in a store.
pub(crate) struct Keys(pub(crate) Arc<DiskStore>);

impl Keys {
    /// The keys called `name`, or all of them.
    pub(crate) fn entries(&self, name: Option<&Name>) -> Result<Vec<Entry>> {
        let records = self.0.records(&name.map_or(RECORDS.into(), prefix))?;
        records.iter().map(|(_, record)| Ok(Entry::FORMAT.decode(record)?)).collect()
    }

    pub(crate) fn confirmed(&self, name: &Name) -> Result<Option<KeyInfo>> {
        let entry = self.entries(Some(name))?.into_iter().find(|entry| entry.is_confirmed);
        Ok(entry.map(|entry| entry.info))
    }

    /// The sharings of which this node has a share, by rising epoch.
    pub(crate) fn sharings(&self, key: Digest) -> Result<Vec<Sharing>> {
        let sharings = self.0.labels(Some(key))?.into_iter().map(|share| {
            let committee = KeyInfo::from_label(&share.label)?.committee;
            Ok(Sharing { epoch: share.epoch, digest: share.sharing, committee })
        });
        sharings.collect()
    }

    /// The record that confirms `info`, unless its name has been taken or a later epoch is known.
    pub(crate) fn confirmation(&self, info: KeyInfo) -> Result<Option<Record>> {
        let known = self.confirmed(&info.name)?;
        let is_news = known.is_none_or(|known| {
            known.fingerprint() == info.fingerprint() && known.epoch <= info.epoch && known != info
        });
        Ok(is_news.then(|| Entry { info, is_confirmed: true }.record()))
    }
}
