//! Doing all but one composition of a signature before the message is known.

use std::fmt;

use futures_util::FutureExt;
use rayon::prelude::*;
use tss_cl::{Form, Pad};
use tss_core::{
    Bytes, Channel, Digest, Error, Party, Result, Session, Store, Transcript, codec::List,
};
use tss_ecdsa::{
    Durable, Hashed, Signed, Ticket,
    exchange::{MAX_POINTS, exchange, roles},
};
use zeroize::Zeroizing;

use crate::{
    Signer, TeclaCurve,
    signer::{Decrypted, OwnNonce, announce, not_first},
};

/// The most presignatures that one session makes, and that a scheme's key keeps.
pub const MAX_PRESIGNATURES: usize = 4096;

/// The first halves of a batch's ciphertexts.
pub(crate) type Halves = List<Bytes, MAX_POINTS>;

/// One party's half of the work for one signature, under one key, epoch and path.
///
/// It lives in memory only, and signing uses it up:
///
/// ```compile_fail,E0599
/// fn copy<C: tss_tecla::TeclaCurve>(it: tss_tecla::Presignature<C>) -> tss_tecla::Presignature<C> {
///     it.clone()
/// }
/// ```
///
/// It signs no bare digest, and takes no path:
///
/// ```compile_fail,E0308
/// # use {tss_core::Session, tss_ecdsa::Prehash, tss_tecla::*};
/// fn bare<C: TeclaCurve>(it: Presignature<C>, session: Session, digest: Prehash<C>) {
///     it.sign(session, &digest);
/// }
/// ```
///
/// ```compile_fail,E0599
/// fn late(it: tss_tecla::Presignature<tss_curve::Secp256k1>, path: tss_curve::bip32::Path) {
///     it.derive(&path);
/// }
/// ```
#[must_use]
pub struct Presignature<C: TeclaCurve> {
    signer: Signer<C>,
    ticket: Ticket,
    own: OwnNonce<C>,
    work: Work,
}

enum Work {
    First(Pad),
    /// The ciphertext's second half, without the digest.
    Second(Zeroizing<Form>),
}

impl<C: TeclaCurve> Signer<C> {
    /// Makes `count` presignatures, in the same order for both parties. Other sessions get a turn
    /// after every 16.
    pub fn presign(&self, session: Session, count: usize) -> Result<Party<Vec<Presignature<C>>>> {
        self.start_presigning(session, count, Vec::new(), Vec::extend)
    }

    /// Calls `keep` with each batch, while it still has the turn.
    pub(crate) fn start_presigning<T: Send + 'static>(
        &self,
        session: Session,
        count: usize,
        mut stock: T,
        keep: fn(&mut T, Vec<Presignature<C>>),
    ) -> Result<Party<T>> {
        if count > MAX_PRESIGNATURES {
            return Err(Error::misuse(format!(
                "at most {MAX_PRESIGNATURES} presignatures can be made ahead"
            )));
        }
        let (signer, session) = (self.clone(), self.bind(session).bind("count", &(count as u64)));
        session.start("presign", self.share.id(), self.share.pair(), |channel| async move {
            for done in (0..count).step_by(MAX_POINTS) {
                let _turn = signer.share.working_turn(&channel).await?;
                let batch = channel.child("batch", done as u64);
                keep(&mut stock, signer.presign_batch(&batch, MAX_POINTS.min(count - done)).await?);
            }
            Ok(stock)
        })
    }

    async fn presign_batch(&self, channel: &Channel, count: usize) -> Result<Vec<Presignature<C>>> {
        let (peer, _) = roles(channel);
        let nonces = exchange(channel, count).await?.into_iter().map(OwnNonce::new);
        let nonces = nonces.collect::<Result<Vec<_>>>()?;
        let channel = &nonces[0].channel(channel);
        let rngs = Vec::from_iter(nonces.iter().map(|_| channel.rng()));
        let work: Vec<_> = if let Some(scaler) = self.share.scaler(count) {
            let scale = |(own, mut rng)| self.scale(&scaler, own, &mut rng);
            let (mut c1, c2): (Vec<_>, Vec<_>) = nonces.par_iter().zip(rngs).map(scale).unzip();
            channel.fault_point("halves", &mut c1);
            channel.send(
                "halves",
                peer,
                &Halves::from_iter(c1.iter().map(|c1| c1.to_bytes().into())),
            )?;
            c2.into_iter().map(Work::Second).collect()
        } else {
            let halves: Halves = channel.receive("halves", peer).await?;
            if halves.len() != count {
                return Err(Error::fault(peer, "it sent the wrong number of ciphertexts"));
            }
            let pad = |(c1, mut rng): (&Bytes, _)| {
                self.pad(&self.read_half(c1)?, &mut rng).map(Work::First)
            };
            halves.par_iter().zip(rngs).map(pad).collect::<Result<_>>()?
        };

        let points = Vec::from_iter(nonces.iter().map(|own| own.nonce.point()));
        let tickets = Ticket::issue(channel.transcript("batch").field("nonces", &points).digest());
        let assemble =
            |((own, work), ticket)| Presignature { signer: self.clone(), ticket, own, work };
        Ok(nonces.into_iter().zip(work).zip(tickets).map(assemble).collect())
    }
}

