//! `pending`, `approve` and `deny`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use tss::node::{Client, ID_DIGITS, Pending};

use super::output::{Output, labelled, note};

pub(super) async fn list(client: &Client, output: Output) -> Result<()> {
    let all = client.pending().await?;
    let text = Vec::from_iter(all.iter().map(to_text)).join("\n");
    let text = if all.is_empty() { "No request is pending." } else { &text };
    output.show(all.iter().map(to_json).collect(), text)
}

pub(super) async fn approve(
    client: &Client,
    id: Option<String>,
    yes: bool,
    output: Output,
) -> Result<()> {
    let can_ask = io::stdin().is_terminal() && !yes;
    let requests = match &id {
        Some(id) => {
            // Nobody sees the request before it is approved, so no other may pass for it.
            let is_long = can_ask || id.trim().len() >= ID_DIGITS;
            ensure!(is_long, "give all {ID_DIGITS} digits of the id, as `tss pending` shows it");
            vec![find(client, id).await?]
        }
        None if can_ask => {
            client.pending().await?.into_iter().filter(|it| !it.is_approved).collect()
        }
        None => bail!("there is no terminal to ask on, so give an id from `tss pending`"),
    };
    if requests.is_empty() {
        note("No request waits for a decision.");
    }
    for pending in requests {
        note(to_text(&pending));
        match if can_ask { ask()? } else { Some(true) } {
            Some(approve) => decide(client, &pending, approve, output).await?,
            None => note("Left it pending.\n"),
        }
    }
    Ok(())
}

pub(super) async fn deny(client: &Client, id: &str, output: Output) -> Result<()> {
    decide(client, &find(client, id).await?, false, output).await
}

async fn decide(client: &Client, pending: &Pending, approve: bool, output: Output) -> Result<()> {
    let (id, verb) = (pending.summary.id, if approve { "Approved" } else { "Denied" });
    client.decide(id, approve).await?;
    output.show(
        json!({ "id": id.to_string(), "approved": approve }),
        format!("{verb} {id:.ID_DIGITS$}."),
    )
}

async fn find(client: &Client, id: &str) -> Result<Pending> {
    let (digits, mut all) = (id.trim().to_ascii_lowercase(), client.pending().await?);
    all.retain(|pending| !digits.is_empty() && pending.summary.id.to_string().starts_with(&digits));
    ensure!(all.len() < 2, "more than one request starts with {id:?}");
    all.pop()
        .ok_or_else(|| anyhow::anyhow!("no request {id:?} is pending; `tss pending` lists them"))
}

fn ask() -> Result<Option<bool>> {
    write!(io::stderr(), "Type `approve` or `deny`, or press Enter to leave it: ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(match &*answer.trim().to_lowercase() {
        "approve" | "yes" | "y" => Some(true),
        "deny" | "no" | "n" => Some(false),
        _ => None,
    })
}

fn to_text(Pending { summary, since, is_approved }: &Pending) -> String {
    let since = humantime::format_rfc3339_seconds(*since);
    let state = if *is_approved { "approved and not used yet" } else { "undecided" };
    let head = [
        ("asked by", format!("{}, at {since}", summary.requester)),
        ("action", summary.action.clone()),
    ];
    let lines = labelled(&[head.into(), summary.lines()].concat());
    format!("Request {:.ID_DIGITS$}, {state}\n{lines}", summary.id)
}

fn to_json(pending: &Pending) -> Value {
    let mut json = pending.summary.to_json();
    json["since"] = humantime::format_rfc3339_seconds(pending.since).to_string().into();
    json["approved"] = pending.is_approved.into();
    json
}
