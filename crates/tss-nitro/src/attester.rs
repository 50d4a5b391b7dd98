//! Asks the Nitro Secure Module for documents.

use std::path::Path;

use tss_core::{Bytes, Digest, Error, Result, Rng, attestation::Attester};

const DEVICE: &str = "/dev/nsm";

/// The other side of [`NitroPolicy`](crate::NitroPolicy). It fails outside an enclave.
#[derive(Clone, Copy, Debug, Default)]
pub struct NitroAttester;

impl Attester for NitroAttester {
    fn attest(&self, binding: &Digest, _rng: &mut Rng) -> Result<Bytes> {
        request(binding).map_err(|why| Error::misuse(format!("cannot attest: {why}")))
    }
}

/// Whether this machine has a Nitro Secure Module. It proves nothing to anyone else.
pub fn is_in_enclave() -> bool {
    cfg!(target_os = "linux") && Path::new(DEVICE).exists()
}

#[cfg(target_os = "linux")]
fn request(binding: &Digest) -> Result<Bytes, String> {
    use std::{fs::File, os::fd::AsRawFd};

    use aws_nitro_enclaves_nsm_api::{
        api::{Request, Response},
        driver::nsm_process_request,
    };

    if !is_in_enclave() {
        return Err(format!("this is not a Nitro enclave, as it has no {DEVICE}"));
    }
    // Unlike `nsm_init`, a `File` says why it failed, and closes itself.
    let device = File::options().read(true).write(true).open(DEVICE);
    let device = device.map_err(|error| format!("{DEVICE}: {error}"))?;
    let request = Request::Attestation {
        user_data: Some(crate::USER_DATA.to_vec().into()),
        nonce: Some(binding.0.to_vec().into()),
        public_key: None,
    };
    match nsm_process_request(device.as_raw_fd(), request) {
        Response::Attestation { document } => Ok(document.into()),
        Response::Error(code) => Err(format!("the Nitro Secure Module answered {code:?}")),
        _ => Err("the Nitro Secure Module answered another question".into()),
    }
}

#[cfg(not(target_os = "linux"))]
fn request(_binding: &Digest) -> Result<Bytes, String> {
    Err("this is not a Nitro enclave, which runs Linux".into())
}