impl<C: TeclaCurve> Presignature<C> {
    /// Its name, which is the same for both parties.
    pub fn id(&self) -> (Digest, u32) {
        self.ticket.id()
    }

    /// Signs in one message, and a second that gives the second party the signature. Calling this
    /// is this party's approval of `message`.
    pub fn sign(self, session: Session, message: &Hashed<C>) -> Result<Party<Signed<C>>> {
        let session = message.bind(self.signer.bind(session).bind("presignature", &self.id()));
        let (share, message) = (self.signer.share.clone(), message.clone());
        session.start("sign presigned", share.id(), share.clone().pair(), |channel| async move {
            // The second party's step is one act, and needs no turn.
            let mut turn = None;
            if let (second, true) = roles(&channel) {
                channel.hear_from(second).await?;
                turn = Some(share.turn(&channel).await?);
            }
            let signed = self.sign_on(&channel, &message).await;
            drop(turn);
            signed
        })
    }

    /// A first party has the turn.
    pub(crate) async fn sign_on(self, parent: &Channel, message: &Hashed<C>) -> Result<Signed<C>> {
        let (channel, (peer, is_first)) = (&self.own.channel(parent), roles(parent));
        if is_first {
            let c2: Bytes = channel.receive("ciphertext", peer).await?;
            return announce(channel, self.open(channel, &c2, message).await?);
        }
        let (signer, nonce) = (self.signer.clone(), self.own.nonce);
        channel.send("ciphertext", peer, &self.complete(channel, message).await?)?;
        signer.hear_signature(channel, &nonce, message).await
    }

    /// The second party's step, for any way of moving bytes. It is its approval of `message`.
    pub fn respond(self, message: &Hashed<C>, store: &dyn Store) -> Result<Vec<u8>> {
        let terms = self.terms(message);
        let c2 = self.complete(&store, message).now_or_never().expect("a store never waits")?;
        Ok([&terms.0, &*c2].concat())
    }

    /// The first party's step, on what [`Presignature::respond`] gave the second. The response must
    /// be known to come from that party, since a bad one retires the share.
    pub fn finish(
        self,
        message: &Hashed<C>,
        response: &[u8],
        store: &dyn Store,
    ) -> Result<Signed<C>> {
        if matches!(self.work, Work::Second(_)) {
            return Err(not_first());
        }
        let peer = self.signer.second();
        let c2 = response.strip_prefix(&self.terms(message).0);
        let c2 = c2.ok_or(Error::Mismatch { peer, term: "presignature or message" })?;
        let _turn = self.signer.share.try_turn()?;
        Ok(self.open(&store, c2, message).now_or_never().expect("a store never waits")?.0)
    }

    async fn complete(self, store: &impl Durable, message: &Hashed<C>) -> Result<Bytes> {
        let Work::Second(c2) = &self.work else {
            return Err(Error::misuse("only the second party, who has the higher id, responds"));
        };
        self.signer.share.require_current()?;
        self.ticket.spend(store).await?;
        Ok(self.signer.add_digest(&self.own, c2, message).to_bytes().into())
    }

    /// The caller has the turn.
    async fn open(
        self,
        store: &impl Durable,
        c2: &[u8],
        message: &Hashed<C>,
    ) -> Result<Decrypted<C>> {
        let Work::First(pad) = self.work else { return Err(not_first()) };
        let c2 = self.signer.read_half(c2)?;
        self.ticket.spend(store).await?;
        self.signer.decrypt(store, &self.own, pad, &c2, message).await
    }

    fn terms(&self, message: &Hashed<C>) -> Digest {
        let terms = Transcript::new("TECLA response").field("presignature", &self.id());
        terms.bytes("digest", message.as_ref()).digest()
    }
}

impl<C: TeclaCurve> fmt::Debug for Presignature<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Presignature").field(&self.id()).finish_non_exhaustive()
    }
}
