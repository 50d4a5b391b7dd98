//! Giving a holder its lost share again, so that nobody else learns it.
//!
//! This is the enrolment protocol of Laing and Stinson (ePrint 2017/1155). Each helper cuts its
//! weighted share into one random part for each helper, and passes on only the sum of what it gets.
//! We add a commitment to each part, which names whoever cheats.

use group::ff::Field;
use tss_core::{
    Broadcast, ByParty, Channel, Effect, Error, MAX_PARTIES, Parties, Party, PartyId, Result,
    Session, codec::List,
};

use crate::{Curve, Element, Package, Secret, Share, lagrange};

/// A helper's parts times the generator, in the order of the helpers.
pub(super) type Parts<C> = List<Element<C>, MAX_PARTIES>;

impl<C: Curve> Share<C> {
    /// As one of `helpers`, at least a threshold of holders, gives `lost` its share again.
    ///
    /// If the share may have been stolen and not only lost, refresh afterwards.
    pub fn repair(&self, session: Session, helpers: &Parties, lost: PartyId) -> Result<Party<()>> {
        if self.id() == lost {
            return Err(Error::misuse(format!("party {lost} cannot repair its own share")));
        }
        let (share, repair) = (self.clone(), Repair::new(self.package(), helpers, lost)?);
        repair
            .clone()
            .start(session, self.id(), |channel| async move { repair.help(&channel, &share).await })
    }
}

impl<C: Curve> Package<C> {
    /// The side of [`Share::repair`] that gets its share back, and stores it.
    ///
    /// This package must come from someone you trust: compare its [`digest`](Package::digest).
    pub fn recover(
        &self,
        session: Session,
        me: PartyId,
        helpers: &Parties,
    ) -> Result<Party<Share<C>>> {
        let repair = Repair::new(self, helpers, me)?;
        repair.clone().start(session, me, |channel| async move { repair.recover(&channel).await })
    }
}

#[derive(Clone)]
struct Repair<C: Curve> {
    package: Package<C>,
    helpers: Parties,
    lost: PartyId,
}

impl<C: Curve> Repair<C> {
    fn new(package: &Package<C>, helpers: &Parties, lost: PartyId) -> Result<Self> {
        package.check_original()?;
        package.committee().check_quorum(helpers)?;
        if helpers.contains(lost) || !package.committee().holders().contains(lost) {
            let reason = format!("party {lost} must be a holder, and none of those who help it");
            return Err(Error::misuse(reason));
        }
        Ok(Self { package: package.clone(), helpers: helpers.clone(), lost })
    }

    fn start<T, F: Future<Output = Result<T>> + Send + 'static>(
        self,
        session: Session,
        me: PartyId,
        protocol: impl FnOnce(Channel) -> F,
    ) -> Result<Party<T>> {
        let session = self.package.bind(session).bind("holder to repair", &self.lost);
        session.start("repair", me, &self.helpers.union(&self.lost.into())?, protocol)
    }

    async fn help(&self, channel: &Channel, share: &Share<C>) -> Result<()> {
        let (me, others, rng) = (share.id(), self.helpers.without(share.id()), &mut channel.rng());
        let mut parts: ByParty<_> =
            others.iter().map(|id| (id, Secret::<C>::random(rng))).collect();
        let given: C::Scalar = parts.values().map(Secret::expose).sum();
        parts.insert(me, Secret::new(self.weight(me) * share.secret().expose() - given));
        channel.fault_point("parts", &mut parts);

        let points: Vec<_> = parts.values().map(Secret::public).collect();
        let mine = Element::batch(&points).expect("the parts are uniform");
        let commitments = self.exchange(channel, List(mine)).await?;
        channel.fault_point("sent parts", &mut parts);
        others.iter().try_for_each(|helper| channel.send("part", helper, &parts[&helper]))?;

        let received: ByParty<Secret<C>> = channel.receive_all("part", &others).await?;
        let cheaters =
            others.filter(|id| received[&id].public() != self.part(&commitments[&id], me));
        Error::blame(cheaters, "its part does not match its commitment")?;
        let sum = received.values().fold(*parts[&me].expose(), |sum, part| sum + part.expose());
        let mut sum = Secret::<C>::new(sum);
        channel.fault_point("sum", &mut sum);
        channel.send("sum", self.lost, &sum)
    }

    async fn recover(&self, channel: &Channel) -> Result<Share<C>> {
        let commitments = self.exchange(channel, List::default()).await?;
        let sums: ByParty<Secret<C>> = channel.receive_all("sum", &self.helpers).await?;
        let due = |id| commitments.values().map(|parts| self.part(parts, id)).sum();
        let cheaters = self.helpers.filter(|id| sums[&id].public() != due(id));
        Error::blame(cheaters, "its sum does not match the commitments")?;

        let secret = sums.values().fold(C::Scalar::ZERO, |total, sum| total + sum.expose());
        let share = Share::new(self.package.clone(), self.lost, Secret::new(secret))?;
        channel.persist(Effect::Keep(share.to_stored())).await;
        Ok(share)
    }

    /// Returns each helper's commitments, which add up to its weighted share.
    async fn exchange(&self, channel: &Channel, mine: Parts<C>) -> Result<ByParty<Parts<C>>> {
        let mut commitments = channel.broadcast("commitments", &mine).await?;
        commitments.remove(&self.lost);
        let is_right = |id| {
            let (parts, share) = (&commitments[&id], self.package.verifying_share(id));
            let due = share.map(|share| C::vartime_sum(&[(share, self.weight(id))]));
            parts.len() == self.helpers.len() && Some(parts.iter().map(Element::point).sum()) == due
        };
        let cheaters = self.helpers.without(channel.me()).filter(|id| !is_right(id));
        Error::blame(cheaters, "its parts do not add up to its share")?;
        Ok(commitments)
    }

    fn weight(&self, helper: PartyId) -> C::Scalar {
        lagrange::<C>(helper, &self.helpers, Some(self.lost))
    }

    fn part(&self, parts: &Parts<C>, helper: PartyId) -> C::Point {
        parts[self.helpers.position(helper).expect("a helper")].point()
    }
}
