//! The `tss` program.

mod arguments;
mod bench;
mod demo;
mod files;
mod units;
mod verify;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;

use crate::arguments::Command;

/// Threshold signatures: no single machine stores the key, and the signatures are ordinary ones
#[derive(Parser)]
#[command(name = "tss", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let result = match Program::parse().command {
        Command::Demo(arguments) => demo::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::DemoParty => demo::party::run(),
    };
    result.unwrap_or_else(|error| {
        // With no standard error there is nowhere left to complain.
        writeln!(io::stderr(), "error: {error:#}").ok();
        ExitCode::from(2)
    })
}
