//! OpenSSL accepts what threshold keys sign, for the chosen purpose alone.

use std::assert_matches;

use der::{Decode, Encode, asn1::BitString};
use tss_cert::{Draft, Profile};
use tss_core::{scheme::Scheme, seeded_rng};
use tss_curve::{NistP224, NistP256, NistP384, NistP521, Secp256k1};
use tss_dkls::Dkls23;
use tss_frost::{Ed448, Ed25519, Frost};
use tss_mldsa::Level;
use tss_mldsa_tee::MlDsaTee;
use x509_cert::{
    AlgorithmIdentifier, Certificate, SubjectPublicKeyInfo,
    request::{CertReq, CertReqInfo},
    time::Time,
};

use crate::{ca::Ca, der, refused};

#[test]
fn every_scheme_signs_a_chain() {
    let schemes: [(&dyn Scheme, _); _] = [
        (&MlDsaTee(Level::MlDsa44), "ML-DSA-44"),
        (&MlDsaTee(Level::MlDsa65), "ML-DSA-65"),
        (&MlDsaTee(Level::MlDsa87), "ML-DSA-87"),
        (&Frost(Ed25519), "ED25519"),
        (&Frost(Ed448), "ED448"),
        (&Dkls23(Secp256k1), "ecdsa-with-SHA256"),
        (&Dkls23(NistP224), "ecdsa-with-SHA224"),
        (&Dkls23(NistP256), "ecdsa-with-SHA256"),
        (&Dkls23(NistP384), "ecdsa-with-SHA384"),
        (&Dkls23(NistP521), "ecdsa-with-SHA512"),
    ];
    for (scheme, algorithm) in schemes {
        let mut ca = Ca::new(scheme, 1);
        let request = ca.request("EC:P-256", "/CN=web", "-addext subjectAltName=DNS:a.example");
        let text = ca.issue(request, Profile::default());
        assert!(text.contains(&format!("Signature Algorithm: {algorithm}")), "{text}");
        assert_eq!(ca.verify("root"), Ok(()), "{}", scheme.name());
        assert_eq!(ca.verify("-verify_hostname a.example leaf"), Ok(()), "{}", scheme.name());
    }
}

#[test]
fn every_kind_of_key_can_ask() {
    let mut ca = Ca::ed25519();
    for (algorithm, options) in [
        ("RSA:2048", ""),
        ("RSA:2048", "-sha384"),
        ("RSA:2048", "-sha512"),
        ("RSA:2048", "-sha512 -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:max"),
        ("RSA-PSS:2048", ""),
        ("EC:P-256", "-sha384"),
        ("EC:P-256", "-sha512"),
        ("EC:P-384", ""),
        ("EC:P-384", "-sha384"),
        ("EC:P-384", "-sha512"),
        ("EC:P-521", ""),
        ("EC:P-521", "-sha384"),
        ("EC:P-521", "-sha512"),
        ("EC:secp256k1", ""),
        ("ED25519", ""),
        ("ML-DSA-44", ""),
        ("ML-DSA-65", ""),
        ("ML-DSA-87", ""),
    ] {
        let request = ca.request(algorithm, "/CN=web", options);
        let text = ca.issue(&request, Profile::Tls);
        assert_eq!(ca.verify("-purpose sslserver leaf"), Ok(()), "{algorithm}");
        assert_eq!(text.contains("Key Encipherment"), algorithm == "RSA:2048", "{text}");
        let certified = ca.openssl.text("x509 -in leaf -noout -pubkey");
        assert_eq!(certified, ca.openssl.text("pkey -in key -pubout"));

        let mut forged = CertReq::from_der(&der(&request, "CERTIFICATE REQUEST")).unwrap();
        forged.info.subject = "CN=bank".parse().unwrap();
        refused(ca.draft(forged.to_der().unwrap(), Profile::Tls), "signature is not valid");
    }
}

