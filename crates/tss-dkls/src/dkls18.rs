//! DKLs18: two parties, whose key is x₁·x₂, sign in two messages. A third gives the second party the
//! signature. The first party is the paper's Bob.
//!
//! **Its authors deprecate it**, and no corrected count of OTs is known for its encoding, whose proof
//! has the same gap as DKLs23's first one. Use [`dkls23`](crate::dkls23) for new keys. Here it runs on
//! SoftSpokenOT, and its two multiplications share no padding.

use std::{iter, sync::OnceLock};

use serde::{Deserialize, Serialize};
use tss_core::{
    Bytes, Channel, Committee, Effect, Error, Parties, Party, PartyId, Result, Rng, Session,
    Transcript, codec::Format, rand_core::Rng as _,
};
use tss_curve::{Element, Field, PrimeField, Proof, PublicScalar, Secret, hash_to_scalar};
use tss_ecdsa::{
    EcdsaCurve, Nonce, Prehash, Signed, scheme_name,
    two_party::{self, TwoParty, roles},
};
use tss_ot::{Extension, Links, Pairing, Refusal, Ristretto};

use crate::multiply::{self, BAD_EXTENSION, BAD_PRODUCT, Bob, Product, alice};

/// Twice the statistical security.
const SPARE_OTS: usize = 160;

/// One party's share.
pub type Share<C> = two_party::Share<Dkls18<C>>;
/// What signs under a key or one of its descendants.
pub type Signer<C> = two_party::Signer<Dkls18<C>>;

/// DKLs18 on the curve `C`. Wrapped in a [`PairScheme`](two_party::PairScheme), it is a scheme.
#[derive(Clone, Copy, Debug)]
pub struct Dkls18<C>(pub C);

/// What a share keeps in memory only.
#[derive(Debug)]
pub struct Multiplier<C: EcdsaCurve> {
    links: Links<Ristretto>,
    gadget: OnceLock<Vec<C::Scalar>>,
}

/// Bob's message.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Request<C: EcdsaCurve> {
    /// D = k₁·G.
    pub nonce: Element<C>,
    /// For the inputs 1/k₁ and x₁/k₁.
    pub extensions: [Extension; 2],
}

/// Alice's message.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Response<C: EcdsaCurve> {
    /// k′·G, where k₂ = k′ + H(k′·G). The paper sends k′·D, which is k₁ times this.
    pub nonce: Element<C>,
    /// Shows that she knows k′.
    pub proof: Proof<C>,
    /// For the inputs φ + 1/k₂ and x₂/k₂.
    pub products: [Product<C>; 2],
    /// φ and her share of s, each under a pad that Bob can compute only if his inputs were right.
    pub padded: [PublicScalar<C>; 2],
}

/// Makes a key that neither party ever holds.
///
/// After an error, keep any share that the store was given: the peer may have finished.
pub fn keygen<C: EcdsaCurve>(
    session: Session,
    me: PartyId,
    pair: &Parties,
) -> Result<Party<Share<C>>> {
    two_party::keygen(session, me, pair, Some(()))
}

impl<C: EcdsaCurve> TwoParty for Dkls18<C> {
    type Curve = C;
    type Setup = ();
    type Common = Multiplier<C>;
    type Private = ();
    type Stock = ();

    const FAMILY: &'static str = "DKLs18";
    const FORMAT: Format = Format { name: "tss DKLs18 share", version: 1 };

