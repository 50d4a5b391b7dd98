//! Rounds in which all speak, first quickly and then robustly.
//!
//! A task first runs with plain messages, and any fault ends that run with nothing opened. Unless all
//! then agree that it worked, it runs afresh over signed broadcast. There, private messages are broadcast
//! encrypted, so all agree on who was silent, and nobody has to answer a complaint of silence.
//!
//! Each statement carries the hash of all before it, and a round ends only if a quorum has the same. So
//! safety never rests on timing. Liveness does: see [`DEFAULT_STEP`](crate::DEFAULT_STEP).

use std::time::Duration;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tss_core::{
    ByParty, Bytes, Channel, Digest, Error, Parties, PartyId, Result, Transcript,
    codec::{self, List},
};
use tss_curve::{Element, Secret};
use tss_ecdsa::EcdsaCurve;

use crate::{MAX_HOLDERS, Member, member::quorum, relay::Relay};

/// Whom a run did without. All honest holders who finish have the same.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// They signed something that no honest holder would.
    pub cheaters: Parties,
    /// They were silent, which is no proof of guilt.
    pub absent: Parties,
}

/// Why a run ended early.
pub(crate) enum Stop {
    /// It can start afresh, without those who are out now.
    Again,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A protocol that runs on either kind of board.
pub(crate) trait Task<C: EcdsaCurve>: Sync {
    type Output: Send;

    /// Its rounds when nothing goes wrong.
    const ROUNDS: u64;

    fn run(&self, board: &mut Board<C>) -> impl Future<Output = Result<Self::Output, Stop>> + Send;
}

/// In a quick round: the view, the statement, and the private part. Nothing, from one who has given up.
pub(crate) type Direct = Option<(Digest, Bytes, Bytes)>;

/// A statement in a robust round.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Posted {
    view: Digest,
    statement: Bytes,
    /// One for each party of the session, or none.
    ciphertexts: List<Bytes, MAX_HOLDERS>,
}

/// Each party has a key for each dealer, so that it can show what one dealer sent it, and nothing else. With
/// its key for itself it encrypts.
struct Keys<C: EcdsaCurve> {
    mine: Vec<Secret<C>>,
    public: ByParty<List<Element<C>, MAX_HOLDERS>>,
}

pub(crate) struct Board<C: EcdsaCurve> {
    relay: Relay,
    pub(crate) threshold: usize,
    /// Those who are still in.
    pub(crate) active: Parties,
    cheaters: Parties,
    pub(crate) view: Digest,
    /// Only a robust board has them.
    keys: Option<Keys<C>>,
    /// From the last round with private parts: its view, and what each dealer sent.
    parcels: (Digest, ByParty<Vec<Bytes>>),
}

