//! A node's control socket. Whoever can open it is the node's operator.
//!
//! One connection carries any number of commands at once, and closing it gives them all up.

mod client;
mod server;

use std::{
    io,
    os::fd::AsRawFd,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tokio_util::codec::LengthDelimitedCodec;
use tss_core::{Bytes, Digest};

pub use self::{client::Client, server::Server};
use crate::{Name, News, Result, Task};

/// Both ends are one program, but a node can outlive an upgrade.
const RELEASE: &str = env!("CARGO_PKG_VERSION");
const MAX_FRAME_BYTES: usize = 256 << 20;

#[derive(Serialize, Deserialize)]
enum Command {
    Submit(Task),
    Pending,
    Decide(Digest, bool),
    Keys,
    Key(Name),
    Erase(Name, String),
    Audit(u64, u16),
    Backup(PathBuf),
    Status,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    News(News),
    /// The encoding of what the node's method returned.
    Done(Result<Bytes>),
}

fn framing() -> LengthDelimitedCodec {
    LengthDelimitedCodec::builder().max_frame_length(MAX_FRAME_BYTES).new_codec()
}

/// A socket's path has about 100 bytes at most. On Linux, an open directory has a short one.
fn with_short_path<T>(socket: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match (socket.parent(), socket.file_name()) {
        (Some(directory), Some(name))
            if cfg!(target_os = "linux") && socket.as_os_str().len() > 100 =>
        {
            let directory = std::fs::File::open(directory)?;
            open(&Path::new(&format!("/proc/self/fd/{}", directory.as_raw_fd())).join(name))
        }
        _ => open(socket),
    }
}
