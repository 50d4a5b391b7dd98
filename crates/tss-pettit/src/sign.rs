//! Signing as one session. The first signer is the requester, and the others speak only to it.

use serde::{Deserialize, Serialize};
use tss_core::{
    Channel, Digest, Error, Parties, Party, PartyId, Result, Session, Window, codec::List,
};
use tss_curve::{PublicScalar, reduce_big_endian};
use tss_ecdsa::{EcdsaCurve, Hashed, Signed};

use crate::{
    Claim, MAX_HOLDERS, Offer, Presignature, Rule, SignatureShare, Signer, member::check_size,
};

/// A restart can lose many batches, and each costs a turn.
const MAX_TURNS: u64 = 256;

const ENDLESS: Error = Error::Unattributed("the signers lost their presignatures again and again");

/// From the requester.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) enum Order<C: EcdsaCurve> {
    /// It has none for these signers.
    Presign,
    Claim((Digest, u32)),
    Release(List<Claim<C>, MAX_HOLDERS>),
    /// s, in the sign that fits R.
    Signature(PublicScalar<C>),
}

impl<C: EcdsaCurve> Signer<C> {
    /// Signs `message` among `signers`, with a presignature that they [`keep`](Signer::keep). Calling this is
    /// a signer's approval of it. With none, 2t + 1 signers make one first, and fewer fail.
    ///
    /// It needs only the claims that the rule asks for, and t + 1 right shares. The first signer must be up,
    /// and its output also names those whose share it found wrong.
    pub fn sign(
        &self,
        session: Session,
        signers: &Parties,
        message: &Hashed<C>,
    ) -> Result<Party<(Signed<C>, Parties)>> {
        self.share().package().committee().check_quorum(signers)?;
        let (signer, message, requester) = (self.clone(), message.clone(), signers.as_slice()[0]);
        message.bind(self.bind(session)).start(
            "pettit sign",
            self.member.id,
            signers,
            |channel| async move {
                if channel.me() == requester {
                    return signer.request(&channel, &message).await;
                }
                Ok((signer.serve(&channel, requester, &message).await?, Parties::default()))
            },
        )
    }

    async fn request(&self, root: &Channel, message: &Hashed<C>) -> Result<(Signed<C>, Parties)> {
        let mut orders = (0..).map(|index| root.child("order", index));
        let mut order = |order: Order<C>| {
            let channel = orders.next().expect("there is no end");
            channel
                .peers()
                .iter()
                .try_for_each(|peer| channel.send("order", peer, &order))
                .map(|()| channel)
        };
        for _ in 0..MAX_TURNS {
            let (presignature, _window) = match self.pick(root.parties()) {
                Some(presignature) => (presignature, None),
                None if self.can_presign(root) => self
                    .afresh(&order(Order::Presign)?)
                    .await
                    .map(|(made, window)| (made, Some(window)))?,
                None => {
                    // A difference in the terms says more, so this waits to hear from the others.
                    order(Order::Presign)?.receive_all::<()>("too few", &root.peers()).await?;
                    let (signers, needed) =
                        (root.parties(), 2 * self.share().package().committee().threshold() - 1);
                    return Err(Error::misuse(format!(
                        "{signers} have no presignature, and making one takes {needed} holders"
                    )));
                }
            };
            let offer = presignature.offer.clone();
            let channel = order(Order::Claim(offer.id()))?;
            let (mine, claimed) = presignature.claim_in(message, &channel).await?;
            let Some(claims) = collect_claims(&channel, &offer, message, mine).await? else {
                self.discard(offer.id().0);
                continue;
            };
            let (mine, claimants) =
                (claimed.release(&claims)?, Parties::new(claims.iter().map(|claim| claim.holder))?);
            let (signed, wrong) =
                collect_shares(&order(Order::Release(List(claims)))?, &offer, message, mine)
                    .await?;
            order(Order::Signature(PublicScalar(fitting_s(&offer, &signed))))?;
            root.excuse(&root.peers().filter(|id| wrong.contains(id) || !claimants.contains(id)));
            return Ok((signed, wrong));
        }
        Err(ENDLESS)
    }

