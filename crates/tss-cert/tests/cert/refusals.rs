//! What is not signed, and why.

use tss_cert::{Draft, Profile};
use tss_core::{scheme::Scheme, seeded_rng};
use tss_frost::{Ed25519, Frost, P256, Ristretto255, Taproot};
use tss_sim::Cluster;

use crate::{ca::Ca, committee, der, refused};

const DIRECTORY_NAME: &str = "DER:3013a411300f310d300b06035504030c04611b6263";

#[test]
fn schnorr_on_other_curves_is_not_x509() {
    for scheme in [&Frost(P256) as &dyn Scheme, &Frost(Ristretto255), &Frost(Taproot)] {
        let cluster = Cluster::generate(scheme, &committee(), 1).unwrap();
        let draft = Draft::authority(cluster.public_key(), "Root", 1, &mut seeded_rng(1));
        refused(draft, "X.509 does not know");
    }
}

#[test]
fn the_authority_must_be_a_current_ca_for_this_key() {
    let mut ca = Ca::ed25519();
    let (request, is_ca) = (ca.request("ED25519", "/CN=web", ""), "basicConstraints=CA:TRUE");
    for (options, extensions, cause) in [
        ("-days 99", "basicConstraints=CA:FALSE", "is not a CA's"),
        ("-days 99 -subj /", is_ca, "has an empty subject"),
        ("-days 99", "keyUsage=keyCertSign", "is not a CA's"),
        ("-days 99", "basicConstraints=CA:TRUE\nkeyUsage=cRLSign", "does not allow signing"),
        ("-not_before 20010101000000Z -not_after 20020101000000Z", is_ca, "expired at 2002-01-01"),
        ("-not_before 29990101000000Z -not_after 30000101000000Z", is_ca, "not valid until 2999"),
    ] {
        ca.certificate = ca.foreign_certificate(options, extensions);
        refused(ca.draft(&request, Profile::Tls), cause);
    }
    ca.certificate = Ca::new(&Frost(Ed25519), 2).certificate;
    refused(ca.draft(&request, Profile::Tls), "is for another key");
}

#[test]
fn a_lifetime_must_fit() {
    let ca = Ca::ed25519();
    let request = ca.request("ED25519", "/CN=web", "");
    let draft = |days| {
        let (authority, rng) = (ca.certificate.as_bytes(), &mut seeded_rng(1));
        Draft::from_request(ca.key(), authority, request.as_bytes(), Profile::Tls, days, rng)
    };
    // In the authority's first second, all its days fit.
    std::thread::sleep(std::time::Duration::from_secs(1));
    refused(draft(100), "only 99 days fit");
    refused(draft(u32::MAX), "only 99 days fit");
    assert!(draft(99).is_ok());
    refused(draft(0), "at least 1 day");
    refused(ca.root("Root", 0), "at least 1 day");
    refused(ca.root("Root", u32::MAX), "9999");
}

#[test]
fn a_request_needs_a_strong_key_and_sound_names() {
    let ca = Ca::ed25519();
    let names = |value| format!("-addext subjectAltName={value}");
    for (algorithm, subject, options, cause) in [
        ("RSA:2047", "/CN=web", "", "(RSA, 2047 bits) must have 2048"),
        ("EC:P-256", "/CN=web", "-sha1", "(1.2.840.10045.4.1) is not supported"),
        ("ED448", "/CN=web", "", "key (Ed448)"),
        ("ED25519", "/", "", "no subject and no alternative name"),
        ("ED25519", "/O=EXAMPLE/CN=Zoë's  CA", "", "the authority's own subject"),
        ("ED25519", "/CN=a\u{1b}[2Jb", "", r"control character: CN=a\u{1b}[2Jb"),
        ("ED25519", "/CN=a\u{202e}b", "", r"control character: CN=a\u{202e}b"),
        ("ED25519", "/CN=Ã\u{89}mile", "", "-utf8"),
        ("ED25519", "/CN= ", "", "an empty value"),
        ("ED25519", "/CN=web", &names("DER:30058203610062"), r"DNS:a\u{0}b"),
        ("ED25519", "/CN=web", &names("DER:30058703010203"), "IP:#010203"),
        ("ED25519", "/CN=web", &names(DIRECTORY_NAME), r"control character: CN=a\u{1b}bc"),
        ("ED25519", "/CN=web", &names("DER:3004a4023000"), "that is empty"),
        ("ED25519", "/CN=web", &names("DNS:zoë.example"), "xn--"),
    ] {
        refused(ca.draft(ca.request(algorithm, subject, options), Profile::Tls), cause);
    }
    let nameless = ca.request("ED25519", "/", &names("DNS:a.example"));
    refused(ca.draft(nameless, Profile::Authority), "a CA needs one");
}

#[test]
fn only_the_right_signature_finishes_a_draft() {
    let (mut ca, mut other) = (Ca::ed25519(), Ca::new(&Frost(Ed25519), 2));
    let draft = ca.root("Root", 1).unwrap();
    let (unrelated, foreign) = (ca.signature(b"else"), other.signature(draft.to_be_signed()));
    for signature in [&unrelated, &foreign, &Vec::new()] {
        refused(draft.clone().finish(ca.key(), signature), "is not valid");
    }
    refused(draft.finish(other.key(), &foreign), "another key");
}

#[test]
fn a_pss_signature_passes_under_no_other_name() {
    let (ca, pss) = (Ca::ed25519(), hex::decode("2a864886f70d01010a").unwrap());
    let request = ca.request("RSA:2048", "/CN=web", "-sigopt rsa_padding_mode:pss");
    let mut request = der(&request, "CERTIFICATE REQUEST");
    assert!(ca.draft(&request, Profile::Tls).is_ok());
    let oid = request.windows(pss.len()).rposition(|bytes| bytes == pss).unwrap();
    request[oid + pss.len() - 1] = 9;
    refused(ca.draft(&request, Profile::Tls), "is not supported");
}
