//! Moving to new shares so that no failure can lose the key.

use tss_core::{Broadcast, Effect, Identity, Result, Succession};

use super::{Package, Share, identity};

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
    if let Some(succession) = succession {
        succession.finish(channel, package.epoch()).await;
    }
    Ok(())
}