/// Runs `task` among the parties of `channel` until it succeeds, or too few are left. Also returns how
/// much later another honest holder may finish.
pub(crate) async fn run<C: EcdsaCurve, T: Task<C>>(
    channel: &Channel,
    member: &Member,
    threshold: usize,
    task: &T,
) -> Result<(T::Output, Report, Duration)> {
    let (view, active, cheaters) = (channel.id(), channel.parties().clone(), Parties::default());
    let mut board = Board {
        relay: Relay::new(channel, member, threshold - 1),
        threshold,
        active,
        cheaters,
        view,
        keys: None,
        parcels: (view, ByParty::new()),
    };
    let mut quick = task.run(&mut board).await.ok();
    let all_have_it = board.vote(T::ROUNDS, quick.is_some()).await?;
    let all_know_it = board.vote(T::ROUNDS + 1, all_have_it).await?;
    if all_know_it {
        board.relay.leave()?;
    } else {
        quick = board.settle(quick, all_have_it).await?;
    }
    if let Some(output) = quick {
        return Ok((output, Report::default(), board.lag()));
    }

    (board.view, board.active, board.cheaters) =
        (view, channel.parties().clone(), Parties::default());
    if let Err(Stop::Failed(error)) = board.exchange_keys().await {
        return Err(error);
    }
    // Each fresh run has lost a party.
    for _ in 0..channel.parties().len() {
        match task.run(&mut board).await {
            Ok(output) => {
                let (absent, cheaters) =
                    (board.out().filter(|id| !board.cheaters.contains(id)), board.cheaters.clone());
                channel.excuse(&board.out());
                return Ok((output, Report { cheaters, absent }, board.lag()));
            }
            Err(Stop::Again) => {}
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
    Err(board.failure())
}

impl<C: EcdsaCurve> Board<C> {
    pub(crate) fn channel(&self) -> &Channel {
        &self.relay.channel
    }

    pub(crate) fn is_robust(&self) -> bool {
        self.keys.is_some()
    }

    pub(crate) fn quorum(&self) -> usize {
        quorum(self.threshold, self.channel().parties().len())
    }

    /// Says `statement`, and returns that of each party who is still in.
    pub(crate) async fn say<T: Serialize + DeserializeOwned + Sync>(
        &mut self,
        statement: &T,
    ) -> Result<ByParty<T>, Stop> {
        self.deal(statement, ByParty::new()).await
    }

    /// As [`Board::say`], with a private parcel for each party.
    pub(crate) async fn deal<T: Serialize + DeserializeOwned + Sync>(
        &mut self,
        statement: &T,
        parcels: ByParty<Bytes>,
    ) -> Result<ByParty<T>, Stop> {
        let (statement, is_dealing) = (codec::encode(statement), !parcels.is_empty());
        let heard = if self.is_robust() {
            self.post(statement, parcels).await?
        } else {
            self.tell(statement, parcels).await?
        };
        let (statements, parcels): (ByParty<_>, ByParty<_>) =
            heard.into_iter().map(|(id, (said, parcels))| ((id, said), (id, parcels))).unzip();
        // What happens next depends on who was caught, so parties who differ on that have other views.
        let mut hash = Transcript::new("view")
            .field("earlier", &(self.view, &self.cheaters))
            .bulk("statements", &codec::encode(&statements));
        if self.is_robust() {
            hash = hash.bulk("ciphertexts", &codec::encode(&parcels));
        }
        if is_dealing {
            self.parcels = (self.view, parcels);
        }
        (self.view, self.active) =
            (hash.digest(), self.active.filter(|id| statements.contains_key(&id)));
        self.keep(statements, |_, statement| codec::decode(&statement).ok())
    }

    /// Keeps what `read` accepts. Whoever said the rest has cheated.
    pub(crate) fn keep<T, U>(
        &mut self,
        said: ByParty<T>,
        mut read: impl FnMut(PartyId, T) -> Option<U>,
    ) -> Result<ByParty<U>, Stop> {
        let (speakers, kept) = (
            Parties::new(said.keys().copied())?,
            said.into_iter().filter_map(|(id, said)| Some((id, read(id, said)?))),
        );
        let kept: ByParty<U> = kept.collect();
        self.expel(&speakers.filter(|id| !kept.contains_key(&id))).map(|()| kept)
    }

    /// Goes on without `cheaters`, if it can.
    pub(crate) fn expel(&mut self, cheaters: &Parties) -> Result<(), Stop> {
        self.cheaters = self.cheaters.union(cheaters)?;
        self.active = self.active.filter(|id| !cheaters.contains(id));
        let needed = if self.is_robust() { self.quorum() } else { self.channel().parties().len() };
        if self.active.len() >= needed && self.active.contains(self.channel().me()) {
            Ok(())
        } else {
            Err(self.failure().into())
        }
    }

    pub(crate) fn has_cheated(&self, id: PartyId) -> bool {
        self.cheaters.contains(id)
    }

    /// Why it cannot go on without those who are out.
    pub(crate) fn failure(&self) -> Error {
        let named =
            Error::blame(self.cheaters.clone(), "it cheated, and too few holders are left").err();
        let unknown = Error::Unattributed("too few holders heard the same");
        Error::first_hand(named.into_iter().chain(self.relay.errors.values().cloned()))
            .unwrap_or(unknown)
    }

    /// What `dealer` sent this party.
    pub(crate) fn parcel(&self, dealer: PartyId) -> Option<Bytes> {
        match self.evidence(dealer) {
            Some(key) => self.open(dealer, self.channel().me(), &key).flatten(),
            None => self.parcels.1[&dealer].first().cloned(),
        }
    }

    /// The key with which anyone can read that, on a robust board.
    pub(crate) fn evidence(&self, dealer: PartyId) -> Option<Secret<C>> {
        Some(self.keys.as_ref()?.mine[self.place(dealer)].clone())
    }

    /// What `dealer` sent `recipient`, if anything. Nothing at all, unless `key` is the right one.
    pub(crate) fn open(
        &self,
        dealer: PartyId,
        recipient: PartyId,
        key: &Secret<C>,
    ) -> Option<Option<Bytes>> {
        let (public, (view, parcels)) = (&self.keys.as_ref()?.public, &self.parcels);
        let ciphertexts = parcels
            .get(&dealer)
            .filter(|_| public[&recipient][self.place(dealer)].point() == key.public())?;
        let shared = public[&dealer][self.place(dealer)].point() * key.expose();
        Some(
            ciphertexts
                .get(self.place(recipient))
                .map(|ciphertext| mask::<C>(view, (dealer, recipient), shared, ciphertext.clone())),
        )
    }

    fn out(&self) -> Parties {
        self.channel().parties().filter(|id| !self.active.contains(id))
    }

    fn place(&self, id: PartyId) -> usize {
        self.channel().parties().position(id).expect("it is a party")
    }

    /// A quick round.
    async fn tell(
        &mut self,
        statement: Bytes,
        mut parcels: ByParty<Bytes>,
    ) -> Result<ByParty<(Bytes, Vec<Bytes>)>> {
        let (me, view, mut parcel) =
            (self.channel().me(), self.view, move |id| parcels.remove(&id).unwrap_or_default());
        let mine = Some((view, statement.clone(), parcel(me)));
        let heard = self
            .relay
            .round::<Direct>(&self.active, |id| Some((view, statement.clone(), parcel(id))))
            .await?;
        let agreeing = heard
            .into_iter()
            .chain([(me, mine)])
            .filter_map(|(id, said)| Some((id, said.filter(|said| said.0 == view)?)));
        Ok(agreeing.map(|(id, (_, statement, parcel))| (id, (statement, vec![parcel]))).collect())
    }

    /// A robust round.
    async fn post(
        &mut self,
        statement: Bytes,
        mut parcels: ByParty<Bytes>,
    ) -> Result<ByParty<(Bytes, Vec<Bytes>)>, Stop> {
        let (keys, me, is_dealing) =
            (self.keys.as_ref().expect("it is robust"), self.channel().me(), !parcels.is_empty());
        let ciphertexts = self.channel().parties().iter().filter(|_| is_dealing).map(|id| {
            let Some((parcel, public)) = parcels.remove(&id).zip(keys.public.get(&id)) else {
                return Bytes::default();
            };
            mask::<C>(
                &self.view,
                (me, id),
                public[self.place(me)].point() * keys.mine[self.place(me)].expose(),
                parcel,
            )
        });
        let posted = codec::encode(&Posted {
            view: self.view,
            statement,
            ciphertexts: ciphertexts.collect(),
        });
        let outcome = self.relay.broadcast(&self.active, posted).await?;
        self.expel(&outcome.two_faced)?;
        let heard = self.keep(outcome.heard, |_, bytes| codec::decode::<Posted>(&bytes).ok())?;
        // One with another view may be honest and late, so it counts as absent.
        Ok(heard
            .into_iter()
            .filter(|(_, said)| said.view == self.view)
            .map(|(id, said)| (id, (said.statement, said.ciphertexts.0)))
            .collect())
    }

    /// Whether all say yes in quick round number `round`. One who has given up keeps the pace until then.
    async fn vote(&mut self, round: u64, yes: bool) -> Result<bool> {
        let everyone = self.channel().parties().clone();
        while self.relay.rounds < round + u64::from(!yes) {
            self.relay.round::<Direct>(&everyone, |_| None).await?;
        }
        Ok(yes && self.say(&()).await.is_ok())
    }

    /// The output of the quick run, if it stands.
    async fn settle<T>(&mut self, quick: Option<T>, all_have_it: bool) -> Result<Option<T>> {
        // If an honest holder has left with its output, then every honest one says yes here.
        let everyone = self.channel().parties().clone();
        let votes = self.relay.broadcast(&everyone, codec::encode(&all_have_it)).await?;
        let count =
            |vote: bool| votes.heard.values().filter(|said| **said == codec::encode(&vote)).count();
        let quick = quick.filter(|_| count(false) < self.threshold && count(true) > 0);

        // Late votes could split the holders. Who keeps the output joins no other run, so with a quorum of
        // those, there is none.
        let keeps = quick.is_some();
        let heard = self.relay.round(&votes.present, |_| keeps).await?;
        let keepers = everyone.filter(|id| {
            id == self.channel().me()
                || !votes.present.contains(id)
                || heard.get(&id) == Some(&true)
        });
        if keeps && keepers.len() < self.quorum() {
            return Err(self.failure());
        }
        self.channel().excuse(&everyone.filter(|id| keeps && !keepers.contains(id)));
        Ok(quick)
    }

    /// Each cheater can make another holder wait out one more window.
    fn lag(&self) -> Duration {
        self.relay.window().saturating_mul(2 * self.threshold as u32)
    }

    async fn exchange_keys(&mut self) -> Result<(), Stop> {
        let (count, mut rng) = (self.channel().parties().len(), self.channel().rng());
        let mine = Vec::from_fn(count, |_| Secret::<C>::random(&mut rng));
        let public = Element::batch(&Vec::from_iter(mine.iter().map(Secret::public)))
            .expect("no key is zero");
        self.keys = Some(Keys { mine, public: ByParty::new() });
        let heard = self.say(&List::<_, MAX_HOLDERS>(public)).await?;
        let public = self.keep(heard, |_, keys| (keys.len() == count).then_some(keys))?;
        self.keys.as_mut().expect("they were just set").public = public;
        Ok(())
    }
}

/// Encrypts or decrypts. The dealer's signature on the broadcast keeps it whole.
fn mask<C: EcdsaCurve>(
    view: &Digest,
    pair: (PartyId, PartyId),
    shared: C::Point,
    mut bytes: Bytes,
) -> Bytes {
    let (mut stream, hash) =
        (Bytes::zeroed(bytes.len()), Transcript::new("parcel").field("place", &(view, pair)));
    hash.bytes("shared", C::encode(&[shared])[0].as_ref()).fill(&mut stream);
    bytes.iter_mut().zip(&*stream).for_each(|(byte, mask)| *byte ^= mask);
    bytes
}
