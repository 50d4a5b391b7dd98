//! Turning an operator's task into a request.

use std::sync::Arc;

use tokio::time::Instant;
use tss_core::{ByParty, Committee, Parties, Rng, rand_core::SeedableRng, scheme::Scheme};

use super::{Lead, find};
use crate::{
    HOLDER, Job, KeyInfo, Node, Observer, REQUEST_LIFETIME, Result, Shape, Task, blocking,
    failure::require,
    request::{Action, Request},
    serve::Case,
    system_rng,
};

impl<'a> Lead<'a> {
    pub(super) async fn draft(
        node: &'a Arc<Node>,
        Task { key: name, job, wait }: Task,
        observe: Observer<'a>,
    ) -> Result<Self> {
        let (served, key, committee) = match &job {
            Job::Keygen { scheme, shape } | Job::Import { scheme, shape, .. } => {
                let is_free = node.keys.confirmed(&name)?.is_none();
                require(is_free, || format!("there is a key named {name} already"))?;
                let served = node.schemes.get(scheme)?;
                (served.clone(), None, shape.committee(node, served.scheme(), None)?)
            }
            _ => {
                let key = node.unless_stopping(find(node, &name)).await?;
                (node.schemes.get(&key.scheme)?.clone(), Some(key.clone()), key.committee)
            }
        };
        let name = key.as_ref().map_or(name, |key| key.name.clone());
        let (scheme, mut fingerprint) =
            (served.scheme().name().to_owned(), key.as_ref().map(KeyInfo::fingerprint));
        let (mut shares, mut message) = (ByParty::new(), None);

        let action = match job {
            Job::Keygen { .. } => Action::Keygen(committee.clone()),
            Job::Import { file, .. } => {
                let (served, to) = (served.clone(), committee.clone());
                let split = blocking(move || {
                    let rng = &mut Rng::from_rng(&mut system_rng());
                    Ok(served.scheme().split(&file, &served.seat.roster, &to, rng)?)
                });
                let split = split.await?;
                let (name, scheme, committee) = (name.clone(), scheme.clone(), committee.clone());
                let public_key = split.public_key.into();
                let info = KeyInfo { name, scheme, public_key, committee, epoch: 0 };
                (fingerprint, shares) = (Some(info.fingerprint()), split.shares);
                Action::Import(info.committee)
            }
            Job::Sign { context, body } => {
                let body = message.insert(Arc::new(body));
                served.scheme().check_context(&context)?;
                Action::Sign { context, content: body.content(&served).await? }
            }
            Job::Refresh { revive } => Action::Refresh { revive },
            Job::Reshare(shape) => {
                Action::Reshare(shape.committee(node, served.scheme(), Some(&committee))?)
            }
        };
        let request = Request { name, scheme, key: fingerprint, action };
        Case::check_form(node, &served, &request)?;
        let deadline = Instant::now() + wait.min(REQUEST_LIFETIME);
        Ok(Self { node, served, request, committee, key, body: message, shares, deadline, observe })
    }
}

impl Shape {
    fn committee(
        &self,
        node: &Node,
        scheme: &dyn Scheme,
        now: Option<&Committee>,
    ) -> Result<Committee> {
        let named = self.holders.iter().map(|name| Ok(node.roster.named(name)?.id));
        let holders = match (named.collect::<Result<Vec<_>>>()?, now) {
            (named, _) if !named.is_empty() => Parties::new(named)?,
            (_, Some(now)) => now.holders().clone(),
            (_, None) => node.roster.with_role(HOLDER),
        };
        if let Some(threshold) = self.threshold.map(usize::from).or(now.map(Committee::threshold)) {
            return Ok(Committee::new(threshold, holders)?);
        }
        let (half, majority) = (holders.len() / 2, holders.len() / 2 + 1);
        let committee = Committee::new(majority.max(2), holders.clone())?;
        // A scheme for an honest majority cannot need more than half of an even number.
        let fallback =
            Committee::new(half, holders).ok().filter(|it| scheme.check_committee(it).is_ok());
        Ok(fallback.filter(|_| scheme.check_committee(&committee).is_err()).unwrap_or(committee))
    }
}
