//! The demo's processes.

use std::{env, process::Stdio};

use anyhow::{Context, Result, anyhow};
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdin, ChildStdout, Command},
};
use tss::{ByParty, Parties, PartyId};

use super::control::{Answer, Failure, Order, Report};

#[derive(Default)]
pub(super) struct Fleet(ByParty<Process>);

struct Process {
    name: String,
    child: Child,
    orders: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Fleet {
    pub(super) fn start(&mut self, id: PartyId, name: String) -> Result<()> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("demo-party").stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        let orders = child.stdin.take().expect("it is piped");
        let answers = BufReader::new(child.stdout.take().expect("it is piped")).lines();
        self.0.insert(id, Process { name, child, orders, answers });
        Ok(())
    }

    pub(super) fn name(&self, id: PartyId) -> &str {
        &self.0[&id].name
    }

    pub(super) fn pid(&self, id: PartyId) -> u32 {
        self.0[&id].child.id().unwrap_or_default()
    }

    /// Gives each of `parties` its order, and waits for all of them or for the first failure.
    pub(super) async fn order(
        &mut self,
        parties: &Parties,
        order: impl Fn(PartyId) -> Order,
    ) -> Result<ByParty<Report>> {
        let chosen = self.0.iter_mut().filter(|(id, _)| parties.contains(**id));
        let mut answers: FuturesUnordered<_> = chosen
            .map(|(&id, process)| {
                let order = order(id);
                async move { (id, process.ask(&order).await, &process.name) }
            })
            .collect();
        let (mut reports, mut hearsay) = (ByParty::new(), None);
        while let Some((id, answer, name)) = answers.next().await {
            match answer? {
                Ok(report) => drop(reports.insert(id, report)),
                Err(Failure { reason, is_second_hand: true }) => {
                    hearsay = Some(anyhow!("{name}: {reason}"))
                }
                Err(Failure { reason, .. }) => return Err(anyhow!("{name}: {reason}")),
            }
        }
        hearsay.map_or(Ok(reports), Err)
    }

    /// Ends every process, and waits until it is gone.
    pub(super) async fn stop(mut self) {
        for process in self.0.values_mut() {
            // It fails only if the process has gone already.
            process.child.kill().await.ok();
        }
    }
}

impl Process {
    async fn ask(&mut self, order: &Order) -> Result<Answer> {
        let order = serde_json::to_string(order)? + "\n";
        let answer = async {
            self.orders.write_all(order.as_bytes()).await?;
            self.answers.next_line().await
        };
        match answer.await {
            Ok(Some(line)) => Ok(serde_json::from_str(&line)?),
            _ => Err(anyhow!("{} died ({})", self.name, self.child.wait().await?)),
        }
    }
}
