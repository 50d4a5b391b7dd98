//! A signature as one session. The first computation party relays between the signers and the second.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use tss_core::{Bytes, Channel, Error, Parties, Party, Result, Session};
use tss_mldsa::{Mu, Signature, threshold::Package};

use crate::{
    ComputerKey, Pending, Request, Response, SignerKey,
    files::{Admitted, Refusal},
    finish::Found,
    roles::Pair,
};

/// How long the signers have to answer, unless a key's `window` says otherwise.
pub const DEFAULT_WINDOW: Duration = Duration::from_secs(300);

/// How much longer the others wait, so that the relay is the one to say who did not answer.
const GRACE: Duration = Duration::from_secs(60);

/// The pads that signers make when they find none.
const PADS_ON_DEMAND: usize = 16;

/// Each restart of a signer can cost a request, and a turn to make pads.
const MAX_TURNS: u64 = 8;

/// A session's requests have no closing time, so none is compared with this.
const NO_CLOCK: SystemTime = SystemTime::UNIX_EPOCH;

const ENDLESS: Error = Error::Unattributed("the signers lost their pads again and again");

/// From the relay to a signer.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    MakePads,
    Answer(Request),
    Signature(Bytes),
}

impl SignerKey {
    /// Answers the request for `mu`, and waits for the signature. Calling this is the approval of `mu`.
    ///
    /// The first threshold of `signers` to answer within the window win, and the rest need not be up. If
    /// they have no pads, all must be up to make some.
    pub fn sign(&self, session: Session, signers: &Parties, mu: &Mu) -> Result<Party<Signature>> {
        let ((session, parties), key, mu) =
            (terms(session, self.package(), &self.signer.pair, signers, mu)?, self.clone(), *mu);
        session.start("2pc sign", key.signer.id, &parties, |channel| async move {
            key.serve(&channel, &mu).await
        })
    }

    /// The same key, which waits this long for the other signers.
    pub fn window(self, window: Duration) -> Self {
        Self { window, ..self }
    }

    async fn serve(&self, channel: &Channel, mu: &Mu) -> Result<Signature> {
        let [relay, _] = self.signer.pair.ids();
        for turn in 0..=MAX_TURNS {
            let (channel, window) = (
                &channel.child("turn", turn),
                channel.open_window(self.window.saturating_add(GRACE)),
            );
            let order = channel.receive("order", relay).await?;
            drop(window);
            match order {
                Order::MakePads => self.make_batch(channel, PADS_ON_DEMAND).await?,
                Order::Answer(request) => {
                    let response = match self.admit(&request, mu) {
                        Ok(Admitted { pad, challenge, envelope }) => {
                            let mut z_hat = pad.respond(channel, &self.share, &challenge).await;
                            channel.fault_point("response", &mut z_hat);
                            Some(envelope.seal(z_hat))
                        }
                        Err(Refusal::NoPad) => None,
                        // The second computation party may have spoilt its tag.
                        Err(Refusal::Because(reason)) => return Err(Error::Unattributed(reason)),
                    };
                    channel.send("response", relay, &response)?;
                }
                Order::Signature(bytes) => {
                    let valid = |signature: &Signature| {
                        self.verifying_key().verify_mu(mu, signature).is_ok()
                    };
                    return Signature::from_bytes(&bytes)
                        .ok()
                        .filter(valid)
                        .ok_or(Error::fault(relay, "its signature is not valid"));
                }
            }
        }
        Err(ENDLESS)
    }
}

impl ComputerKey {
    /// A computation party's side of [`SignerKey::sign`].
    pub fn sign(&self, session: Session, signers: &Parties, mu: &Mu) -> Result<Party<Signature>> {
        let (session, parties) = terms(session, &self.package, &self.computer.pair, signers, mu)?;
        let (key, signers, mu) = (self.clone(), signers.clone(), *mu);
        session.start("2pc sign", key.computer.id, &parties, |channel| async move {
            key.lead(&channel, &signers, mu).await
        })
    }

    /// The same key, which waits this long for the signers. A signer's mesh holds the request for ten
    /// minutes, so for a longer window raise its `Limits::early_hold`, or use files.
    pub fn window(self, window: Duration) -> Self {
        Self { window, ..self }
    }

