//! Files as people keep them, and damaged ones.

use tss_cert::{Draft, Profile, describe, parsers::PARSERS};
use tss_core::{Result, seeded_rng};

use crate::{ca::Ca, der, refused, untidy};

/// All that the draft says but its times.
fn contents(ca: &Ca, authority: impl AsRef<[u8]>, request: impl AsRef<[u8]>) -> Result<String> {
    let (authority, request, rng) = (authority.as_ref(), request.as_ref(), &mut seeded_rng(1));
    let draft = Draft::from_request(ca.key(), authority, request, Profile::Tls, 1, rng)?;
    let mut lines = describe(draft.to_be_signed()).unwrap();
    lines.retain(|(label, _)| !label.starts_with("valid"));
    Ok(format!("{lines:?}"))
}

#[test]
fn an_untidy_file_reads_as_a_clean_one() {
    let ca = Ca::ed25519();
    let (root, request) = (&ca.certificate, ca.request("EC:P-256", "/CN=Émile", ""));
    let clean = Ok(contents(&ca, root, &request).unwrap());
    for (root, request) in untidy(root).into_iter().zip(untidy(&request)) {
        assert_eq!(contents(&ca, root, request), clean);
    }
    let (root_der, request_der) = (der(root, "CERTIFICATE"), der(&request, "CERTIFICATE REQUEST"));
    assert_eq!(contents(&ca, root_der, request_der), clean);
    assert_eq!(contents(&ca, root, request.replace(" CERTIFICATE", " NEW CERTIFICATE")), clean);
    let bundle = [ca.openssl.text("pkey -in key"), request, root.clone()].concat();
    assert_eq!(contents(&ca, &bundle, &bundle), clean);
}

#[test]
fn der_is_not_mistaken_for_pem() {
    let ca = Ca::ed25519();
    let request = ca.request("ED25519", "/CN=-----BEGIN X-----", "");
    let draft = contents(&ca, &ca.certificate, der(&request, "CERTIFICATE REQUEST"));
    assert!(draft.unwrap().contains("CN=-----BEGIN X-----"));
}

#[test]
fn the_error_names_the_file_and_the_cause() {
    let ca = Ca::ed25519();
    let (root, request) = (&ca.certificate, ca.request("ED25519", "/CN=web", ""));
    let utf16 = Vec::from_iter(request.encode_utf16().flat_map(u16::to_le_bytes));
    let files: [(Vec<u8>, _); _] = [
        (" \n".into(), "the request: the file is empty"),
        ("hello".into(), "neither PEM nor whole DER"),
        (der(&request, "CERTIFICATE REQUEST")[..90].into(), "neither PEM nor whole DER"),
        (request[..90].into(), "the END line is missing"),
        (request[40..].into(), "the BEGIN line is missing"),
        (request.replace("END CERT", "END NEW CERT").into(), "does not match"),
        (request.replacen('\n', "\né", 1).into(), "not base64"),
        (request.replacen('\n', "\nA", 1).into(), "lost or gained"),
        (request.replacen("BEGIN ", "BEGIN \u{1b}[2J", 1).into(), "BEGIN line is incomplete"),
        (utf16, "UTF-16"),
        (request.repeat(2).into(), "more than one request"),
        (root.as_str().into(), r#"is "CERTIFICATE", not "CERTIFICATE REQUEST""#),
        (der(root, "CERTIFICATE"), "not well-formed PKCS#10"),
    ];
    for (file, cause) in files {
        refused(contents(&ca, root, file), cause);
    }
    refused(contents(&ca, &request, &request), "the authority's certificate: the PEM block is");
    refused(contents(&ca, der(&request, "CERTIFICATE REQUEST"), &request), "not well-formed X.509");
}

#[test]
fn no_damage_panics_or_changes_what_a_request_asks() {
    let ca = Ca::ed25519();
    let names = "-addext subjectAltName=DNS:a.example,IP:192.0.2.1,otherName:1.2.3;UTF8:x";
    let request = ca.request("ED25519", "/CN=Zoë/O=Example", names);
    let honest = contents(&ca, &ca.certificate, &request).unwrap();
    let seeds = [
        ca.draft(&request, Profile::Tls).unwrap().to_be_signed().to_vec(),
        der(&request, "CERTIFICATE REQUEST"),
        der(&ca.certificate, "CERTIFICATE"),
        request.into_bytes(),
        r"CN=Zoë\, \c3\a9+2.5.4.10=#0c0141, 1.39.4294967295=\ ".into(),
    ];
    for seed in seeds {
        for (index, mask) in (0..seed.len()).flat_map(|i| [1, 2, 8, 0x20, 0x80].map(|m| (i, m))) {
            let mut damaged = seed.clone();
            damaged[index] ^= mask;
            for bytes in [&damaged[..], &damaged[..=index]] {
                PARSERS.iter().for_each(|parse| parse(bytes));
            }
            assert!(contents(&ca, &ca.certificate, damaged).ok().is_none_or(|read| read == honest));
        }
    }
}