    fn name() -> &'static str {
        scheme_name!("dkls18", C)
    }

    async fn set_up(_: &Channel, _: &Committee) -> Result<()> {
        Ok(())
    }

    fn setup_of(_: &Multiplier<C>) {}

    async fn begin_epoch(
        channel: &Channel,
        (): (),
        _: &Secret<C>,
        _: &Element<C>,
    ) -> Result<(Multiplier<C>, Option<()>)> {
        Ok((Self::decode_common(&[])?, roles(channel).1.then_some(())))
    }

    fn admit(share: &Share<C>) -> Result<Option<Effect>> {
        let package = share.package();
        let peer = package.committee().holders().without(share.id()).as_slice()[0];
        package.common().links.admit(package.digest(), peer).map(Some)
    }

    async fn sign(signer: &Signer<C>, channel: &Channel, digest: &Prehash<C>) -> Result<Signed<C>> {
        signer.share().require_current()?;
        let package = signer.share().package();
        let gadget = package.common().gadget.get_or_init(|| {
            let powers = iter::successors(Some(C::Scalar::ONE), |power| Some(power.double()));
            let random = multiply::gadget::<C>(package.digest(), bits::<C>() + SPARE_OTS);
            powers.take(bits::<C>()).chain(random).collect()
        });
        let run = Run { signer, channel, digest, gadget };
        if roles(channel).1 { run.bob().await } else { run.alice().await }
    }

    fn encode_common(_: &Multiplier<C>) -> Bytes {
        Bytes::default()
    }

    fn decode_common(bytes: &[u8]) -> Result<Multiplier<C>> {
        let fresh = Multiplier { links: Links::default(), gadget: OnceLock::new() };
        bytes.is_empty().then_some(fresh).ok_or(Error::invalid("the share has bytes left over"))
    }

    fn encode_private((): &()) -> Bytes {
        Bytes::default()
    }

    fn decode_private(_: &Multiplier<C>, bytes: &[u8]) -> Option<()> {
        bytes.is_empty().then_some(())
    }
}

struct Run<'a, C: EcdsaCurve> {
    signer: &'a Signer<C>,
    channel: &'a Channel,
    digest: &'a Prehash<C>,
    gadget: &'a [C::Scalar],
}

