//! Reshare: any threshold of old holders open their shares to the enclave, which checks the key and
//! deals it to the new holders. No holder deals, so none can deal a wrong secret.

use tss_core::{Parties, Party, PartyId, Result, Session, Succession};
use tss_mldsa::threshold::{Holders, Package, ShareSecret, reshare};

use crate::{EnclaveKey, Signer, SignerKey, roles::with_coordinator};

impl SignerKey {
    /// Moves the key to the holders `to`. The old holders `from`, all of `to`, and the coordinator
    /// take part. The output is `None` for a holder who leaves.
    ///
    /// Calling this as one of `from` is the approval of `to`. An old holder who takes no part keeps
    /// its old share, and must erase that itself.
    pub fn reshare(
        &self,
        session: Session,
        from: &Parties,
        to: &Holders,
    ) -> Result<Party<Option<SignerKey>>> {
        let secret = from.contains(self.signer.id).then(|| self.share.secret());
        let pool = self.pool.clone();
        let party = self.signer.take_part(session, self.package(), from, to, secret)?;
        Ok(party.map(move |key| {
            pool.clear();
            key
        }))
    }
}

impl Signer {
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
        secret: Option<ShareSecret>,
    ) -> Result<Party<Option<SignerKey>>> {
        let (session, parties) = terms(session, old, from, to, self.coordinator)?;
        if to.ids().contains(self.id) {
            self.check_member(to)?;
        }
        let (signer, old, to) = (self.clone(), old.clone(), to.clone());
        session.start("reshare", self.id, &parties, |channel| async move {
            let succession = Succession::begin(&channel, old.key_id()).await;
            let link = signer.link(&channel).await?;
            secret.map(|secret| link.send(&channel, "share", secret)).transpose()?;
            let follows = |new: &Package| {
                (new.verifying_key(), new.epoch().checked_sub(1))
                    == (old.verifying_key(), Some(old.epoch()))
            };
            signer.accept_share(&channel, &link, to, Some(succession), follows).await
        })
    }
}

impl EnclaveKey {
    /// The coordinator's side of [`SignerKey::reshare`].
    pub fn reshare(
        &self,
        session: Session,
        from: &Parties,
        to: &Holders,
    ) -> Result<Party<EnclaveKey>> {
        let (session, parties) = terms(session, &self.package, from, to, self.enclave.id)?;
        let (Self { enclave, package, pool }, from, to) = (self.clone(), from.clone(), to.clone());
        session.start("reshare", enclave.id, &parties, |channel| async move {
            let identity_of = |id| to.identity(id).or(package.holders().identity(id));
            let links = enclave.link(&channel, identity_of).await?;
            let secrets =
                links.receive_all(&channel, "share", &from, |_, secret| Ok(secret)).await?;
            let shares = reshare(&package, &secrets, &to, &mut channel.rng())?;
            drop(secrets);
            let key = enclave.hand_out(&channel, &links, shares).await?;
            pool.clear();
            Ok(key)
        })
    }
}

fn terms(
    session: Session,
    old: &Package,
    from: &Parties,
    to: &Holders,
    coordinator: PartyId,
) -> Result<(Session, Parties)> {
    let session = old.bind_reshare(session, from, to)?;
    Ok((session, with_coordinator(&from.union(to.ids())?, coordinator)?))
}
