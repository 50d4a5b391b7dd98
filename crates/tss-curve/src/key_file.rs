//! Public keys as files: raw, or SPKI (RFC 5480 and RFC 8410).

use pkcs8::{
    LineEnding, SubjectPublicKeyInfoRef,
    der::{Decode, EncodePem, asn1::BitStringRef},
};
use tss_core::{Error, Result, pem};

use crate::{Curve, DecodeError, Element};

impl<C: Curve> Element<C> {
    /// The key as SPKI in PEM, where a standard defines that.
    pub fn to_pem(&self) -> Option<String> {
        let bytes = C::uncompressed(&self.point()).unwrap_or_else(|| self.as_bytes().to_vec());
        let subject_public_key = BitStringRef::from_bytes(&bytes).ok()?;
        let info = SubjectPublicKeyInfoRef { algorithm: C::algorithm()?, subject_public_key };
        info.to_pem(LineEnding::LF).ok()
    }

    /// Reads the contents of a key file: the raw key, compressed or not, or SPKI as DER or PEM.
    pub fn from_file_contents(file: &[u8]) -> Result<Self> {
        let der = pem::contents(file, "PUBLIC KEY")?;
        let info = SubjectPublicKeyInfoRef::from_der(der.as_deref().map_or(file, Vec::as_slice));
        let refuse = |reason: &dyn ToString| {
            Error::invalid(format!("not a public key on {}: {}", C::NAME, reason.to_string()))
        };
        let raw = match (&info, &der) {
            (Ok(info), _) if Some(info.algorithm) == C::algorithm() => {
                info.subject_public_key.as_bytes().unwrap_or_default()
            }
            (Ok(_), _) => return Err(refuse(&"the file names another algorithm or curve")),
            (Err(error), Some(_)) => return Err(refuse(error)),
            (Err(_), None) => file,
        };
        Self::from_raw_key(raw).map_err(|error| refuse(&error))
    }

    pub(crate) fn from_raw_key(raw: &[u8]) -> Result<Self, DecodeError> {
        C::from_uncompressed(raw).and_then(Self::new).map_or_else(|| Self::from_bytes(raw), Ok)
    }
}
