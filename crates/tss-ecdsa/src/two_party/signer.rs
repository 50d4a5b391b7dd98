//! How every signing session starts and ends.

use tss_core::{Channel, Error, Party, Result, Session};
use tss_curve::PublicScalar;

use super::{Share, TwoParty, roles};
use crate::{Child, Nonce, Prehash, Signed, VerifyingKey};

/// One party's means to sign under a key, or under one of its descendants. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Signer<S: TwoParty> {
    pub(super) share: Share<S>,
    pub(super) child: Child<S::Curve>,
}

impl<S: TwoParty> Signer<S> {
    /// The key that its signatures verify under.
    pub fn key(&self) -> &VerifyingKey<S::Curve> {
        self.child.key()
    }

    /// The share that it was made from.
    pub fn share(&self) -> &Share<S> {
        &self.share
    }

    /// How its key follows from the shared one.
    pub fn child(&self) -> &Child<S::Curve> {
        &self.child
    }

    /// Signs a [`Hashed`](crate::Hashed) message or a bare digest. Calling this is this party's
    /// approval of it.
    pub fn sign(
        &self,
        session: Session,
        digest: &Prehash<S::Curve>,
    ) -> Result<Party<Signed<S::Curve>>> {
        let (signer, session, digest) =
            (self.clone(), digest.bind(self.bind(session)), digest.clone());
        session.start("sign", self.share.id(), self.share.pair(), |channel| async move {
            S::sign(&signer, &channel, &digest).await
        })
    }

    /// For a scheme's first party: sends s as it was before it was made low.
    pub fn announce(&self, channel: &Channel, mut s: PublicScalar<S::Curve>) -> Result<()> {
        channel.fault_point("signature", &mut s);
        channel.send("signature", roles(channel).0, &s)
    }

    /// For a scheme's second party: hears s, and verifies it.
    pub async fn hear_signature(
        &self,
        channel: &Channel,
        nonce: &Nonce<S::Curve>,
        digest: &Prehash<S::Curve>,
    ) -> Result<Signed<S::Curve>> {
        let (first, _) = roles(channel);
        let s: PublicScalar<S::Curve> = channel.receive("signature", first).await?;
        self.key()
            .release_vartime(digest, nonce, &s.0)
            .ok_or(Error::fault(first, "its signature is not valid"))
    }

    pub(super) fn bind(&self, session: Session) -> Session {
        self.child.bind(self.share.package().bind(session))
    }
}
