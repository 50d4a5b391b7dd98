//! Doing most of the work of a signature before the message is known.

use std::fmt;

use futures_util::FutureExt;
use rayon::prelude::*;
use tss_core::{
    Bytes, Channel, Digest, Error, Party, Result, Session, Store, Transcript, codec::List,
};

use super::{
    Homomorphic, Signer,
    encrypted::{Decrypted, OwnNonce, not_first},
    exchange::{MAX_POINTS, exchange},
    roles,
};
use crate::{Durable, Hashed, Signed, Ticket, bind_count};

/// The heads of a batch's ciphertexts.
pub(super) type Heads = List<Bytes, MAX_POINTS>;

/// One party's half of the work for one signature, under one key, epoch and path.
///
/// It lives in memory only, and signing uses it up:
///
/// ```compile_fail,E0599
/// # use tss_ecdsa::two_party::*;
/// fn copy<S: Homomorphic>(it: Presignature<S>) -> Presignature<S> {
///     it.clone()
/// }
/// ```
///
/// It signs no bare digest, and takes no path:
///
/// ```compile_fail,E0308
/// # use {tss_core::Session, tss_ecdsa::{Prehash, two_party::*}};
/// fn bare<S: Homomorphic>(it: Presignature<S>, session: Session, digest: Prehash<S::Curve>) {
///     it.sign(session, &digest);
/// }
/// ```
///
/// ```compile_fail,E0599
/// # use {tss_curve::{Secp256k1, bip32::Path}, tss_ecdsa::two_party::*};
/// fn late<S: Homomorphic<Curve = Secp256k1>>(it: Presignature<S>, path: Path) {
///     it.derive(&path);
/// }
/// ```
#[must_use]
pub struct Presignature<S: Homomorphic> {
    signer: Signer<S>,
    ticket: Ticket,
    own: OwnNonce<S::Curve>,
    work: Work<S>,
}

enum Work<S: Homomorphic> {
    First(S::Pad),
    Second(S::Draft),
}

impl<S: Homomorphic> Signer<S> {
    /// Makes `count` presignatures, in the same order for both parties. Other sessions get a turn
    /// after every 16.
    pub fn presign(&self, session: Session, count: usize) -> Result<Party<Vec<Presignature<S>>>> {
        self.start_presigning(session, count, Vec::new(), Vec::extend)
    }

    /// Calls `keep` with each batch, while it still has the turn.
    pub(super) fn start_presigning<T: Send + 'static>(
        &self,
        session: Session,
        count: usize,
        mut stock: T,
        keep: fn(&mut T, Vec<Presignature<S>>),
    ) -> Result<Party<T>> {
        let (signer, session) = (self.clone(), bind_count(self.bind(session), count)?);
        session.start("presign", self.share.id(), self.share.pair(), |channel| async move {
            for done in (0..count).step_by(MAX_POINTS) {
                let batch = channel.child("batch", done as u64);
                let _turn = signer.share.working_turn(&batch).await?;
                keep(&mut stock, signer.presign_batch(&batch, MAX_POINTS.min(count - done)).await?);
            }
            Ok(stock)
        })
    }

    async fn presign_batch(&self, channel: &Channel, count: usize) -> Result<Vec<Presignature<S>>> {
        let (peer, is_first) = roles(channel);
        let nonces = exchange(channel, count).await?.into_iter().map(OwnNonce::new);
        let nonces = nonces.collect::<Result<Vec<_>>>()?;
        let channel = &nonces[0].channel(channel);
        let rngs = Vec::from_iter(nonces.iter().map(|_| channel.rng()));
        let work: Vec<_> = if is_first {
            let heads: Heads = channel.receive("heads", peer).await?;
            if heads.len() != count {
                return Err(Error::fault(peer, "it sent the wrong number of ciphertexts"));
            }
            let pad = |(head, mut rng): (&Bytes, _)| self.pad(head, &mut rng).map(Work::First);
            heads.par_iter().zip(rngs).map(pad).collect::<Result<_>>()?
        } else {
            let scaler = S::scaler(self.common(), count);
            let scale = |(own, mut rng)| self.scale(&scaler, own, &mut rng);
            let (mut heads, drafts): (Vec<_>, Vec<_>) =
                nonces.par_iter().zip(rngs).map(scale).unzip();
            channel.fault_point("heads", &mut heads);
            channel.send("heads", peer, &heads)?;
            drafts.into_iter().map(Work::Second).collect()
        };

        let points = Vec::from_iter(nonces.iter().map(|own| own.nonce.point()));
        let tickets = Ticket::issue(channel.transcript("batch").field("nonces", &points).digest());
        let assemble =
            |((own, work), ticket)| Presignature { signer: self.clone(), ticket, own, work };
        Ok(nonces.into_iter().zip(work).zip(tickets).map(assemble).collect())
    }
}

