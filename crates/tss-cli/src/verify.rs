//! `tss verify`.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Context, Result};

use crate::{arguments::Verify, files};

pub(crate) fn run(arguments: &Verify, json: bool) -> Result<ExitCode> {
    let (scheme, context) = (tss::find_scheme(&arguments.scheme)?, arguments.context.bytes()?);
    let key = scheme.public_key(&files::read_small(&arguments.key, "public key")?);
    let key = key.with_context(|| format!("cannot use the key {:?}", arguments.key))?;
    let signature = files::read_small(&arguments.signature, "signature")?;
    let message = files::read_message(&arguments.file, &*key, &context)?;

    let (name, len, file) = (scheme.name(), signature.len(), &arguments.file);
    let is_valid = key.verify(&message, &signature);
    let verdict = match is_valid {
        _ if json => serde_json::json!({ "valid": is_valid }).to_string(),
        true => "valid".into(),
        false => format!(
            "invalid: these {len} bytes are no {name} signature of {file:?} under this key and context"
        ),
    };
    // The exit code is the answer, even if nobody reads the line.
    writeln!(io::stdout(), "{verdict}").ok();
    Ok(if is_valid { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
