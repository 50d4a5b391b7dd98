//! Making a key, and keeping it alive.
//!
//! [`keygen`] and the methods of [`Share`] and [`Package`] run whole sessions. A scheme that stores
//! more beside a share builds its own from [`generate`] and [`redeal`].

mod dealing;
mod repair;

pub use dealing::{Dealing, generate, redeal};
use tss_core::{
    Committee, Party, PartyId, Result, Session, Succession,
    codec::{Parser, check_round_trip},
    scheme::Handover,
};

use crate::{Curve, Package, Share};

/// Makes a key that no party ever holds, with a BIP-32 chain code. All holders take part.
///
/// After an error, keep any share that the store was given: a cheater can let others finish, and
/// they may use the key. That holds for every session here.
pub fn keygen<C: Curve>(
    session: Session,
    me: PartyId,
    committee: &Committee,
) -> Result<Party<Share<C>>> {
    let session = session.bind("curve", C::NAME).bind("committee", committee);
    let (holders, committee) = (committee.holders(), committee.clone());
    session.start("keygen", me, holders, |channel| async move {
        let share = generate(&channel, &committee).await?;
        let (sharing, stored) = (share.package().digest(), Some(share.to_stored()));
        channel.keep_together(committee.holders(), sharing, stored).await?;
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
    ///
    /// Old holders who take no part keep their shares, and a threshold of those can still sign. To
    /// revoke the old sharing, have every old holder who can be reached hand over.
    pub fn reshare(&self, session: Session, handover: &Handover) -> Result<Party<Option<Self>>> {
        hand_over(session, "reshare", self.id(), self.package(), Some(self), handover)
    }
}

impl<C: Curve> Package<C> {
    /// The side of [`Share::reshare`] for a new holder who has no share yet.
    ///
    /// This package must come from someone you trust: compare its [`digest`](Package::digest).
    pub fn join(
        &self,
        session: Session,
        me: PartyId,
        handover: &Handover,
    ) -> Result<Party<Share<C>>> {
        hand_over(session, "reshare", me, self, None, handover)?.joining(&handover.from)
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
    old.check_original()?;
    old.committee().check_quorum(&handover.from)?;
    let session = old.bind(session).bind("old holders", &handover.from);
    let session = session.bind("new committee", &handover.to);
    let parties = handover.from.union(handover.to.holders())?;
    let (old, share, handover) = (old.clone(), share.cloned(), handover.clone());
    session.start(name, me, &parties, |channel| async move {
        let succession = Succession::begin(&channel, old.key_id()).await;
        let (package, share) = redeal(&channel, &old, share.as_ref(), &handover).await?;
        let stored = share.as_ref().map(Share::to_stored);
        channel.keep_together(handover.to.holders(), package.digest(), stored).await?;
        succession.finish(&channel, package.epoch()).await;
        Ok(share)
    })
}

pub(crate) fn parsers<C: Curve>() -> [Parser; 3] {
    [
        check_round_trip::<Dealing<C>>,
        check_round_trip::<dealing::Parcel<C>>,
        check_round_trip::<repair::Parts<C>>,
    ]
}
