//! CL encryption, as the two-party protocol uses it.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicUsize, Ordering},
};

use serde::{Deserialize, Serialize};
use tss_cl::{
    Ciphertext, Form, KeyProof, Pad, PlaintextProof, PublicKey, Scaler, SecretInteger, SecretKey,
    from_scalar, to_scalar,
};
use tss_core::{
    Bytes, Channel, Committee, Error, Result, Rng, Transcript,
    codec::{self, Format},
};
use tss_curve::{Element, Secret};
use tss_ecdsa::{
    Prehash, Signed, scheme_name,
    two_party::{Homomorphic, Presignatures, TwoParty, roles},
};
use zeroize::Zeroizing;

use crate::{Setup, Signer, TeclaCurve};

/// Tables repay their making after about this many signatures.
const SIGNATURES_WITHOUT_TABLES: usize = 2;

/// They are sized for this many.
const TABLE_USES: u32 = 256;

/// TECLA on the curve `C`. Wrapped in a [`PairScheme`](tss_ecdsa::two_party::PairScheme), it is a scheme.
#[derive(Clone, Copy, Debug)]
pub struct Tecla<C>(pub C);

/// x₁ under the first party's CL key.
#[derive(Debug)]
pub struct Encrypted<C: TeclaCurve> {
    setup: Setup<C>,
    key: PublicKey,
    share: Ciphertext,
    tables: OnceLock<Arc<Scaler>>,
    signatures: AtomicUsize,
}

/// What the first party sends of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EncryptedShare {
    /// The CL public key.
    pub key: Bytes,
    /// Shows that the key is a power of the generator.
    pub key_proof: KeyProof,
    /// The share.
    pub ciphertext: Bytes,
    /// Shows that the plaintext is the logarithm of the first party's point.
    pub proof: PlaintextProof,
}

impl<C: TeclaCurve> Encrypted<C> {
    /// For the second party: makes its tables now, and returns their size in bytes. Otherwise it
    /// makes them for its third signature.
    pub fn precompute(&self) -> usize {
        Tecla::scaler(self, usize::MAX).size()
    }

    fn new(setup: Setup<C>, key: PublicKey, share: Ciphertext) -> Self {
        Self { setup, key, share, tables: OnceLock::new(), signatures: 0.into() }
    }
}

impl<C: TeclaCurve> TwoParty for Tecla<C> {
    type Curve = C;
    type Setup = Setup<C>;
    type Common = Encrypted<C>;
    type Private = SecretKey;
    type Stock = Presignatures<Self>;

    const FAMILY: &'static str = "TECLA";
    const FORMAT: Format = Format { name: "tss TECLA share", version: 1 };

    fn name() -> &'static str {
        scheme_name!("tecla", C)
    }

    async fn set_up(channel: &Channel, pair: &Committee) -> Result<Setup<C>> {
        Setup::agree(channel, pair.clone()).await
    }

    fn setup_of(common: &Encrypted<C>) -> Setup<C> {
        common.setup.clone()
    }

    async fn begin_epoch(
        channel: &Channel,
        setup: Setup<C>,
        secret: &Secret<C>,
        point: &Element<C>,
    ) -> Result<(Encrypted<C>, Option<SecretKey>)> {
        let (peer, is_first) = roles(channel);
        if !is_first {
            let received = channel.receive("encrypted share", peer).await?;
            return Ok((check(channel, setup, point, received)?, None));
        }
        let rng = &mut channel.rng();
        let private = SecretKey::random(setup.parameters(), rng);
        let (key, key_proof) = (private.public_key(), private.prove(prover(channel, "key"), rng));
        let (share, proof) = key.encrypt_logarithm(prover(channel, "share"), secret, point, rng);
        let ciphertext = share.to_bytes().into();
        let mut sent = EncryptedShare { key: key.to_bytes().into(), key_proof, ciphertext, proof };
        channel.fault_point("encrypted share", &mut sent);
        channel.send("encrypted share", peer, &sent)?;
        Ok((Encrypted::new(setup, key.clone(), share), Some(private)))
    }

    async fn sign(signer: &Signer<C>, channel: &Channel, digest: &Prehash<C>) -> Result<Signed<C>> {
        signer.sign_in_turn(channel, digest).await
    }

    fn encode_common(Encrypted { setup, key, share, .. }: &Encrypted<C>) -> Bytes {
        codec::encode(&[setup.to_bytes(), key.to_bytes(), share.to_bytes()].map(Bytes::from))
    }

    fn decode_common(bytes: &[u8]) -> Result<Encrypted<C>> {
        let [setup, key, share]: [Bytes; 3] = codec::decode(bytes)?;
        let setup = Setup::from_bytes(&setup)?;
        let key = PublicKey::from_bytes(setup.parameters(), &key)?;
        let share = Ciphertext::from_bytes(setup.parameters(), &share)?;
        Ok(Encrypted::new(setup, key, share))
    }

    fn encode_private(private: &SecretKey) -> Bytes {
        private.to_bytes()
    }

    fn decode_private(common: &Encrypted<C>, bytes: &[u8]) -> Option<SecretKey> {
        let private = SecretKey::from_bytes(common.setup.parameters(), bytes).ok();
        private.filter(|private| *private.public_key() == common.key)
    }
}

