//! Making a key, and keeping it alive.
//!
//! [`keygen`] and the methods of [`Share`] and [`Package`] run whole sessions. A scheme that stores
//! more beside a share builds its own from [`generate`], [`redeal`] and [`switch_epoch`].

mod dealing;
mod repair;

pub use dealing::{Dealing, generate, redeal};
use tss_core::{
    ByParty, Channel, Committee, Digest, Effect, Error, Party, PartyId, Result, Session,
    StoredShare, Succession,
    codec::{Parser, check_round_trip},
    scheme::Handover,
};

use crate::{Curve, Package, Share};

/// Makes a key that no party ever holds, with a BIP-32 chain code. All holders take part.
pub fn keygen<C: Curve>(
    session: Session,
    me: PartyId,
    committee: &Committee,
) -> Result<Party<Share<C>>> {
    let session = session.bind("curve", C::NAME).bind("committee", committee);
    let (holders, committee) = (committee.holders(), committee.clone());
    session.start("keygen", me, holders, |channel| async move {
        let share = generate(&channel, &committee).await?;
        switch_epoch(&channel, share.package(), Some(share.to_stored()), None).await?;
        Ok(share)
    })
}

impl<C: Curve> Share<C> {
    /// Replaces every share and keeps the public key. All holders take part.
    ///
    /// On success, drop this share and use the output. On an error this share may still be good, and
    /// the store keeps the new one too if another holder might have finished.
    pub fn refresh(&self, session: Session) -> Result<Party<Self>> {
        let committee = self.package().committee();
        let handover = Handover { from: committee.holders().clone(), to: committee.clone() };
        let party = hand_over(session, "refresh", self.id(), self.package(), Some(self), &handover);
        Ok(party?.map(|share| share.expect("every holder stays")))
    }

    /// Moves the key to another committee. The output is `None` for a holder who leaves.
    pub fn reshare(&self, session: Session, handover: &Handover) -> Result<Party<Option<Self>>> {
        hand_over(session, "reshare", self.id(), self.package(), Some(self), handover)
    }
}

impl<C: Curve> Package<C> {
    /// The side of [`Share::reshare`] for a new holder who has no share yet.
    pub fn join(
        &self,
        session: Session,
        me: PartyId,
        handover: &Handover,
    ) -> Result<Party<Share<C>>> {
        if handover.from.contains(me) {
            return Err(Error::misuse(format!("party {me} needs its share to hand the key over")));
        }
        let party = hand_over(session, "reshare", me, self, None, handover)?;
        Ok(party.map(|share| share.expect("who does not hand over is a new holder")))
    }
}

fn hand_over<C: Curve>(
    session: Session,
    name: &'static str,
    me: PartyId,
    old: &Package<C>,
    share: Option<&Share<C>>,
    handover: &Handover,
) -> Result<Party<Option<Share<C>>>> {
    old.committee().check_quorum(&handover.from)?;
    let session = old.bind(session).bind("old holders", &handover.from);
    let session = session.bind("new committee", &handover.to);
    let parties = handover.from.union(handover.to.holders())?;
    let (old, share, handover) = (old.clone(), share.cloned(), handover.clone());
    session.start(name, me, &parties, |channel| async move {
        let succession = Succession::begin(&channel, old.key_id()).await;
        let (package, share) = redeal(&channel, &old, share.as_ref(), &handover).await?;
        let stored = share.as_ref().map(Share::to_stored);
        switch_epoch(&channel, &package, stored, Some(succession)).await?;
        Ok(share)
    })
}

/// Each new holder stores its share and says so. Only on the word of all does anyone erase an older
/// share, or use a new key.
///
/// On an error the store keeps both shares, since another holder may have heard from all. Then all
/// honest new holders have the new epoch. Otherwise all honest old holders still have the old one.
pub async fn switch_epoch<C: Curve>(
    channel: &Channel,
    package: &Package<C>,
    new: Option<StoredShare>,
    succession: Option<Succession>,
) -> Result<()> {
    if let Some(share) = new {
        channel.persist(Effect::Keep(share)).await;
        let mut receipt = package.digest();
        channel.fault_point("stored", &mut receipt);
        channel.peers().iter().try_for_each(|peer| channel.send("stored", peer, &receipt))?;
    }
    let others = package.committee().holders().without(channel.me());
    let receipts: ByParty<Digest> = channel.receive_all("stored", &others).await?;
    let liars = others.filter(|id| receipts[&id] != package.digest());
    Error::blame(liars, "it stored another sharing than the one that all saw")?;
    if let Some(succession) = succession {
        succession.finish(channel, package.epoch()).await;
    }
    Ok(())
}

pub(crate) fn parsers<C: Curve>() -> [Parser; 3] {
    [
        check_round_trip::<Dealing<C>>,
        check_round_trip::<dealing::Parcel<C>>,
        check_round_trip::<repair::Parts<C>>,
    ]
}
