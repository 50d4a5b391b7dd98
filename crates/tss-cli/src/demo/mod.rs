//! `tss demo`: every party is a process of its own, and they talk over TLS on loopback.

mod control;
mod fleet;
mod outside;
pub(crate) mod party;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
    sync::Arc,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use tokio::{runtime::Runtime, task::spawn_blocking};
use tss::{
    ByParty, Committee, Parties, PartyId, SessionId,
    scheme::{Operation, PublicKey, Scheme},
    system_rng,
};

use self::{
    control::{Order, Report},
    fleet::Fleet,
};
use crate::{arguments::Demo, files, units};

/// Enough that the one signature all but never runs out.
const PRESIGNED: usize = 5;

/// The shell's code for death by Ctrl-C.
const INTERRUPTED: u8 = 130;

pub(crate) fn run(arguments: &Demo) -> Result<ExitCode> {
    let scheme = tss::find_scheme(&arguments.scheme)?;
    let (committee, context) = (arguments.shape.committee(scheme)?, arguments.context.bytes()?);
    scheme.check_context(&context)?;
    let (file, out) = (&arguments.file, &arguments.out);
    let unreadable = || format!("cannot read {file:?}");
    let metadata = fs::metadata(file).with_context(unreadable)?;
    ensure!(metadata.is_file(), "{file:?} is not a regular file, and each signer must read it");
    scheme.check_length(metadata.len())?;
    File::open(file).with_context(unreadable)?;
    let path = fs::canonicalize(file).with_context(unreadable)?;
    fs::create_dir_all(out).with_context(|| format!("cannot create the directory {out:?}"))?;
    let is_overwritten =
        |name: &&str| fs::canonicalize(out.join(name)).is_ok_and(|output| output == path);
    ensure!(
        !OUTPUTS.iter().any(is_overwritten),
        "the demo would overwrite {file:?}; choose another --out"
    );

    let runtime = runtime()?;
    let ended = runtime.block_on(async {
        let mut fleet = Fleet::default();
        let show = Show { arguments, scheme, committee, context, path, size: metadata.len() };
        let ended = tokio::select! {
            // Ctrl-C reaches the parties too, and their death is then no news.
            biased;
            _ = tokio::signal::ctrl_c() => Ok(ExitCode::from(INTERRUPTED)),
            shown = show.play(&mut fleet) => shown.map(|()| ExitCode::SUCCESS),
        };
        fleet.stop().await;
        ended
    });
    runtime.shutdown_background();
    ended
}

fn runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
}

const OUTPUTS: [&str; 3] = ["signature.bin", "public.bin", "public.pem"];

/// Prints a line. The files are the demo's result, so it goes on if nobody reads this.
macro_rules! say {
    ($($text:tt)*) => {{ writeln!(io::stdout(), $($text)*).ok(); }};
}

struct Show<'a> {
    arguments: &'a Demo,
    scheme: &'static dyn Scheme,
    committee: Committee,
    context: Vec<u8>,
    path: PathBuf,
    size: u64,
}

