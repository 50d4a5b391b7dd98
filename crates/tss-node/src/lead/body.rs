//! Reading a message, a piece at a time.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    sync::Arc,
};

use aws_lc_rs::digest::{Context, SHA256};
use tss_core::{Bytes, scheme::Scheme};

use crate::{
    Body, Kind, Result, blocking,
    failure::require,
    request::{Content, HEAD_BYTES, MAX_MESSAGE_BYTES},
    schemes::Served,
};

const PIECE_BYTES: usize = 1 << 20;

impl Body {
    pub(super) async fn content(self: &Arc<Self>, served: &Served) -> Result<Content> {
        let len = self.len(served.scheme())?;
        let head = self.piece(0, len.min(HEAD_BYTES as u64)).await?;
        let mut hash = Context::new(&SHA256);
        hash.update(&head);
        let mut pieces = Pieces { body: self, offset: head.len() as u64, len };
        while let Some(piece) = pieces.next().await? {
            hash.update(&piece);
        }
        let sha256 = hash.finish().as_ref().try_into().expect("SHA-256 has 32 bytes");
        Ok(Content { len, sha256, head })
    }

    /// What follows the head of `content`.
    pub(super) fn rest<'a>(self: &'a Arc<Self>, content: &Content) -> Pieces<'a> {
        Pieces { body: self, offset: content.head.len() as u64, len: content.len }
    }

    fn len(&self, scheme: &dyn Scheme) -> Result<u64> {
        let len = match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(path) => {
                let metadata = path.metadata().map_err(|error| self.unreadable(error))?;
                require(metadata.is_file(), || format!("{path:?} is not a regular file"))?;
                metadata.len()
            }
        };
        scheme.check_length(len)?;
        require(len <= MAX_MESSAGE_BYTES, || "a message has at most 1 TiB").map(|()| len)
    }

    async fn piece(self: &Arc<Self>, offset: u64, len: u64) -> Result<Bytes> {
        let path = match &**self {
            Self::Bytes(bytes) => return Ok(bytes[offset as usize..][..len as usize].into()),
            Self::File(path) => path.clone(),
        };
        let body = self.clone();
        blocking(move || {
            let mut piece = Bytes::zeroed(len as usize);
            let read = File::open(path).and_then(|mut file| {
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut piece)
            });
            read.map(|()| piece).map_err(|error| body.unreadable(error))
        })
        .await
    }

    fn unreadable(&self, error: io::Error) -> crate::Failure {
        let Self::File(path) = self else { return Kind::Usage.because(error) };
        Kind::Usage.because(format!("the node cannot read {path:?}: {error}"))
    }
}

pub(super) struct Pieces<'a> {
    body: &'a Arc<Body>,
    offset: u64,
    len: u64,
}

impl Pieces<'_> {
    pub(super) async fn next(&mut self) -> Result<Option<Bytes>> {
        let len = (self.len - self.offset).min(PIECE_BYTES as u64);
        if len == 0 {
            return Ok(None);
        }
        self.offset += len;
        self.body.piece(self.offset - len, len).await.map(Some)
    }
}
