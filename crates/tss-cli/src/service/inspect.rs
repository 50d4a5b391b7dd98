//! `keys`, `public-key`, `status` and `audit`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use tss::node::{AuditEntry, Client, ID_DIGITS, KeyInfo, Listed, Name};

use super::output::{Output, table};
use crate::files::Destination;

pub(super) async fn keys(client: &Client, output: Output) -> Result<()> {
    let keys = client.keys().await?;
    let json = keys.iter().map(|key| {
        json!({
            "key": key.name,
            "scheme": key.scheme,
            "fingerprint": key.fingerprint.to_string(),
            "threshold": key.threshold,
            "holders": key.holders,
            "epoch": key.epoch,
            "shares": key.shares,
            "confirmed": key.is_confirmed,
            "retired": key.is_retired,
        })
    });
    let row = |key: &Listed| {
        let share = match (key.is_confirmed, key.shares) {
            _ if key.is_retired => "retired",
            (false, _) => "unconfirmed",
            (_, 0) => "none",
            (_, 1) => "held",
            _ => "refresh due",
        };
        [
            key.name.to_string(),
            key.scheme.clone(),
            format!("{:.ID_DIGITS$}", key.fingerprint),
            key.epoch.to_string(),
            share.into(),
            format!("{} of {}", key.threshold, key.holders.join(", ")),
        ]
    };
    let head = ["KEY", "SCHEME", "FINGERPRINT", "EPOCH", "SHARE", "HOLDERS"];
    output.show(json.collect(), table(head, keys.iter().map(row).collect()))
}

pub(super) fn describe(key: &KeyInfo) -> Value {
    json!({
        "key": key.name,
        "scheme": key.scheme,
        "fingerprint": key.fingerprint().to_string(),
        "public_key": hex::encode(&key.public_key),
        "threshold": key.committee.threshold(),
        "epoch": key.epoch,
    })
}

pub(super) async fn public_key(
    client: &Client,
    name: &Name,
    raw: bool,
    out: Option<&Path>,
    output: Output,
) -> Result<()> {
    let key = client.key(name).await?;
    let pem = tss::find_scheme(&key.scheme)?.public_key(&key.public_key)?.to_pem();
    let mut json = describe(&key);
    json["pem"] = json!(pem);
    let pem = pem.filter(|_| !raw);
    let Some(out) = out else {
        return output.show(json, pem.unwrap_or_else(|| hex::encode(&key.public_key)));
    };
    Destination::replacing(out)?
        .write(pem.as_ref().map_or(&key.public_key, |pem| pem.as_bytes()))?;
    output.show(json, format!("Wrote {out:?}."))
}

pub(super) async fn status(client: &Client, output: Output) -> Result<()> {
    let status = client.status().await?;
    let machines = status.machines.iter().map(|(name, role, trouble)| {
        json!({ "name": name, "role": role, "up": trouble.is_none(), "trouble": trouble })
    });
    let json = json!({
        "name": status.name,
        "roster": status.roster.to_string(),
        "machines": Value::from_iter(machines),
        "broker": status.broker.as_ref().map(|(name, up)| json!({ "name": name, "up": up })),
        "sessions": status.sessions,
        "pending": status.pending,
    });
    let mut text = format!(
        "This is {}, with roster {:.ID_DIGITS$}.\nSessions running: {}. Requests to decide: {}.\n",
        status.name, status.roster, status.sessions, status.pending
    );
    if let Some((name, is_up)) = &status.broker {
        text += &format!(
            "The broker is {}. Our name there is {name}.\n",
            if *is_up { "up" } else { "down" }
        );
    }
    let rows = status.machines.into_iter().map(|(name, role, trouble)| {
        [name, role, trouble.map_or("up".into(), |trouble| format!("down: {trouble}"))]
    });
    output.show(json, text + "\n" + &table(["MACHINE", "ROLE", "STATE"], rows.collect()))
}

pub(super) async fn audit(client: &Client, mut first: u64, output: Output) -> Result<()> {
    loop {
        let page = client.audit(first, 4096).await?;
        let Some(&(last, _)) = page.last() else { return Ok(()) };
        page.into_iter().try_for_each(|(number, entry)| show_entry(number, entry, output))?;
        first = last + 1;
    }
}

fn show_entry(number: u64, entry: AuditEntry, output: Output) -> Result<()> {
    let AuditEntry { time, event, request, requester, action, key, fingerprint, message, note } =
        entry;
    let time = humantime::format_rfc3339_millis(time).to_string();
    let message = message.map(|(len, sha256)| (len, hex::encode(sha256)));
    let what = message.as_ref().map(|(len, sha256)| format!(" {len} bytes, SHA-256 {sha256}"));
    let text = format!(
        "{number} {time} {:8} {action} {key:?} for {requester:?}{} {note}",
        event.name(),
        what.unwrap_or_default(),
        key = key.as_str(),
    );
    let (bytes, sha256) = message.unzip();
    let json = json!({
        "number": number,
        "time": time,
        "event": event,
        "request": request.to_string(),
        "requester": requester,
        "action": action,
        "key": key,
        "fingerprint": fingerprint.map(|digest| digest.to_string()),
        "bytes": bytes,
        "sha256": sha256,
        "note": note,
    });
    output.show(json, text)
}
