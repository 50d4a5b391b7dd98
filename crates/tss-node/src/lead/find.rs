//! Learning from the others which key a name means, and who holds a key now.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use tokio::time::{Instant, sleep};
use tss_core::{ByParty, Committee, Digest, Parties};

use super::remember;
use crate::{
    KeyInfo, Kind, Name, Node, Result,
    keys::Entry,
    wire::{Answer, Topic, Wire},
    within,
};

/// Links take a moment after a start.
const SEARCH: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(100);

/// Takes the word of a threshold of the key's own holders, and keeps to it from then on.
pub(crate) async fn find(node: &Arc<Node>, name: &Name) -> Result<KeyInfo> {
    let (topic, deadline) = (&Topic::Find(name.clone()), Instant::now() + SEARCH);
    loop {
        if let Some(key) = node.keys.confirmed(name)? {
            return Ok(key);
        }
        let asked = node.roster.machines().map(|machine| async move {
            (machine.id, within(2 * SEARCH, Wire::query(node, machine.id, topic)).await)
        });
        let (mut known, mut failures) = (ByParty::new(), ByParty::new());
        for (id, answer) in join_all(asked).await {
            match answer {
                Ok(Answer::Known(entries)) => drop(known.insert(id, entries.0)),
                Ok(_) => {}
                Err(failure) => drop(failures.insert(id, failure)),
            }
        }
        let is_last = failures.is_empty() || Instant::now() > deadline;
        match &vouched(name, &known)[..] {
            [] if !is_last => sleep(PAUSE).await,
            [] => {
                let reason =
                    format!("no key named {name} is known here, or to enough of its holders");
                return Err(match failures.pop_first() {
                    None => Kind::Usage.because(reason),
                    Some((id, failure)) => {
                        failure.within(format!("{reason}; {}", node.roster.name_of(id)))
                    }
                });
            }
            [.., oldest] => {
                let claimed = known.iter().filter(|(_, entries)| {
                    let is_rival = |it: &Entry| it.info.fingerprint() != oldest.fingerprint();
                    entries.iter().any(|entry| entry.is_confirmed && is_rival(entry))
                });
                let rivals = Parties::new(claimed.map(|(&id, _)| id))?;
                if !rivals.is_empty() {
                    let rivals = node.roster.list(&rivals);
                    let reason =
                        format!("{name} means different keys to its holders and to {rivals}");
                    return Err(Kind::Fault.because(reason));
                }
                remember(node, (*oldest).clone()).await?;
            }
        }
    }
}

/// The committees in which two or more of `machines` say that they have shares of `key`. Whoever
/// is asked next sees the request, so one machine's word is not enough.
pub(super) async fn locate(node: &Arc<Node>, key: Digest, machines: &Parties) -> Vec<Committee> {
    let asked = machines.iter().map(|id| async move {
        match within(SEARCH, Wire::query(node, id, &Topic::Locate(key))).await {
            Ok(Answer::Held(sharings)) => (id, sharings.0),
            _ => (id, Vec::new()),
        }
    });
    let held = ByParty::from_iter(join_all(asked).await);
    let shared = held.values().flatten().filter(|&sharing| {
        let has = |id| held.get(&id).is_some_and(|all| all.contains(sharing));
        sharing.committee.holders().filter(has).len() > 1
    });
    shared.map(|sharing| sharing.committee.clone()).collect()
}

/// The keys that one holder has confirmed and enough holders have, by falling epoch.
fn vouched<'a>(name: &Name, known: &'a ByParty<Vec<Entry>>) -> Vec<&'a KeyInfo> {
    let confirmed = known.values().filter_map(|all| all.iter().find(|entry| entry.is_confirmed));
    let mut keys: Vec<_> = confirmed.map(|entry| &entry.info).collect();
    keys.retain(|key| {
        let is_same = |KeyInfo { name, scheme, public_key, .. }: &KeyInfo| {
            (name, scheme, public_key) == (&key.name, &key.scheme, &key.public_key)
        };
        let has = |id| known.get(&id).is_some_and(|all| all.iter().any(|it| is_same(&it.info)));
        key.name == *name && key.committee.holders().filter(has).len() >= key.committee.threshold()
    });
    // One holder's word is not enough for an epoch, and too high a one would never be replaced.
    keys.sort_by_key(|key| std::cmp::Reverse(key.epoch));
    keys
}
