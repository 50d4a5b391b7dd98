//! One random salt for each share, in a file that is overwritten in place.
//!
//! The database copies on write, so an erased share lingers in its free pages. Wiping the share's
//! salt makes those copies useless, even to a later thief who has the store key.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
};

use tss_core::{Bytes, Seed};

const LEN: usize = 32;

pub(crate) struct Salts {
    file: File,
    slots: Vec<Seed>,
    free: BTreeSet<u32>,
}

impl Salts {
    pub(crate) fn read(mut file: File) -> io::Result<Self> {
        let mut bytes = Bytes::zeroed(file.metadata()?.len() as usize);
        file.read_exact(&mut bytes)?;
        let slots = bytes.as_chunks::<LEN>().0.iter().map(|&salt| salt.into()).collect();
        Ok(Self { file, slots, free: BTreeSet::new() })
    }

    pub(crate) fn get(&self, slot: u32) -> Option<Seed> {
        self.slots.get(slot as usize).cloned()
    }

    pub(crate) fn all(&self) -> &[Seed] {
        &self.slots
    }

    /// The slot of a fresh salt. It is durable only after [`Salts::sync`].
    pub(crate) fn add(&mut self) -> io::Result<u32> {
        let slot = self.free.pop_first().unwrap_or(self.slots.len() as u32);
        self.write(slot, Seed::random(&mut tss_core::system_rng())).map(|()| slot)
    }

    pub(crate) fn wipe(&mut self, slots: impl IntoIterator<Item = u32>) -> io::Result<()> {
        for slot in slots {
            if *self.slots[slot as usize].expose() != [0; LEN] {
                self.write(slot, [0; LEN].into())?;
            }
            self.free.insert(slot);
        }
        self.sync()
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn write(&mut self, slot: u32, salt: Seed) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(u64::from(slot) * LEN as u64))?;
        self.file.write_all(salt.expose())?;
        match self.slots.get_mut(slot as usize) {
            Some(old) => *old = salt,
            None => self.slots.push(salt),
        }
        Ok(())
    }
}
