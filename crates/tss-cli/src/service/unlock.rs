//! How the store is locked. No secret is ever an argument.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tss::{
    Bytes, Error, Seed,
    store::{self, KeyFile, Passphrase},
};
use zeroize::Zeroizing;

#[derive(Args)]
#[group(multiple = false)]
pub(crate) struct Unlock {
    /// Read the store's passphrase from this file [default: ask on the terminal]
    #[arg(long, value_name = "FILE", env = "TSS_PASSPHRASE_FILE")]
    passphrase_file: Option<PathBuf>,
    /// Lock the store with the key in this file, which `init` makes if it is missing
    #[arg(long, value_name = "FILE", env = "TSS_KEY_FILE")]
    key_file: Option<PathBuf>,
    /// Have `PROGRAM wrap` and `PROGRAM unwrap` guard the store's key
    #[arg(long, value_name = "PROGRAM", env = "TSS_KMS_COMMAND")]
    kms_command: Option<PathBuf>,
}

impl Unlock {
    pub(crate) fn existing(&self) -> Result<Box<dyn store::Unlock>> {
        Ok(match self {
            Self { key_file: Some(path), .. } => Box::new(KeyFile::read(path)?),
            Self { kms_command: Some(program), .. } => Box::new(Kms(program.clone())),
            Self { passphrase_file: Some(path), .. } => {
                let text = fs::read_to_string(path).map(Zeroizing::new);
                Box::new(Passphrase::new(&text.with_context(|| format!("cannot read {path:?}"))?)?)
            }
            _ => Box::new(Passphrase::new(&ask("Passphrase: ")?)?),
        })
    }

    pub(crate) fn new_lock(&self) -> Result<Box<dyn store::Unlock>> {
        match self {
            Self { key_file: Some(path), .. } if path.symlink_metadata().is_err() => {
                Ok(Box::new(KeyFile::create(path)?))
            }
            Self { passphrase_file: None, key_file: None, kms_command: None } => {
                let typed = ask("New passphrase: ")?;
                let passphrase = Passphrase::new(&typed)?;
                ensure!(*typed == *ask("Again: ")?, "the two passphrases differ");
                Ok(Box::new(passphrase))
            }
            _ => self.existing(),
        }
    }
}

fn ask(prompt: &str) -> Result<Zeroizing<String>> {
    rpassword::prompt_password(prompt).map(Zeroizing::new).context(
        "there is no terminal to ask for the passphrase; \
         give --passphrase-file, --key-file or --kms-command",
    )
}

/// A program that turns its standard input into its standard output.
struct Kms(PathBuf);

impl Kms {
    fn run(&self, verb: &str, input: &[u8]) -> tss::Result<Bytes> {
        let run = || {
            let mut command = Command::new(&self.0);
            let mut child =
                command.arg(verb).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            // If it has failed already, its status says more than the broken pipe.
            child.stdin.take().map(|mut pipe| pipe.write_all(input));
            let output = child.wait_with_output()?;
            let (status, bytes) = (output.status, Bytes::from(output.stdout));
            status.success().then_some(bytes).ok_or_else(|| io::Error::other(status.to_string()))
        };
        run()
            .map_err(|error| Error::Storage(format!("{:?} cannot {verb} its key: {error}", self.0)))
    }
}

impl store::Unlock for Kms {
    fn kind(&self) -> &'static str {
        "KMS command"
    }

    fn wrap(&self, key: &Seed) -> tss::Result<Bytes> {
        self.run("wrap", key.expose())
    }

    fn unwrap(&self, wrapped: &[u8]) -> tss::Result<Seed> {
        let key = self.run("unwrap", wrapped)?;
        let wrong = |_| Error::Storage(format!("{:?} gave {} bytes, not 32", self.0, key.len()));
        <[u8; 32]>::try_from(&*key).map(Seed::from).map_err(wrong)
    }
}