impl<C: EcdsaCurve> Run<'_, C> {
    async fn bob(&self) -> Result<Signed<C>> {
        let (pairing, (k, point, bobs)) = self.open(|pairing| self.request(pairing)).await?;
        let channel = pairing.channel.child_named("nonce", point.as_bytes());
        let response: Response<C> = channel.receive("response", pairing.peer).await?;
        pairing.require_whole()?;
        let transcript = statement(&channel, &point, &response.nonce);
        if !response.proof.verify(transcript.clone(), &response.nonce, &[]) {
            return Err(Error::fault(pairing.peer, "it did not prove that it knows its secret"));
        }
        let [b1, b2] =
            match [0, 1].map(|i| bobs[i].finish::<C, 1>(self.gadget, &response.products[i])) {
                [Ok([b1]), Ok([b2])] => [b1, b2],
                [Err(Refusal::Cheat), _] | [_, Err(Refusal::Cheat)] => {
                    return Err(pairing.retire(Refusal::Cheat, BAD_PRODUCT).await);
                }
                _ => return Err(pairing.retire(Refusal::Malformed, BAD_PRODUCT).await),
            };

        let theirs = response.nonce.point() + C::mul_base(&hash_to_scalar::<C>(transcript.clone()));
        let nonce = nonce(theirs * k.expose())?;
        let phi =
            response.padded[0].0 - pad::<C>(&transcript, 0, nonce.point().point() * b1.expose());
        let theta = Secret::<C>::new(*b1.expose() - phi * invert(&k).expose());
        let second = pad::<C>(&transcript, 1, b2.public() - self.key() * theta.expose());
        let s = self.share_of_s(&nonce, &theta, &b2) + response.padded[1].0 - second;
        match self.signer.key().release(self.digest, &nonce, &s) {
            Some(signed) => self.signer.announce(&channel, PublicScalar(s)).map(|()| signed),
            None => {
                Err(pairing.retire(Refusal::Cheat, "its share of the signature is wrong").await)
            }
        }
    }

    fn request(&self, pairing: &Pairing) -> Result<(Secret<C>, Element<C>, [Bob; 2])> {
        let rng = &mut pairing.channel.rng();
        let k = Secret::<C>::random(rng);
        let (nonce, mut inputs) =
            (Element::new(k.public()).expect("k is uniform"), self.inputs(&k));
        pairing.channel.fault_point("inputs", &mut inputs);
        let [(first, b1), (second, b2)] =
            [0, 1].map(|i| Bob::start(pairing, i, self.encode(&inputs[i], rng), rng));
        let mut request = Request { nonce, extensions: [first, second] };
        pairing.channel.fault_point("request", &mut request);
        pairing.channel.send("request", pairing.peer, &request).map(|()| (k, nonce, [b1, b2]))
    }

    async fn alice(&self) -> Result<Signed<C>> {
        let (pairing, ()) = self.open(|_| Ok(())).await?;
        let request: Request<C> = pairing.channel.receive("request", pairing.peer).await?;
        pairing.require_whole()?;
        let channel = pairing.channel.child_named("nonce", request.nonce.as_bytes());
        let rng = &mut channel.rng();
        let [seed, phi] = [(); 2].map(|()| Secret::<C>::random(rng));
        let point = Element::new(seed.public()).expect("k′ is uniform");
        let transcript = statement(&channel, &request.nonce, &point);
        let k = Secret::<C>::new(hash_to_scalar::<C>(transcript.clone()) + seed.expose());
        let nonce = nonce(request.nonce.point() * k.expose())?;

        let [inverse, share] = self.inputs(&k);
        let inputs = [Secret::new(*phi.expose() + inverse.expose()), share];
        let mut multiply =
            |i: usize| alice(&pairing, i, self.gadget, [&inputs[i]], &request.extensions[i], rng);
        let ((first, [a1]), (second, [a2])) =
            match multiply(0).and_then(|first| Ok((first, multiply(1)?))) {
                Ok(both) => both,
                Err(refusal) => return Err(pairing.retire(refusal, BAD_EXTENSION).await),
            };
        let known = C::mul_base(&(C::Scalar::ONE + *phi.expose() * k.expose()));
        let pads =
            [known - nonce.point().point() * a1.expose(), self.key() * a1.expose() - a2.public()];
        let hidden = [*phi.expose(), self.share_of_s(&nonce, &a1, &a2)];
        let mut response = Response {
            proof: Proof::new(transcript.clone(), &seed, &point, &[], rng),
            nonce: point,
            products: [first, second],
            padded: [0, 1]
                .map(|i| PublicScalar(pad::<C>(&transcript, i as u8, pads[i]) + hidden[i])),
        };
        channel.fault_point("response", &mut response);
        channel.send("response", pairing.peer, &response)?;
        self.signer.hear_signature(&channel, &nonce, self.digest).await
    }

    async fn open<T>(&self, start: impl Fn(&Pairing) -> Result<T>) -> Result<(Pairing, T)> {
        let (package, (peer, _)) = (self.signer.share().package(), roles(self.channel));
        package.common().links.open(self.channel, package.digest(), peer, start).await
    }

    /// 1/k and x/k.
    fn inputs(&self, k: &Secret<C>) -> [Secret<C>; 2] {
        let inverse = invert(k);
        let share = Secret::new(*inverse.expose() * self.signer.share().secret().expose());
        [inverse, share]
    }

    /// Choices that decode to `input`, and of which a few leaked bits say nothing about it.
    fn encode(&self, input: &Secret<C>, rng: &mut Rng) -> Bytes {
        let mut choices = Bytes::zeroed(self.gadget.len().div_ceil(8));
        rng.fill_bytes(&mut choices);
        (0..bits::<C>()).for_each(|bit| choices[bit / 8] &= !(1 << (bit % 8)));
        let rest = *input.expose() - multiply::decode::<C>(self.gadget, &choices).expose();
        let big_endian = Secret::<C>::new(rest).to_bytes();
        choices.iter_mut().zip(big_endian.iter().rev()).for_each(|(choice, byte)| *choice |= byte);
        choices
    }

    /// From shares of 1/k and of x/k.
    fn share_of_s(&self, nonce: &Nonce<C>, inverse: &Secret<C>, key: &Secret<C>) -> C::Scalar {
        self.signer.child().shifted(self.digest, nonce) * inverse.expose()
            + nonce.r() * key.expose()
    }

    fn key(&self) -> C::Point {
        self.signer.share().package().key().0.point()
    }
}

fn bits<C: EcdsaCurve>() -> usize {
    C::Scalar::NUM_BITS as usize
}

fn invert<C: EcdsaCurve>(k: &Secret<C>) -> Secret<C> {
    Secret::new(k.expose().invert().expect("k is uniform"))
}

fn nonce<C: EcdsaCurve>(point: C::Point) -> Result<Nonce<C>> {
    Nonce::new(Element::new(point).ok_or(Error::Unattributed("the nonce is zero"))?)
}

fn statement<C: EcdsaCurve>(channel: &Channel, bob: &Element<C>, alice: &Element<C>) -> Transcript {
    channel.transcript("nonces").field("points", &(bob, alice))
}

fn pad<C: EcdsaCurve>(transcript: &Transcript, index: u8, point: C::Point) -> C::Scalar {
    hash_to_scalar::<C>(
        transcript.clone().field("pad", &index).bytes("point", C::encode(&[point])[0].as_ref()),
    )
}
