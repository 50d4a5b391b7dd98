//! The `tss` program.

mod arguments;
mod bench;
mod demo;
mod files;
#[cfg(unix)]
mod service;
mod units;
mod verify;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{CommandFactory, Parser};

use crate::arguments::Command;

/// With glibc's, a busy node spends a tenth of its time allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Threshold signatures: no single machine stores the key, and the signatures are ordinary ones
#[derive(Parser)]
#[command(name = "tss", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
    /// The directory with this machine's store and roster [default: ~/.tss]
    #[arg(long, value_name = "DIR", env = "TSS_DIR", global = true, display_order = 100)]
    dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

fn main() -> ExitCode {
    let Program { command, dir, json } = Program::parse();
    let result = match command {
        #[cfg(unix)]
        Command::Service(command) => service::run(command, dir, json),
        Command::Completions { shell } => completions(shell),
        Command::Demo(_) if json => Err(anyhow::anyhow!("the demo prints no JSON")),
        Command::Demo(arguments) => demo::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments, json),
        Command::Bench(arguments) => bench::run(&arguments, json),
        Command::DemoParty => demo::party::run(),
    };
    result.unwrap_or_else(|error| {
        // With no standard error there is nowhere left to complain.
        writeln!(io::stderr(), "error: {error:#}").ok();
        ExitCode::from(2)
    })
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Program::command(), "tss", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
