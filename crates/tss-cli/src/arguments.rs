//! The command line.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use tss::{Committee, Parties, scheme::Scheme};

#[derive(Subcommand)]
pub(crate) enum Command {
    #[cfg(unix)]
    #[command(flatten)]
    Service(crate::service::arguments::Command),
    /// Start every party as its own process, make a key, sign FILE and verify
    Demo(Demo),
    /// Check a signature: exit 0 if it is valid, 1 if it is not, and 2 if that cannot be told
    Verify(Verify),
    /// Measure CPU time per role, rounds and bytes for each phase, in memory
    Bench(Bench),
    /// Print a script that completes these commands in your shell
    Completions { shell: clap_complete::Shell },
    /// One process of the demo
    #[command(hide = true)]
    DemoParty,
}

#[derive(Args)]
pub(crate) struct Demo {
    /// The file to sign
    pub(crate) file: PathBuf,
    /// The scheme, such as ml-dsa-87-tee or frost-ed25519
    #[arg(long, value_name = "S", default_value = "ml-dsa-65-tee")]
    pub(crate) scheme: String,
    #[command(flatten)]
    pub(crate) shape: Shape,
    #[command(flatten)]
    pub(crate) context: Context,
    /// Where to write signature.bin, public.bin and public.pem
    #[arg(long, value_name = "DIR", default_value = "demo-out")]
    pub(crate) out: PathBuf,
}

#[derive(Args)]
pub(crate) struct Verify {
    /// The file that was signed
    pub(crate) file: PathBuf,
    /// The scheme, such as ml-dsa-65-tee
    #[arg(long, value_name = "S")]
    pub(crate) scheme: String,
    /// The public key: raw, or SPKI as PEM or DER
    #[arg(long, value_name = "PUBLIC")]
    pub(crate) key: PathBuf,
    /// The raw signature
    #[arg(long, value_name = "SIGNATURE")]
    pub(crate) signature: PathBuf,
    #[command(flatten)]
    pub(crate) context: Context,
}

#[derive(Args)]
pub(crate) struct Bench {
    /// The scheme, such as ml-dsa-65-tee
    #[arg(long, value_name = "S")]
    pub(crate) scheme: String,
    #[command(flatten)]
    pub(crate) shape: Shape,
}

#[derive(Args)]
pub(crate) struct Shape {
    /// How many signers are needed [default: 3, or 2 of two parties]
    #[arg(long, value_name = "T")]
    threshold: Option<usize>,
    /// How many hold a share [default: 5, or 2 in a two-party scheme]
    #[arg(long, value_name = "N")]
    parties: Option<usize>,
}

impl Shape {
    pub(crate) fn committee(&self, scheme: &dyn Scheme) -> tss::Result<Committee> {
        let (threshold, parties) = scheme.default_shape();
        let parties = self.parties.unwrap_or(parties);
        let threshold = self.threshold.unwrap_or(parties.clamp(2, threshold));
        let committee = Committee::new(threshold, Parties::first(parties)?)?;
        scheme.check_committee(&committee)?;
        Ok(committee)
    }
}

#[derive(Args)]
pub(crate) struct Context {
    /// ML-DSA's context string, in hexadecimal [default: empty]
    #[arg(long, value_name = "HEX")]
    context: Option<String>,
}

impl Context {
    pub(crate) fn bytes(&self) -> anyhow::Result<Vec<u8>> {
        let text = self.context.as_deref().unwrap_or_default().trim().to_ascii_lowercase();
        hex::decode(text.trim_prefix("0x"))
            .map_err(|error| anyhow::anyhow!("the context is not hexadecimal: {error}"))
    }
}
