//! Taking a new sharing into use, and erasing the shares that it replaces, and no others.

use crate::{
    ByParty, Channel, Digest, Effect, Error, Parties, Party, Result, Seed, StateMachine,
    StoredShare,
};

/// Shows that the store has noted the shares that this run will replace.
#[derive(Debug)]
pub struct Succession {
    key: Digest,
    run: Digest,
}

impl Succession {
    /// Call this before the first message of a refresh or reshare of `key`.
    pub async fn begin(channel: &Channel, key: Digest) -> Self {
        let run = Digest(*Seed::random(&mut channel.rng()).expose());
        channel.persist(Effect::Begin { key, run }).await;
        Self { key, run }
    }

    /// Erases the older shares. Call this only once every holder of `epoch` has stored its share.
    pub async fn finish(self, channel: &Channel, epoch: u64) {
        channel.persist(Effect::Finish { key: self.key, run: self.run, epoch }).await;
    }
}

impl Channel {
    /// Each of `holders` stores its `share` of the new `sharing` and says so. Only on the word of
    /// all may anyone erase an older share, or use a new key.
    ///
    /// On an error the store keeps the share, since another holder may have heard from all. Then all
    /// honest holders have the new sharing. Otherwise nobody honest has erased an older one.
    pub async fn keep_together(
        &self,
        holders: &Parties,
        sharing: Digest,
        share: Option<StoredShare>,
    ) -> Result<()> {
        if let Some(share) = share {
            self.persist(Effect::Keep(share)).await;
            let mut receipt = sharing;
            self.fault_point("stored", &mut receipt);
            self.peers().iter().try_for_each(|peer| self.send("stored", peer, &receipt))?;
        }
        let others = holders.without(self.me());
        let receipts: ByParty<Digest> = self.receive_all("stored", &others).await?;
        let liars = others.filter(|id| receipts[&id] != sharing);
        Error::blame(liars, "it stored another sharing than the one that all saw")
    }
}

impl<K: Send + 'static> Party<Option<K>> {
    /// This side of a reshare, for a party that brings no share, and so must be one that gets one.
    pub fn joining(self, from: &Parties) -> Result<Party<K>> {
        let me = self.id();
        if from.contains(me) {
            return Err(Error::misuse(format!("party {me} needs its share to hand the key over")));
        }
        Ok(self.map(|key| key.expect("a party that hands nothing over is a new holder")))
    }
}
