//! The envelope, the signature, and the bounds on the fields.

use ciborium::Value;
use coset::{CborSerializable, TaggedCborSerializable, iana::Algorithm};
use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};
use tss_core::attestation::Policy;
use tss_nitro::parsers::PARSERS;

use crate::mock::{BINDING, Enclave, LEAF, assert_refused, image};

const NOT_A_DOCUMENT: &str = "not a Nitro attestation document";
const BAD_FIELD: &str = "missing or out of bounds";

fn bytes(len: usize) -> Value {
    Value::Bytes(vec![1; len])
}

#[test]
fn the_envelope_has_one_shape_with_or_without_its_tag() {
    let enclave = Enclave::new();
    let verify = |evidence: &[u8]| enclave.policy(vec![image()]).verify(&BINDING, evidence);
    let mut document = enclave.document(enclave.fields(&BINDING));
    assert_eq!(verify(&document.clone().to_tagged_vec().unwrap()), Ok(()));

    let evidence = enclave.evidence(&BINDING);
    let (other_tag, trailing) = ([&[0xd1], &evidence[..]].concat(), [&evidence[..], &[0]].concat());
    let endless = [0x5b, 0x9b, 0xbb].map(|head| [&[head][..], &[0xff; 8]].concat());
    for bad in [vec![], other_tag, trailing, vec![0x81; 16000]].iter().chain(&endless) {
        assert_refused(verify(bad), NOT_A_DOCUMENT);
    }
    document.unprotected.key_id = vec![1];
    assert_refused(enclave.verdict_on(document), NOT_A_DOCUMENT);
}

#[test]
fn an_unknown_field_passes_up_to_the_size_limit() {
    let enclave = Enclave::new();
    assert_eq!(enclave.verdict_with("new", Some(bytes(12_000))), Ok(()));
    assert_refused(enclave.verdict_with("new", Some(bytes(16_384))), "too long");
}

#[test]
fn only_es384_passes() {
    let enclave = Enclave::new();
    let payload = Value::Map(enclave.fields(&BINDING)).to_vec().unwrap();
    for algorithm in [Algorithm::ES256, Algorithm::ES512, Algorithm::HMAC_384_384] {
        assert_refused(enclave.verdict_on(enclave.sign(algorithm, payload.clone())), "ES384");
    }
}

#[test]
fn the_leaf_must_have_signed_this_payload() {
    let enclave = Enclave::new();
    let fields = enclave.fields(&BINDING);
    let mut documents = [(); 3].map(|()| enclave.document(fields.clone()));
    documents[0].payload = Value::Map(fields.iter().rev().cloned().collect()).to_vec().ok();
    documents[1].signature[95] ^= 1;
    documents[2].signature.clear();
    for document in documents.into_iter().chain([Enclave::new().document(fields)]) {
        assert_refused(enclave.verdict_on(document), "signature is wrong");
    }
}

#[test]
fn the_payload_is_one_map_with_no_field_twice() {
    let enclave = Enclave::new();
    let fields = enclave.fields(&BINDING);
    let trailing = [Value::Map(fields.clone()).to_vec().unwrap(), vec![0]].concat();
    let twice = Value::Map([&fields[..], &fields[..1]].concat()).to_vec().unwrap();
    for payload in [vec![], vec![0x80], trailing, twice] {
        let document = enclave.sign(Algorithm::ES384, payload);
        assert_refused(enclave.verdict_on(document), "document is malformed");
    }
}

#[test]
fn each_mandatory_field_must_be_there_with_its_type() {
    let enclave = Enclave::new();
    for name in ["module_id", "digest", "timestamp", "pcrs", "certificate", "cabundle"] {
        for value in [None, Some(Value::Null), Some(true.into())] {
            assert_refused(enclave.verdict_with(name, value), BAD_FIELD);
        }
    }
}

#[test]
fn each_field_has_its_bounds() {
    let enclave = Enclave::new();
    let pcrs_and = |index: i32, pcr| {
        let pcrs = image().into_iter().map(|(index, pcr)| (index.into(), pcr[..].into()));
        Value::Map(pcrs.chain([(index.into(), pcr)]).collect())
    };
    for (name, value) in [
        ("module_id", "".into()),
        ("digest", "SHA256".into()),
        ("timestamp", 0.into()),
        ("timestamp", (-1).into()),
        ("pcrs", Value::Map(vec![])),
        ("pcrs", pcrs_and(32, bytes(48))),
        ("pcrs", pcrs_and(-1, bytes(48))),
        ("pcrs", pcrs_and(9, bytes(47))),
        ("pcrs", pcrs_and(0, bytes(48))),
        ("certificate", bytes(0)),
        ("certificate", bytes(1025)),
        ("cabundle", Value::Array(vec![])),
        ("cabundle", Value::Array(vec![bytes(0)])),
        ("cabundle", Value::Array(vec![bytes(1025)])),
        ("public_key", bytes(0)),
        ("public_key", bytes(1025)),
        ("user_data", bytes(513)),
        ("nonce", bytes(513)),
    ] {
        assert_refused(enclave.verdict_with(name, Some(value)), BAD_FIELD);
    }
    for (name, value) in [
        ("pcrs", pcrs_and(31, bytes(32))),
        ("pcrs", pcrs_and(9, bytes(64))),
        ("public_key", bytes(1024)),
    ] {
        assert_eq!(enclave.verdict_with(name, Some(value)), Ok(()));
    }
}

#[test]
fn mutations_never_panic_or_pass() {
    let enclave = Enclave::new();
    let (policy, evidence) = (enclave.policy(vec![image()]), enclave.evidence(&BINDING));
    let payload = Value::Map(enclave.fields(&BINDING)).to_vec().unwrap();
    let config = Config {
        cases: 512,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let run = TestRunner::new(config).run(&(any::<Index>(), 1..=255u8, 0..4), |(at, byte, how)| {
        let mutated = |original: &[u8]| {
            let (mut bytes, at) = (original.to_vec(), at.index(original.len()));
            match how {
                0 => bytes.truncate(at),
                1 => drop(bytes.remove(at)),
                _ => bytes[at] ^= byte,
            }
            bytes
        };
        prop_assert!(policy.verify(&BINDING, &mutated(&evidence)).is_err());
        for layer in [&evidence, &payload, &enclave.chain[LEAF]] {
            PARSERS.iter().for_each(|parse| parse(&mutated(layer)));
        }
        Ok(())
    });
    run.unwrap();
}
