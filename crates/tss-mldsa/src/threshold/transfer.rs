//! From additive shares of s1 inside a secure computation to Shamir shares outside it.
//!
//! Each party of the computation deals its share of s1 and of six spares. The linear check is then
//! opened twice: by the computation, where shares cannot be altered, and by the new holders. So a dealer
//! cannot deal another value, even of the right degree. One honest dealer is enough.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tss_core::{
    Broadcast, ByParty, Channel, Digest, Error, Identity, Parties, Result, Succession, codec::List,
};

use super::{Dealings, Holders, LinearCheck, Package, Share, ShareSecret, Sharing, switch_epoch};
use crate::{
    Level,
    ring::{Packed, Vector},
};

/// How long the others wait for the dealers to finish their computation.
const COMPUTATION: Duration = Duration::from_secs(600);

/// What the computation has opened, as each of its parties tells the holders.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Testimony {
    /// The seed of A.
    pub rho: [u8; 32],
    /// A·s1 + s2.
    pub t: Packed,
    /// What [`Transfer::combine`] makes of NTT(s1) and the spares.
    pub combinations: Packed,
}

/// A dealer's testimony, and a holder's commitment and combinations.
pub(super) type Statement = (Option<Testimony>, Option<(Digest, Packed)>);

/// Shares that have been dealt, and not yet checked.
#[derive(Debug)]
pub struct Transfer {
    level: Level,
    dealers: Parties,
    holders: Holders,
    check: LinearCheck,
    mine: Option<(Vector, Identity)>,
}

impl Transfer {
    /// Each of `dealers` passes its additive `shares` of NTT(s1) and then of the spares. `identity` is
    /// this party's, if it is a holder.
    pub async fn deal(
        channel: &Channel,
        level: Level,
        (dealers, shares): (&Parties, Option<Vector>),
        holders: &Holders,
        identity: Option<&Identity>,
    ) -> Result<Self> {
        let len = (1 + LinearCheck::SPARES) * level.l();
        let identity = identity.filter(|_| holders.ids().contains(channel.me()));
        let window = shares.is_none().then(|| channel.open_window(COMPUTATION));
        let (dealings, mine) =
            Dealings::run(channel, dealers, holders.committee(), len, shares).await?;
        drop(window);
        let mine =
            mine.map(|(_, values)| (values, identity.expect("a holder has an identity").clone()));
        let transcript = dealings.append_to(channel.transcript("transfer"));
        let check =
            LinearCheck::agree(channel, holders, identity, transcript, (1, level.l())).await?;
        Ok(Self { level, dealers: dealers.clone(), holders: holders.clone(), check, mine })
    }

    /// The linear map that the computation must apply to NTT(s1) and the spares, and open.
    pub fn combine(&self, values: Vector) -> Vector {
        self.check.combine(values).1
    }

    /// Checks the new sharing, and stores it. Each dealer passes its `testimony`. If the key is `old`,
    /// its shares are erased once every new holder has stored its own.
    pub async fn finish(
        self,
        channel: &Channel,
        mut testimony: Option<Testimony>,
        old: Option<(&Package, Succession)>,
    ) -> Result<(Package, Option<Share>)> {
        let Self { level, dealers, holders, check, mine } = self;
        let open = |(values, identity)| {
            let (share, mut combinations) = check.open(values);
            channel.fault_point("combinations", &mut combinations);
            let secret = ShareSecret::new(&share, &mut channel.rng());
            let commitment = secret.commitment(channel.me());
            ((secret, identity), (commitment, combinations))
        };
        let (mine, opened) = mine.map(open).unzip();
        channel.fault_point("testimony", &mut testimony);
        let heard = channel.broadcast::<Statement>("opened", &(testimony, opened)).await?;

        let (mut testimonies, mut commitments, mut combinations) =
            (Vec::new(), Vec::new(), ByParty::new());
        for (id, (testimony, opened)) in heard {
            if (testimony.is_some(), opened.is_some())
                != (dealers.contains(id), holders.ids().contains(id))
            {
                return Err(Error::malformed(id));
            }
            testimonies.extend(testimony);
            if let Some((commitment, opened)) = opened {
                commitments.push(commitment);
                combinations.insert(id, opened);
            }
        }
        testimonies.dedup();
        let disputed = Error::Unattributed("the dealers disagree on the key");
        let [Testimony { rho, t, combinations: expected }] =
            testimonies.try_into().map_err(|_| disputed.clone())?;
        let expected = expected.unpack(LinearCheck::SPARES * level.l()).ok_or(disputed.clone())?;
        if !LinearCheck::opens_to(&combinations, &expected, holders.committee().threshold()) {
            return Err(Error::Unattributed("the new shares are not shares of the key"));
        }

        let (old, succession) = old.unzip();
        if old.is_some_and(|old| (&old.sharing().rho, &old.sharing().t) != (&rho, &t)) {
            return Err(disputed);
        }
        let epoch = old.map_or(Ok(0), Package::next_epoch)?;
        let sharing = Sharing { level, rho, t, epoch, commitments: List(commitments) };
        let package = Package::new(sharing, holders).map_err(|_| disputed)?;
        let share = |(secret, identity)| {
            Ok((Share::new(package.clone(), channel.me(), &secret)?, identity))
        };
        let mine: Option<(Share, Identity)> = mine.map(share).transpose()?;
        switch_epoch(
            channel,
            &package,
            mine.as_ref().map(|(share, identity)| (share, identity)),
            succession,
        )
        .await?;
        Ok((package, mine.map(|(share, _)| share)))
    }
}

impl Testimony {
    /// On the key of `package`.
    pub fn on(package: &Package, combinations: Packed) -> Self {
        Self { rho: package.sharing().rho, t: package.sharing().t.clone(), combinations }
    }
}