impl<S: Homomorphic> Presignature<S> {
    /// Its name, which is the same for both parties.
    pub fn id(&self) -> (Digest, u32) {
        self.ticket.id()
    }

    /// Signs in one message, and a second that gives the second party the signature. Calling this
    /// is this party's approval of `message`.
    pub fn sign(
        self,
        session: Session,
        message: &Hashed<S::Curve>,
    ) -> Result<Party<Signed<S::Curve>>> {
        let session = message.bind(self.signer.bind(session).bind("presignature", &self.id()));
        let (share, message) = (self.signer.share.clone(), message.clone());
        session.start("sign presigned", share.id(), share.clone().pair(), |channel| async move {
            // The second party's step is one act, and needs no turn.
            let _turn = match roles(&channel) {
                (second, true) => {
                    channel.hear_from(second).await?;
                    Some(share.turn(&channel).await?)
                }
                _ => None,
            };
            self.sign_on(&channel, &message).await
        })
    }

    /// The second party's step, for any way of moving bytes. It is its approval of `message`.
    pub fn respond(self, message: &Hashed<S::Curve>, store: &dyn Store) -> Result<Vec<u8>> {
        let terms = self.terms(message);
        let body = self.complete(&store, message).now_or_never().expect("a store never waits")?;
        Ok([&terms.0, &*body].concat())
    }

    /// The first party's step, on what [`Presignature::respond`] gave the second. The response must
    /// be known to come from that party, since a bad one retires the share. No session may be using
    /// the key.
    pub fn finish(
        self,
        message: &Hashed<S::Curve>,
        response: &[u8],
        store: &dyn Store,
    ) -> Result<Signed<S::Curve>> {
        self.signer.share.first().ok_or_else(not_first)?;
        let mismatch =
            Error::Mismatch { peer: self.signer.second(), term: "presignature or message" };
        let body = response.strip_prefix(&self.terms(message).0).ok_or(mismatch)?;
        let _turn = self.signer.share.try_turn()?;
        Ok(self.open(&store, body, message).now_or_never().expect("a store never waits")?.0)
    }

    /// A first party has the turn.
    pub(super) async fn sign_on(
        self,
        parent: &Channel,
        message: &Hashed<S::Curve>,
    ) -> Result<Signed<S::Curve>> {
        let (channel, (peer, is_first)) = (&self.own.channel(parent), roles(parent));
        let (signer, nonce) = (self.signer.clone(), self.own.nonce);
        if is_first {
            let body: Bytes = channel.receive("ciphertext", peer).await?;
            let (signed, s) = self.open(channel, &body, message).await?;
            return signer.announce(channel, s).map(|()| signed);
        }
        channel.send("ciphertext", peer, &self.complete(channel, message).await?)?;
        signer.hear_signature(channel, &nonce, message).await
    }

    async fn complete(self, store: &impl Durable, message: &Hashed<S::Curve>) -> Result<Bytes> {
        let Work::Second(draft) = &self.work else {
            return Err(Error::misuse("only the second party, who has the higher id, responds"));
        };
        self.signer.share.require_current()?;
        self.ticket.spend(store).await?;
        Ok(self.signer.add_digest(&self.own, draft, message))
    }

    /// The caller has the turn.
    async fn open(
        self,
        store: &impl Durable,
        body: &[u8],
        message: &Hashed<S::Curve>,
    ) -> Result<Decrypted<S::Curve>> {
        let Work::First(pad) = self.work else { return Err(not_first()) };
        let body = self.signer.read(body)?;
        self.ticket.spend(store).await?;
        self.signer.decrypt(store, &self.own, pad, &body, message).await
    }

    fn terms(&self, message: &Hashed<S::Curve>) -> Digest {
        let terms = Transcript::new("two-party response").field("presignature", &self.id());
        terms.bytes("digest", message.as_ref()).digest()
    }
}

impl<S: Homomorphic> fmt::Debug for Presignature<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Presignature").field(&self.id()).finish_non_exhaustive()
    }
}