    async fn lead(&self, root: &Channel, signers: &Parties, mu: Mu) -> Result<Signature> {
        let told = signers.filter(|_| self.computer.index() == 0);
        for turn in 0..MAX_TURNS {
            let channel = &root.child("turn", turn);
            let apart = &self.computer.pair.apart(channel)?;
            let Some(pad) = self.choose_pad(apart, signers).await? else {
                told.iter().try_for_each(|id| channel.send("order", id, &Order::MakePads))?;
                self.make_batch(channel, PADS_ON_DEMAND).await?;
                continue;
            };
            let mut pending = self.ask(apart, pad, signers, mu, None).await?;
            told.iter().try_for_each(|id| {
                channel.send("order", id, &Order::Answer(pending.request().for_signer(id)))
            })?;
            if let Some(found) = self.collect((channel, apart), &mut pending, signers).await? {
                root.excuse(&told.filter(|id| !pending.answered().contains(id)));
                let signature = self.sign_with(apart, pending, found).await?;
                let (channel, order) =
                    (root.child("turn", turn + 1), Order::Signature(signature.as_bytes().into()));
                return told
                    .iter()
                    .try_for_each(|id| channel.send("order", id, &order))
                    .map(|()| signature);
            }
        }
        Err(ENDLESS)
    }

    /// Tries the responses as they come. Returns nothing if too many signers have lost their pads.
    async fn collect(
        &self,
        (channel, apart): (&Channel, &Channel),
        pending: &mut Pending,
        signers: &Parties,
    ) -> Result<Option<Found>> {
        let (is_relay, other) = (self.computer.index() == 0, self.computer.other());
        let _window = channel.open_window(self.window.saturating_add(if is_relay {
            Duration::ZERO
        } else {
            GRACE
        }));
        let mut inbox =
            Inbox { awaited: signers.clone(), errors: Vec::new(), lost: Parties::default() };
        for round in 0..=signers.len() as u64 {
            let apart = &apart.child("round", round);
            let has_more = if is_relay {
                let has_more = self.hear_more(channel, pending, &mut inbox).await?;
                apart.send("more", other, &has_more).map(|()| has_more)?
            } else {
                apart.receive("more", other).await?
            };
            if !has_more {
                return Ok(None);
            }
            let agreed = self.compare(apart, pending, NO_CLOCK).await?;
            if let Some(found) = self.find_key(apart, pending, &agreed).await? {
                return Ok(Some(found));
            }
        }
        Err(Error::fault(other, "it announced more responses than there are signers"))
    }

    /// Waits for a threshold of responses, or for one more. Without them, says whether to ask anew.
    async fn hear_more(
        &self,
        channel: &Channel,
        pending: &mut Pending,
        inbox: &mut Inbox,
    ) -> Result<bool> {
        let wanted = self.package.committee().threshold().max(pending.answers.len() + 1);
        while pending.answers.len() < wanted {
            if pending.answers.len() + inbox.awaited.len() < wanted {
                if !inbox.lost.is_empty() && inbox.errors.is_empty() && !pending.search.has_failed()
                {
                    return Ok(false);
                }
                let wrong = Error::Unattributed("no threshold of right responses was found");
                return Err(Error::first_hand(inbox.errors.drain(..)).unwrap_or(wrong));
            }
            let (signer, response) =
                channel.receive_any::<Option<Response>>("response", &inbox.awaited).await?;
            inbox.awaited = inbox.awaited.without(signer);
            match response {
                Ok(Some(response))
                    if response.signer() == signer
                        && pending.accept(&response, NO_CLOCK).is_ok() => {}
                Ok(Some(_)) => inbox.errors.push(Error::fault(signer, "its response is not valid")),
                Ok(None) => {
                    inbox.lost = inbox.lost.union(&signer.into())?;
                    self.forget(signer, &pending.batch);
                }
                Err(error) => inbox.errors.push(error),
            }
        }
        Ok(true)
    }
}

/// What the relay has heard, beside the responses.
struct Inbox {
    awaited: Parties,
    errors: Vec<Error>,
    lost: Parties,
}

fn terms(
    session: Session,
    package: &Package,
    pair: &Pair,
    signers: &Parties,
    mu: &Mu,
) -> Result<(Session, Parties)> {
    package.committee().check_quorum(signers)?;
    pair.with(package.bind(session).bind("message", &mu.0[..]), signers)
}
