//! NIST's ACVP cases.

use serde_json::Value;
use sha2::Digest;
use shake::{ExtendableOutput, Shake128, Shake256, Update};
use tss_mldsa::{Level, Mu, Signature, SigningKey, VerifyingKey, pkcs8::ObjectIdentifier};
use tss_sim::public_vector;

/// Every case in the file, with its group's fields merged in.
fn cases(file: &str) -> Vec<Value> {
    let json: Value = serde_json::from_str(&public_vector(&format!("acvp-mldsa/{file}"))).unwrap();
    let mut cases = Vec::new();
    for group in json["testGroups"].as_array().unwrap() {
        let mut shared = group.as_object().unwrap().clone();
        for case in shared.remove("tests").unwrap().as_array().unwrap() {
            let fields = shared.clone().into_iter().chain(case.as_object().unwrap().clone());
            cases.push(fields.collect());
        }
    }
    cases
}

fn with_results(name: &str) -> Vec<(Value, Value)> {
    let results = cases(&format!("{name}-expectedResults.json"));
    let result = |case: &Value| results.iter().find(|r| r["tcId"] == case["tcId"]).unwrap().clone();
    cases(&format!("{name}-prompt.json")).iter().map(|case| (case.clone(), result(case))).collect()
}

fn bytes(case: &Value, field: &str) -> Vec<u8> {
    hex::decode(case[field].as_str().unwrap()).unwrap()
}

fn array<const N: usize>(case: &Value, field: &str) -> [u8; N] {
    bytes(case, field).try_into().unwrap()
}

fn verifies(key: &VerifyingKey, mu: &Mu, case: &Value) -> bool {
    Signature::from_bytes(&bytes(case, "signature")).and_then(|s| key.verify_mu(mu, &s)).is_ok()
}

fn prehash(algorithm: &str, message: &[u8]) -> (ObjectIdentifier, Vec<u8>) {
    let (arc, digest) = match algorithm {
        "SHA2-256" => (1, sha2::Sha256::digest(message).to_vec()),
        "SHA2-384" => (2, sha2::Sha384::digest(message).to_vec()),
        "SHA2-512" => (3, sha2::Sha512::digest(message).to_vec()),
        "SHA2-224" => (4, sha2::Sha224::digest(message).to_vec()),
        "SHA2-512/224" => (5, sha2::Sha512_224::digest(message).to_vec()),
        "SHA2-512/256" => (6, sha2::Sha512_256::digest(message).to_vec()),
        "SHA3-224" => (7, sha3::Sha3_224::digest(message).to_vec()),
        "SHA3-256" => (8, sha3::Sha3_256::digest(message).to_vec()),
        "SHA3-384" => (9, sha3::Sha3_384::digest(message).to_vec()),
        "SHA3-512" => (10, sha3::Sha3_512::digest(message).to_vec()),
        "SHAKE-128" => (11, Shake128::default().chain(message).finalize_boxed(32).to_vec()),
        "SHAKE-256" => (12, Shake256::default().chain(message).finalize_boxed(64).to_vec()),
        other => panic!("unknown hash {other}"),
    };
    (ObjectIdentifier::new(&format!("2.16.840.1.101.3.4.2.{arc}")).unwrap(), digest)
}

#[test]
#[ignore = "reads the public vectors"]
fn key_generation() {
    let cases = with_results("keygen");
    assert_eq!(cases.len(), 75);
    for (case, result) in cases {
        let level = Level::ALL.into_iter().find(|l| case["parameterSet"] == l.to_string()).unwrap();
        let key = SigningKey::from_seed(level, &array(&case, "seed").into());
        assert_eq!(key.verifying_key().as_bytes(), bytes(&result, "pk"), "{}", case["tcId"]);
        assert_eq!(*key.to_expanded(), bytes(&result, "sk"), "{}", case["tcId"]);
    }
}

#[test]
#[ignore = "reads the public vectors"]
fn signing() {
    let cases = cases("ML-DSA-sigGen-internalProjection.json");
    assert_eq!(cases.len(), 60);
    for case in cases {
        let key = SigningKey::from_expanded(&bytes(&case, "sk")).unwrap();
        let rnd = if case["deterministic"] == true { [0; 32] } else { array(&case, "rnd") };
        let mu = key.verifying_key().mu_internal(&bytes(&case, "message"));
        let signature = key.sign_mu_with(&mu, &rnd.into());
        assert_eq!(signature.as_bytes(), bytes(&case, "signature"), "{}", case["tcId"]);
    }
}

#[test]
#[ignore = "reads the public vectors"]
fn verification() {
    let cases = with_results("sigver");
    assert_eq!(cases.len(), 180);
    for (case, result) in cases {
        let key = VerifyingKey::from_bytes(&bytes(&case, "pk")).unwrap();
        let mu = match case["preHash"].as_str() {
            Some("pure") => key.mu(&bytes(&case, "context"), &bytes(&case, "message")).unwrap(),
            Some(_) => {
                let (hash, digest) =
                    prehash(case["hashAlg"].as_str().unwrap(), &bytes(&case, "message"));
                key.mu_prehashed(&bytes(&case, "context"), hash, &digest).unwrap()
            }
            None if case["externalMu"] == true => Mu(array(&case, "mu")),
            None => key.mu_internal(&bytes(&case, "message")),
        };
        assert_eq!(verifies(&key, &mu, &case), result["testPassed"], "{}", case["tcId"]);
    }
}

#[test]
#[ignore = "reads the public vectors"]
fn internal_verification() {
    let cases = cases("ML-DSA-sigVer-internalProjection.json");
    assert_eq!(cases.len(), 45);
    for case in cases {
        let key = VerifyingKey::from_bytes(&bytes(&case, "pk")).unwrap();
        let mu = key.mu_internal(&bytes(&case, "message"));
        assert_eq!(verifies(&key, &mu, &case), case["testPassed"], "{}", case["tcId"]);
    }
}
