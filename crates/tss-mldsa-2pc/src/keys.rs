//! Key generation, refresh and reshare. The computation parties draw or check the key, and deal it.

use std::sync::Arc;

use tss_core::{Parties, Party, Result, Session, Succession};
use tss_mldsa::{
    Level,
    ring::Vector,
    threshold::{Holders, Package, Renewal, Share, identity, refresh, switch_epoch},
};
use tss_mldsa_mpc::computation::Dealer;

use crate::{Computer, ComputerKey, Signer, SignerKey, pads::Half};

impl Signer {
    /// Receives a share of a key that no machine ever sees. All `holders` and both computation parties
    /// take part, and it ends once every holder has stored its share.
    pub fn keygen(
        &self,
        session: Session,
        level: Level,
        holders: &Holders,
    ) -> Result<Party<SignerKey>> {
        holders.check_member(self.id, &identity::public(&self.identity))?;
        let (session, parties) =
            self.pair.with(holders.bind(session.bind("level", &level)), holders.ids())?;
        let (signer, holders) = (self.clone(), holders.clone());
        session.start("2pc keygen", self.id, &parties, |channel| async move {
            let holders = (&holders, Some(&signer.identity));
            let (_, share) =
                Dealer::hand_over(&channel, level, (&signer.pair.0, None), holders, None).await?;
            signer.load(share.expect("a holder gets a share"))
        })
    }

    /// The side of [`SignerKey::reshare`] for a new holder, who has only the old `package`.
    pub fn join(
        &self,
        session: Session,
        package: &Package,
        from: &Parties,
        to: &Holders,
    ) -> Result<Party<SignerKey>> {
        self.take_part(session, package, from, to, None)?.joining(from)
    }

    fn take_part(
        &self,
        session: Session,
        old: &Package,
        from: &Parties,
        to: &Holders,
        share: Option<Arc<Share>>,
    ) -> Result<Party<Option<SignerKey>>> {
        let (session, parties) =
            self.pair.with(old.bind_reshare(session, from, to)?, &from.union(to.ids())?)?;
        if to.ids().contains(self.id) {
            to.check_member(self.id, &identity::public(&self.identity))?;
        }
        let additive = share.filter(|_| from.contains(self.id)).map(|share| share.additive(from));
        let (signer, old, to) = (self.clone(), old.clone(), to.clone());
        session.start("2pc reshare", self.id, &parties, |channel| async move {
            let succession = Succession::begin(&channel, old.key_id()).await;
            let halves = additive.into_iter().flat_map(|additive| Half::split(&channel, additive));
            signer
                .pair
                .0
                .iter()
                .zip(halves)
                .try_for_each(|(id, half)| channel.send("half", id, &half))?;
            let (dealers, holders) = ((&signer.pair.0, None), (&to, Some(&signer.identity)));
            let (_, share) = Dealer::hand_over(
                &channel,
                old.level(),
                dealers,
                holders,
                Some((&old, succession)),
            )
            .await?;
            share.map(|share| signer.load(share)).transpose()
        })
    }
}

impl SignerKey {
    /// Replaces every share, keeps the public key, and discards the pads. All holders and both computation
    /// parties take part.
    ///
    /// On success, drop this key and use the output. On an error this key may still be good, and the
    /// store keeps the new share too if another holder might have finished.
    pub fn refresh(&self, session: Session) -> Result<Party<SignerKey>> {
        let (session, parties) =
            self.signer.pair.with(self.package().bind(session), self.package().holders().ids())?;
        let Self { signer, share, pads, window } = self.clone();
        session.start("2pc refresh", signer.id, &parties, |channel| async move {
            let share = refresh(&channel, &share, &signer.identity).await?;
            pads.clear();
            Ok(signer.load(share)?.window(window))
        })
    }

    /// Moves the key to the holders `to`. The old holders `from`, all of `to`, and both computation parties
    /// take part. The output is `None` for a holder who leaves.
    ///
    /// Calling this as one of `from` is the approval of `to`. An old holder who takes no part keeps its
    /// old share, and must erase that itself.
    pub fn reshare(
        &self,
        session: Session,
        from: &Parties,
        to: &Holders,
    ) -> Result<Party<Option<SignerKey>>> {
        let Self { signer, share, pads, window } = self.clone();
        Ok(signer.take_part(session, self.package(), from, to, Some(share))?.map(move |key| {
            pads.clear();
            key.map(|key| key.window(window))
        }))
    }
}

impl Computer {
    /// A computation party's side of [`Signer::keygen`].
    pub fn keygen(
        &self,
        session: Session,
        level: Level,
        holders: &Holders,
    ) -> Result<Party<ComputerKey>> {
        let (session, parties) =
            self.pair.with(holders.bind(session.bind("level", &level)), holders.ids())?;
        let (computer, holders) = (self.clone(), holders.clone());
        session.start("2pc keygen", self.id, &parties, |channel| async move {
            let dealers = (
                &computer.pair.0,
                Some(Dealer::generate(computer.pair.apart(&channel)?, level).await?),
            );
            Ok(computer
                .load(Dealer::hand_over(&channel, level, dealers, (&holders, None), None).await?.0))
        })
    }
}

impl ComputerKey {
    /// A computation party's side of [`SignerKey::refresh`], in which it only listens.
    pub fn refresh(&self, session: Session) -> Result<Party<ComputerKey>> {
        let (session, parties) =
            self.computer.pair.with(self.package.bind(session), self.package.holders().ids())?;
        let key = self.clone();
        session.start("2pc refresh", key.computer.id, &parties, |channel| async move {
            let (package, _) = Renewal::run(&channel, &key.package, None).await?.into_checked()?;
            switch_epoch(&channel, &package, None, None).await?;
            Ok(key.succeeded_by(package))
        })
    }

    /// A computation party's side of [`SignerKey::reshare`]. Each gets a uniform half of each share.
    pub fn reshare(
        &self,
        session: Session,
        from: &Parties,
        to: &Holders,
    ) -> Result<Party<ComputerKey>> {
        let (session, parties) = self
            .computer
            .pair
            .with(self.package.bind_reshare(session, from, to)?, &from.union(to.ids())?)?;
        let (key, from, to) = (self.clone(), from.clone(), to.clone());
        session.start("2pc reshare", key.computer.id, &parties, |channel| async move {
            let (old, pair) = (&key.package, &key.computer.pair);
            let (succession, mut share) =
                (Succession::begin(&channel, old.key_id()).await, Vector::zero(old.level().l()));
            channel
                .receive_quorum("half", &from, from.len(), |id, half: Half| {
                    half.add_to(&mut share, id)
                })
                .await?;
            let dealers =
                (&pair.0, Some(Dealer::gather(pair.apart(&channel)?, old, &share).await?));
            let (package, _) = Dealer::hand_over(
                &channel,
                old.level(),
                dealers,
                (&to, None),
                Some((old, succession)),
            )
            .await?;
            Ok(key.succeeded_by(package))
        })
    }

    fn succeeded_by(&self, package: Package) -> Self {
        self.pads.clear();
        self.stock.clear();
        self.computer.load(package).window(self.window)
    }
}
