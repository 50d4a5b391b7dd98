//! `cert`.

use anyhow::{Context, Result};
use serde_json::json;
use tss::{
    cert::{Draft, describe},
    node::{Body, Client, Job},
};

use super::{
    arguments::Cert,
    output::{Output, follow, labelled, note},
};
use crate::files::{Destination, read_small};

pub(super) async fn run(client: &Client, command: Cert, output: Output) -> Result<()> {
    let (Cert::Ca { issue, .. } | Cert::Sign { issue, .. }) = &command;
    let destination = issue.out.as_deref().map(Destination::new).transpose()?;
    let info = client.key(&issue.key).await?;
    let (key, rng) =
        (tss::find_scheme(&info.scheme)?.public_key(&info.public_key)?, &mut tss::system_rng());
    let draft = match &command {
        Cert::Ca { subject, days, .. } => Draft::authority(&*key, subject, *days, rng)?,
        Cert::Sign { request, ca, profile, days, .. } => {
            let (ca, request) =
                (read_small(ca, "CA certificate")?, read_small(request, "request")?);
            Draft::from_request(&*key, &ca, &request, (*profile).into(), *days, rng)?
        }
    };
    let lines = describe(draft.to_be_signed()).unwrap_or_default();
    note(format!("Asking for this certificate:\n{}", labelled(&lines)));

    let job =
        Job::Sign { context: Default::default(), body: Body::Bytes(draft.to_be_signed().into()) };
    let report = follow(client, issue.wait.task(info.name, job)).await?;
    let pem = draft.finish(&*key, &report.signature.context("the node gave no signature")?)?;
    let json = json!({ "pem": pem, "fields": lines, "parties": report.parties });
    let Some((destination, out)) = destination.zip(issue.out.as_ref()) else {
        return output.show(json, pem);
    };
    destination.write(pem.as_bytes()).inspect_err(|_| note(&pem))?;
    output.show(json, format!("Signed by {}. Wrote {out:?}.", report.parties.join(", ")))
}
