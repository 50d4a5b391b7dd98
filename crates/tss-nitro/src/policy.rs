//! Which documents a signer accepts.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use tss_core::{Digest, Error, Result, attestation::Policy};

use crate::{
    Reason, USER_DATA,
    chain::{self, Fingerprint},
    cose::Envelope,
    document::{Document, PCR_COUNT},
    require,
};

/// That of `AWS_NitroEnclaves_Root-G1`, as AWS publishes it. The certificate ends in 2049.
const AWS_ROOT: Fingerprint = [
    0x64, 0x1a, 0x03, 0x21, 0xa3, 0xe2, 0x44, 0xef, 0xe4, 0x56, 0x46, 0x31, 0x95, 0xd6, 0x06, 0x31,
    0x7e, 0xd7, 0xcd, 0xcc, 0x3c, 0x17, 0x56, 0xe0, 0x98, 0x93, 0xf3, 0xc6, 0x8f, 0x79, 0xbb, 0x5b,
];

/// The nonce proves freshness, so this can leave room for clocks that differ.
const MAX_SKEW: Duration = Duration::from_secs(5 * 60);

/// One accepted image: the registers that must all match, by index. Others may hold anything.
///
/// PCR0 measures the image. PCR8 measures the certificate that signed it, and so by itself accepts
/// every image that was ever signed under that certificate.
pub type Pcrs = BTreeMap<u8, [u8; 48]>;

/// Trusts a coordinator that AWS shows to run an accepted image, in this very handshake.
///
/// The document must chain to AWS's root, be dated within five minutes of now, and carry the
/// binding as its nonce. An enclave in debug mode never passes.
#[derive(Clone, Debug)]
pub struct NitroPolicy {
    measurements: Vec<Pcrs>,
    root: Fingerprint,
    time: Option<SystemTime>,
}

impl NitroPolicy {
    /// Accepts any one of `measurements`; several allow an upgrade. Each must have PCR0 or PCR8,
    /// and no value of all zeros.
    pub fn new(measurements: Vec<Pcrs>) -> Result<Self> {
        require(!measurements.is_empty(), "an attestation policy must accept at least one image")
            .and_then(|()| measurements.iter().try_for_each(check_image))
            .map_err(Error::misuse)?;
        Ok(Self { measurements, root: AWS_ROOT, time: None })
    }

    /// Trusts the certificate `der` **in place of** AWS's root. For a test CA.
    pub fn with_root(self, der: &[u8]) -> Self {
        Self { root: chain::fingerprint(der), ..self }
    }

    /// Stops the clock at `time`. For tests.
    pub fn with_time(self, time: SystemTime) -> Self {
        Self { time: Some(time), ..self }
    }

    /// The document, if the root vouches for it now.
    fn authenticate(&self, evidence: &[u8]) -> Result<Document, Reason> {
        let now = self.time.unwrap_or_else(SystemTime::now).duration_since(UNIX_EPOCH);
        let now = now.map_err(|_| "this machine's clock is before 1970")?;
        let envelope = Envelope::parse(evidence)?;
        let document = Document::parse(&envelope.payload)?;
        envelope.verify(&chain::verify(&document.chain, &self.root, now)?)?;
        let dated_now = document.timestamp.abs_diff(now) <= MAX_SKEW;
        require(dated_now, "its document's time is more than five minutes from this machine's")?;
        Ok(document)
    }

    fn judge(&self, binding: &Digest, document: &Document) -> Result<(), Reason> {
        let Document { pcrs, user_data, nonce, .. } = document;
        let pcr0 = pcrs.get(&0).ok_or("its document has no PCR0")?;
        require(!is_zero(pcr0), "its enclave runs in debug mode")?;
        let runs = |image: &Pcrs| {
            image.iter().all(|(index, value)| pcrs.get(index).is_some_and(|pcr| pcr == value))
        };
        require(self.measurements.iter().any(runs), "its PCRs are not those of an accepted image")?;
        require(user_data.as_deref() == Some(USER_DATA), "its document is for another purpose")?;
        require(nonce.as_deref() == Some(&binding.0), "its document is for another handshake")
    }
}

impl Policy for NitroPolicy {
    fn verify(&self, binding: &Digest, evidence: &[u8]) -> Result<(), String> {
        Ok(self.judge(binding, &self.authenticate(evidence)?)?)
    }
}

fn check_image(image: &Pcrs) -> Result<(), Reason> {
    // The others measure only a part of the image, or the parent instance.
    let names_code = image.contains_key(&0) || image.contains_key(&8);
    require(names_code, "an accepted image needs PCR0 or PCR8")?;
    require(image.keys().all(|&index| index < PCR_COUNT), "there is no PCR above 31")?;
    let measured = !image.values().any(|value| is_zero(value));
    require(measured, "a PCR of all zeros measures nothing: is it from an enclave in debug mode?")
}

fn is_zero(pcr: &[u8]) -> bool {
    pcr.iter().all(|&byte| byte == 0)
}
