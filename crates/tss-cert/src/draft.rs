//! A certificate from its contents to its PEM.

use der::{
    Any, Decode, Encode,
    asn1::BitString,
    pem::{self, LineEnding},
};
use tss_core::{Error, Result, rand_core::CryptoRng, scheme::PublicKey};
use x509_cert::{
    Version,
    ext::{
        Extension,
        pkix::{AuthorityKeyIdentifier, SubjectAltName, SubjectKeyIdentifier},
    },
    serial_number::SerialNumber,
    time::Validity,
};

use crate::{
    Profile,
    asn1::{Body, Signed, extension, unencodable},
    authority::{Authority, Signer, key_id},
    lifetime::lifetime,
    names,
    profile::authority_rights,
    request::Request,
    subject,
};

/// A certificate that lacks only its signature.
///
/// Its lifetime starts five minutes ago, for verifiers whose clocks are slow, but never before its
/// authority's.
#[derive(Clone, Debug)]
pub struct Draft {
    signer: Signer,
    body: Vec<u8>,
}

impl Draft {
    /// A self-signed CA certificate for `key`, with no limit on the path length.
    ///
    /// `subject` is RFC 4514, such as `CN=Zoë's CA, O=Example\, Inc.`. Spaces around its parts and
    /// the case of attribute names do not matter, and text with no `=` is the common name.
    pub fn authority(
        key: &dyn PublicKey,
        subject: &str,
        days: u32,
        rng: &mut impl CryptoRng,
    ) -> Result<Self> {
        let (signer, name) = (Signer::new(key)?, subject::parse(subject)?);
        let (validity, key_id) = (lifetime(days, None)?, key_id(&signer.key)?);
        let issuer = Authority { name: name.clone(), key_id, validity, path_length: None };
        let own = Request { subject: name, key: signer.key.clone(), alternatives: Vec::new() };
        Self::new(signer, issuer, own, validity, authority_rights(None)?, rng)
    }

    /// A certificate for a PKCS#10 `request`, from the CA whose certificate for `key` is
    /// `authority`. Both files are PEM or DER.
    ///
    /// The request must be signed with RSA of 2048 to 8192 bits, ECDSA on P-256, P-384, P-521 or
    /// secp256k1, Ed25519 or ML-DSA. Only its subject, key and alternative names are copied.
    /// **Nothing here shows that the requester owns those names.**
    pub fn from_request(
        key: &dyn PublicKey,
        authority: &[u8],
        request: &[u8],
        profile: Profile,
        days: u32,
        rng: &mut impl CryptoRng,
    ) -> Result<Self> {
        let signer = Signer::new(key)?;
        let issuer = Authority::read(authority, &signer.key)?;
        let validity = lifetime(days, Some(&issuer.validity))?;
        let request = Request::read(request)?;
        if profile == Profile::Authority && issuer.path_length == Some(0) {
            return Err(Error::misuse(
                "the authority has path length 0, so it cannot certify a CA",
            ));
        }
        if profile == Profile::Authority && request.subject.is_empty() {
            return Err(Error::invalid("the request has no subject, and a CA needs one"));
        }
        // Verifiers would take it for the authority's own certificate.
        if names::are_alike(&request.subject, &issuer.name) {
            return Err(Error::invalid("the request has the authority's own subject"));
        }
        let rights = profile.rights(&request.key)?;
        Self::new(signer, issuer, request, validity, rights, rng)
    }

    /// The message that the key must sign, under the empty context.
    pub fn to_be_signed(&self) -> &[u8] {
        &self.body
    }

    /// The certificate in PEM, if `signature` is valid and `key` is the one it was drafted for.
    pub fn finish(self, key: &dyn PublicKey, signature: &[u8]) -> Result<String> {
        if Signer::new(key)? != self.signer {
            return Err(Error::misuse("the certificate was drafted for another key to sign"));
        }
        if !key.verify(&key.message(b"", &self.body)?, signature) {
            return Err(Error::invalid("the signature on the certificate is not valid"));
        }
        let encode = || {
            let (body, signature) = (Any::from_der(&self.body)?, BitString::from_bytes(signature)?);
            let der = Signed { body, algorithm: self.signer.algorithm, signature }.to_der()?;
            Ok(pem::encode_string("CERTIFICATE", LineEnding::LF, &der)?)
        };
        encode().map_err(unencodable)
    }

    fn new(
        signer: Signer,
        issuer: Authority,
        Request { subject, key, alternatives }: Request,
        validity: Validity,
        mut extensions: Vec<Extension>,
        rng: &mut impl CryptoRng,
    ) -> Result<Self> {
        if !alternatives.is_empty() {
            // Critical if they are its only names (RFC 5280, section 4.2.1.6).
            extensions.push(extension(SubjectAltName(alternatives), subject.is_empty())?);
        }
        let key_identifier = Some(issuer.key_id);
        extensions.extend([
            extension(SubjectKeyIdentifier(key_id(&key)?), false)?,
            extension(AuthorityKeyIdentifier { key_identifier, ..Default::default() }, false)?,
        ]);
        let body = Body {
            version: Version::V3,
            serial: serial(rng)?,
            algorithm: signer.algorithm.clone(),
            issuer: issuer.name,
            validity,
            subject,
            key,
            extensions: Some(extensions),
        };
        Ok(Self { signer, body: body.to_der().map_err(unencodable)? })
    }
}

/// 158 random bits, in a positive number that has RFC 5280's most bytes.
fn serial(rng: &mut impl CryptoRng) -> Result<SerialNumber> {
    let mut bytes = [0; 20];
    rng.fill_bytes(&mut bytes);
    bytes[0] = bytes[0] & 0x3f | 0x40;
    SerialNumber::new(&bytes).map_err(unencodable)
}
