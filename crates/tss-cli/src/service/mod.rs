//! The commands of the signing service.

mod approve;
pub(crate) mod arguments;
mod cert;
mod inspect;
mod machine;
mod node;
mod output;
mod tasks;
mod unlock;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context as _, Result};
use serde_json::json;
use tss::node::{Client, Failure, Home, Kind};

use self::{arguments::Command, output::Output};

pub(crate) fn run(command: Command, dir: Option<PathBuf>, json: bool) -> Result<ExitCode> {
    let output = Output { json };
    let home = dir.or_else(|| Some(std::env::home_dir()?.join(".tss")));
    let home = Home(home.context("there is no home directory, so give --dir")?);
    // Shares and passphrases must not end up in a core file.
    nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_CORE, 0, 0)?;

    let result = match command {
        Command::Node(arguments) => node::run(&home, &arguments, output),
        command => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(obey(command, &home, output))
        }
    };
    let Err(error) = result else { return Ok(ExitCode::SUCCESS) };
    let kind = match (error.downcast_ref::<Failure>(), error.downcast_ref::<tss::Error>()) {
        (Some(failure), _) => failure.kind,
        (_, Some(error)) => Failure::from(error.clone()).kind,
        _ => Kind::Usage,
    };
    if json {
        output.show(json!({ "error": kind, "message": format!("{error:#}") }), "").ok();
    }
    output::note(format!("error: {error:#}"));
    if kind == Kind::Retired {
        output::note("Find out why it was retired. Then `tss refresh --revive` brings it back.");
    }
    Ok(ExitCode::from(match kind {
        Kind::Usage => 2,
        Kind::Denied => 3,
        Kind::Unavailable => 4,
        Kind::Fault | Kind::Retired => 5,
        Kind::Storage => 6,
        Kind::NoNode => 7,
    }))
}

async fn obey(command: Command, home: &Home, output: Output) -> Result<()> {
    let client = || Client::connect(home);
    match command {
        Command::Init(arguments) => machine::init(home, arguments, output),
        Command::Backup { file, unlock } => machine::backup(home, &file, &unlock, output).await,
        Command::Restore { file, unlock } => machine::restore(home, &file, &unlock, output),
        Command::Erase { key, fingerprint } => {
            client()?.erase(&key, &fingerprint).await?;
            output.show(json!({ "erased": key }), format!("Erased this machine's share of {key}."))
        }
        Command::Keygen(arguments) => tasks::keygen(&client()?, arguments, output).await,
        Command::Import { new, file } => tasks::import(&client()?, new, &file, output).await,
        Command::Sign(arguments) => tasks::sign(&client()?, arguments, output).await,
        Command::Refresh { key, revive, wait } => {
            tasks::change(&client()?, wait.task(key, tss::node::Job::Refresh { revive }), output)
                .await
        }
        Command::Reshare { key, shape, wait } => {
            let task = wait.task(key, tss::node::Job::Reshare(shape.into()));
            tasks::change(&client()?, task, output).await
        }
        Command::Cert(command) => cert::run(&client()?, command, output).await,
        Command::Pending => approve::list(&client()?, output).await,
        Command::Approve { id, yes } => approve::approve(&client()?, id, yes, output).await,
        Command::Deny { id } => approve::deny(&client()?, &id, output).await,
        Command::Keys => inspect::keys(&client()?, output).await,
        Command::PublicKey { key, raw, out } => {
            inspect::public_key(&client()?, &key, raw, out.as_deref(), output).await
        }
        Command::Status => inspect::status(&client()?, output).await,
        Command::Audit { from } => inspect::audit(&client()?, from, output).await,
        Command::Node(_) => unreachable!("it has a runtime of its own"),
    }
}
