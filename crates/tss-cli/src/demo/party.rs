//! One process of the demo.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
    process::{self, ExitCode},
    sync::Arc,
    thread,
};

use anyhow::{Context, Result};
use cpu_time::ProcessTime;
use tokio::{net::TcpListener, sync::mpsc};
use tss::{
    Identity, MemoryStore, Party, Progress, PublicIdentity, Roster, Seat, Session,
    scheme::{Key, Message, Scheme},
    system_rng,
    transport::{Addresses, Limits, Mesh, public_identity},
};

use super::control::{Answer, Failure, Machine, Order, Report};
use crate::files;

pub(crate) fn run() -> Result<ExitCode> {
    let (orders, mut queue) = mpsc::unbounded_channel();
    // Our input closes when the demo ends, however it ends. A thread sees that even while we compute.
    thread::spawn(move || {
        let mut lines = io::stdin().lines().map_while(Result::ok);
        lines.try_for_each(|line| orders.send(line)).ok();
        process::exit(0)
    });

    super::runtime()?.block_on(async {
        let mut state = State::default();
        while let Some(line) = queue.recv().await {
            let (start, before) = (ProcessTime::now(), state.sent());
            let answer: Answer = match state.obey(serde_json::from_str(&line)?).await {
                Ok(report) => {
                    let (messages, bytes) = (state.sent().0 - before.0, state.sent().1 - before.1);
                    Ok(Report { cpu: start.elapsed(), messages, bytes, ..report })
                }
                Err(error) => {
                    let is_second_hand =
                        matches!(error.downcast_ref(), Some(tss::Error::Aborted { .. }));
                    Err(Failure { reason: format!("{error:#}"), is_second_hand })
                }
            };
            writeln!(io::stdout(), "{}", serde_json::to_string(&answer)?)?;
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// Draws a line that the demo's next one overwrites.
fn show(Progress { task, done, expected }: Progress) {
    if io::stderr().is_terminal() {
        let line = format!("  {task}: {done} of about {expected}");
        io::stderr().write_all(format!("{line:<40}\r").as_bytes()).ok();
    }
}

/// Filled in as the orders come.
#[derive(Default)]
struct State {
    introduced: Option<(Identity, TcpListener)>,
    connected: Option<(&'static dyn Scheme, Seat, Mesh)>,
    store: Arc<MemoryStore>,
    key: Option<Box<dyn Key>>,
    approved: Option<Message>,
}

const TOO_SOON: &str = "an order came too soon";

impl State {
    async fn obey(&mut self, order: Order) -> Result<Report> {
        let session = |id| Session::new(id, &mut system_rng()).on_progress(show);
        let mut report = Report::default();
        match order {
            Order::Introduce => {
                let identity = Identity::random(&mut system_rng());
                let listener =
                    TcpListener::bind("127.0.0.1:0").await.context("cannot listen on loopback")?;
                let public = public_identity(&identity).as_bytes().to_vec();
                report.machine =
                    Some(Machine { address: listener.local_addr()?.to_string(), identity: public });
                self.introduced = Some((identity, listener));
            }
            Order::Connect { scheme, id, helpers, machines } => {
                let (identity, listener) = self.introduced.take().context(TOO_SOON)?;
                let (mut roster, mut addresses) = (
                    Roster { helpers, trusts_unattested: true, ..Roster::default() },
                    Addresses::new(),
                );
                for (id, machine) in machines {
                    roster.identities.insert(id, PublicIdentity::from_bytes(&machine.identity)?);
                    addresses.insert(id, machine.address);
                }
                // All parties share this machine's cores, so a step of a large group takes long.
                let limits = Limits::default();
                let timeout = limits.timeout * (1 + addresses.len() as u32 / 16);
                let seat = Seat { id, identity, roster: Arc::new(roster) };
                let mesh = Mesh::start(&seat, listener, &addresses, Limits { timeout, ..limits })?;
                self.connected = Some((tss::find_scheme(&scheme)?, seat, mesh));
            }
            Order::Keygen(id, committee) => {
                let (scheme, seat, _) = self.connected.as_ref().context(TOO_SOON)?;
                let key = self.run(scheme.keygen(session(id), seat, &committee)?).await?;
                report.output = self.key.insert(key).public_key().to_bytes();
            }
            Order::Presign(id, holders, signers, count) => {
                self.run(self.key()?.reserve(session(id), &holders, &signers, count)?).await?
            }
            Order::Read { file, context } => {
                let key = self.key()?.public_key();
                // This blocks only the main thread: the links run on the runtime's worker.
                self.approved = Some(files::read_message(Path::new(&file), key, &context)?);
            }
            Order::Sign(id, signers) => {
                let message = self.approved.take().context(TOO_SOON)?;
                report.output =
                    self.run(self.key()?.sign(session(id), &signers, &message)?).await?;
            }
        }
        Ok(report)
    }

    async fn run<T: Send + 'static>(&self, party: Party<T>) -> Result<T> {
        let (.., mesh) = self.connected.as_ref().context(TOO_SOON)?;
        Ok(mesh.run(party, self.store.clone()).await?)
    }

    fn key(&self) -> Result<&dyn Key> {
        self.key.as_deref().context(TOO_SOON)
    }

    fn sent(&self) -> (u64, u64) {
        self.connected.as_ref().map_or((0, 0), |(.., mesh)| mesh.sent())
    }
}