#[test]
fn the_profile_sets_the_rights_and_the_request_does_not() {
    let mut ca = Ca::ed25519();
    let greedy = "-addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign \
                  -addext extendedKeyUsage=OCSPSigning -addext 1.2.3.4=ASN1:NULL";
    let request = ca.request("EC:P-256", "/CN=greedy", greedy);
    for (profile, expected) in [
        (Profile::Tls, [true, true, false]),
        (Profile::Server, [true, false, false]),
        (Profile::Client, [false, true, false]),
        (Profile::CodeSigning, [false, false, true]),
    ] {
        let text = ca.issue(&request, profile);
        let serves = |purpose| ca.verify(&format!("-purpose {purpose} leaf")).is_ok();
        assert_eq!(["sslserver", "sslclient", "codesign"].map(serves), expected, "{profile:?}");
        assert!(text.contains("CA:FALSE"));
        assert!(
            !["Certificate Sign", "OCSP", "1.2.3.4"].iter().any(|s| text.contains(s)),
            "{text}"
        );
    }
}

#[test]
fn a_threshold_intermediate_signs_leaves_and_no_further_ca() {
    let (mut root, mut middle) = (Ca::ed25519(), Ca::new(&MlDsaTee(Level::MlDsa65), 2));
    let public_key = der(&middle.key().to_pem().unwrap(), "PUBLIC KEY");
    let public_key = SubjectPublicKeyInfo::from_der(&public_key).unwrap();
    let algorithm = AlgorithmIdentifier { oid: public_key.algorithm.oid, parameters: None };
    let (version, attributes) = Default::default();
    let info =
        CertReqInfo { version, subject: "CN=Middle".parse().unwrap(), public_key, attributes };
    let signature = BitString::from_bytes(&middle.signature(&info.to_der().unwrap())).unwrap();
    let request = CertReq { info, algorithm, signature }.to_der().unwrap();

    let (authority, rng) = (root.certificate.as_bytes(), &mut seeded_rng(3));
    let draft = Draft::from_request(root.key(), authority, &request, Profile::Authority, 60, rng);
    let certificate = root.sign(draft.unwrap());
    middle.openssl.write("root", &root.certificate);
    middle.openssl.write("middle", &certificate);
    // A file with the whole chain serves too.
    middle.certificate = root.certificate + &certificate;

    let request = middle.request("ED25519", "/CN=web", "");
    assert!(middle.issue(&request, Profile::Tls).contains("Issuer: CN=Middle"));
    assert_eq!(middle.verify("-untrusted middle leaf"), Ok(()));
    assert!(middle.verify("leaf").is_err());
    assert!(middle.openssl.text("x509 -in middle -noout -text").contains("CA:TRUE, pathlen:0"));
    refused(middle.draft(&request, Profile::Authority), "path length 0");
}

#[test]
fn a_leaf_names_the_key_identifier_that_its_authority_states() {
    let mut ca = Ca::ed25519();
    let extensions = "basicConstraints=CA:TRUE\nsubjectKeyIdentifier=0A:0B:0C:0D";
    ca.certificate = ca.foreign_certificate("-days 99", extensions);
    assert!(ca.issue(ca.request("ED25519", "/CN=web", ""), Profile::Tls).contains("0A:0B:0C:0D"));
}

#[test]
fn times_and_serials_are_those_of_rfc_5280() {
    let (mut ca, mut serials) = (Ca::ed25519(), std::collections::BTreeSet::new());
    for seed in 0..8 {
        let rng = &mut seeded_rng(seed);
        let pem = ca.sign(Draft::authority(ca.key(), "Root", 36500, rng).unwrap());
        ca.openssl.write("root", pem);
        assert_eq!(ca.verify("root"), Ok(()));

        let root = Certificate::from_der(&ca.openssl.bytes("x509 -in root -outform DER")).unwrap();
        let (serial, validity) =
            (root.tbs_certificate().serial_number(), root.tbs_certificate().validity());
        assert_matches!(serial.as_bytes(), [1..0x80, rest @ ..] if rest.len() == 19);
        assert!(serials.insert(serial.clone()));
        let (start, end) = (validity.not_before, validity.not_after);
        assert_matches!((start, end), (Time::UtcTime(_), Time::GeneralTime(_)));
        assert_eq!((end.to_unix_duration() - start.to_unix_duration()).as_secs(), 36500 * 86400);
    }
}
