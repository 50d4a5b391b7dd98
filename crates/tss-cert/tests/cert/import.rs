//! `Scheme::split` on the curves, with keys that OpenSSL generates.

use tss_core::{
    Committee, Parties, Result, Roster, StoredShare,
    scheme::{Scheme, Split},
    seeded_rng,
};
use tss_curve::{
    Curve, Ed448, Ed25519, NistP224, NistP256, NistP384, NistP521, Ristretto255, Secp256k1, Secret,
    Share,
};
use tss_dkls::Dkls23;
use tss_frost::{self as frost, Frost};
use tss_pettit::Pettit;
use tss_sim::Cluster;

use crate::{committee, openssl::OpenSsl, refused, untidy};

fn split(scheme: &dyn Scheme, file: impl AsRef<[u8]>) -> Result<Split> {
    scheme.split(file.as_ref(), &Roster::default(), &committee(), &mut seeded_rng(1))
}

/// Splits `file`, and returns the public key and a valid signature that the shares made.
fn sign<C: Curve>(scheme: &dyn Scheme, file: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let Split { public_key, shares } = split(scheme, file).unwrap();
    let stored = |bytes| -> StoredShare { Share::<C>::from_bytes(bytes).unwrap().to_stored() };
    let shares = shares.iter().map(|(&id, bytes)| (id, stored(bytes))).collect();
    let cluster = Cluster::new(scheme, committee().holders(), 1).unwrap();
    let mut cluster = cluster.restarted(&shares).unwrap();
    assert_eq!(cluster.public_key().to_bytes(), public_key);

    let message = cluster.public_key().message(b"", b"a message").unwrap();
    let signature = cluster.sign(&Parties::first(2).unwrap(), &message).unwrap();
    assert!(cluster.public_key().verify(&message, &signature));
    (public_key, signature)
}

fn keeps_the_key<C: Curve>(scheme: &dyn Scheme, algorithm: &str, verify_options: Option<&str>) {
    let openssl = OpenSsl::new();
    openssl.generate(algorithm);
    let expected = scheme.public_key(&openssl.bytes("pkey -in key -pubout")).unwrap().to_bytes();
    let pem = openssl.text("pkey -in key");
    let mut files = Vec::from_iter(untidy(&pem).into_iter().map(String::into_bytes));
    files.push(openssl.bytes("pkcs8 -topk8 -nocrypt -in key -outform DER"));
    if algorithm.starts_with("EC") {
        let forms = ["", "-outform DER", "-no_public", "-conv_form compressed"];
        files.extend(forms.map(|form| openssl.bytes(&format!("ec -in key {form}"))));
        files.push([openssl.bytes("ec -in key -param_out"), openssl.bytes("ec -in key")].concat());
    }
    for file in files {
        assert_eq!(split(scheme, file).unwrap().public_key, expected, "{algorithm}");
    }

    let (_, signature) = sign::<C>(scheme, pem.as_bytes());
    if let Some(options) = verify_options {
        openssl.write("message", "a message");
        openssl.write("sig", signature);
        openssl.bytes(&format!(
            "pkeyutl -verify -inkey key -rawin -in message -sigfile sig {options}"
        ));
    }
}

#[test]
fn shares_sign_under_the_key_in_the_file() {
    keeps_the_key::<Ed25519>(&Frost(frost::Ed25519), "ED25519", Some(""));
    keeps_the_key::<Ed448>(&Frost(frost::Ed448), "ED448", Some(""));
    keeps_the_key::<NistP256>(&Frost(frost::P256), "EC:P-256", None);
    keeps_the_key::<Secp256k1>(&Dkls23(Secp256k1), "EC:secp256k1", Some("-digest sha256"));
    keeps_the_key::<NistP224>(&Dkls23(NistP224), "EC:P-224", Some("-digest sha224"));
    keeps_the_key::<NistP256>(&Dkls23(NistP256), "EC:P-256", Some("-digest sha256"));
    keeps_the_key::<NistP384>(&Dkls23(NistP384), "EC:P-384", Some("-digest sha384"));
    keeps_the_key::<NistP521>(&Dkls23(NistP521), "EC:P-521", Some("-digest sha512"));
    keeps_the_key::<NistP256>(&Pettit(NistP256), "EC:P-256", Some("-digest sha256"));
}

