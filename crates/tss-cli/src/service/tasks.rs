//! `keygen`, `import`, `sign`, `refresh` and `reshare`.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tss::node::{Body, Client, HEAD_BYTES, ID_DIGITS, Job, Report, Task};

use super::{
    arguments::{NewKey, Sign},
    inspect,
    output::{Output, follow, labelled, note},
};
use crate::files::{Destination, read_small};

pub(super) async fn keygen(client: &Client, new: NewKey, output: Output) -> Result<()> {
    let job = Job::Keygen { scheme: new.scheme, shape: new.shape.into() };
    change(client, new.wait.task(new.key, job), output).await
}

pub(super) async fn import(
    client: &Client,
    new: NewKey,
    path: &Path,
    output: Output,
) -> Result<()> {
    let file = read_small(path, "private key")?.into();
    let job = Job::Import { scheme: new.scheme, shape: new.shape.into(), file };
    change(client, new.wait.task(new.key, job), output).await?;
    note(format!(
        "{path:?} still holds the whole key. Check the public key, then destroy every copy."
    ));
    Ok(())
}

/// Runs a task that leaves new shares.
pub(super) async fn change(client: &Client, task: Task, output: Output) -> Result<()> {
    let report = follow(client, task).await?;
    let Report { key, holders, left_out, .. } = &report;
    let mut lines = vec![
        ("scheme", key.scheme.clone()),
        ("fingerprint", format!("{:.ID_DIGITS$}", key.fingerprint())),
        ("holders", format!("any {} of {}", key.committee.threshold(), holders.join(", "))),
        ("epoch", key.epoch.to_string()),
    ];
    if !left_out.is_empty() {
        lines
            .push(("took no part", format!("{}; erase any old shares there", left_out.join(", "))));
    }
    let text = format!("{} has new shares. Back up every holder.\n{}", key.name, labelled(&lines));
    let mut json = describe(&report);
    json["left_out"] = json!(left_out);
    output.show(json, text)
}

pub(super) async fn sign(client: &Client, arguments: Sign, output: Output) -> Result<()> {
    let Sign { file, key, context, out, wait } = arguments;
    // Names under /dev mean other files to the node.
    let real = fs::canonicalize(&file).ok().filter(|real| real.is_file() && file != Path::new("-"));
    let beside = real.as_ref().filter(|_| !file.starts_with("/dev")).map(|_| {
        let mut name = file.clone().into_os_string();
        name.push(".sig");
        PathBuf::from(name)
    });
    let out = out.or(beside);
    let is_same = real.is_some() && real == out.as_ref().and_then(|out| fs::canonicalize(out).ok());
    ensure!(!is_same, "the signature would replace {file:?} itself");
    let destination = out.as_deref().map(Destination::replacing).transpose()?;

    let (body, _spooled) = read(&file, real).with_context(|| format!("cannot read {file:?}"))?;
    let job = Job::Sign { context: context.bytes()?.into(), body };
    let report = follow(client, wait.task(key, job)).await?;
    let signature = report.signature.as_deref().context("the node gave no signature")?;

    let mut json = describe(&report);
    json["signature"] = hex::encode(signature).into();
    let (Some(destination), Some(out)) = (destination, out) else {
        return output.show(json, hex::encode(signature));
    };
    let kept = || format!("the signature is {}", hex::encode(signature));
    destination.write(signature).with_context(kept)?;
    json["out"] = out.to_string_lossy().into();
    output.show(json, format!("Signed by {}. Wrote {out:?}.", report.parties.join(", ")))
}

/// The node reads a long message more than once, so a long pipe goes into a file first.
fn read(file: &Path, real: Option<PathBuf>) -> io::Result<(Body, Option<NamedTempFile>)> {
    let mut source: Box<dyn Read> =
        if file == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    let mut head = Vec::new();
    source.by_ref().take(HEAD_BYTES as u64 + 1).read_to_end(&mut head)?;
    if head.len() <= HEAD_BYTES {
        return Ok((Body::Bytes(head.into()), None));
    }
    if let Some(real) = real.filter(|real| real.to_str().is_some()) {
        return Ok((Body::File(real), None));
    }
    let mut spool = NamedTempFile::new()?;
    io::copy(&mut head.chain(source), &mut spool)?;
    Ok((Body::File(spool.path().into()), Some(spool)))
}

fn describe(report: &Report) -> Value {
    let mut json = inspect::describe(&report.key);
    json["holders"] = json!(report.holders);
    json["parties"] = json!(report.parties);
    json
}
