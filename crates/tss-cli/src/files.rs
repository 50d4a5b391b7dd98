//! Reading and writing the user's files. Paths print quoted, so that no name can act on a terminal.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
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

/// Writes every file in full before any replaces an older one. A name with no contents is removed,
/// so that an older key does not lie beside the new one.
pub(crate) fn write_all(directory: &Path, files: &[(&str, Option<&[u8]>)]) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut written = Vec::new();
        for (name, bytes) in files {
            let Some(bytes) = bytes else { continue };
            // Unlike a usual temporary file, this one gets the permissions of an ordinary file.
            let mut file =
                tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
            file.write_all(bytes)?;
            written.push((file, directory.join(name)));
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
