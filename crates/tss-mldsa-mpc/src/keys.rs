//! Key generation, refresh and reshare.
//!
//! A threshold of holders, of whom one is honest, draw or check the key in a computation, and deal it
//! from there to all. So the cost follows the threshold, and not the number of holders.

use std::sync::Arc;

use tss_core::{Parties, Party, Result, Session, Succession};
use tss_mldsa::{
    Level,
    threshold::{Holders, Package, Share, refresh},
};

use crate::{Signer, SignerKey, computation::Dealer, signer::check_size};

impl Signer {
    /// Makes a key that no machine ever sees. All `holders` take part, and it ends once each has stored
    /// its share.
    pub fn keygen(
        &self,
        session: Session,
        level: Level,
        holders: &Holders,
    ) -> Result<Party<SignerKey>> {
        self.check_member(holders)?;
        check_size(holders.committee().threshold())?;
        let (signer, holders, parties) = (self.clone(), holders.clone(), holders.ids());
        holders.bind(session.bind("level", &level)).start(
            "mpc keygen",
            self.id,
            parties,
            |channel| async move {
                let (dealers, mut dealer) = (holders.committee().first_quorum(), None);
                if dealers.contains(signer.id) {
                    dealer = Some(
                        Dealer::generate(channel.child_among("draw", 0, &dealers)?, level).await?,
                    );
                }
                let (_, share) = Dealer::hand_over(
                    &channel,
                    level,
                    (&dealers, dealer),
                    (&holders, Some(&signer.identity)),
                    None,
                )
                .await?;
                signer.load(share.expect("a holder gets a share"))
            },
        )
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
        let (session, parties) = (old.bind_reshare(session, from, to)?, from.union(to.ids())?);
        check_size(old.committee().threshold().max(to.committee().threshold()))?;
        if to.ids().contains(self.id) {
            self.check_member(to)?;
        }
        let dealers = Parties::new(from.iter().take(old.committee().threshold()))?;
        let (signer, old, to) = (self.clone(), old.clone(), to.clone());
        session.start("mpc reshare", self.id, &parties, |channel| async move {
            let (succession, mut dealer) = (Succession::begin(&channel, old.key_id()).await, None);
            if let Some(share) = share.filter(|_| dealers.contains(signer.id)) {
                let (channel, share) =
                    (channel.child_among("check", 0, &dealers)?, share.additive(&dealers));
                dealer = Some(Dealer::gather(channel, &old, &share).await?);
            }
            let (holders, level) = ((&to, Some(&signer.identity)), old.level());
            let (_, share) = Dealer::hand_over(
                &channel,
                level,
                (&dealers, dealer),
                holders,
                Some((&old, succession)),
            )
            .await?;
            share.map(|share| signer.load(share)).transpose()
        })
    }
}

impl SignerKey {
    /// Replaces every share, keeps the public key, and discards the attempts. All holders take part.
    ///
    /// On success, drop this key and use the output. On an error this key may still be good, and the
    /// store keeps the new share too if another holder might have finished.
    pub fn refresh(&self, session: Session) -> Result<Party<SignerKey>> {
        let (Self { signer, share, stock, .. }, package) = (self.clone(), self.package());
        package.bind(session).start(
            "mpc refresh",
            signer.id,
            package.holders().ids(),
            |channel| async move {
                let share = refresh(&channel, &share, &signer.identity).await?;
                stock.clear();
                signer.load(share)
            },
        )
    }

    /// Moves the key to the holders `to`. The old holders `from` and all of `to` take part. The output is
    /// `None` for a holder who leaves.
    ///
    /// Calling this as one of `from` is the approval of `to`. An old holder who takes no part keeps its
    /// old share, and must erase that itself.
    pub fn reshare(
        &self,
        session: Session,
        from: &Parties,
        to: &Holders,
    ) -> Result<Party<Option<SignerKey>>> {
        let (party, stock) = (
            self.signer.take_part(session, self.package(), from, to, Some(self.share.clone()))?,
            self.stock.clone(),
        );
        Ok(party.map(move |key| {
            stock.clear();
            key
        }))
    }
}
