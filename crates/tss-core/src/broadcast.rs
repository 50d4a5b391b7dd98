//! Broadcast, and the coin that is tossed over it.

use serde::{Serialize, de::DeserializeOwned};

use crate::{ByParty, Bytes, Channel, Digest, Error, PartyId, Result, Seed, codec};

/// A way for all parties of a channel to speak so that honest parties hear the same.
///
/// [`Channel`] does it by echo: everyone compares a hash of all that it heard with everyone else.
/// The echo shows that somebody told two stories, but not who.
pub trait Broadcast: Sync {
    /// The channel whose parties speak.
    fn channel(&self) -> &Channel;

    /// Says `statement`, and returns every party's, this one's included.
    fn broadcast_bytes(
        &self,
        label: &'static str,
        statement: Bytes,
    ) -> impl Future<Output = Result<ByParty<Bytes>>> + Send;

    /// Says `statement`, and returns every party's, this one's included.
    fn broadcast<T: Serialize + DeserializeOwned + Sync>(
        &self,
        label: &'static str,
        statement: &T,
    ) -> impl Future<Output = Result<ByParty<T>>> + Send {
        async move {
            let heard = self.broadcast_bytes(label, codec::encode(statement)).await?;
            let decode = |(from, bytes): (PartyId, Bytes)| {
                Ok((from, codec::decode(&bytes).map_err(|_| Error::malformed(from))?))
            };
            heard.into_iter().map(decode).collect()
        }
    }

    /// Tosses the channel's one coin. While one party is honest, nobody can predict it before that
    /// party has called this, or steer it other than by aborting.
    fn toss_coin(&self) -> impl Future<Output = Result<Digest>> + Send {
        async move { Ok(self.commit_and_toss(()).await?.1) }
    }

    /// Says `statement` so that nobody hears another's before its own is fixed, and tosses the
    /// channel's one coin, which nobody knows before all statements are fixed.
    fn commit_and_toss<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &self,
        mut statement: T,
    ) -> impl Future<Output = Result<(ByParty<T>, Digest)>> + Send {
        async move {
            let channel = self.channel();
            // Binding the sender keeps the last speaker from mirroring another's commitment.
            let commit = |party: PartyId, seed: &Seed, statement: &T| {
                let hash = channel.transcript("coin commitment");
                hash.field("seed", &(party, seed, statement)).digest()
            };
            let mut seed = Seed::random(&mut channel.rng());
            let commitment = commit(channel.me(), &seed, &statement);
            let commitments = self.broadcast("coin commitment", &commitment).await?;
            channel.fault_point("coin", &mut seed);
            channel.fault_point("committed", &mut statement);
            let opened = self.broadcast("coin", &(seed, statement)).await?;

            let is_false = |id| commit(id, &opened[&id].0, &opened[&id].1) != commitments[&id];
            let liars = channel.parties().filter(is_false);
            Error::blame(liars, "its coin does not match its commitment")?;
            let (seeds, statements): (ByParty<_>, _) =
                opened.into_iter().map(|(id, (seed, said))| ((id, seed), (id, said))).unzip();
            Ok((statements, channel.transcript("coin").field("seeds", &seeds).digest()))
        }
    }
}

impl Broadcast for Channel {
    fn channel(&self) -> &Channel {
        self
    }

    async fn broadcast_bytes(
        &self,
        label: &'static str,
        statement: Bytes,
    ) -> Result<ByParty<Bytes>> {
        let peers = self.peers();
        peers.iter().try_for_each(|peer| self.send(label, peer, &statement))?;
        let mut heard = self.receive_all(label, &peers).await?;
        heard.insert(self.me(), statement);
        // With one listener there are no two stories to tell.
        if peers.len() < 2 {
            return Ok(heard);
        }

        let echo = self.transcript("echo").bulk(label, &codec::encode(&heard)).digest();
        let echo_label = format!("{label}/echo");
        peers.iter().try_for_each(|peer| self.send(&echo_label, peer, &echo))?;
        let echoes: ByParty<Digest> = self.receive_all(&echo_label, &peers).await?;
        if echoes.values().any(|theirs| *theirs != echo) {
            return Err(Error::Unattributed("the parties heard different broadcasts"));
        }
        Ok(heard)
    }
}
