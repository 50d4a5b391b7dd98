//! SPKI and PKCS#8 (RFC 9881), and key files as people keep them.

use pkcs8::{
    AlgorithmIdentifierRef, Document, EncodePrivateKey, EncodePublicKey, KeyError,
    ObjectIdentifier, PrivateKeyInfoRef, SecretDocument, SubjectPublicKeyInfoRef,
    der::{
        self, Decode, Encode, Tag, TagNumber, Tagged,
        asn1::{AnyRef, BitStringRef, OctetStringRef},
    },
    spki,
};
use subtle::ConstantTimeEq;
use tss_core::{Error, Result, pem};
use zeroize::Zeroizing;

use crate::{Level, SigningKey, VerifyingKey};

/// The `seed` choice of `ML-DSA-PrivateKey`.
const SEED_TAG: Tag = Tag::ContextSpecific { constructed: false, number: TagNumber(0) };

impl Level {
    /// The dotted OID of both its keys and its signatures.
    pub(crate) fn oid(self) -> &'static str {
        match self {
            Self::MlDsa44 => "2.16.840.1.101.3.4.3.17",
            Self::MlDsa65 => "2.16.840.1.101.3.4.3.18",
            Self::MlDsa87 => "2.16.840.1.101.3.4.3.19",
        }
    }

    fn algorithm(self) -> AlgorithmIdentifierRef<'static> {
        AlgorithmIdentifierRef { oid: ObjectIdentifier::new_unwrap(self.oid()), parameters: None }
    }

    fn of_algorithm(algorithm: &AlgorithmIdentifierRef<'_>) -> spki::Result<Self> {
        let level = Self::ALL.into_iter().find(|level| level.algorithm().oid == algorithm.oid);
        let level = level.ok_or(spki::Error::OidUnknown { oid: algorithm.oid })?;
        algorithm.parameters.map_or(Ok(level), |_| Err(spki::Error::KeyMalformed))
    }
}

impl VerifyingKey {
    /// Reads the contents of a key file: the raw key, or SPKI as DER or PEM.
    pub fn from_file_contents(file: &[u8]) -> Result<Self> {
        let der = pem::contents(file, "PUBLIC KEY")?;
        if let (None, Ok(raw)) = (&der, Self::from_bytes(file)) {
            return Ok(raw);
        }
        let info = SubjectPublicKeyInfoRef::from_der(der.as_deref().map_or(file, Vec::as_slice));
        let info = info.map_err(|_| {
            let len = file.len();
            Error::invalid(format!(
                "not a public key: its {len} bytes are neither raw ML-DSA nor SPKI"
            ))
        })?;
        Self::try_from(info).map_err(|error| Error::invalid(format!("not an ML-DSA key: {error}")))
    }
}

impl SigningKey {
    /// Reads the contents of a key file: unencrypted PKCS#8, as DER or PEM.
    pub fn from_file_contents(file: &[u8]) -> Result<Self> {
        let der = pem::contents(file, "PRIVATE KEY")?;
        let info = PrivateKeyInfoRef::try_from(der.as_deref().map_or(file, Vec::as_slice));
        info.and_then(Self::try_from)
            .map_err(|error| Error::invalid(format!("not an ML-DSA private key: {error}")))
    }
}

impl EncodePublicKey for VerifyingKey {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        let subject_public_key = BitStringRef::from_bytes(self.as_bytes())?;
        SubjectPublicKeyInfoRef { algorithm: self.level().algorithm(), subject_public_key }
            .try_into()
    }
}

impl TryFrom<SubjectPublicKeyInfoRef<'_>> for VerifyingKey {
    type Error = spki::Error;

    fn try_from(info: SubjectPublicKeyInfoRef<'_>) -> spki::Result<Self> {
        let level = Level::of_algorithm(&info.algorithm)?;
        let key = info.subject_public_key.as_bytes().and_then(|bytes| Self::from_bytes(bytes).ok());
        key.filter(|key| key.level() == level).ok_or(spki::Error::KeyMalformed)
    }
}

/// Writes the seed where it is known, and the expanded key otherwise.
impl EncodePrivateKey for SigningKey {
    fn to_pkcs8_der(&self) -> pkcs8::Result<SecretDocument> {
        let choice = Zeroizing::new(match self.seed() {
            Some(seed) => AnyRef::new(SEED_TAG, seed.expose())?.to_der()?,
            None => OctetStringRef::new(&self.to_expanded())?.to_der()?,
        });
        PrivateKeyInfoRef::new(self.level().algorithm(), OctetStringRef::new(&choice)?).try_into()
    }
}

/// Reads all three forms: the seed, the expanded key, and both, which must agree.
impl TryFrom<PrivateKeyInfoRef<'_>> for SigningKey {
    type Error = pkcs8::Error;

    fn try_from(info: PrivateKeyInfoRef<'_>) -> pkcs8::Result<Self> {
        let level = Level::of_algorithm(&info.algorithm)?;
        let from_seed =
            |seed: &[u8]| Some(Self::from_seed(level, &<[u8; 32]>::try_from(seed).ok()?.into()));
        let choice = AnyRef::from_der(info.private_key.as_bytes())?;
        let key = match choice.tag() {
            SEED_TAG => from_seed(choice.value()),
            Tag::OctetString => Self::from_expanded(choice.value()).ok(),
            _ => {
                let [seed, expanded] = choice.sequence(|fields| {
                    der::Result::Ok([<&OctetStringRef>::decode(fields)?, Decode::decode(fields)?])
                })?;
                from_seed(seed.as_bytes())
                    .filter(|key| key.to_expanded().ct_eq(expanded.as_bytes()).into())
            }
        };
        let public = info.public_key.map(|public| public.raw_bytes());
        key.filter(|key| key.level() == level)
            .filter(|key| public.is_none_or(|public| public == key.verifying_key().as_bytes()))
            .ok_or(pkcs8::Error::KeyMalformed(KeyError::Invalid))
    }
}
