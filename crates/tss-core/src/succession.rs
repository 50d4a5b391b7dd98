//! Erasing the shares that a refresh or reshare replaces, and no others.

use crate::{Channel, Digest, Effect, Seed};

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
