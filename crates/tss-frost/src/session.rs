//! Signing among the signers alone. Each of them aggregates.

use tss_core::{ByParty, Digest, Error, Parties, Party, Result, Session};

use crate::{CommitmentList, Cosigner, Signature, SignatureShare, Suite, round::bind_message};

/// The hash of the list that the sender saw, and its share.
pub(crate) type Response<S> = (Digest, SignatureShare<S>);

/// Signs among `signers`, all of whom must answer. Calling this is a signer's approval of `message`.
///
/// A wrong share is named. Among three or more, a signer who lies about what it heard is not:
/// [`Roast`](crate::Roast) and the typed steps always name one.
pub fn sign<S: Suite>(
    session: Session,
    cosigner: &(impl Cosigner<S> + Clone),
    signers: &Parties,
    message: impl AsRef<[u8]> + Send + 'static,
) -> Result<Party<Signature<S>>> {
    let session = bind_message(cosigner.group().bind(session, signers)?, message.as_ref());
    let (me, cosigner) = (cosigner.id(), cosigner.clone());
    session.start("sign", me, signers, |channel| async move {
        let (peers, pledge) = (channel.peers(), cosigner.pledge(&mut channel.rng())?);
        peers.iter().try_for_each(|peer| channel.send("commitment", peer, pledge.commitment()))?;
        let mut list = CommitmentList(channel.receive_all("commitment", &peers).await?);
        list.0.insert(me, *pledge.commitment());

        // FROST is safe whatever list a signer is shown, so the echo can travel with the share.
        // It keeps a cheater who told two stories from getting an honest signer named.
        let echo = channel.transcript("echo").bulk("list", &list.to_bytes()).digest();
        let round = cosigner.group().round(list, message.as_ref())?;
        let share = pledge.respond(&round)?;
        let mut sent = share;
        channel.fault_point("share", &mut sent);
        peers.iter().try_for_each(|peer| channel.send("share", peer, &(echo, sent)))?;

        let responses: ByParty<Response<S>> = channel.receive_all("share", &peers).await?;
        if responses.values().any(|(theirs, _)| *theirs != echo) {
            return Err(match peers.len() {
                1 => Error::fault(peers, "it claims to have heard other commitments"),
                _ => Error::Unattributed("the signers heard different commitments"),
            });
        }
        let shares = responses.into_iter().map(|(id, (_, share))| (id, share));
        round.aggregate(&shares.chain([(me, share)]).collect())
    })
}
