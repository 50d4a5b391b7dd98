//! A test CA, and an attester under it. Its COSE comes from a library that the verifier does not use.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{ECDSA_P384_SHA384_FIXED_SIGNING, EcdsaKeyPair},
};
use ciborium::Value;
use coset::{CborSerializable, CoseSign1, CoseSign1Builder, HeaderBuilder, iana::Algorithm};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    PKCS_ECDSA_P384_SHA384,
};
use tss_core::{
    Bytes, Digest, Result, Rng,
    attestation::{Attester, Policy},
};
use tss_nitro::{NitroPolicy, Pcrs, USER_DATA};

pub(crate) const BINDING: Digest = Digest([7; 32]);
/// The place of the last certificate. The root's is 0.
pub(crate) const LEAF: usize = 3;

pub(crate) fn now() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_800_000_000)
}

pub(crate) fn image() -> Pcrs {
    [0, 1, 2, 3, 4, 8].map(|index| (index, [index + 1; 48])).into()
}

#[derive(Clone)]
pub(crate) struct Enclave {
    /// The root first.
    pub(crate) chain: Vec<Vec<u8>>,
    pub(crate) pcrs: Pcrs,
    pub(crate) time: SystemTime,
    key: Vec<u8>,
}

impl Enclave {
    pub(crate) fn new() -> Self {
        Self::with(0, |_| {})
    }

    /// One whose certificate at `place` is issued as `edit` leaves it.
    pub(crate) fn with(place: usize, edit: impl Fn(&mut CertificateParams)) -> Self {
        let (mut chain, mut issuers) = (Vec::new(), Vec::<Issuer<KeyPair>>::new());
        for index in 0..=LEAF {
            let (mut params, key) = (params(index), new_key());
            if index == place {
                edit(&mut params);
            }
            let certificate = match issuers.last() {
                Some(issuer) => params.signed_by(&key, issuer),
                None => params.self_signed(&key),
            };
            chain.push(certificate.unwrap().der().to_vec());
            // Issuing under the unedited name lets a test break the name alone.
            issuers.push(Issuer::new(self::params(index), key));
        }
        Self { chain, pcrs: image(), time: now(), key: issuers[LEAF].key().serialize_der() }
    }

    pub(crate) fn policy(&self, images: Vec<Pcrs>) -> NitroPolicy {
        NitroPolicy::new(images).unwrap().with_root(&self.chain[0]).with_time(now())
    }

    pub(crate) fn fields(&self, binding: &Digest) -> Vec<(Value, Value)> {
        let millis = self.time.duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
        let pcrs = self.pcrs.iter().map(|(&index, pcr)| (index.into(), pcr[..].into()));
        let (leaf, bundle) = self.chain.split_last().unwrap();
        let fields = [
            ("module_id", "i-0-enc0".into()),
            ("digest", "SHA384".into()),
            ("timestamp", millis.into()),
            ("pcrs", Value::Map(pcrs.collect())),
            ("certificate", leaf[..].into()),
            ("cabundle", Value::Array(bundle.iter().map(|der| der[..].into()).collect())),
            ("public_key", Value::Null),
            ("user_data", USER_DATA.into()),
            ("nonce", binding.0[..].into()),
        ];
        fields.map(|(name, value)| (name.into(), value)).into()
    }

    pub(crate) fn sign(&self, algorithm: Algorithm, payload: Vec<u8>) -> CoseSign1 {
        let key = EcdsaKeyPair::from_pkcs8(&ECDSA_P384_SHA384_FIXED_SIGNING, &self.key).unwrap();
        let sign = |data: &[u8]| key.sign(&SystemRandom::new(), data).unwrap().as_ref().to_vec();
        let header = HeaderBuilder::new().algorithm(algorithm).build();
        CoseSign1Builder::new()
            .protected(header)
            .payload(payload)
            .create_signature(b"", sign)
            .build()
    }

    pub(crate) fn document(&self, fields: Vec<(Value, Value)>) -> CoseSign1 {
        self.sign(Algorithm::ES384, Value::Map(fields).to_vec().unwrap())
    }

    pub(crate) fn evidence(&self, binding: &Digest) -> Vec<u8> {
        self.document(self.fields(binding)).to_vec().unwrap()
    }

    /// What a signer who trusts this root and [`image`] says to `document`.
    pub(crate) fn verdict_on(&self, document: CoseSign1) -> Result<(), String> {
        self.policy(vec![image()]).verify(&BINDING, &document.to_vec().unwrap())
    }

    pub(crate) fn verdict(&self) -> Result<(), String> {
        self.verdict_on(self.document(self.fields(&BINDING)))
    }

    /// The verdict once the field `name` is replaced, or removed.
    pub(crate) fn verdict_with(&self, name: &str, value: Option<Value>) -> Result<(), String> {
        let mut fields = self.fields(&BINDING);
        fields.retain(|(key, _)| key.as_text() != Some(name));
        fields.extend(value.map(|value| (name.into(), value)));
        self.verdict_on(self.document(fields))
    }
}

impl Attester for Enclave {
    fn attest(&self, binding: &Digest, _: &mut Rng) -> Result<Bytes> {
        Ok(self.evidence(binding).into())
    }
}

fn new_key() -> KeyPair {
    KeyPair::generate_for(&PKCS_ECDSA_P384_SHA384).unwrap()
}

/// As in AWS's chain, each CA allows no more below it than there are.
fn params(place: usize) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, format!("certificate {place}"));
    (params.is_ca, params.key_usages) = match place {
        LEAF => (IsCa::ExplicitNoCa, vec![KeyUsagePurpose::DigitalSignature]),
        _ => (
            IsCa::Ca(BasicConstraints::Constrained((LEAF - place - 1) as u8)),
            vec![KeyUsagePurpose::KeyCertSign],
        ),
    };
    params
}

#[track_caller]
pub(crate) fn assert_refused(verdict: Result<(), String>, why: &str) {
    assert!(verdict.as_ref().is_err_and(|reason| reason.contains(why)), "{verdict:?}, not {why:?}");
}
