//! Rounds that outlast silence, and on them Dolev and Strong's broadcast, which tolerates t cheaters.

use std::time::Duration;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tss_core::{
    ByParty, Bytes, Channel, Digest, Error, MAX_MESSAGE_BYTES, Parties, PartyId, Result,
    codec::List,
};
use tss_mldsa::threshold::identity;

use crate::{MAX_HOLDERS, Member};

/// A statement, and the signatures of its speaker and of those who passed it on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chain {
    speaker: PartyId,
    statement: Bytes,
    signatures: List<(PartyId, Bytes), MAX_HOLDERS>,
}

/// Two statements of a speaker show that it cheats, so no more are passed on.
pub(crate) type Relayed = List<Chain, { 2 * MAX_HOLDERS }>;

/// The largest statement of which two from each party, with their signatures, fit one message.
pub(crate) fn max_statement(parties: usize) -> usize {
    MAX_MESSAGE_BYTES / 4 / parties
}

/// The same for all honest parties, if they are in time.
pub(crate) struct Outcome {
    pub(crate) heard: ByParty<Bytes>,
    pub(crate) two_faced: Parties,
    /// Those who did not say that they have left.
    pub(crate) present: Parties,
}

pub(crate) struct Relay {
    pub(crate) channel: Channel,
    member: Member,
    faults: usize,
    pub(crate) rounds: u64,
    /// The first failure of each peer.
    pub(crate) errors: ByParty<Error>,
}

impl Relay {
    pub(crate) fn new(channel: &Channel, member: &Member, faults: usize) -> Self {
        Self {
            channel: channel.clone(),
            member: member.clone(),
            faults,
            rounds: 0,
            errors: ByParty::new(),
        }
    }

    /// Sends to all others of `among`, and returns what came from them.
    ///
    /// One honest party may have waited out the last round's window while another did not. So each window
    /// is one step longer than the last.
    pub(crate) async fn round<T: Serialize + DeserializeOwned + Send + 'static>(
        &mut self,
        among: &Parties,
        mut message: impl FnMut(PartyId) -> T,
    ) -> Result<ByParty<T>> {
        let (label, peers) = (format!("round {}", self.rounds), among.without(self.channel.me()));
        peers.iter().try_for_each(|peer| self.channel.send(&label, peer, &message(peer)))?;
        let _window = self.channel.open_firm_window(self.window());
        self.rounds += 1;
        let replies =
            join_all(Vec::from_iter(peers.iter().map(|peer| self.channel.receive(&label, peer))))
                .await;
        let mut heard = ByParty::new();
        for (peer, reply) in peers.iter().zip(replies) {
            match reply {
                Ok(reply) => drop(heard.insert(peer, reply)),
                Err(error) => drop(self.errors.entry(peer).or_insert(error)),
            }
        }
        Ok(heard)
    }

    /// Each of `among` says a statement, in t + 1 rounds. In round r, one counts only with r signatures. So
    /// one that comes in the last has passed through an honest party, who has sent it to all.
    pub(crate) async fn broadcast(&mut self, among: &Parties, statement: Bytes) -> Result<Outcome> {
        let (me, name) = (self.channel.me(), self.rounds);
        let mut statements = vec![statement.clone()];
        self.channel.fault_point("statements", &mut statements);
        let chain = |statement| {
            self.signed(name, Chain { speaker: me, statement, signatures: List::default() })
        };
        let (mut outgoing, mut accepted): (Relayed, _) =
            (statements.into_iter().map(chain).collect(), ByParty::from([(me, vec![statement])]));
        let mut present = among.clone();
        for round in 1..=self.faults + 1 {
            let channel = self.channel.clone();
            let message = |to| {
                let mut message = (round, to, outgoing.clone().0);
                channel.fault_point("relayed", &mut message);
                Some(List(message.2))
            };
            let heard = self.round::<Option<Relayed>>(&present, message).await?;
            present = present.filter(|id| !matches!(heard.get(&id), Some(None)));
            outgoing.0.clear();
            for chains in heard.into_values().flatten() {
                for chain in chains.0.into_iter().filter(|chain| among.contains(chain.speaker)) {
                    let known = accepted.entry(chain.speaker).or_default();
                    if known.len() > 1 || known.contains(&chain.statement) {
                        continue;
                    }
                    // No honest party passes on a false one, so the rest are not worth their time.
                    if !self.is_valid(name, &chain, round) {
                        break;
                    }
                    known.push(chain.statement.clone());
                    outgoing.0.extend((round <= self.faults).then(|| self.signed(name, chain)));
                }
            }
        }
        let two_faced = among.filter(|id| accepted.get(&id).is_some_and(|known| known.len() > 1));
        let single = |(id, known): (PartyId, Vec<Bytes>)| {
            <[Bytes; 1]>::try_from(known).ok().map(|[statement]| (id, statement))
        };
        Ok(Outcome { heard: accepted.into_iter().filter_map(single).collect(), two_faced, present })
    }

    pub(crate) fn window(&self) -> Duration {
        self.member.step.saturating_mul(3 + self.rounds as u32)
    }

    /// Takes the place of a broadcast, so that nobody who starts one waits for this party.
    pub(crate) fn leave(&self) -> Result<()> {
        let label = format!("round {}", self.rounds);
        self.channel
            .peers()
            .iter()
            .try_for_each(|peer| self.channel.send(&label, peer, &None::<Relayed>))
    }

    fn subject(&self, name: u64, chain: &Chain) -> Digest {
        self.channel
            .transcript("relay")
            .field("place", &(name, chain.speaker))
            .bulk("statement", &chain.statement)
            .digest()
    }

    fn signed(&self, name: u64, mut chain: Chain) -> Chain {
        let signature = identity::sign(
            &self.member.identity,
            &self.subject(name, &chain),
            &mut self.channel.rng(),
        );
        chain.signatures.0.push((self.member.id, signature));
        chain
    }

    fn is_valid(&self, name: u64, chain: &Chain, round: usize) -> bool {
        let (parties, signers) =
            (self.channel.parties(), Parties::new(chain.signatures.iter().map(|(id, _)| *id)));
        let subject = self.subject(name, chain);
        let is_genuine = |(id, signature): &(PartyId, Bytes)| {
            self.member
                .roster
                .identity(*id)
                .is_ok_and(|public| identity::verify(public, &subject, signature))
        };
        signers.is_ok_and(|signers| {
            signers.len() == round && signers.contains(chain.speaker) && parties.includes(&signers)
        }) && chain.statement.len() <= max_statement(parties.len())
            && chain.signatures.iter().all(is_genuine)
    }
}

