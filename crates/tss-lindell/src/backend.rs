//! Paillier encryption, as the two-party protocol uses it.

use std::sync::Arc;

use rug::Integer;
use serde::{Deserialize, Serialize};
use tss_cl::{SecretInteger, curve_order, encode_integer, from_scalar};
use tss_core::{
    Bytes, Channel, Committee, Error, Result, Rng,
    codec::{self, Format},
};
use tss_curve::{Element, Secret, reduce_little_endian};
use tss_ecdsa::{
    EcdsaCurve, Prehash, Signed, scheme_name,
    two_party::{Homomorphic, Presignatures, TwoParty, roles},
};

use crate::{
    Signer,
    modulus::{self, Roots},
    paillier::{MODULUS_BITS, PublicKey, SecretKey, power, write_ciphertext},
    range,
};

/// Lindell17 on the curve `C`. Wrapped in a [`PairScheme`](tss_ecdsa::two_party::PairScheme), it is a scheme.
#[derive(Clone, Copy, Debug)]
pub struct Lindell17<C>(pub C);

/// x₁ under the first party's Paillier key.
#[derive(Debug)]
pub struct Encrypted {
    pub(crate) key: PublicKey,
    share: Integer,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EncryptedShare {
    pub(crate) modulus: Bytes,
    pub(crate) roots: Roots,
    pub(crate) ciphertext: Bytes,
}

impl<C: EcdsaCurve> TwoParty for Lindell17<C> {
    type Curve = C;
    type Setup = ();
    type Common = Arc<Encrypted>;
    type Private = SecretKey;
    type Stock = Presignatures<Self>;

    const FAMILY: &'static str = "Lindell17";
    const FORMAT: Format = Format { name: "tss Lindell17 share", version: 1 };

    fn name() -> &'static str {
        scheme_name!("lindell17", C)
    }

    async fn set_up(_: &Channel, _: &Committee) -> Result<()> {
        Ok(())
    }

    fn setup_of(_: &Self::Common) {}

    async fn begin_epoch(
        channel: &Channel,
        (): (),
        secret: &Secret<C>,
        point: &Element<C>,
    ) -> Result<(Self::Common, Option<SecretKey>)> {
        let ((peer, is_first), transcript) =
            (roles(channel), channel.transcript("Paillier modulus"));
        if !is_first {
            let EncryptedShare { modulus, roots, ciphertext } =
                channel.receive("encrypted share", peer).await?;
            let fault = |reason| Error::fault(peer, reason);
            let key = modulus::verify(transcript, &modulus, &roots).map_err(fault)?;
            let share = key
                .read_ciphertext(&ciphertext)
                .ok_or(fault("its encrypted share is malformed"))?;
            range::verify(channel, &key, &share, point).await?;
            return Ok((Encrypted { key, share }.into(), None));
        }
        // The peer can check our opening while we search for primes.
        channel.flush().await;
        let rng = &mut channel.rng();
        let (private, mut plaintext) = (SecretKey::random(rng), from_scalar(secret));
        channel.fault_point("integer", &mut plaintext);
        let randomness = private.public.randomness(rng);
        let (share, roots) =
            (private.encrypt(&plaintext, &randomness), modulus::prove(transcript, &private));
        let mut sent = EncryptedShare {
            modulus: private.public.to_bytes(),
            roots,
            ciphertext: write_ciphertext(&share),
        };
        channel.fault_point("encrypted share", &mut sent);
        channel.send("encrypted share", peer, &sent)?;
        range::prove::<C>(channel, &private, [&plaintext, &randomness]).await?;
        Ok((Encrypted { key: private.public.clone(), share }.into(), Some(private)))
    }

    async fn sign(signer: &Signer<C>, channel: &Channel, digest: &Prehash<C>) -> Result<Signed<C>> {
        signer.sign_in_turn(channel, digest).await
    }

    fn encode_common(common: &Self::Common) -> Bytes {
        codec::encode(&[common.key.to_bytes(), write_ciphertext(&common.share)])
    }

    fn decode_common(bytes: &[u8]) -> Result<Self::Common> {
        let [key, share]: [Bytes; 2] = codec::decode(bytes)?;
        let read =
            |key: PublicKey| Some(Encrypted { share: key.read_ciphertext(&share)?, key }.into());
        PublicKey::from_bytes(&key)
            .and_then(read)
            .ok_or(Error::invalid("the Paillier key is malformed"))
    }

    fn encode_private(private: &SecretKey) -> Bytes {
        private.to_bytes()
    }

    fn decode_private(common: &Self::Common, bytes: &[u8]) -> Option<SecretKey> {
        SecretKey::from_bytes(&common.key, bytes)
    }
}

impl<C: EcdsaCurve> Homomorphic for Lindell17<C> {
    type Scaler = Arc<Encrypted>;
    type Draft = SecretInteger;
    type Body = Integer;
    type Pad = ();

    fn scaler(common: &Arc<Encrypted>, _: usize) -> Arc<Encrypted> {
        common.clone()
    }

    fn scale(common: &Arc<Encrypted>, factor: &Secret<C>, rng: &mut Rng) -> (Bytes, SecretInteger) {
        let Encrypted { key, share } = &**common;
        // Adding 2q gives every exponent the same number of words.
        let factor = SecretInteger::from((curve_order::<C>() << 1u32) + &*from_scalar(factor));
        let (randomness, mask) = (key.randomness(rng), range::signing_mask::<C>(rng));
        let (noise, scaled) =
            rayon::join(|| key.noise(&randomness), || power(share, &factor, &key.square));
        let masked = SecretInteger::from(key.add_plaintext(&noise, &mask));
        (Bytes::default(), key.add(&masked, &scaled).into())
    }

    fn add(common: &Arc<Encrypted>, draft: &SecretInteger, term: &Secret<C>) -> Bytes {
        write_ciphertext(&common.key.add_plaintext(draft, &from_scalar(term)))
    }

    fn pad(_: &SecretKey, head: &[u8], _: &mut Rng) -> Option<()> {
        head.is_empty().then_some(())
    }

    fn read(common: &Arc<Encrypted>, body: &[u8]) -> Option<Integer> {
        common.key.read_ciphertext(body)
    }

    fn open(private: &SecretKey, (): (), body: &Integer) -> Option<Secret<C>> {
        // At a fixed width, since the plaintext's length can depend on x₁.
        Some(Secret::new(reduce_little_endian::<C>(&encode_integer(
            &private.decrypt(body),
            MODULUS_BITS,
        ))))
    }
}
