//! Refresh, with the enclave as its auditor.
//!
//! Blame compares a share with its commitment. A holder who committed to a wrong new share could
//! spoil every signature and never be named, so the enclave checks each commitment before anything
//! is stored.

use tss_core::{Party, Result, Session, Succession};
use tss_mldsa::threshold::{Evaluations, Renewal, ShareSecret, switch_epoch};

use crate::{
    EnclaveKey, SignerKey, blame,
    relay::{Hub, Spoke},
    roles::with_coordinator,
};

/// A holder's old share, its new share, and what it received.
pub(crate) type Audit = (ShareSecret, (ShareSecret, Evaluations));

impl SignerKey {
    /// Replaces every share and keeps the public key. All holders and the coordinator take part.
    ///
    /// On success, drop this key and use the output. On an error this key may still be good, and the
    /// store keeps the new share too if another holder might have finished.
    pub fn refresh(&self, session: Session) -> Result<Party<SignerKey>> {
        let parties = with_coordinator(self.package().holders().ids(), self.signer.coordinator)?;
        let Self { signer, share, pool } = self.clone();
        self.package().bind(session).start("refresh", signer.id, &parties, |channel| async move {
            let succession = Succession::begin(&channel, share.package().key_id()).await;
            let link = signer.link(&channel).await?;
            let board = Spoke(&channel, &link);
            let renewal =
                Renewal::run(&board, share.package(), Some((&share, &signer.identity))).await?;
            let audit: Audit = (share.secret(), renewal.opening().expect("a holder has one"));
            link.send(&channel, "audit", audit)?;
            blame::hear_verdict(&channel, &link).await?;

            let (package, share) = renewal.into_checked()?;
            let share = share.expect("a holder gets a share");
            switch_epoch(&board, &package, Some((&share, &signer.identity)), Some(succession))
                .await?;
            pool.clear();
            signer.load(share)
        })
    }
}

impl EnclaveKey {
    /// The coordinator's side of [`SignerKey::refresh`].
    pub fn refresh(&self, session: Session) -> Result<Party<EnclaveKey>> {
        let parties = with_coordinator(self.package.holders().ids(), self.enclave.id)?;
        let Self { enclave, package, pool } = self.clone();
        self.package.bind(session).start("refresh", enclave.id, &parties, |channel| async move {
            let links = enclave.link(&channel, |id| package.holders().identity(id)).await?;
            let board = Hub(&channel, &links);
            let renewal = Renewal::run(&board, &package, None).await?;
            let (audits, absence) = links.receive_each::<Audit>(&channel, "audit").await;
            blame::announce(&channel, &links, renewal.audit(audits)?, absence)?;

            let (package, _) = renewal.into_checked()?;
            switch_epoch(&board, &package, None, None).await?;
            pool.clear();
            Ok(enclave.load(package))
        })
    }
}