#[cfg(test)]
mod tests {
    use tss_core::{Identity, Roster, Seat, Session, SessionId, seeded_rng};

    use super::*;

    /// Parties 1 to 3 are in the session, and 4 is only in the roster.
    fn check(channel: Channel) {
        let id = |number: u8| PartyId::new(number.into()).unwrap();
        let secret = |number: u8| Identity([number; 32].into());
        let identities = (1..=4).map(|it| (id(it), identity::public(&secret(it)))).collect();
        let roster = std::sync::Arc::new(Roster { identities, ..Roster::default() });
        let relay = |number| {
            let seat = Seat { id: id(number), identity: secret(number), roster: roster.clone() };
            Relay::new(&channel, &Member::new(&seat), 1)
        };
        let chain = |len, signers: &[u8]| {
            let (statement, signatures) = (Bytes::zeroed(len), List::default());
            let bare = Chain { speaker: id(2), statement, signatures };
            signers.iter().fold(bare, |chain, &signer| relay(signer).signed(7, chain))
        };
        let is_valid = |chain: Chain, round| relay(1).is_valid(7, &chain, round);

        assert!(is_valid(chain(1, &[2]), 1) && is_valid(chain(1, &[2, 3]), 2));
        assert!(!is_valid(chain(1, &[2]), 2) && !is_valid(chain(1, &[2, 2]), 2));
        assert!(!is_valid(chain(1, &[3]), 1) && !is_valid(chain(1, &[2, 4]), 2));
        assert!(!is_valid(chain(max_statement(3) + 1, &[2]), 1));
        assert!(!is_valid(Chain { statement: Bytes::zeroed(2), ..chain(1, &[2]) }, 1));
        assert!(!relay(1).is_valid(8, &chain(1, &[2]), 1));
    }

    #[test]
    fn a_chain_counts_only_with_its_speaker_s_signature_and_one_for_each_round() {
        let (session, all) = (SessionId::named("test"), Parties::first(3).unwrap());
        let session = Session::new(session, &mut seeded_rng(1));
        let party = session.start("test", all.as_slice()[0], &all, |channel| async move {
            check(channel);
            Ok(())
        });
        tss_sim::Network::new().run([party.unwrap()]).outputs().unwrap();
    }
}