impl<C: TeclaCurve> Homomorphic for Tecla<C> {
    type Scaler = Arc<Scaler>;
    type Draft = Zeroizing<Form>;
    type Body = Form;
    type Pad = Pad;

    fn scaler(
        Encrypted { key, share, tables, signatures, .. }: &Encrypted<C>,
        count: usize,
    ) -> Arc<Scaler> {
        tables.get().cloned().unwrap_or_else(|| {
            let earlier = signatures.fetch_add(count.min(TABLE_USES as usize), Ordering::Relaxed);
            if earlier.saturating_add(count) <= SIGNATURES_WITHOUT_TABLES {
                return key.scaler(share, count as u32).into();
            }
            // Made outside the cell, since a rayon thread that waits runs other jobs.
            let made = key.scaler(share, TABLE_USES).into();
            tables.get_or_init(|| made).clone()
        })
    }

    fn scale(scaler: &Arc<Scaler>, factor: &Secret<C>, rng: &mut Rng) -> (Bytes, Zeroizing<Form>) {
        let (c1, c2) = scaler.scale(&from_scalar(factor), rng).into_halves();
        (c1.to_bytes().into(), c2.into())
    }

    fn add(common: &Encrypted<C>, draft: &Zeroizing<Form>, term: &Secret<C>) -> Bytes {
        let term =
            Zeroizing::new(common.setup.parameters().suborder().kernel_power(&from_scalar(term)));
        (&**draft * &*term).to_bytes().into()
    }

    fn pad(private: &SecretKey, head: &[u8], rng: &mut Rng) -> Option<Pad> {
        private.pad(&private.public_key().parameters().decode_c1(head).ok()?, rng).ok()
    }

    fn read(common: &Encrypted<C>, body: &[u8]) -> Option<Form> {
        common.setup.parameters().decode_c2(body).ok()
    }

    fn open(_: &SecretKey, pad: Pad, body: &Form) -> Option<Secret<C>> {
        Some(to_scalar(&SecretInteger::from(pad.open(body).ok()?)))
    }
}

fn check<C: TeclaCurve>(
    channel: &Channel,
    setup: Setup<C>,
    point: &Element<C>,
    received: EncryptedShare,
) -> Result<Encrypted<C>> {
    let fault = |reason| Error::fault(roles(channel).0, reason);
    let key = PublicKey::from_bytes(setup.parameters(), &received.key);
    let key = key.map_err(|_| fault("its encryption key is malformed"))?;
    let share = Ciphertext::from_bytes(setup.parameters(), &received.ciphertext);
    let share = share.map_err(|_| fault("its encrypted share is malformed"))?;
    if !received.key_proof.verify(prover(channel, "key"), &key) {
        return Err(fault("it did not prove that its encryption key is well formed"));
    }
    if !received.proof.verify_logarithm(prover(channel, "share"), &key, &share, point) {
        return Err(fault("it did not prove that it encrypted its share"));
    }
    Ok(Encrypted::new(setup, key, share))
}

fn prover(channel: &Channel, statement: &str) -> Transcript {
    channel.transcript("first party's proof").field("statement", statement)
}
