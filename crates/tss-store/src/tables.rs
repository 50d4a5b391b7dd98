//! The layout of the database, and how its rows are sealed. Integers in row names are big-endian.

use redb::{ReadableTable, TableDefinition, TableHandle};
use serde::{Deserialize, Serialize};
use tss_core::{
    Bytes, Digest, PartyId, Seed, StoredShare, Transcript,
    codec::{self, Format},
};

use crate::{
    Labelled, Unlock, cipher,
    failure::{Failure, Fallible},
    salts::Salts,
};

pub(crate) type Raw = &'static [u8];
pub(crate) type Table = TableDefinition<'static, Raw, Raw>;

/// The [`Header`]; in a backup, the salts too.
pub(crate) const META: Table = Table::new("meta");
/// Key, epoch and sharing: a [`ShareRow`].
pub(crate) const SHARES: Table = Table::new("shares");
/// Pool and first item: the end of that run of spent items.
pub(crate) const SPENT: Table = Table::new("spent");
/// Pool: nothing.
pub(crate) const RETIRED: Table = Table::new("retired");
/// Name: a sealed value.
pub(crate) const RECORDS: Table = Table::new("records");
/// Number: a sealed entry.
pub(crate) const LOG: Table = Table::new("log");
pub(crate) const ALL: [Table; 6] = [META, SHARES, SPENT, RETIRED, RECORDS, LOG];

/// The rows whose names start with `prefix`.
pub(crate) fn under(
    table: &impl ReadableTable<Raw, Raw>,
    prefix: &[u8],
    mut visit: impl FnMut(&[u8], &[u8]) -> Fallible<()>,
) -> Fallible<()> {
    for row in table.range(prefix..)? {
        let (name, value) = row?;
        if !name.value().starts_with(prefix) {
            break;
        }
        visit(name.value(), value.value())?;
    }
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    owner: PartyId,
    pub(crate) kind: String,
    wrapped_key: Bytes,
    /// Tells a wrong answer of a KMS from damage.
    key_check: Digest,
}

impl Header {
    pub(crate) const NAME: Raw = b"header";
    const FORMAT: Format = Format { name: "tss store", version: 1 };

    pub(crate) fn encode(keys: &Keys, unlock: &dyn Unlock) -> Fallible<Bytes> {
        let (owner, kind, key_check) = (keys.owner, unlock.kind().into(), keys.check());
        let header = Self { owner, kind, wrapped_key: unlock.wrap(&keys.key)?, key_check };
        // A key that could be wrapped and not unwrapped would be lost.
        header.unlock(unlock)?;
        Ok(Self::FORMAT.encode(&header))
    }

    pub(crate) fn read(meta: &impl ReadableTable<Raw, Raw>) -> Fallible<Self> {
        let header = meta.get(Self::NAME)?.ok_or_else(|| Failure::damaged("it has no header"))?;
        Ok(Self::FORMAT.decode(header.value())?)
    }

    pub(crate) fn unlock(&self, unlock: &dyn Unlock) -> Fallible<Keys> {
        let (kind, given) = (self.kind.escape_debug(), unlock.kind());
        if self.kind != given {
            return Err(Failure::new(format!("it is locked by a {kind}, not by a {given}")));
        }
        let keys = Keys { owner: self.owner, key: unlock.unwrap(&self.wrapped_key)? };
        let wrong = || Failure::new(format!("the {given} gave a wrong key"));
        (keys.check() == self.key_check).then_some(keys).ok_or_else(wrong)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ShareRow {
    pub(crate) slot: u32,
    label: Bytes,
    share: Bytes,
}

impl ShareRow {
    pub(crate) fn name(share: &StoredShare) -> Vec<u8> {
        [&share.key.0[..], &share.epoch.to_be_bytes(), &share.sharing.0].concat()
    }

    pub(crate) fn parse_name(name: &[u8]) -> Fallible<(Digest, u64, Digest)> {
        let (key, epoch, sharing) = codec::decode(name).map_err(Failure::damaged)?;
        Ok((key, u64::from_be_bytes(epoch), sharing))
    }

    pub(crate) fn parse(value: &[u8]) -> Fallible<Self> {
        codec::decode(value).map_err(Failure::damaged)
    }
}

/// Everything sealed is bound to the owner, its table and the name of its row.
pub(crate) struct Keys {
    pub(crate) owner: PartyId,
    key: Seed,
}

impl Keys {
    pub(crate) fn random(owner: PartyId) -> Self {
        Self { owner, key: Seed::random(&mut tss_core::system_rng()) }
    }

    pub(crate) fn seal(&self, table: Table, name: &[u8], plaintext: &[u8]) -> Vec<u8> {
        cipher::seal(&self.key, &(self.owner, table.name(), name), plaintext)
    }

    pub(crate) fn open(&self, table: Table, name: &[u8], sealed: &[u8]) -> Fallible<Bytes> {
        cipher::open(&self.key, &(self.owner, table.name(), name), sealed)
            .ok_or_else(|| Failure::damaged(format!("a row of {table} does not decrypt")))
    }

    pub(crate) fn seal_share(
        &self,
        share: &StoredShare,
        label: &[u8],
        salts: &mut Salts,
    ) -> Fallible<Bytes> {
        let (name, slot) = (ShareRow::name(share), salts.add()?);
        let share = cipher::seal(&self.salted(salts, slot)?, &(self.owner, &name), &share.bytes);
        let label = self.seal(SHARES, &name, label).into();
        Ok(codec::encode(&ShareRow { slot, label, share: share.into() }))
    }

    pub(crate) fn open_label(&self, name: &[u8], value: &[u8]) -> Fallible<Labelled> {
        let (key, epoch, sharing) = ShareRow::parse_name(name)?;
        let label = self.open(SHARES, name, &ShareRow::parse(value)?.label)?;
        Ok(Labelled { key, epoch, sharing, label })
    }

    pub(crate) fn open_share(
        &self,
        name: &[u8],
        value: &[u8],
        salts: &Salts,
    ) -> Fallible<StoredShare> {
        let ((key, epoch, sharing), row) = (ShareRow::parse_name(name)?, ShareRow::parse(value)?);
        let bytes = cipher::open(&self.salted(salts, row.slot)?, &(self.owner, name), &row.share);
        let bytes = bytes.ok_or_else(|| Failure::damaged("a share does not decrypt"))?;
        Ok(StoredShare { key, epoch, sharing, bytes })
    }

    fn salted(&self, salts: &Salts, slot: u32) -> Fallible<Seed> {
        let salt = salts.get(slot).ok_or_else(|| Failure::damaged("a share's salt is missing"))?;
        Ok(Transcript::new("stored share").field("keys", &(&self.key, salt)).seed())
    }

    fn check(&self) -> Digest {
        Transcript::new("store key check").field("key", &(&self.key, self.owner)).digest()
    }
}
