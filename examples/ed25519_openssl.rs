//! Three of five holders make an Ed25519 signature, and the `openssl` program verifies it.

use std::{fs, process::Command};

use anyhow::{Context, Result, ensure};
use tss::{Committee, Parties, sim::Cluster};

fn main() -> Result<()> {
    let committee = Committee::new(3, Parties::first(5)?)?;
    let mut cluster = Cluster::generate(tss::find_scheme("frost-ed25519")?, &committee, 1)?;
    let text = b"release 1.0 is approved";
    let message = cluster.public_key().message(b"", text)?;
    let signature = cluster.sign(&Parties::numbered([1, 3, 5])?, &message)?;

    let directory = tempfile::tempdir()?;
    let pem = cluster.public_key().to_pem().context("Ed25519 has SPKI")?;
    for (name, bytes) in [("public.pem", pem.as_bytes()), ("text", text), ("signature", &signature)]
    {
        fs::write(directory.path().join(name), bytes)?;
    }
    let arguments = "pkeyutl -verify -pubin -inkey public.pem -rawin -in text -sigfile signature";
    println!("{pem}\n$ openssl {arguments}");
    let status =
        Command::new("openssl").args(arguments.split(' ')).current_dir(&directory).status();
    ensure!(status.context("cannot run openssl")?.success(), "OpenSSL 3 or later must accept it");
    Ok(())
}
