//! `tss verify`.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Context, Result};

use crate::{arguments::Verify, files};

pub(crate) fn run(arguments: &Verify) -> Result<ExitCode> {
    let (scheme, context) = (tss::find_scheme(&arguments.scheme)?, arguments.context.bytes()?);
    let key = scheme.public_key(&files::read_small(&arguments.key, "public key")?);
    let key = key.with_context(|| format!("cannot use the key {:?}", arguments.key))?;
    let signature = files::read_small(&arguments.signature, "signature")?;
    let message = files::read_message(&arguments.file, &*key, &context)?;

    // The exit code is the answer, even if nobody reads the line.
    if key.verify(&message, &signature) {
        writeln!(io::stdout(), "valid").ok();
        return Ok(ExitCode::SUCCESS);
    }
    let (name, len, file) = (scheme.name(), signature.len(), &arguments.file);
    writeln!(
        io::stdout(),
        "invalid: these {len} bytes are no {name} signature of {file:?} under this key and context"
    )
    .ok();
    Ok(ExitCode::FAILURE)
}
