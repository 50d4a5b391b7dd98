//! A threshold CA, and its customers.

use tss_cert::{Draft, Profile};
use tss_core::{
    Parties, Result,
    scheme::{PublicKey, Scheme},
    seeded_rng,
};
use tss_frost::{Ed25519, Frost};
use tss_sim::Cluster;

use crate::{committee, openssl::OpenSsl};

pub(crate) struct Ca {
    cluster: Cluster<'static>,
    pub(crate) certificate: String,
    pub(crate) openssl: OpenSsl,
}

impl Ca {
    /// A root for 100 days, which is also in the file `root`.
    pub(crate) fn new(scheme: &'static dyn Scheme, seed: u64) -> Self {
        let cluster = Cluster::generate(scheme, &committee(), seed).unwrap();
        let mut ca = Self { cluster, certificate: String::new(), openssl: OpenSsl::new() };
        ca.certificate = ca.sign(ca.root("CN=Zoë's CA, O=Example", 100).unwrap());
        ca.openssl.write("root", &ca.certificate);
        ca
    }

    pub(crate) fn ed25519() -> Self {
        Self::new(&Frost(Ed25519), 1)
    }

    pub(crate) fn key(&self) -> &dyn PublicKey {
        self.cluster.public_key()
    }

    pub(crate) fn root(&self, subject: &str, days: u32) -> Result<Draft> {
        Draft::authority(self.key(), subject, days, &mut seeded_rng(1))
    }

    pub(crate) fn draft(&self, request: impl AsRef<[u8]>, profile: Profile) -> Result<Draft> {
        let (authority, rng) = (self.certificate.as_bytes(), &mut seeded_rng(2));
        Draft::from_request(self.key(), authority, request.as_ref(), profile, 30, rng)
    }

    pub(crate) fn signature(&mut self, message: &[u8]) -> Vec<u8> {
        let message = self.key().message(b"", message).unwrap();
        self.cluster.sign(&Parties::first(2).unwrap(), &message).unwrap()
    }

    pub(crate) fn sign(&mut self, draft: Draft) -> String {
        let signature = self.signature(draft.to_be_signed());
        draft.finish(self.key(), &signature).unwrap()
    }

    /// Makes the file `leaf`, and returns OpenSSL's account of it.
    pub(crate) fn issue(&mut self, request: impl AsRef<[u8]>, profile: Profile) -> String {
        let leaf = self.sign(self.draft(request, profile).unwrap());
        self.openssl.write("leaf", leaf);
        self.openssl.text("x509 -in leaf -noout -text -nameopt RFC2253,-esc_msb")
    }

    /// A request by a new key, which is then in the file `key`.
    pub(crate) fn request(&self, algorithm: &str, subject: &str, options: &str) -> String {
        self.openssl.generate(algorithm);
        let command = format!("req -new -utf8 -key key {options} -subj");
        String::from_utf8(self.openssl.attempt(&command, &[subject]).unwrap()).unwrap()
    }

    /// A certificate for the CA's own key, as OpenSSL would make it with these `extensions`.
    pub(crate) fn foreign_certificate(&self, options: &str, extensions: &str) -> String {
        self.openssl.generate("ED25519");
        self.openssl.write("public", self.key().to_pem().unwrap());
        self.openssl.write("extensions", extensions);
        let common = "x509 -new -subj /CN=Other -key key -force_pubkey public -extfile extensions";
        self.openssl.text(&format!("{common} {options}"))
    }

    /// Verifies strictly under the file `root`, whose own signature counts too.
    pub(crate) fn verify(&self, arguments: &str) -> Result<(), String> {
        let command = format!("verify -x509_strict -check_ss_sig -trusted root {arguments}");
        self.openssl.attempt(&command, &[]).map(drop)
    }
}
