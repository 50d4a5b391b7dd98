//! Keys, key files and signatures, against other libraries.

use std::io;

use aws_lc_rs::{
    encoding::AsDer,
    signature::{self as aws, KeyPair, PqdsaKeyPair},
};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use tss_core::seeded_rng;
use tss_mldsa::{
    Level, Signature, SigningKey, VerifyingKey,
    pkcs8::{
        EncodePrivateKey, EncodePublicKey, LineEnding, PrivateKeyInfoRef,
        der::{
            Encode,
            asn1::{BitStringRef, OctetStringRef},
        },
    },
    signature::{RandomizedSigner, Signer, Verifier},
};

fn key(level: Level) -> SigningKey {
    SigningKey::from_seed(level, &[5; 32].into())
}

#[test]
fn key_files_and_signatures_pass_both_ways_with_aws_lc() {
    let algorithms = [&aws::ML_DSA_44_SIGNING, &aws::ML_DSA_65_SIGNING, &aws::ML_DSA_87_SIGNING];
    for (level, algorithm) in Level::ALL.into_iter().zip(algorithms) {
        let (ours, theirs) = (key(level), PqdsaKeyPair::from_seed(algorithm, &[5; 32]).unwrap());
        let (public, spki) = (ours.verifying_key(), theirs.public_key().as_der().unwrap());
        assert_eq!(public.to_public_key_der().unwrap().as_bytes(), spki.as_ref());
        assert_eq!(VerifyingKey::from_file_contents(spki.as_ref()).unwrap(), *public);
        let read = SigningKey::from_file_contents(theirs.to_pkcs8v1().unwrap().as_ref()).unwrap();
        assert_eq!(read.to_expanded(), ours.to_expanded());

        for form in [ours.clone(), SigningKey::from_expanded(&ours.to_expanded()).unwrap()] {
            let read = PqdsaKeyPair::from_pkcs8(algorithm, form.to_pkcs8_der().unwrap().as_bytes());
            assert_eq!(read.unwrap().public_key().as_ref(), public.as_bytes());
            let read = SigningKey::from_file_contents(
                form.to_pkcs8_pem(LineEnding::CRLF).unwrap().as_bytes(),
            );
            assert_eq!(read.unwrap().to_expanded(), ours.to_expanded());
        }
        // A key from a seed is saved as that seed.
        assert!(ours.to_pkcs8_der().unwrap().as_bytes().len() < 64);

        let mut signature = vec![0; level.signature_len()];
        theirs.sign(b"theirs", &mut signature).unwrap();
        public.verify(b"theirs", &Signature::from_bytes(&signature).unwrap()).unwrap();
        let verifier =
            aws::UnparsedPublicKey::new(algorithm.verification_algorithm(), public.as_bytes());
        for signature in [ours.sign(b"ours"), ours.sign_with_rng(&mut seeded_rng(1), b"ours")] {
            verifier.verify(b"ours", signature.as_bytes()).unwrap();
        }
    }
}

#[test]
fn a_private_key_whose_parts_disagree_is_refused() {
    let (ours, other) =
        (key(Level::MlDsa65), SigningKey::from_seed(Level::MlDsa65, &[6; 32].into()));
    let der = ours.to_pkcs8_der().unwrap();
    let both = |expanded: &[u8]| {
        let octets = |bytes| OctetStringRef::new(bytes).unwrap();
        let choice = [octets(&[5; 32]), octets(expanded)].to_der().unwrap();
        let algorithm = PrivateKeyInfoRef::try_from(der.as_bytes()).unwrap().algorithm;
        SigningKey::try_from(PrivateKeyInfoRef::new(
            algorithm,
            OctetStringRef::new(&choice).unwrap(),
        ))
    };
    assert!(both(&ours.to_expanded()).is_ok() && both(&other.to_expanded()).is_err());

    for (at, part) in [(0, "rho"), (64, "tr"), (128, "s1"), (1000, "s2"), (4000, "t0")] {
        let mut expanded = ours.to_expanded();
        expanded[at] ^= 1;
        assert!(SigningKey::from_expanded(&expanded).is_err(), "{part}");
    }
}