    async fn serve(
        &self,
        root: &Channel,
        requester: PartyId,
        message: &Hashed<C>,
    ) -> Result<Signed<C>> {
        let (mut fresh, mut claimed, mut window) = (None::<Presignature<C>>, None, None);
        for channel in (0..2 * MAX_TURNS + 2).map(|index| root.child("order", index)) {
            match channel.receive::<Order<C>>("order", requester).await? {
                Order::Presign if !self.can_presign(root) => {
                    channel.send("too few", requester, &())?
                }
                // A requester that asked again and again could burn this signer's time.
                Order::Presign if window.is_some() => break,
                Order::Presign => (fresh, window) = Some(self.afresh(&channel).await?).unzip(),
                Order::Claim(id) => {
                    let (mut claim, presignature) = (
                        None,
                        fresh.take_if(|fresh| fresh.offer.id() == id).or_else(|| self.find(id)),
                    );
                    claimed = None;
                    if let Some(presignature) = presignature {
                        let (offer, (mine, held)) = (
                            presignature.offer.clone(),
                            presignature.claim_in(message, &channel).await?,
                        );
                        (claim, claimed) = (Some(mine), Some((offer, held)));
                    }
                    channel.send("claim", requester, &claim)?;
                }
                Order::Release(claims) => {
                    let too_few = |_| Error::fault(requester, "it showed too few claims");
                    let mut share = claimed
                        .as_ref()
                        .map(|(_, held)| held.release(&claims).map_err(too_few))
                        .transpose()?;
                    share.iter_mut().for_each(|share| {
                        channel.fault_point("signature share", &mut share.value.0)
                    });
                    channel.send("share", requester, &share)?;
                }
                Order::Signature(s) => {
                    let (offer, _) = claimed.ok_or(Error::Unattributed(
                        "the others signed with a presignature that this signer lacks",
                    ))?;
                    return self
                        .key()
                        .release_vartime(message, &offer.nonce, &s.0)
                        .ok_or(Error::fault(requester, "its signature is not valid"));
                }
            }
        }
        Err(ENDLESS)
    }

    /// Also opens a window, for those who finish later.
    async fn afresh(&self, channel: &Channel) -> Result<(Presignature<C>, Window)> {
        let committee = self.share().package().committee();
        self.member.check(committee, channel.parties())?;
        let (mut made, _, lag) = self.presign_on(channel, Rule::Majority, 1).await?;
        Ok((made.remove(0), channel.open_window(lag)))
    }

    fn can_presign(&self, channel: &Channel) -> bool {
        check_size(self.share().package().committee().threshold(), channel.parties().len()).is_ok()
    }
}

/// Enough claims, or nothing if too many signers have lost the presignature.
async fn collect_claims<C: EcdsaCurve>(
    channel: &Channel,
    offer: &Offer<C>,
    message: &Hashed<C>,
    mine: Claim<C>,
) -> Result<Option<Vec<Claim<C>>>> {
    let (subject, mut claims, mut claimants) =
        (offer.subject(message), vec![mine], Parties::from(channel.me()));
    let (mut awaited, mut errors) = (channel.peers(), Vec::new());
    while !offer.is_assigned_by(&claimants) {
        if !offer.is_assigned_by(&claimants.union(&awaited)?) {
            return Error::first_hand(errors).map_or(Ok(None), Err);
        }
        let (peer, claim) = channel.receive_any::<Option<Claim<C>>>("claim", &awaited).await?;
        awaited = awaited.without(peer);
        match claim {
            Ok(Some(claim)) if claim.holder == peer && offer.verify(&subject, &claim) => {
                claimants = claimants.union(&peer.into())?;
                claims.push(claim);
            }
            Ok(Some(_)) => errors.push(Error::fault(peer, "its claim is not valid")),
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    }
    Ok(Some(claims))
}

async fn collect_shares<C: EcdsaCurve>(
    channel: &Channel,
    offer: &Offer<C>,
    message: &Hashed<C>,
    mine: SignatureShare<C>,
) -> Result<(Signed<C>, Parties)> {
    let (subject, threshold) = (mine.subject, offer.batch.package.committee().threshold());
    let (mut shares, mut awaited, mut errors) = (vec![mine], channel.peers(), Vec::new());
    while !awaited.is_empty() {
        let (peer, share) =
            channel.receive_any::<Option<SignatureShare<C>>>("share", &awaited).await?;
        awaited = awaited.without(peer);
        match share {
            Ok(Some(share))
                if (share.holder, share.subject) == (peer, subject)
                    && offer.holders().contains(peer) =>
            {
                shares.push(share)
            }
            Ok(Some(_)) => errors.push(Error::fault(peer, "its share is for something else")),
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
        if shares.last().is_some_and(|share| share.holder == peer) && shares.len() >= threshold {
            match offer.combine(message, &shares) {
                Ok(signed) => return Ok(signed),
                Err(error) => errors.insert(0, error),
            }
        }
    }
    Err(Error::first_hand(errors)
        .unwrap_or(Error::Unattributed("too few signers released their shares")))
}

/// A signature has a low s, and R may have the other.
fn fitting_s<C: EcdsaCurve>(offer: &Offer<C>, signed: &Signed<C>) -> C::Scalar {
    let s = reduce_big_endian::<C>(&signed.signature.split_bytes().1);
    if signed.recovery_id.is_y_odd() == (offer.nonce.point().as_bytes()[0] & 1 == 1) {
        s
    } else {
        -s
    }
}
