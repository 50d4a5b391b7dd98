//! Card readers, through PC/SC.

use std::{ffi::CString, io};

use pcsc::{Context, MAX_BUFFER_SIZE, Protocols, Scope, ShareMode};

use super::Transport;

/// The card in a PC/SC reader. No other program can use it until this is dropped, which resets it.
pub struct Reader(pcsc::Card);

impl Reader {
    /// The names of the system's readers.
    pub fn list() -> io::Result<Vec<String>> {
        let names = context()?.list_readers_owned().map_err(io::Error::other)?;
        Ok(names.iter().map(|name| name.to_string_lossy().into_owned()).collect())
    }

    /// Connects to the card in the reader called `name`, by T=1. Contactless cards count as T=1.
    pub fn connect(name: &str) -> io::Result<Self> {
        let card = context()?.connect(&CString::new(name)?, ShareMode::Exclusive, Protocols::T1);
        card.map(Self).map_err(io::Error::other)
    }
}

impl Transport for Reader {
    fn transmit(&mut self, command: &[u8]) -> io::Result<Vec<u8>> {
        let mut buffer = zeroize::Zeroizing::new([0; MAX_BUFFER_SIZE]);
        self.0.transmit(command, &mut *buffer).map(<[u8]>::to_vec).map_err(io::Error::other)
    }
}

fn context() -> io::Result<Context> {
    Context::establish(Scope::User).map_err(io::Error::other)
}
