//! The enclave deals a fresh key, and forgets it.

use tss_core::{ByParty, Channel, Error, Parties, Party, PartyId, Result, Session, Succession};
use tss_mldsa::{
    Level, SigningKey,
    threshold::{Holders, Package, Share, ShareSecret, Sharing, split, switch_epoch},
};

use crate::{
    Enclave, EnclaveKey, Signer, SignerKey,
    link::{Link, Links},
    relay::{Hub, Spoke},
    roles::with_coordinator,
};

/// What the enclave sends each signer. A holder who leaves in a reshare gets no secret.
pub(crate) type Parcel = (Sharing, Option<ShareSecret>);

impl Signer {
    /// Receives a share of a fresh key. All `holders` and the coordinator take part, and it ends
    /// once every holder has stored its share.
    pub fn keygen(
        &self,
        session: Session,
        level: Level,
        holders: &Holders,
    ) -> Result<Party<SignerKey>> {
        self.check_member(holders)?;
        let (session, parties) = terms(session, level, holders, self.coordinator)?;
        let (signer, holders) = (self.clone(), holders.clone());
        session.start("keygen", self.id, &parties, |channel| async move {
            let link = signer.link(&channel).await?;
            let is_fresh = |package: &Package| (package.level(), package.epoch()) == (level, 0);
            let key = signer.accept_share(&channel, &link, holders, None, is_fresh).await?;
            Ok(key.expect("a holder gets a share"))
        })
    }

    /// Receives, checks and stores what the enclave deals to `holders`, if the package is `expected`.
    pub(crate) async fn accept_share(
        &self,
        channel: &Channel,
        link: &Link,
        holders: Holders,
        succession: Option<Succession>,
        expected: impl FnOnce(&Package) -> bool,
    ) -> Result<Option<SignerKey>> {
        let fault = || Error::fault(link.peer, "it dealt a wrong share or package");
        let (sharing, secret): Parcel = link.receive(channel, "parcel").await?;
        let package = Package::new(sharing, holders).ok().filter(expected).ok_or_else(fault)?;
        let share = package.holders().ids().contains(self.id).then(|| {
            secret
                .and_then(|secret| Share::new(package.clone(), self.id, &secret).ok())
                .ok_or_else(fault)
        });
        let share = share.transpose()?;
        let new = share.as_ref().map(|share| (share, &self.identity));
        switch_epoch(&Spoke(channel, link), &package, new, succession).await?;
        share.map(|share| self.load(share)).transpose()
    }
}

impl Enclave {
    /// The coordinator's side of [`Signer::keygen`].
    pub fn keygen(
        &self,
        session: Session,
        level: Level,
        holders: &Holders,
    ) -> Result<Party<EnclaveKey>> {
        let (session, parties) = terms(session, level, holders, self.id)?;
        let (enclave, holders) = (self.clone(), holders.clone());
        session.start("keygen", self.id, &parties, |channel| async move {
            let links = enclave.link(&channel, |id| holders.identity(id)).await?;
            let rng = &mut channel.rng();
            let shares = split(&SigningKey::random(level, rng), &holders, rng)?;
            enclave.hand_out(&channel, &links, shares).await
        })
    }

    pub(crate) async fn hand_out(
        &self,
        channel: &Channel,
        links: &Links,
        shares: ByParty<Share>,
    ) -> Result<EnclaveKey> {
        let package = shares.values().next().expect("there are holders").package().clone();
        for (to, link) in &links.0 {
            let parcel: Parcel = (package.sharing().clone(), shares.get(to).map(Share::secret));
            link.send(channel, "parcel", parcel)?;
        }
        drop(shares);
        switch_epoch(&Hub(channel, links), &package, None, None).await?;
        Ok(self.load(package))
    }
}

fn terms(
    session: Session,
    level: Level,
    holders: &Holders,
    coordinator: PartyId,
) -> Result<(Session, Parties)> {
    let session = holders.bind(session.bind("level", &level));
    Ok((session, with_coordinator(holders.ids(), coordinator)?))
}
