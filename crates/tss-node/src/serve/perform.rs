//! Running the session of an approved request.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use tokio::{
    sync::watch,
    time::{Instant, sleep},
};
use tss_core::{
    Bytes, Digest, Effect, Error, Party, Progress, Session, SessionId, Store, StoredShare,
    Transcript,
    scheme::{Handover, Key},
};
use tss_store::Update;

use super::{Case, Effects, judge::Grounds, loading, message};
use crate::{
    Event, KeyInfo, Kind, Result, blocking,
    cache::Lease,
    commit,
    failure::require,
    keys::Sharing,
    random_digest,
    request::Action,
    retirements::Retirements,
    system_rng,
    wire::{Answer, Plan, Wire, unexpected},
};

/// Above a share of any scheme, with the most holders.
const MAX_SHARE_BYTES: usize = 1 << 20;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub(super) async fn perform(
    case: &Arc<Case>,
    wire: &Wire,
    grounds: Grounds,
    plan: Plan,
    share: Bytes,
) -> Result<Answer> {
    let Case { node, request, .. } = &**case;
    let parties = case.check_plan(&plan)?;
    let longest = if let Action::Import(_) = request.action { MAX_SHARE_BYTES } else { 0 };
    if share.len() > longest {
        return Err(unexpected());
    }
    let revives = grounds != Grounds::Policy
        && matches!(request.action, Action::Refresh { revive: true } | Action::Reshare(_));
    let run = Run { case, wire, plan: &plan, revives };
    if grounds == Grounds::Harmless {
        return run.prepare().await.map(|()| Answer::Finished);
    }
    let (_busy, started, mut audit) = (node.activity.begin(), Instant::now(), case.audit());
    let mut _turn = None;
    if request.action.changes_shares() && !case.is_helper() {
        _turn = Some(node.activity.change(&request.name).await?);
        // The approval may be from long ago.
        case.check_name()?;
        case.check_retirement()?;
        if grounds == Grounds::Policy && case.would_end_retirement()? {
            return Err(Error::Retired.into());
        }
    }

    let note = format!("{}; among {}", grounds.describe(), node.roster.list(&parties));
    let log = audit.record(Event::Joined, note);
    match grounds {
        Grounds::Operator => node.approvals.spend(case.id, log).await?,
        _ => commit(&node.store, Update { log, ..Update::default() }).await?,
    }
    let result = run.act(share).await;

    let outcome = if result.is_ok() { Event::Finished } else { Event::Failed };
    let labels = [("action", request.action.name()), ("scheme", case.served.scheme().name())];
    metrics::histogram!("tss_session_seconds", &labels).record(started.elapsed());
    let labels = [labels[0], labels[1], ("outcome", outcome.name())];
    metrics::counter!("tss_sessions_total", &labels).increment(1);

    let (answer, news) = result.inspect_err(|failure| {
        let log = audit.record(Event::Failed, failure.to_string());
        drop(commit(&node.store, Update { log, ..Update::default() }));
    })?;
    audit.fingerprint = audit.fingerprint.or(news.as_ref().map(KeyInfo::fingerprint));
    let news = news.filter(|news| !case.is_helper() && case.known.as_ref() != Some(news));
    let mut records =
        Vec::from_iter(news.map(|it| node.keys.confirmation(it)).transpose()?.flatten());
    records.extend(request.key.filter(|_| revives).map(|key| Retirements::record(key, None)));
    let log = audit.record(Event::Finished, String::new());
    let stored = commit(&node.store, Update { records, log, ..Update::default() });
    if request.action.changes_shares() {
        stored.await?;
    }
    if grounds == Grounds::Operator {
        node.approvals.remove(case.requester, case.id).await.ok();
    }
    Ok(answer)
}

struct Run<'a> {
    case: &'a Arc<Case>,
    wire: &'a Wire,
    plan: &'a Plan,
    /// Whether it ends any retirement.
    revives: bool,
}

type Reports = watch::Receiver<Option<Progress>>;