#[test]
fn a_scalar_may_be_hexadecimal() {
    // 6·G on secp256k1, whose y is odd.
    let (six, x) =
        (format!("{:064x}", 6), "fff97bd5755eeea420453a14355235d382f6472f8568a18b2f057a1460297556");
    for file in [six.clone(), format!("0x{six}\r\n"), format!("\u{feff} 0X{six}\n\n")] {
        let key = split(&Dkls23(Secp256k1), file).unwrap().public_key;
        assert_eq!(hex::encode(key), format!("03{x}"));
    }
    assert_eq!(hex::encode(sign::<Secp256k1>(&Frost(frost::Taproot), six.as_bytes()).0), x);

    let secret = Secret::<Ristretto255>::random(&mut seeded_rng(2));
    let file = hex::encode_upper(&*secret.to_bytes());
    let (key, _) = sign::<Ristretto255>(&Frost(frost::Ristretto255), file.as_bytes());
    assert_eq!(key, Ristretto255::encode(&[secret.public()])[0]);

    refused(split(&Dkls23(Secp256k1), &six[1..]), "64 hexadecimal digits, not 63");
    refused(split(&Dkls23(Secp256k1), "0".repeat(64)), "is zero");
    refused(split(&Dkls23(Secp256k1), "f".repeat(64)), "not below the order");
    refused(split(&Frost(frost::Ed25519), &six), "a seed or a scalar");
}

#[test]
fn a_refusal_names_its_cause_and_not_the_secret() {
    let (openssl, scheme) = (OpenSsl::new(), &Dkls23(NistP256));
    for (algorithm, cause) in [
        ("EC:secp256k1", "is on secp256k1, and this scheme needs one on P-256"),
        ("ED25519", "is on Ed25519"),
        ("EC:brainpoolP256r1", "another curve (1.3.36.3.3.2.8.1.1.7)"),
        ("X25519", "another algorithm (1.3.101.110)"),
    ] {
        openssl.generate(algorithm);
        refused(split(scheme, openssl.bytes("pkey -in key")), cause);
    }
    openssl.generate("EC:P-256");
    for (command, cause) in [
        ("pkcs8 -topk8 -passout pass:word", "encrypted"),
        ("pkcs8 -topk8 -passout pass:word -outform DER", "encrypted"),
        ("ec -aes128 -passout pass:word", "encrypted"),
        ("ec -param_enc explicit", "does not name"),
        ("pkey -pubout", r#""PUBLIC KEY", not "PRIVATE KEY""#),
    ] {
        refused(split(scheme, openssl.bytes(&format!("{command} -in key"))), cause);
    }
    let pem = openssl.text("pkey -in key");
    refused(split(&Frost(frost::Ed448), openssl.bytes("ec -in key")), "is on P-256");
    refused(split(scheme, pem.repeat(2)), "more than one");
    refused(split(scheme, ""), "not a private key");
    let run_on = pem.replacen("KEY-----", "KEY", 1).replace('\n', "");
    assert_eq!(refused(split(scheme, run_on), "BEGIN"), "damaged PEM: a BEGIN line is incomplete");

    let too_few = Committee::new(3, Parties::first(3).unwrap()).unwrap();
    let cause = Pettit(NistP256).check_committee(&too_few).unwrap_err().to_string();
    let (roster, rng) = (Roster::default(), &mut seeded_rng(1));
    refused(Pettit(NistP256).split(pem.as_bytes(), &roster, &too_few, rng), &cause);
}

#[test]
fn an_embedded_public_key_must_match() {
    let openssl = OpenSsl::new();
    openssl.generate("EC:P-256");
    let mut sec1 = openssl.bytes("ec -in key -outform DER");
    sec1[20] ^= 1;
    refused(split(&Dkls23(NistP256), sec1), "not that of its private key");

    // OpenSSL does not write version 2 of PKCS#8, which has the public key.
    openssl.generate("ED25519");
    let (v1, spki) = (
        openssl.bytes("pkey -in key -outform DER"),
        openssl.bytes("pkey -in key -outform DER -pubout"),
    );
    let mut v2 = [&[0x30, 0x51, 2, 1, 1], &v1[5..], &[0x81, 0x21, 0], &spki[12..]].concat();
    assert_eq!(split(&Frost(frost::Ed25519), &v2).unwrap().public_key, spki[12..]);
    v2[20] ^= 1;
    refused(split(&Frost(frost::Ed25519), &v2), "not that of its private key");
}
