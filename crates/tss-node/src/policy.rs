//! What a node approves without asking its operator.

use std::{io, process::Stdio, str::FromStr, time::Duration};

use serde::Deserialize;
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use crate::{
    Failure, Name, Result, Roster, Summary,
    failure::require,
    request::{Action, Request},
    text::{fold, from_toml, list},
};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);

/// Rules, of which the first that matches a request decides. It parses from TOML.
///
/// The default has none, and so leaves everything to the operator.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    #[serde(default, rename = "allow")]
    rules: Vec<Rule>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    requesters: Vec<String>,
    #[serde(default = "only_signing")]
    actions: Vec<String>,
    keys: Vec<String>,
    pub(crate) command: Option<Vec<String>>,
}

fn only_signing() -> Vec<String> {
    vec!["sign".into()]
}

impl FromStr for Policy {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let mut policy: Self = from_toml(text)?;
        for Rule { requesters, actions, keys, command } in &mut policy.rules {
            let words = requesters.iter_mut().chain(&mut *actions).chain(&mut *keys);
            words.for_each(|word| *word = fold(word));
            for action in actions {
                require(Action::NAMES.contains(&&**action), || {
                    format!("a policy can allow {}, and not {action:?}", list(Action::NAMES))
                })?;
            }
            for pattern in keys.iter().filter(|&pattern| pattern != "*") {
                pattern.trim_suffix('*').parse::<Name>()?;
            }
            require(
                command.as_ref().is_none_or(|words| !words.is_empty()),
                || "a command is empty",
            )?;
        }
        Ok(policy)
    }
}

impl Policy {
    /// Refuses a misspelt requester, and one that has left the roster.
    pub(crate) fn check(&self, roster: &Roster) -> Result<()> {
        let requesters = self.rules.iter().flat_map(|rule| &rule.requesters);
        let mut named = requesters.filter(|&name| name != "*");
        let checked = named.try_for_each(|name| roster.named(&name.parse()?).map(drop));
        checked.map_err(|failure| failure.within("in the policy"))
    }

    pub(crate) fn rule_for(&self, requester: &Name, request: &Request) -> Option<&Rule> {
        let (requester, key) = (requester.folded(), request.name.folded());
        let covers = |pattern: &String| match pattern.strip_suffix('*') {
            Some(start) => key.starts_with(start),
            None => *pattern == key,
        };
        self.rules.iter().find(|rule| {
            rule.requesters.iter().any(|name| name == "*" || *name == requester)
                && rule.actions.iter().any(|action| action == request.action.name())
                && rule.keys.iter().any(covers)
        })
    }
}

/// Gives a command the request as JSON. It exits 0 to approve and 1 to deny; all else is no verdict.
pub(crate) async fn consult(words: &[String], summary: &Summary) -> Option<bool> {
    let run = async {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::null()).kill_on_drop(true);
        let mut child = command.spawn()?;
        if let Some(mut input) = child.stdin.take() {
            // A command need not read.
            input.write_all(format!("{}\n", summary.to_json()).as_bytes()).await.ok();
        }
        child.wait().await
    };
    let status: io::Result<_> =
        timeout(COMMAND_TIMEOUT, run).await.unwrap_or_else(|late| Err(late.into()));
    match status.map(|status| status.code()) {
        Ok(Some(code @ (0 | 1))) => return Some(code == 0),
        Ok(code) => tracing::info!(code, "the policy's command left a request to the operator"),
        Err(error) => tracing::error!(%error, "the policy's command failed"),
    }
    None
}