impl Run<'_> {
    /// Also gives what the session showed of the key.
    async fn act(&self, share: Bytes) -> Result<(Answer, Option<KeyInfo>)> {
        let Case { node, request, served, .. } = &**self.case;
        let (session, reports) = self.session();
        let (scheme, seat, team) = (served.scheme(), &served.seat, &self.plan.team);
        let key = match &request.action {
            Action::Sign { context, content } => {
                let lease = self.key().await?;
                let key = &*lease.get().key;
                let _room = message::room(self.case, content).await?;
                let message = message::read(self.wire, key.public_key(), context, content).await?;
                let signature = self.drive(key.sign(session, team, &message)?, reports).await?;
                lease.get().uses.fetch_add(1, Ordering::Relaxed);
                node.refills.note(self.case, &lease, team);
                return Ok((Answer::Signature(signature.into()), Some(KeyInfo::of(request, key))));
            }
            Action::Keygen(to) => self.drive(scheme.keygen(session, seat, to)?, reports).await?,
            Action::Import(to) => {
                let loaded = loading::load(served, share.clone()).await?;
                let (holders, Sharing { epoch, digest, .. }) = (to.holders(), loaded.sharing);
                let share = StoredShare { key: digest, epoch, sharing: digest, bytes: share };
                let party = session.start("import", node.me, holders, |channel| async move {
                    channel.keep_together(channel.parties(), digest, Some(share)).await
                });
                self.drive(party?, reports).await.map(|()| loaded.key)?
            }
            Action::Refresh { .. } => {
                let lease = self.key().await?;
                self.drive(lease.get().key.refresh(session)?, reports).await?
            }
            Action::Reshare(to) => {
                let handover = Handover { from: team.clone(), to: to.clone() };
                if !team.contains(node.me) && !self.case.is_helper() {
                    self.join(session, &handover, reports).await?
                } else {
                    let lease = self.key().await?;
                    let old = &*lease.get().key;
                    let party = old.reshare(session, &seat.roster, &handover)?;
                    let Some(new) = self.drive(party, reports).await? else {
                        let (committee, epoch) = (handover.to, old.epoch().saturating_add(1));
                        let info = KeyInfo { committee, epoch, ..KeyInfo::of(request, old) };
                        return Ok((Answer::Finished, Some(info)));
                    };
                    new
                }
            }
            Action::Prepare { .. } => return Err(unexpected()),
        };
        let info = KeyInfo::of(request, &*key);
        Ok((Answer::Key(info.clone()), Some(info)))
    }

    async fn join(
        &self,
        session: Session,
        handover: &Handover,
        reports: Reports,
    ) -> Result<Box<dyn Key>> {
        let (Case { served, .. }, (key, sharing)) = (&**self.case, self.names()?);
        let package = loading::package(self.case, key, sharing, &handover.from).await?;
        let party = served.scheme().join(session, &served.seat, &package, handover)?;
        let new = self.drive(party, reports).await?;
        // A machine that was restored from a backup has older shares, which the protocol did not see.
        let finish = Effect::Finish { key, run: random_digest(), epoch: new.epoch() };
        let effects = self.effects();
        blocking(move || Ok(effects.apply(finish)?)).await.map(|()| new)
    }

    async fn prepare(&self) -> Result<()> {
        let Case { node, requester, request, served, .. } = &**self.case;
        let (Action::Prepare { signers, count, .. }, Some(sharing)) =
            (&request.action, &self.plan.sharing)
        else {
            return Err(unexpected());
        };
        let (scheme, team) = (served.scheme(), &self.plan.team);
        let is_urgent = !scheme.signs_afresh(&sharing.committee, signers) && *count == 1;
        let has_part = team.union(&served.helpers(&request.action))?.contains(*requester);
        require(is_urgent || has_part, || "only a party to a key can ask for work ahead")?;
        let busy = || Kind::Unavailable.because("it is too busy to work ahead");
        let _turn = node.quotas[requester].preparations.try_acquire().map_err(|_| busy())?;
        let work = async {
            let (lease, (session, reports)) = (self.key().await?, self.session());
            let key = &lease.get().key;
            let most = if is_urgent { crate::MAX_REQUESTS } else { 2 * scheme.presign_batch() };
            require(key.presigned(signers) < most, || "it has worked far enough ahead")?;
            self.drive(key.reserve(session, team, signers, (*count).into())?, reports).await
        };
        tokio::select! {
            biased;
            () = node.activity.busy(), if !is_urgent => Err(busy()),
            result = node.unless_stopping(work) => result,
        }
    }

    fn session(&self) -> (Session, Reports) {
        let id = Transcript::new("attempt").field("plan", &(self.case.id, self.plan)).digest();
        let (report, reports) = watch::channel(None);
        let session = Session::new(SessionId(id), &mut system_rng());
        let session = if self.revives { session.reviving() } else { session };
        (session.on_progress(move |progress| _ = report.send_replace(Some(progress))), reports)
    }

    fn effects(&self) -> Arc<Effects> {
        Effects::new(self.case, self.plan.sharing.as_ref().map(|sharing| sharing.digest))
    }

    /// The key's fingerprint, and the digest of the sharing.
    fn names(&self) -> Result<(Digest, Digest)> {
        let sharing = self.plan.sharing.as_ref().map(|sharing| sharing.digest);
        self.case.request.key.zip(sharing).ok_or_else(unexpected)
    }

    async fn key(&self) -> Result<Lease> {
        let (key, sharing) = self.names()?;
        if !self.case.request.action.changes_shares() {
            self.case.node.retirements.admit(key, sharing)?;
        }
        let lease = match self.case.is_helper() {
            true => loading::as_helper(self.case, key, sharing, &self.plan.team).await?,
            false => loading::own(&self.case.node, key, sharing).await?,
        };
        // A helper's copy may have been loaded for a request under the key's true name.
        let loaded = lease.get();
        let is_as_planned = self.plan.sharing.as_ref() == Some(&loaded.sharing)
            && KeyInfo::of(&self.case.request, &*loaded.key).fingerprint() == key;
        is_as_planned.then_some(lease).ok_or_else(unexpected)
    }

    /// Runs `party` for as long as the requester stays on the line.
    async fn drive<T: Send + 'static>(&self, party: Party<T>, mut reports: Reports) -> Result<T> {
        let relay = async {
            while reports.changed().await.is_ok() {
                let Some(Progress { task, done, expected }) = *reports.borrow() else { continue };
                self.wire.send(&Answer::Progress { task: task.into(), done, expected }).await.ok();
                sleep(PROGRESS_INTERVAL).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            biased;
            output = self.case.node.mesh.run(party, self.effects()) => Ok(output?),
            _ = self.wire.bytes() => Err(Kind::Unavailable.because("the requester hung up")),
            never = relay => never,
        }
    }
}
