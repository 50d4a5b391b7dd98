//! The public vectors of RFC 9591, the ZF crates, BIP-340 and BIP-341.

use serde_json::Value;
use tss_core::{
    ByParty, Committee, Parties,
    rand_core::{TryCryptoRng, TryRng},
};
use tss_curve::{Package, Polynomial, Secret, Share};
use tss_frost::*;
use tss_sim::public_vector;

use crate::{id, sign, signers_of};

fn json(name: &str) -> Value {
    serde_json::from_str(&public_vector(name)).unwrap()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Gives out a vector's randomness.
struct Scripted(Vec<u8>);

impl TryRng for Scripted {
    type Error = !;

    fn try_next_u32(&mut self) -> Result<u32, !> {
        unreachable!("nonces take bytes")
    }

    fn try_next_u64(&mut self) -> Result<u64, !> {
        unreachable!("nonces take bytes")
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), !> {
        out.copy_from_slice(self.0.drain(..out.len()).as_slice());
        Ok(())
    }
}

impl TryCryptoRng for Scripted {}

fn replay<S: Suite>(name: &str) {
    let vector = json(name);
    let (inputs, secret) =
        (&vector["inputs"], |value| Secret::<S::Curve>::from_bytes(&bytes(value)).unwrap());
    let who = |entry: &Value| id(entry["identifier"].as_u64().unwrap());
    let coefficients = [&inputs["group_secret_key"]]
        .into_iter()
        .chain(items(&inputs["share_polynomial_coefficients"]));
    let polynomial = Polynomial(coefficients.map(secret).collect());
    let holders = Parties::new(items(&inputs["participant_shares"]).iter().map(who)).unwrap();
    let committee = Committee::new(polynomial.0.len(), holders).unwrap();
    let package = Package::new(committee, polynomial.commit().unwrap(), None).unwrap();
    let key = inputs.get("group_public_key").unwrap_or(&inputs["verifying_key_key"]);
    assert_eq!(package.key().as_bytes(), bytes(key), "{name}");

    let mut signers = ByParty::new();
    for entry in items(&inputs["participant_shares"]) {
        let share = polynomial.evaluate(who(entry));
        assert_eq!(*share.to_bytes(), bytes(&entry["participant_share"]), "{name}");
        signers.insert(
            who(entry),
            Signer::<S>::new(Share::new(package.clone(), who(entry), share).unwrap()),
        );
    }
    let mut nonces = ByParty::new();
    for entry in items(&vector["round_one_outputs"]["outputs"]) {
        let both = |suffix| {
            ["hiding", "binding"]
                .map(|kind| bytes(&entry[format!("{kind}_nonce_{suffix}")]))
                .concat()
        };
        let made = signers[&who(entry)].commit(&mut Scripted(both("randomness")));
        assert_eq!(made.commitment().to_bytes(), both("commitment"), "{name}");
        nonces.insert(who(entry), made);
    }
    let list: CommitmentList<S> = nonces.iter().map(|(&id, n)| (id, *n.commitment())).collect();
    let (message, mut shares) = (bytes(&inputs["message"]), ByParty::new());
    for entry in items(&vector["round_two_outputs"]["outputs"]) {
        let me = who(entry);
        let share = signers[&me].sign(nonces.remove(&me).unwrap(), list.clone(), &message).unwrap();
        assert_eq!(share.to_bytes(), bytes(&entry["sig_share"]), "{name}");
        shares.insert(me, share);
    }
    let signature = Group::new(package).round(list, &message).unwrap().aggregate(&shares).unwrap();
    assert_eq!(signature.to_bytes(), bytes(&vector["final_output"]["sig"]), "{name}");
}

#[test]
#[ignore = "reads public vectors"]
fn rfc_9591_and_zf_vectors() {
    fn all<S: Suite>(hash: &str) {
        let group = S::NAME.strip_prefix("frost-").unwrap();
        replay::<S>(&format!("rfc9591/frost-{group}-{hash}.json"));
        replay::<S>(&format!("zf-frost/{group}/vectors.json"));
        replay::<S>(&format!("zf-frost/{group}/vectors-big-identifier.json"));
    }
    all::<Ed25519>("sha512");
    all::<Ed448>("shake256");
    all::<Ristretto255>("sha512");
    all::<P256>("sha256");
    all::<Secp256k1>("sha256");
    replay::<Taproot>("zf-frost/secp256k1-tr/vectors.json");
}

#[test]
#[ignore = "reads public vectors"]
fn bip_340_vectors() {
    let text = public_vector("bip340/test-vectors.csv");
    assert_eq!(text.lines().count(), 20);
    for row in text.lines().skip(1) {
        let fields: Vec<_> = row.split(',').collect();
        let [secret, key, _, message, signature] =
            [1, 2, 3, 4, 5].map(|i| hex::decode(fields[i]).unwrap());
        let verify = || -> tss_core::Result<()> {
            VerifyingKey::<Taproot>::from_bytes(&key)?
                .verify(&message, &Signature::from_bytes(&signature)?)
        };
        assert_eq!(verify().is_ok(), fields[6] == "TRUE", "{row}");
        if !secret.is_empty() {
            let signers = signers_of::<Taproot>(&Secret::from_bytes(&secret).unwrap(), 2, 2);
            VerifyingKey::from_bytes(&key)
                .unwrap()
                .verify(&message, &sign(&signers, &message, 1))
                .unwrap();
        }
    }
}

#[test]
#[ignore = "reads public vectors"]
fn bip_341_vectors() {
    let vectors = json("bip341/wallet-test-vectors.json");
    let root = |value: &Value| value.as_str().map(|_| <[u8; 32]>::try_from(bytes(value)).unwrap());
    let (outputs, inputs) =
        (items(&vectors["scriptPubKey"]), items(&vectors["keyPathSpending"][0]["inputSpending"]));
    assert_eq!((outputs.len(), inputs.len()), (7, 7));
    for case in outputs {
        let key = *VerifyingKey::<Taproot>::from_bytes(&bytes(&case["given"]["internalPubkey"]))
            .unwrap()
            .element();
        let committee = Committee::new(2, Parties::first(2).unwrap()).unwrap();
        let internal = Group::<Taproot>::new(
            Package::new(committee, tss_curve::Feldman::new(vec![key; 2]), None).unwrap(),
        );
        let output = internal.output(root(&case["intermediary"]["merkleRoot"]).as_ref()).unwrap();
        assert_eq!(
            output.verifying_key().as_bytes(),
            bytes(&case["intermediary"]["tweakedPubkey"])
        );
        for block in case["expected"]["scriptPathControlBlocks"].as_array().into_iter().flatten() {
            assert_eq!(output.has_odd_y(), bytes(block)[0] & 1 == 1);
        }
    }
    for case in inputs {
        let (given, sighash) = (&case["given"], bytes(&case["intermediary"]["sigHash"]));
        let internal = signers_of::<Taproot>(
            &Secret::from_bytes(&bytes(&given["internalPrivkey"])).unwrap(),
            2,
            2,
        );
        let signers: Vec<_> = internal
            .iter()
            .map(|s| s.output(root(&given["merkleRoot"]).as_ref()).unwrap())
            .collect();
        // The key is the right one if it accepts the vector's own witness.
        let theirs = Signature::from_bytes(&bytes(&case["expected"]["witness"][0])[..64]).unwrap();
        for signature in [theirs, sign(&signers, &sighash, 1)] {
            signers[0].group().verifying_key().verify(&sighash, &signature).unwrap();
        }
    }
}
