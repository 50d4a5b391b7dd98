//! Reading and writing the user's files. Paths print quoted, so that no name can act on a terminal.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use tss::scheme::{Message, PublicKey};

/// Far above any key or signature.
const MAX_SMALL_FILE_BYTES: u64 = 1 << 20;

/// Reads a key or a signature.
pub(crate) fn read_small(path: &Path, what: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_SMALL_FILE_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read the {what} {path:?}"))?;
    ensure!(
        bytes.len() as u64 <= MAX_SMALL_FILE_BYTES,
        "{path:?} is over 1 MiB, so it is no {what}"
    );
    Ok(bytes)
}

/// Hashes a file of any size, a piece at a time.
pub(crate) fn read_message(path: &Path, key: &dyn PublicKey, context: &[u8]) -> Result<Message> {
    let unreadable = || format!("cannot read {path:?}");
    let mut hasher = key.hasher(context)?;
    let file = File::open(path).with_context(unreadable)?;
    hasher.reserve(file.metadata().with_context(unreadable)?.len())?;
    let mut reader = BufReader::with_capacity(1 << 18, file);
    loop {
        let len = match reader.fill_buf() {
            Ok([]) => return Ok(hasher.finish()),
            Ok(piece) => hasher.update(piece).map(|()| piece.len())?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            Err(error) => return Err(error).with_context(unreadable),
        };
        reader.consume(len);
    }
}

/// A file that appears whole or not at all. Making it before the work shows that it can be written.
pub(crate) struct Destination {
    path: PathBuf,
    may_replace: bool,
}

impl Destination {
    pub(crate) fn replacing(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{path:?} is a directory");
        let destination = Self { path: path.into(), may_replace: true };
        if !destination.is_special() {
            destination.scratch(&[])?;
        }
        Ok(destination)
    }

    pub(crate) fn new(path: &Path) -> Result<Self> {
        ensure!(!path.is_file(), "{path:?} exists already; choose another name, or move it away");
        Ok(Self { may_replace: false, ..Self::replacing(path)? })
    }

    pub(crate) fn write(self, bytes: &[u8]) -> Result<()> {
        let written = match self.may_replace {
            _ if self.is_special() => fs::write(&self.path, bytes),
            true => self.scratch(bytes)?.persist(&self.path).map(drop).map_err(Into::into),
            false => {
                self.scratch(bytes)?.persist_noclobber(&self.path).map(drop).map_err(Into::into)
            }
        };
        written.with_context(|| format!("cannot write {:?}", self.path))
    }

    /// Such as a pipe or `/dev/stdout`, which must be written to and not replaced.
    fn is_special(&self) -> bool {
        self.path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    fn scratch(&self, bytes: &[u8]) -> Result<NamedTempFile> {
        let directory = self.path.parent().unwrap_or(Path::new("."));
        scratch(directory, bytes).with_context(|| format!("cannot write {:?}", self.path))
    }
}

/// Unlike a usual temporary file, this one gets the permissions of an ordinary file.
fn scratch(directory: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    file.write_all(bytes).map(|()| file)
}

/// Writes every file in full before any replaces an older one. A name with no contents is removed,
/// so that an older key does not lie beside the new one.
pub(crate) fn write_all(directory: &Path, files: &[(&str, Option<&[u8]>)]) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut written = Vec::new();
        for (name, bytes) in files {
            let Some(bytes) = bytes else { continue };
            written.push((scratch(directory, bytes)?, directory.join(name)));
        }
        written.into_iter().try_for_each(|(file, path)| file.persist(path).map(drop))?;
        let stale = files.iter().filter(|(_, bytes)| bytes.is_none());
        stale
            .map(|(name, _)| directory.join(name))
            .filter(|path| path.exists())
            .try_for_each(fs::remove_file)
    };
    write().with_context(|| format!("cannot write to {directory:?}"))
}
