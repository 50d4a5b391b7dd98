//! New shares of the same key: every holder adds a sharing of zero.

use tss_core::{
    Broadcast, ByParty, Channel, Digest, Error, Identity, Parties, PartyId, Result, Succession,
    codec::List,
};

use super::{
    Dealings, Evaluations, LinearCheck, Package, Share, ShareSecret, Sharing, switch_epoch,
};
use crate::ring::{Packed, Vector};

/// Refreshes `share` among all its holders, with no coordinator. The session must
/// [`bind`](Package::bind) the package.
///
/// No cheater can change the key this way, but each holder commits to its own new share. A profile
/// that names cheaters by those commitments has them checked: see [`Renewal::audit`].
pub async fn refresh(channel: &Channel, share: &Share, identity: &Identity) -> Result<Share> {
    let succession = Succession::begin(channel, share.package().key_id()).await;
    let renewal = Renewal::run(channel, share.package(), Some((share, identity))).await?;
    let (package, share) = renewal.into_checked()?;
    let share = share.expect("a holder gets a share");
    switch_epoch(channel, &package, Some((&share, identity)), Some(succession)).await?;
    Ok(share)
}

/// A refresh that has been dealt, and not yet stored.
#[derive(Debug)]
pub struct Renewal {
    old: Package,
    new: Package,
    dealings: Dealings,
    check: LinearCheck,
    combinations: ByParty<Packed>,
    mine: Option<(PartyId, ShareSecret, Evaluations)>,
}

impl Renewal {
    /// Deals the sharings of zero, opens the linear check, and commits to the new shares.
    /// A coordinator is no `holder`, and listens.
    pub async fn run(
        board: &impl Broadcast,
        package: &Package,
        holder: Option<(&Share, &Identity)>,
    ) -> Result<Self> {
        let (channel, holders, width) = (board.channel(), package.holders(), package.level().l());
        let (share, identity) = holder.unzip();
        // The spares share zero too, so that every combination must open to zero.
        let len = (1 + LinearCheck::SPARES) * width;
        let zero = share.map(|_| Vector::zero(len));
        let (dealings, mine) =
            Dealings::run(board, holders.ids(), package.committee(), len, zero).await?;
        let transcript = dealings.append_to(channel.transcript("refresh"));
        let check = LinearCheck::agree(board, holders, identity, transcript, (1, width)).await?;

        let (mine, statement) = share
            .zip(mine)
            .map(|(share, (evaluations, zeros))| {
                let (mut renewed, mut combinations) = check.open(zeros);
                renewed += share.s1_hat();
                channel.fault_point("combinations", &mut combinations);
                channel.fault_point("new share", &mut renewed);
                let secret = ShareSecret::new(&renewed, &mut channel.rng());
                let commitment = secret.commitment(share.id());
                ((share.id(), secret, evaluations), (commitment, combinations))
            })
            .unzip();
        let heard = board.broadcast::<Option<(Digest, Packed)>>("renewed", &statement).await?;

        let (mut commitments, mut combinations) = (Vec::new(), ByParty::new());
        for (id, statement) in heard.into_iter().filter(|(id, _)| holders.ids().contains(*id)) {
            let (commitment, opened) =
                statement.ok_or(Error::fault(id, "it committed to no share"))?;
            commitments.push(commitment);
            combinations.insert(id, opened);
        }
        let (epoch, commitments) = (package.next_epoch()?, List(commitments));
        let sharing = Sharing { epoch, commitments, ..package.sharing().clone() };
        let new = Package::new(sharing, holders.clone())?;
        Ok(Self { old: package.clone(), new, dealings, check, combinations, mine })
    }

    /// A holder's new share and what it received, for an enclave to [`audit`](Renewal::audit).
    pub fn opening(&self) -> Option<(ShareSecret, Evaluations)> {
        self.mine.as_ref().map(|(_, secret, evaluations)| (secret.clone(), evaluations.clone()))
    }

    /// Names every holder who dealt, opened or committed wrongly, given each one's old share and
    /// its [`opening`](Renewal::opening). **That is enough to rebuild the key**, so only an enclave
    /// may see it.
    pub fn audit(
        &self,
        opened: ByParty<(ShareSecret, (ShareSecret, Evaluations))>,
    ) -> Result<Parties> {
        let given = Parties::new(opened.keys().copied())?;
        let follows = |id, old: &ShareSecret, new: &ShareSecret, evaluations: &Evaluations| {
            let (mut renewed, combinations) = self.check.open(self.dealings.open(id, evaluations)?);
            renewed += &old.open(&self.old, id)?;
            let committed = bool::from(renewed.equals(&new.open(&self.new, id)?));
            (committed && combinations == self.combinations[&id]).then_some(())
        };
        let mut honest = ByParty::new();
        for (id, (old, (new, evaluations))) in opened {
            if follows(id, &old, &new, &evaluations).is_some() {
                honest.insert(id, evaluations);
            }
        }
        self.dealings
            .bad_dealers(&honest, true)
            .union(&given.filter(|id| !honest.contains_key(&id)))
    }

    /// The new package and a holder's new share, if the linear check passed.
    pub fn into_checked(self) -> Result<(Package, Option<Share>)> {
        let zeros = Vector::zero((1 + LinearCheck::SPARES) * self.new.level().l());
        if self.check.verify(&self.combinations, zeros, self.new.committee().threshold()).is_none()
        {
            return Err(Error::Unattributed("the holders did not deal sharings of zero"));
        }
        let share = self.mine.map(|(id, secret, _)| Share::new(self.new.clone(), id, &secret));
        let share = share.transpose()?;
        Ok((self.new, share))
    }
}