impl Show<'_> {
    async fn play(&self, fleet: &mut Fleet) -> Result<()> {
        let (holders, signers) = (self.committee.holders(), self.committee.first_quorum());
        let (threshold, count) = (signers.len(), holders.len());
        say!(
            "{}, {threshold} of {count}. SIMD: {}.",
            self.scheme.name(),
            tss::mldsa::instruction_set()
        );
        let helpers = self.start(fleet).await?;
        let (everyone, signing) = (holders.union(&helpers)?, signers.union(&helpers)?);
        let session = || SessionId::random(&mut system_rng());

        let id = session();
        let keygen = |_| Order::Keygen(id, self.committee.clone());
        let public =
            agreed(phase(fleet, "Connecting, and making a key", &everyone, keygen).await?)?;
        let key: Arc<dyn PublicKey> = self.scheme.public_key(&public)?.into();

        if self.scheme.supports(Operation::Presign) {
            let id = session();
            let title = "Preparing, before any message is known";
            let presigners = self.scheme.presigners(holders, &signers);
            let count = PRESIGNED.min(self.scheme.presign_batch());
            let presign = |_| Order::Presign(id, presigners.clone(), signers.clone(), count);
            phase(fleet, title, &presigners.union(&helpers)?, presign).await?;
        }
        let title = format!(
            "Reading {:?} ({}), each for itself",
            self.arguments.file,
            units::size(self.size)
        );
        let read =
            |_| Order::Read { file: self.path.clone().into(), context: self.context.clone() };
        phase(fleet, &title, &signing, read).await?;

        let (id, title) = (session(), format!("Signing with {threshold} of the {count} signers"));
        let signature =
            agreed(phase(fleet, &title, &signing, |_| Order::Sign(id, signers.clone())).await?)?;
        self.verify(&key, &signature).await?;
        self.write(&*key, &signature)
    }

    /// Starts and introduces the processes, and returns the helpers' ids.
    async fn start(&self, fleet: &mut Fleet) -> Result<Parties> {
        let (holders, roles) = (self.committee.holders(), self.scheme.helpers());
        let everyone = Parties::first(holders.len() + roles.len())?;
        let helpers = everyone.filter(|id| !holders.contains(id));
        let mut named = self.scheme.holder_roles().iter().map(|role| role.to_string());
        let signers = holders.iter().map(|id| (id, named.next().unwrap_or(format!("signer {id}"))));
        for (id, name) in
            signers.chain(helpers.iter().zip(roles.iter().map(|role| role.to_string())))
        {
            fleet.start(id, name)?;
        }

        say!(
            "\nStarting {} processes. Links are TLS 1.3 with X25519MLKEM768 and pinned keys.",
            everyone.len()
        );
        let mut machines = Vec::new();
        for (id, report) in fleet.order(&everyone, |_| Order::Introduce).await? {
            let machine = report.machine.context("a party did not introduce itself")?;
            say!("  {:<12} pid {:<8} {}", fleet.name(id), fleet.pid(id), machine.address);
            machines.push((id, machine));
        }
        if let Some(caveat) = self.scheme.caveat() {
            say!("{caveat}");
        }
        let scheme = self.scheme.name();
        let connect = |id| Order::Connect {
            scheme: scheme.into(),
            id,
            helpers: helpers.clone(),
            machines: machines.clone(),
        };
        fleet.order(&everyone, connect).await?;
        Ok(helpers)
    }

    async fn verify(&self, key: &Arc<dyn PublicKey>, signature: &[u8]) -> Result<()> {
        say!("\nVerifying the signature ({} bytes)", signature.len());
        let (reader, path, context) = (key.clone(), self.path.clone(), self.context.clone());
        let message =
            spawn_blocking(move || files::read_message(&path, &*reader, &context)).await??;
        ensure!(
            key.verify(&message, signature),
            "the signature is not valid: did the file change?"
        );
        say!("  tss accepts it");
        say!(
            "  {}",
            outside::verify(
                self.scheme.name(),
                &key.to_bytes(),
                &self.path,
                &self.context,
                signature
            )?
        );
        Ok(())
    }

    fn write(&self, key: &dyn PublicKey, signature: &[u8]) -> Result<()> {
        let (public, pem) = (key.to_bytes(), key.to_pem());
        let contents = [Some(signature), Some(&public), pem.as_ref().map(String::as_bytes)];
        let outputs: Vec<_> = OUTPUTS.into_iter().zip(contents).collect();
        files::write_all(&self.arguments.out, &outputs)?;
        let names: Vec<_> =
            outputs.iter().filter_map(|(name, bytes)| bytes.and(Some(*name))).collect();
        say!(
            "\nWrote {} in {:?}. The shares were in memory only.",
            names.join(", "),
            self.arguments.out
        );
        Ok(())
    }
}

/// Runs one phase, and shows what each party did in it.
async fn phase(
    fleet: &mut Fleet,
    title: &str,
    parties: &Parties,
    order: impl Fn(PartyId) -> Order,
) -> Result<ByParty<Report>> {
    say!("\n{title}");
    let start = Instant::now();
    let reports = fleet.order(parties, order).await?;
    let elapsed = start.elapsed();
    for (&id, Report { cpu, messages, bytes, .. }) in &reports {
        let sent = match messages {
            0 => String::new(),
            1 => format!(", sent {} in 1 message", units::size(*bytes)),
            _ => format!(", sent {} in {messages} messages", units::size(*bytes)),
        };
        say!("  {:<12} {:>8} of CPU{sent}", fleet.name(id), units::time(*cpu));
    }
    say!("  done in {}", units::time(elapsed));
    Ok(reports)
}

fn agreed(reports: ByParty<Report>) -> Result<Vec<u8>> {
    let mut outputs = reports.into_values().map(|report| report.output);
    let first = outputs.next().context("nobody took part")?;
    ensure!(outputs.all(|output| output == first), "the parties finished with different results");
    Ok(first)
}