#[test]
fn a_pem_file_as_people_save_it_reads_the_same() {
    let public = key(Level::MlDsa65).verifying_key().clone();
    let pem = public.to_public_key_pem(LineEnding::LF).unwrap();
    let lines: Vec<_> = pem.lines().collect();
    let body = lines[1..lines.len() - 1].concat();
    for variant in [
        pem.replace('\n', "\r\n"),
        pem.replace('\n', "\r"),
        pem.replace('\n', " \t\n\n  "),
        pem.trim_end().into(),
        format!("\u{feff}{pem}"),
        format!("Zoë's key\n\n{pem}\nsent on Monday\n"),
        format!("{}\n{body}\n{}", lines[0], lines[lines.len() - 1]),
        format!("{}\n{}\n{}\n{}", lines[0], &body[..77], &body[77..], lines[lines.len() - 1]),
    ] {
        assert_eq!(
            VerifyingKey::from_file_contents(variant.as_bytes()).as_ref(),
            Ok(&public),
            "{variant:.80?}"
        );
    }
}

#[test]
fn a_wrong_key_file_is_named_for_what_it_is() {
    let error = |file: &[u8]| VerifyingKey::from_file_contents(file).unwrap_err().to_string();
    let ours = key(Level::MlDsa44);
    let private = ours.to_pkcs8_pem(LineEnding::LF).unwrap();
    assert_eq!(error(private.as_bytes()), r#"the PEM block is "PRIVATE KEY", not "PUBLIC KEY""#);
    assert_eq!(error(b""), "not a public key: its 0 bytes are neither raw ML-DSA nor SPKI");
    let pem = ours.verifying_key().to_public_key_pem(LineEnding::LF).unwrap();
    assert!(error(&pem.as_bytes()[..900]).starts_with("damaged PEM"));
    let ed25519 = aws::Ed25519KeyPair::from_seed_unchecked(&[1; 32]).unwrap();
    assert!(error(ed25519.public_key().as_der().unwrap().as_ref()).contains("1.3.101.112"));
}

#[test]
fn a_context_has_at_most_255_bytes() {
    let ours = key(Level::MlDsa44);
    assert!(ours.verifying_key().mu(&[0; 255], b"").is_ok());
    let error = ours.verifying_key().mu(&[0; 256], b"").unwrap_err();
    assert_eq!(error.to_string(), "the context has 256 bytes; ML-DSA allows 255");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn streamed_signatures_equal_those_of_libcrux(
        seed: [u8; 32],
        rnd: [u8; 32],
        context in vec(any::<u8>(), 0..256),
        pieces in vec(vec(any::<u8>(), 0..300), 0..4),
    ) {
        let ours = SigningKey::from_seed(Level::MlDsa65, &seed.into());
        let mut hasher = ours.verifying_key().mu_hasher(&context).unwrap();
        for piece in &pieces {
            io::copy(&mut piece.as_slice(), &mut hasher).unwrap();
        }
        let theirs = libcrux_ml_dsa::ml_dsa_65::generate_key_pair(seed).signing_key;
        let expected = libcrux_ml_dsa::ml_dsa_65::sign(&theirs, &pieces.concat(), &context, rnd).unwrap();
        let signature = ours.sign_mu_with(&hasher.finish(), &rnd.into());
        prop_assert_eq!(signature.as_bytes(), expected.as_slice());
    }

    #[test]
    fn no_altered_signature_verifies(at in 0..2420usize, bit in 0..8u8) {
        let ours = key(Level::MlDsa44);
        let mut bytes = Vec::from(ours.sign(b"message"));
        bytes[at] ^= 1 << bit;
        prop_assert!(ours.verifying_key().verify(b"message", &Signature::from_bytes(&bytes).unwrap()).is_err());
    }
}

#[test]
fn a_key_file_must_name_its_own_level_and_public_key() {
    let ours = SigningKey::from_expanded(&key(Level::MlDsa65).to_expanded()).unwrap();
    let as_level_44 = |der: &[u8]| {
        let last_arc = der.windows(4).position(|oid| oid == [3, 4, 3, 18]).unwrap() + 3;
        [&der[..last_arc], &[17], &der[last_arc + 1..]].concat()
    };
    let private = ours.to_pkcs8_der().unwrap();
    let public = ours.verifying_key().to_public_key_der().unwrap();
    assert!(SigningKey::from_file_contents(&as_level_44(private.as_bytes())).is_err());
    assert!(VerifyingKey::from_file_contents(&as_level_44(public.as_bytes())).is_err());

    let opens = [ours.verifying_key().as_bytes(), &[0; 1952]].map(|public| {
        let mut info = PrivateKeyInfoRef::try_from(private.as_bytes()).unwrap();
        info.public_key = Some(BitStringRef::from_bytes(public).unwrap());
        SigningKey::try_from(info).is_ok()
    });
    assert_eq!(opens, [true, false]);
}
