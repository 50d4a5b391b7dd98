//! Moving to new shares so that no failure can lose the key.

use tss_core::{Broadcast, Channel, Digest, Effect, Identity, Result, Seed};

use super::{Package, Share, identity};

/// Shows that the store has noted the shares that this run will replace.
#[derive(Debug)]
pub struct Succession(Digest);

impl Succession {
    /// Call this before the first message of a refresh or reshare of `old`.
    pub async fn begin(channel: &Channel, old: &Package) -> Self {
        let run = Digest(*Seed::random(&mut channel.rng()).expose());
        channel.persist(Effect::Begin { key: old.key_id(), run }).await;
        Self(run)
    }
}

/// Each new holder stores its share and signs that it has; only with all those signatures does
/// anyone erase an older share. A party with no `new` share is a leaving holder or a coordinator;
/// one with no `succession` has nothing to erase.
///
/// On an error the store keeps both shares, since another holder may have seen every signature.
/// Then all new holders have the new epoch. Otherwise all old holders still have the old one.
pub async fn switch_epoch(
    board: &impl Broadcast,
    package: &Package,
    new: Option<(&Share, &Identity)>,
    succession: Option<Succession>,
) -> Result<()> {
    let channel = board.channel();
    assert!(channel.parties().includes(package.holders().ids()), "every new holder takes part");
    if let Some((share, _)) = new {
        channel.persist(Effect::Keep(share.to_stored())).await;
    }
    let identity = new.map(|(_, identity)| identity);
    identity::confirm(board, "stored", package.holders(), identity, &package.digest()).await?;
    if let Some(Succession(run)) = succession {
        channel
            .persist(Effect::Finish { key: package.key_id(), run, epoch: package.epoch() })
            .await;
    }
    Ok(())
}
